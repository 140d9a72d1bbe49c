"""Fitting many forms as free runs, and keeping the few that deserve most trust.

Each fit ends in a local minimum of its own, so several together forecast better than the best alone. The constants
were tuned on the measured rigs and on simulated ones.
"""

import dataclasses
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from phasecast import execution
from phasecast.arraytypes import FloatArray
from phasecast.methods.ridges.forms import Form, Rig, Structure, with_more_ridges
from phasecast.predictor import Query
from phasecast.preparation.training import Training
from phasecast.statespace.free_run import FreeRun, anneal_to_free_run, fit_free_run, free_run_likelihood
from phasecast.statespace.likelihood import FitData

MOST_ORDER = 16
# Orders and numbers of ridge functions, for one variable.
_SIZES = {
    Structure.GENERAL: ((2, 0), (4, 0), (2, 2), (3, 2), (2, 5), (3, 5), (4, 4), (6, 6), (8, 4)),
    Structure.INTEGRATING: ((2, 1), (2, 7), (2, 4), (3, 3)),
    Structure.RECTIFIED: ((3, 1), (3, 3), (4, 3)),
}
# A form has at least this many measurements for each weight, unless it is the simplest. With the second, it may grow.
_MEASUREMENTS_PER_WEIGHT, _AMPLE = 2, 20
# Measurements × weights², which the time of a step follows.
_MOST_WORK = 1e9
# The best few forms are tried again from so many other starts; then so many grow, and so many learn from all the data.
_TRIED_AGAIN, _FURTHER_STARTS, _GROWN, _FINISHED = 3, 3, 2, 9
# The rounds of a first fit's free run; then of the best, which are this share; of a grown one; and of a finished one.
_ROUNDS, _ROUNDS_CONTINUED, _CONTINUED, _ROUNDS_GROWN, _ROUNDS_FINISHED = 2, 3, 0.4, 10, 3
# This last share of the record is held back at first. In a fit's score, the error there counts by the second share,
# and its evidence by the rest. Evidence alone favours some overfitted models, and the one block some lucky ones.
_HELD_BACK, _HELD_BACK_WEIGHT = 0.25, 0.3
# A finished fit is also run from these shares of the way through the longest segment.
_LATER_STARTS = (0.03, 0.11, 0.23, 0.41)
# Laplace's approximation sees one of many equal minima, and charges for broad priors. Only this share of that counts.
_COMPLEXITY_SHARE = 0.2
# The most that are kept; and the factor, as on a squared error, by which their scores may exceed the best.
_MOST_KEPT, _WITHIN = 7, 2.5
# Evidence is compared at the median redundancy of so many of the closest fits, within this factor of the closest.
_CLOSEST, _CLOSE = 5, 4
_SAME_ERROR = 0.01
# Inputs this many times as strong must not drive a fit so many standard deviations out.
_STRESS, _BLOWN_UP = 1.5, 1000


@dataclass(frozen=True, eq=False)
class Tried:
    """A fit, the form that it came from, and its mean squared error on rows that it had not learned from."""

    fit: FreeRun
    form: Form
    held_back_error: float

    @property
    def optimism(self) -> float:
        """How many times larger that is than its squared error on rows that it has learned from."""
        return self.held_back_error / _mean_error(self.fit.errors)


def usual_forms(variables: int) -> list[Form]:
    more = {structure: (variables - 1) * (2 if structure is Structure.INTEGRATING else 1) for structure in _SIZES}
    return [
        Form(min(order + more[structure], MOST_ORDER), ridges, structure, seed)
        for structure, sizes in _SIZES.items()
        for seed, (order, ridges) in enumerate(sizes)
    ]


def affordable(forms: Sequence[Form], rig: Rig) -> list[Form]:
    """Those that suit the record and have few enough weights; or else the first that suits it."""
    suited = [form for form in dict.fromkeys(forms) if form.suits(rig)]
    most = min(rig.data.measurements / _MEASUREMENTS_PER_WEIGHT, np.sqrt(_MOST_WORK / rig.data.measurements))
    return [form for form in suited if form.unknowns(rig) <= most] or suited[:1]


