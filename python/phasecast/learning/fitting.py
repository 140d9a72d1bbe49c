"""The one fitting loop: Gauss–Newton steps on a filter's prediction errors, as the model error is annealed.

This is the cost of McGowan et al., with the control charged only where the learned dynamics do not explain it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast import _core, execution
from phasecast.arraytypes import BoolArray, FloatArray
from phasecast.data.stretch import Stretch
from phasecast.learning.dynamics import solve
from phasecast.learning.estimate import OPTIONAL, Estimate

COOLING = 4.0
_PATIENCE = 2
# Levenberg–Marquardt damping, and the share of the step taken, from the boldest to the most careful.
_CAUTION = ((0.0, 1.0), (0.1, 0.6), (10.0, 0.5), (1000.0, 0.5))
# A term whose square is less than this many of its variances is squeezed out.
_SIGNIFICANT = 3.0
_LEAST_VARIANCE = 1e-14


@dataclass(frozen=True, eq=False)
class Lesson:
    """The data of a fit. Estimates that learn the same lesson have comparable evidence."""

    stretches: Sequence[Stretch]
    #: The first samples of each stretch, which only settle the state.
    settling: int
    #: The successive rows that the curvature of a large model may average.
    pool: int


@dataclass(frozen=True, eq=False)
class Equations:
    """The filter's sums over a lesson."""

    cost: float
    scored: int
    #: The factor by which each variable's squared innovations exceed their expected size.
    excess: FloatArray
    curvature: FloatArray
    descent: FloatArray


class Fit:
    """An estimate being improved. It can be paused, so that poor candidates are given up early."""

    def __init__(self, start: Estimate, lesson: Lesson, *, steps: int = 2, pruning_from: int = 1) -> None:
        self.best = self._current = start
        self.stages = 0
        self._lesson, self._steps, self._pruning_from = lesson, steps, pruning_from
        self._feeds = [start.dynamics.feed(stretch, start.noise, lesson.settling) for stretch in lesson.stretches]
        self._stale = self._caution = 0

    @property
    def finished(self) -> bool:
        return self._stale >= _PATIENCE

    def anneal(self, stages: int) -> "Fit":
        """Lower the model error, up to this many stages in all, for as long as the evidence grows."""
        while self.stages < stages and not self.finished:
            before = self.best.evidence
            if self.stages:
                cooler = np.maximum(self._current.model_error / COOLING, _LEAST_VARIANCE)
                self._current = self._current.replace(model_error=cooler)
            try:
                self._descend()
            except FloatingPointError:
                self._stale = _PATIENCE
            self.stages += 1
            self._stale = 0 if self.best.evidence > before + 0.5 else self._stale + 1
        return self

    def equations(self, estimate: Estimate, *, derivatives: bool) -> Equations:
        execution.report(0.0)
        pool = (self._lesson.pool if len(estimate.free) > 150 else 1) if derivatives else None
        totals: Any = None
        for feed in self._feeds:
            found = estimate.filter(feed, pool=pool)
            parts = found.cost, found.scored, found.scatter, found.precision, found.curvature, found.descent
            totals = parts if totals is None else [total + part for total, part in zip(totals, parts, strict=True)]
        cost, scored, scatter, precision, curvature, descent = totals
        return Equations(cost, scored, (scatter + 1e-300) / (precision + 1e-300), curvature, descent)

    def _descend(self) -> None:
        """A few steps at one level of model error, each followed by one on the priors."""
        estimate = self._current
        found = self.equations(estimate, derivatives=True)
        if not np.isfinite(found.cost):
            raise FloatingPointError("The filter has diverged.")
        for step in range(1, self._steps + 1):
            downhill = found.descent - estimate.precision * estimate.unknowns
            posterior = solve(found.curvature, estimate.precision, downhill)
            last = step == self._steps or (step >= 2 and posterior.step @ downhill < 3)
            moved = self._search(estimate, found, downhill, posterior, derivatives=not last)
            estimate, found = moved or (estimate, found)
            volume = posterior.log_determinant - np.log(estimate.precision).sum()
            evidence = -0.5 * (_penalised(estimate, found) + volume)
            if evidence > self.best.evidence:
                self.best = estimate.replace(evidence=evidence, scored=int(found.scored))
            estimate, useless = _revise_priors(estimate, posterior, prune=self.stages >= self._pruning_from)
            if last or not moved:
                break
        if self.stages:
            # At the first stage the model error is far too large for the innovations to say much of the noise.
            estimate = estimate.replace(noise=np.maximum(estimate.noise * found.excess.clip(0.3, 3), _LEAST_VARIANCE))
        self._current = estimate if useless.all() else estimate.keeping(~useless)

    def _search(
        self,
        estimate: Estimate,
        found: Equations,
        downhill: FloatArray,
        posterior: _core.Posterior,
        *,
        derivatives: bool,
    ) -> tuple[Estimate, Equations] | None:
        """A step that lowers the cost, starting about as carefully as the last one had to."""
        for damping, length in _CAUTION[self._caution :]:
            stiffer = estimate.precision * (1 + damping) + 1e-4 * damping * found.curvature.diagonal()
            step = solve(found.curvature, stiffer, downhill).step if damping else posterior.step
            trial = estimate.replace(unknowns=estimate.unknowns + length * step)
            tried = self.equations(trial, derivatives=derivatives)
            if _penalised(trial, tried) < _penalised(estimate, found):
                self._caution = max(self._caution - 1, 0)
                return trial, tried
            if step @ downhill < 2:
                break
            self._caution = min(self._caution + 1, len(_CAUTION) - 1)
        return None


def _penalised(estimate: Estimate, found: Equations) -> float:
    return float(found.cost + estimate.precision @ estimate.unknowns**2)


def _revise_priors(estimate: Estimate, posterior: _core.Posterior, *, prune: bool) -> tuple[Estimate, BoolArray]:
    """MacKay's update towards the priors of greatest evidence, and the terms that it has pinned to zero."""
    old, squares = estimate.precision, estimate.unknowns**2 + 1e-200
    determined = np.maximum(1 - old * posterior.variances, 1e-12)
    optional, grouped = (estimate.groups == OPTIONAL) & prune, estimate.groups >= 0
    groups, new = estimate.groups[grouped], old.copy()
    new[grouped] = np.bincount(groups, determined[grouped])[groups] / np.bincount(groups, squares[grouped])[groups]
    new[optional] = (determined / squares * np.where(squares * old < _SIGNIFICANT * determined, _SIGNIFICANT, 1))[
        optional
    ]
    return estimate.replace(precision=new.clip(old / 10, old * 10)), optional & (determined < 0.02)
