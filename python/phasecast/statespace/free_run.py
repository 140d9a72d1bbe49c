"""Annealing on past the evidence's peak, to a free run: the filter finds the start, and is then told nothing more.

A model of a driven system is wanted for such runs, and one that is best a step ahead seldom is for them too. The
constants were tuned on the measured rigs and on simulated ones.
"""

from dataclasses import dataclass, replace

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.statespace.dynamics import FilterInput
from phasecast.statespace.estimate import FIXED, Estimate
from phasecast.statespace.gauss_newton import Descent, Schedule
from phasecast.statespace.kalman_filter import KalmanFilter
from phasecast.statespace.likelihood import FitData, Likelihood

# The largest process variance over the noise's: at most this at first, falling by this factor, and at least this.
_WARMEST, _COOLING, _COLDEST = 10.0, 100.0, 1e-8
# Below this ratio, cooling ends once it no longer raises the squared errors by this factor.
_COOL, _STILL_GUIDED = 1e-2, 1.2
# The steps from one revision of the variances to the next. Ridge functions need far finer damping than a flow does.
_ROUND = Schedule(
    steps=5,
    ladder=tuple((5.0**power, 1.0) for power in range(-12, 9)),
    converged=1,
    not_worth_damping=0.05,
    cautious=True,
)
_FIRST_RUNG = 13
#: The same for a fit that stops where the evidence does.
ANNEALING = replace(_ROUND, steps=8, ladder=_ROUND.ladder[_FIRST_RUNG - 5 :])
# Errors that are alike from one row to the next count as fewer; but a variable's count as at least this many, unless
# that leaves each standing for fewer rows than the second.
_FEWEST_INDEPENDENT, _USUAL_REDUNDANCY = 50, 10
# The process variance stays well under that at which a filter gives up.
_MOST_PROCESS_VARIANCE, _NOISE_VARIANCES = 0.1, (1e-12, 40.0)
# In standard deviations, as the filter has it.
_OUTLIER = 5
# The ratios that are tried for the finished model's filter.
_RATIOS = 10.0 ** np.array([-12, -8, -6, -4, -3, -2, -1, 0, 1, 2])


@dataclass(frozen=True, eq=False, kw_only=True)
class FreeRun:
    """A fit.

    Attributes
    ----------
    estimate
        Its variances are those of the filter that finds the start.
    errors, redundancy
        For each variable, the mean squared error; and how many successive errors count as one.
    complexity
        What the weights cost the evidence, doubled.
    """

    estimate: Estimate
    errors: FloatArray
    redundancy: FloatArray
    complexity: float


def anneal_to_free_run(start: Estimate, data: FitData, rounds: int) -> FreeRun | None:
    """None if the fit diverges. `rounds` are those of the free run itself."""
    descent = Descent(start, data, _ROUND, _FIRST_RUNG)
    descent.inputs = [replace(given, keep_gains=True) for given in descent.inputs]
    ratio, before = min(_ratio_of(start.kalman), _WARMEST), 0.0
    estimate, warmest = replace(start, groups=np.full(len(start.groups), FIXED)), None
    try:
        while warmest is None or ratio > _COLDEST:
            estimate = _at_ratio(estimate, ratio, estimate.noise_variance)
            estimate = descent.run_stage(_with_tempered_variances(estimate, descent.inputs), 0)
            errors = descent.latest.excess * estimate.noise_variance
            warmest = warmest or _at_ratio(estimate, ratio, errors)
            if ratio < _COOL and errors.mean() < _STILL_GUIDED * before:
                break
            ratio, before = ratio / _COOLING, errors.mean()
    except FloatingPointError:
        return None
    return fit_free_run(replace(warmest, unknowns=estimate.unknowns, groups=start.groups), data, rounds)


def fit_free_run(start: Estimate, data: FitData, rounds: int) -> FreeRun | None:
    """From weights that already give one. Its variances serve only to find the start."""
    descent, estimate = Descent(start, data, _ROUND, _FIRST_RUNG), start
    try:
        for number in range(rounds):
            found = _finite(free_run_likelihood(estimate, data))
            variance = (found.excess * _redundancy(found)).clip(*_NOISE_VARIANCES)
            descent.inputs = [replace(given, free_run_variance=variance) for given in descent.inputs]
            estimate = descent.run_stage(estimate, 0)
            if descent.is_settled and number:
                break
        found = _finite(free_run_likelihood(estimate, data))
    except FloatingPointError:
        return None
    return FreeRun(
        estimate=replace(estimate, evidence=-0.5 * found.cost, scored=found.scored),
        errors=np.maximum(found.excess, _NOISE_VARIANCES[0]),
        redundancy=_redundancy(found),
        complexity=descent.occam_factor + float(estimate.prior_precision @ estimate.unknowns**2),
    )


def free_run_likelihood(estimate: Estimate, data: FitData) -> Likelihood:
    """Its excess is each variable's mean squared error. Any that is 5 standard deviations or more counts as that."""
    unit = np.ones_like(estimate.noise_variance)
    found = Likelihood.of(
        estimate.kalman, [replace(own, free_run_variance=unit) for own in data.inputs_for(estimate.kalman)]
    )
    # The filter leaves outliers out of the excess.
    lost = found.outliers / max(found.scored, 1)
    return replace(found, excess=(1 - lost) * found.excess + lost * _OUTLIER**2)


def with_likeliest_variances(estimate: Estimate, data: FitData) -> Estimate:
    """For the weights as they are."""
    inputs, tried, own = data.inputs_for(estimate.kalman), [], estimate
    for ratio in _RATIOS:
        for _ in range(2):
            own = _at_ratio(own, ratio, own.noise_variance * Likelihood.of(own.kalman, inputs).excess)
        tried.append((Likelihood.of(own.kalman, inputs).cost, own))
    return min(tried, key=lambda pair: np.nan_to_num(pair[0], nan=np.inf))[1]


def _finite(likelihood: Likelihood) -> Likelihood:
    if not np.isfinite(likelihood.cost):
        raise FloatingPointError("The filter has diverged.")
    return likelihood


def _ratio_of(kalman: KalmanFilter) -> float:
    return float(kalman.process_variance.max() / kalman.noise_variance.mean())


def _at_ratio(estimate: Estimate, ratio: float, noise_variance: FloatArray) -> Estimate:
    least, most = _NOISE_VARIANCES
    noise = noise_variance.clip(least, min(most, _MOST_PROCESS_VARIANCE / ratio))
    shape = estimate.process_variance / estimate.process_variance.max()
    return replace(estimate, noise_variance=noise, process_variance=shape * ratio * noise.mean())


def _redundancy(likelihood: Likelihood) -> FloatArray:
    persistence = likelihood.persistence.clip(0, 1 - 1e-9)
    most = max(likelihood.scored / len(persistence) / _FEWEST_INDEPENDENT, _USUAL_REDUNDANCY)
    return np.minimum((1 + persistence) / (1 - persistence), most)


def _with_tempered_variances(estimate: Estimate, inputs: list[FilterInput]) -> Estimate:
    """With variances as large as the errors, times their redundancy. The gains stay as they are."""
    ratio = _ratio_of(estimate.kalman)
    # Errors that count as outliers add nothing to the excess, so a large change is made in steps.
    for _ in range(4):
        likelihood = _finite(Likelihood.of(estimate.kalman, inputs))
        factor = likelihood.excess * _redundancy(likelihood)
        estimate = _at_ratio(estimate, ratio, estimate.noise_variance * factor)
        if factor.max() < 10:
            break
    return estimate
