"""Dynamics with their weights, priors and variances: everything that the fit adjusts."""

import dataclasses
import functools
from dataclasses import dataclass

import numpy as np

from phasecast import _core, execution
from phasecast.arraytypes import BoolArray, FloatArray, IntArray
from phasecast.learning.dynamics import Dynamics, Feed, FlowDynamics

#: In `groups`: an unknown with a prior of its own, which the fit may remove; and one whose prior is fixed.
OPTIONAL, FIXED = -1, -2
_MOST_REOPENED = 400
# Variances of the model's error in a sample: relative to the noise's, and to the data's.
_NEGLIGIBLE, _SUBSTANTIAL = 1e-5, 3e-3


@dataclass(frozen=True, eq=False)
class Estimate:
    dynamics: Dynamics
    #: The weights that are not zero, and the unknown behind each.
    free: IntArray
    unknowns: FloatArray
    #: Runs of weights, by where each begins, that are a matrix times their unknowns.
    mixing: tuple[tuple[int, FloatArray], ...]
    #: The prior precision of each unknown. Those with the same number in `groups` share theirs.
    precision: FloatArray
    groups: IntArray
    #: Variances: of the model's error in a sample, and of the measurements.
    model_error: FloatArray
    noise: FloatArray
    #: The logarithm of the marginal likelihood, by Laplace's approximation.
    evidence: float = -np.inf
    #: The number of measurements that the evidence is of.
    scored: int = 1

    @property
    def explains_data(self) -> bool:
        """Whether the fit needed next to no model error: little beside the noise, or none to speak of at all."""
        negligible = max(_NEGLIGIBLE * float(self.noise.mean()), 1e-11)
        return bool(np.isfinite(self.evidence) and self.model_error.max() < negligible)

    @property
    def driven_by_chance(self) -> bool:
        return bool(self.model_error.mean() > _SUBSTANTIAL)

    @property
    def hidden(self) -> bool:
        return len(self.model_error) > len(self.noise)

    def replace(self, **changes: object) -> "Estimate":
        return dataclasses.replace(self, **changes)  # type: ignore[arg-type]

    def keeping(self, kept: BoolArray) -> "Estimate":
        return self.replace(**{name: getattr(self, name)[kept] for name in ("free", "unknowns", "precision", "groups")})

    def reopened(self) -> "Estimate":
        """With the monomials that were pruned on offer again, for more data to judge."""
        flow = self.dynamics
        if not isinstance(flow, FlowDynamics) or flow.dimension * len(flow.powers) > _MOST_REOPENED:
            return self
        monomials = (flow.features * np.arange(flow.dimension)[:, None] + np.arange(len(flow.powers))).ravel()
        free = np.union1d(self.free, monomials)
        unknowns, precision, groups = np.zeros(len(free)), np.full(len(free), np.inf), np.full(len(free), OPTIONAL)
        known = np.searchsorted(free, self.free)
        unknowns[known], precision[known], groups[known] = self.unknowns, self.precision, self.groups
        # Broad enough for a term a hundredth the size of the largest.
        broad = 1e4 / (self.weights[monomials] ** 2).max(initial=1e-12)
        return self.replace(
            free=free,
            unknowns=unknowns,
            precision=np.where(groups == OPTIONAL, precision.clip(max=broad), precision),
            groups=groups,
        )

    def weights_of(self, unknowns: FloatArray) -> FloatArray:
        weights = np.zeros((*unknowns.shape[:-1], self.dynamics.weight_count))
        weights[..., self.free] = unknowns
        for first, matrix in self.mixing:
            weights[..., first : first + len(matrix)] = weights[..., first : first + len(matrix)] @ matrix.T
        return weights

    @functools.cached_property
    def weights(self) -> FloatArray:
        return self.weights_of(self.unknowns)

    def filter(self, feed: Feed, *, pool: int | None = None, smooth: bool = False) -> _core.FilterResult:
        """With a `pool`, carry the derivatives too; see `Sensitivity` in the C++ library."""
        arrays = feed.measurements, feed.times, feed.start, feed.start_variance, self.model_error, self.noise
        task = _core.FilterTask(self.weights, *arrays, feed.settling, smooth)
        sensitivity = None
        if pool is not None:
            mixing = [(int(np.searchsorted(self.free, first)), matrix) for first, matrix in self.mixing]
            sensitivity = _core.Sensitivity(self.free.tolist(), mixing, pool)
        return self.dynamics.native().filter(task, sensitivity, execution.native())
