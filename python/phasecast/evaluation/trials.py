"""One predictor's members in the folds, at the spread that scores best.

The constants were tuned on the measured records and the skill benchmark together.
"""

from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.evaluation.held_out import Folds
from phasecast.evaluation.paths import at_rest, lowered
from phasecast.evaluation.scores import crps_products
from phasecast.predictor import Predictor

# A second spread is tried, this factor from the first.
_SPREAD_STEP = 2.5
# Paths that run away score as the long run does, so a wider spread is taken only if it loses at most this share.
_MOST_LOST = 0.1
# A floor that this share of the record sits on is one that members must come to rest on too.
_RESTING = 0.01
# Where most of it does, a predictor has missed the events if its members reach under this share of their mean height.
_EVENTS_KEPT = 0.5


@dataclass(frozen=True, eq=False)
class Entry:
    """A predictor that is to be scored, and the spread to try first. With none, it is taken at its own."""

    predictor: Predictor
    first_spread: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Trial:
    """An entry's forecasts of the folds.

    Attributes
    ----------
    refitted
        Its predictor for each fold.
    resting
        As in `Calibration`.
    members
        As (members, origins, leads, variables).
    lost
        The share of them that ran away, and were replaced by the long run's.
    score
        Their mean CRPS.
    """

    entry: Entry
    refitted: list[Predictor]
    spread: float
    resting: FloatArray
    members: FloatArray
    lost: float
    score: float

    @classmethod
    def of(cls, entry: Entry, folds: Folds) -> "Trial | None":
        """None if the folds leave it too little to learn from."""
        refitted = folds.refitted(entry.predictor)
        if not refitted:
            return None
        first = cls._at(entry.first_spread or 1.0, entry, refitted, folds)
        return first if entry.first_spread is None else first._at_its_best_spread(folds)

    def _at_its_best_spread(self, folds: Folds) -> "Trial":
        misses, spread = np.abs(self.members.mean(axis=0) - folds.futures), self.members.std(axis=0)
        # A normal ensemble of the right spread misses by over two thirds of it half the time.
        wider = np.mean((misses > 2 / 3 * spread)[folds.known]) > 0.5
        other = self._at(self.spread * _SPREAD_STEP ** (1 if wider else -1), self.entry, self.refitted, folds)
        return other if other.score < self.score and not (wider and other.lost > _MOST_LOST) else self

    @classmethod
    def _at(cls, spread: float, entry: Entry, refitted: list[Predictor], folds: Folds) -> "Trial":
        members = folds.members(refitted, spread, filters=entry.first_spread is not None)
        lost = float(np.isnan(members[:, :, -1]).mean())
        members = np.where(np.isnan(members), folds.long_run_members, members)
        resting = _resting_heights(members, folds)
        members = at_rest(members, folds.training.floor, resting, lambda: folds.long_run_members)
        by_lead = folds.mean_over_origins(crps_products(members[None], folds.futures)[0, 0]).mean(axis=1)
        score = max(float(np.average(by_lead, weights=folds.lead_weights)), 1e-300)
        return cls(
            entry=entry, refitted=refitted, spread=spread, resting=resting, members=members, lost=lost, score=score
        )


def _resting_heights(members: FloatArray, folds: Folds) -> FloatArray:
    """For each variable, the height below which as many members lie as the record has values on its floor.

    It is infinite if they have missed the events. The score hardly tells: rare events are forecast almost as well by
    saying that there will be none.
    """
    floor, shares = folds.training.floor, folds.training.shares_on_floor
    heights = np.zeros(len(floor))
    for variable in np.flatnonzero(shares > _RESTING):
        above = members[..., variable] - floor[variable]
        heights[variable] = max(np.quantile(above, shares[variable]), 0)
        kept = lowered(above, heights[variable]).mean()
        # Standardised values have a mean of zero.
        if shares[variable] > 0.5 and kept < _EVENTS_KEPT * -floor[variable]:
            heights[variable] = np.inf
    return heights
