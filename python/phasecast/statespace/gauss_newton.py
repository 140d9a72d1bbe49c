"""The one fitting loop: Gauss–Newton steps on a filter's prediction errors, as the process noise is annealed.

This is the cost of McGowan et al., with the control charged only where the learned dynamics do not explain it.
The constants that set the loop's pace were tuned on the skill benchmark.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasecast import _core
from phasecast.arraytypes import BoolArray, FloatArray
from phasecast.statespace.algebra import solve
from phasecast.statespace.dynamics import FilterInput
from phasecast.statespace.estimate import PRUNABLE, Estimate
from phasecast.statespace.likelihood import FitData, Likelihood

#: Each stage divides the process variance by this.
COOLING = 4.0
# Annealing stops after this many stages in a row that gain less evidence than this, in nats.
_PATIENCE, _LEAST_GAIN = 2, 0.5
# Levenberg–Marquardt damping, and the share of the step taken, from the boldest to the most careful.
_DAMPING_LADDER = ((0.0, 1.0), (0.1, 0.6), (10.0, 0.5), (1000.0, 0.5))
# Damping stiffens the prior, and by this share the curvature's diagonal too.
_CURVATURE_DAMPING = 1e-4
# A step that promises to lower the cost by less than the first is a stage's last; by less than the second, it is
# not tried again with more damping.
_CONVERGED, _NOT_WORTH_DAMPING = 3, 2
# A term whose square is less than this many of its variances is squeezed out. It is pruned once the data decide
# less than this share of it.
_SIGNIFICANT, _PRUNED_BELOW = 3.0, 0.02
# The most that one update may change a prior's precision, and the noise's variance.
_PRIOR_CHANGE, _NOISE_CHANGE = 10, (0.3, 3)
# With more unknowns than this the curvature takes most of the time, so its rows may be pooled.
_POOLED_FROM = 150
# Floors that keep ratios and logarithms finite.
_LEAST_VARIANCE, _LEAST_DETERMINED, _LEAST_SQUARE = 1e-14, 1e-12, 1e-200


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The most stages, the most steps in each, and the first stage at which terms are pruned.

    The next three are as the constants that they default to. A `cautious` fit takes derivatives only once a step is
    known to be good, which pays if many are not.
    """

    stages: int = 12
    steps: int = 2
    pruning_from: int = 1
    ladder: tuple[tuple[float, float], ...] = _DAMPING_LADDER
    converged: float = _CONVERGED
    not_worth_damping: float = _NOT_WORTH_DAMPING
    cautious: bool = False


def anneal(start: Estimate, data: FitData, schedule: Schedule) -> Estimate:
    """Lower the process noise for as long as the evidence grows, and give the estimate with the most."""
    descent, estimate, stale = Descent(start, data, schedule), start, 0
    for stage in range(schedule.stages):
        before = descent.best.evidence
        if stage:
            cooler = np.maximum(estimate.process_variance / COOLING, _LEAST_VARIANCE)
            estimate = replace(estimate, process_variance=cooler)
        try:
            estimate = descent.run_stage(estimate, stage)
        except FloatingPointError:
            break
        stale = 0 if descent.best.evidence > before + _LEAST_GAIN else stale + 1
        if stale == _PATIENCE:
            break
    return descent.best


def sensitivity_of(estimate: Estimate, data: FitData) -> _core.Sensitivity:
    return estimate.parametrisation.sensitivity(data.pool if len(estimate.free) > _POOLED_FROM else 1)