def best_free_runs(forms: Sequence[Form], training: Training, burn_in: int, *, grow: bool) -> tuple[list[Tried], int]:
    """The best first, and how many were fitted."""
    rig, whole = Rig(FitData.of(training.without(1 - _HELD_BACK, 1), burn_in)), FitData.of(training, burn_in)
    held_back = FitData.of(training.latest(round(_HELD_BACK * training.samples) + burn_in), burn_in)
    longest = max(whole.segments, key=len)
    later_starts = dataclasses.replace(
        whole, segments=[longest[round(share * len(longest)) :] for share in _LATER_STARTS]
    )

    def judged(fit: FreeRun | None, form: Form) -> Tried | None:
        return Tried(fit, form, _mean_error(free_run_likelihood(fit.estimate, held_back).excess)) if fit else None

    def first(form: Form) -> Tried | None:
        return judged(anneal_to_free_run(form.first_estimate(rig), rig.data, _ROUNDS), form)

    def continued(own: Tried) -> Tried | None:
        return judged(fit_free_run(own.fit.estimate, rig.data, _ROUNDS_CONTINUED), own.form)

    def raced(entrants: Sequence[Form]) -> list[Tried | None]:
        """Only the better ones are fitted to the end."""
        started = list(_scored(execution.map_in_threads(first, entrants)))
        leaders = math.ceil(_CONTINUED * len(started))
        return [*execution.map_in_threads(continued, started[:leaders]), *started[leaders:]]

    def grown(own: Tried) -> Tried | None:
        larger = with_more_ridges(own.fit.estimate, np.random.default_rng(0))
        return judged(fit_free_run(larger, rig.data, _ROUNDS_GROWN), own.form)

    def finished(own: Tried) -> Tried | None:
        fit = fit_free_run(own.fit.estimate, whole, _ROUNDS_FINISHED)
        if fit is None:
            return None
        # A slow state can serve as a clock, and so learn by heart the one run that it was fitted on.
        elsewhere = free_run_likelihood(fit.estimate, later_starts).excess
        return dataclasses.replace(own, fit=dataclasses.replace(fit, errors=(fit.errors + elsewhere) / 2))

    tried = raced(affordable(forms, rig))
    best = [own.form for own in _scored(tried) if own.form.ridges]
    general = [form for form in best if form.structure is Structure.GENERAL][:_TRIED_AGAIN]
    # The general forms have most to gain from other starts, so they get their turn even where another leads.
    for group in (general, [form for form in best[:_TRIED_AGAIN] if form not in general]):
        tried += raced(_restarted(group))
    small = [
        own for own in _scored(tried) if own.form.ridges and _AMPLE * own.form.unknowns(rig) <= rig.data.measurements
    ]
    tried += execution.map_in_threads(grown, small[:_GROWN] if grow else [])
    scores = _scored(tried)
    hopeful = [own for own, score in scores.items() if score < _WITHIN**3 * min(scores.values())]
    done = list(filter(None, execution.map_in_threads(finished, hopeful[:_FINISHED])))
    scores = _scored([own for own in done if _withstands_more(own.fit, whole)] or done)
    return [own for own, score in scores.items() if score < _WITHIN * min(scores.values())][:_MOST_KEPT], len(tried)


def _restarted(forms: Sequence[Form]) -> list[Form]:
    return [dataclasses.replace(form, seed=form.seed + 1 + more) for form in forms for more in range(_FURTHER_STARTS)]


def _mean_error(errors: FloatArray) -> float:
    """Each variable counts by its ratios."""
    return float(np.exp(np.log(np.nan_to_num(errors, nan=np.inf) + 1e-300).mean()))


def _scored(tried: Iterable[Tried | None]) -> dict[Tried, float]:
    """From the best, with the least score. Of fits that ended in the same minimum, only one is left."""
    errors = {own: _mean_error(own.fit.errors) for own in tried if own}
    if not errors:
        return {}
    closest = sorted(errors, key=errors.__getitem__)[:_CLOSEST]
    redundancy = np.median([own.fit.redundancy.mean() for own in closest if errors[own] < _CLOSE * errors[closest[0]]])

    def score(own: Tried) -> float:
        by_evidence = (
            np.log(errors[own]) + _COMPLEXITY_SHARE * own.fit.complexity * redundancy / own.fit.estimate.scored
        )
        mixed = (1 - _HELD_BACK_WEIGHT) * by_evidence + _HELD_BACK_WEIGHT * np.log(own.held_back_error)
        return float(np.exp(min(mixed, 100)))

    scores: dict[Tried, float] = {}
    for own in sorted(errors, key=score):
        alike = (errors[other] for other in scores if len(other.fit.estimate.free) == len(own.fit.estimate.free))
        if all(abs(errors[own] / other - 1) > _SAME_ERROR for other in alike):
            scores[own] = score(own)
    return scores


def _withstands_more(fit: FreeRun, data: FitData) -> bool:
    """Hinges can make a model blow up just outside the data, so it is tried on stronger inputs in another order."""
    past = max(data.segments, key=len)
    path = fit.estimate.kalman.forecast(Query(past[-data.burn_in :], len(past), _STRESS * past.inputs[::-1]))
    return bool(np.abs(path).max() < _BLOWN_UP)
