"""For how long a forecast beats the long-run average."""

from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.evaluation.scores import middle_of
from phasecast.preparation.cycle import SHORTEST_FLOW_CYCLE
from phasecast.preparation.training import Training

# A forecast has to remove this share of the average's squared error to count as beating it.
_LEAST_SKILL = 0.1


@dataclass(frozen=True)
class Horizons:
    """In steps; None if past the forecast's end. `together` is of all the variables that have any skill."""

    together: int | None
    each: tuple[int | None, ...]


def look_ahead(training: Training) -> int:
    """Skill is judged over a cycle about each step, as the average is briefly right whenever the signal passes it."""
    return round(training.cycle) // 2 if training.cycle >= SHORTEST_FLOW_CYCLE else 0


def horizons_of(members: FloatArray, training: Training) -> Horizons:
    """The members are in the data's units, and run on past the forecast's end by the `look_ahead`."""
    standardisation, turn, reach = training.standardisation, training.domain.turn, look_ahead(training)
    standardised = (members - standardisation.mean) / standardisation.scale
    # The average's squared error is the members' variance, plus what their mean removes.
    removed, left = standardised.mean(axis=0) ** 2, standardised.var(axis=0)
    if training.inputs:
        # The members of an unstable rig may go very far, and would take their mean with them.
        removed = middle_of(standardised) ** 2
    for column in np.flatnonzero(turn):
        # An angle's whole turns do not count, so it is judged as a point on a circle.
        record = np.concatenate(
            [standardisation.inverse(own.values)[:, column] for own in training.trial_part().segments]
        )
        mean, average = (
            np.nanmean(np.exp(2j * np.pi * own / turn[column]), axis=0) for own in (members[..., column], record)
        )
        removed[:, column], left[:, column] = np.abs(mean - average) ** 2, 1 - np.abs(mean) ** 2
    if training.inputs:
        # A plan may hold a variable at its average. To know that is skill all the same.
        removed = np.maximum(removed, 1 - left)
    sums = np.cumsum(np.pad(_LEAST_SKILL * (removed + left) - removed, ((1, 0), (0, 0))), axis=0)
    steps = np.arange(len(removed) - reach)
    shortfall = (sums[steps + reach + 1] - sums[np.maximum(steps - reach, 0)]) * standardisation.expansion.any(axis=0)
    skilled = shortfall[0] < 0
    together = _first_positive(shortfall[:, skilled].sum(axis=1)) if skilled.any() else 0
    return Horizons(together, tuple(map(_first_positive, shortfall.T)))


def _first_positive(shortfall: FloatArray) -> int | None:
    return int((shortfall > 0).argmax()) if (shortfall > 0).any() else None