class Descent:
    """What lasts from one stage to the next: the best estimate yet, and how much damping the steps have needed.

    Attributes
    ----------
    inputs
        What the filter is given. If they keep their gains, each step is tried with those held: far from the
        likeliest variances, the gains' own change would mislead it.
    latest, occam_factor, is_settled
        After a stage: its last likelihood, the logarithm of how far the data narrow the prior, squared, and whether
        it ended for lack of progress.
    """

    latest: Likelihood

    def __init__(self, start: Estimate, data: FitData, schedule: Schedule, rung: int = 0) -> None:
        self.best, self.occam_factor, self.is_settled = start, 0.0, False
        self.inputs = data.inputs_for(start.kalman)
        self._data, self._schedule, self._rung = data, schedule, rung

    def run_stage(self, estimate: Estimate, stage: int) -> Estimate:
        """A few steps at one level of process noise, each followed by one on the priors."""
        likelihood = self._likelihood(estimate, self.inputs, derivatives=True)
        if not np.isfinite(likelihood.cost):
            raise FloatingPointError("The filter has diverged.")
        for step in range(1, self._schedule.steps + 1):
            downhill = likelihood.descent - estimate.prior_precision * estimate.unknowns
            posterior = solve(likelihood.curvature, estimate.prior_precision, downhill)
            converged = step > 1 and posterior.step @ downhill < self._schedule.converged
            last = converged or step == self._schedule.steps
            moved = self._line_search(estimate, likelihood, downhill, posterior, derivatives=not last)
            if moved:
                estimate, likelihood = moved
            self.latest, self.is_settled = likelihood, bool(converged or not moved)
            self.occam_factor = posterior.log_determinant - np.log(estimate.prior_precision).sum()
            evidence = -0.5 * (_penalised_cost(estimate, likelihood) + self.occam_factor)
            if evidence > self.best.evidence:
                self.best = replace(estimate, evidence=evidence, scored=likelihood.scored)
            estimate, useless = _revise_priors(estimate, posterior, prune=stage >= self._schedule.pruning_from)
            if last or not moved:
                break
        if stage:
            # At the first stage the process noise is far too large for the innovations to say much of the other.
            noise_variance = estimate.noise_variance * likelihood.excess.clip(*_NOISE_CHANGE)
            estimate = replace(estimate, noise_variance=np.maximum(noise_variance, _LEAST_VARIANCE))
        return estimate if useless.all() else estimate.keeping(~useless)

    def _likelihood(self, estimate: Estimate, inputs: Sequence[FilterInput], *, derivatives: bool) -> Likelihood:
        sensitivity = sensitivity_of(estimate, self._data) if derivatives else None
        return Likelihood.of(estimate.kalman, inputs, sensitivity)

    def _line_search(
        self,
        estimate: Estimate,
        likelihood: Likelihood,
        downhill: FloatArray,
        posterior: _core.Posterior,
        *,
        derivatives: bool,
    ) -> tuple[Estimate, Likelihood] | None:
        """A step that lowers the cost, starting about as carefully as the last one had to."""
        curvature = likelihood.curvature
        holds_gains, ladder = self.inputs[0].keep_gains, self._schedule.ladder
        held, at_once = self.inputs, derivatives and not (holds_gains or self._schedule.cautious)
        if holds_gains:
            held = [
                replace(own, keep_gains=False, gains=gains) for own, gains in zip(held, likelihood.gains, strict=True)
            ]
        for damping, length in ladder[self._rung :]:
            stiffer = estimate.prior_precision * (1 + damping) + _CURVATURE_DAMPING * damping * curvature.diagonal()
            step = solve(curvature, stiffer, downhill).step if damping else posterior.step
            trial = replace(estimate, unknowns=estimate.unknowns + length * step)
            tried = self._likelihood(trial, held, derivatives=at_once)
            if _penalised_cost(trial, tried) < _penalised_cost(estimate, likelihood):
                self._rung = max(self._rung - 1, 0)
                if derivatives and not at_once:
                    tried = self._likelihood(trial, self.inputs, derivatives=True)
                return trial, tried
            if step @ downhill < self._schedule.not_worth_damping:
                break
            self._rung = min(self._rung + 1, len(ladder) - 1)
        return None


def _penalised_cost(estimate: Estimate, likelihood: Likelihood) -> float:
    return float(likelihood.cost + estimate.prior_precision @ estimate.unknowns**2)


def _revise_priors(estimate: Estimate, posterior: _core.Posterior, *, prune: bool) -> tuple[Estimate, BoolArray]:
    """MacKay's update towards the priors of greatest evidence, and the terms that it has pinned to zero."""
    old, squares = estimate.prior_precision, estimate.unknowns**2 + _LEAST_SQUARE
    determined = np.maximum(1 - old * posterior.variances, _LEAST_DETERMINED)
    new = old.copy()

    shared = estimate.groups >= 0
    groups = estimate.groups[shared]
    new[shared] = np.bincount(groups, determined[shared])[groups] / np.bincount(groups, squares[shared])[groups]

    prunable = (estimate.groups == PRUNABLE) & prune
    squeeze = np.where(squares * old < _SIGNIFICANT * determined, _SIGNIFICANT, 1)
    new[prunable] = (determined / squares * squeeze)[prunable]

    revised = replace(estimate, prior_precision=new.clip(old / _PRIOR_CHANGE, old * _PRIOR_CHANGE))
    return revised, prunable & (determined < _PRUNED_BELOW)
