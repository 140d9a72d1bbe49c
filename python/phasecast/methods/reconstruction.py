"""Algorithms 2 and 3 of McGowan et al.: smooth, embed, interpolate a field, and integrate it."""

import abc
import dataclasses
import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasecast import checks
from phasecast.arraytypes import FloatArray
from phasecast.data.stretch import Stretch
from phasecast.data.training import Training
from phasecast.embedding.vectors import Embedding, Lags, delay_vectors, present_coordinates, span_of
from phasecast.fields import Field
from phasecast.methods.states import choose_lags, complete_part
from phasecast.smoothing import Smoother, cross_validate, given_smoother, per_variable_mu
from phasecast.validation.protocol import FlowState


@dataclass(frozen=True, kw_only=True)
class FieldMethod(abc.ABC):
    """The settings that `Delaunay` and `LocalLinear` share."""

    #: The energy parameter, or one for each variable, as in `pc.smooth`.
    mu: float | Sequence[float] | None = None
    order: int | None = None
    embedding: Embedding | None = None
    #: The forecast starts at the slowest of this many last samples; three quarters of a cycle by default.
    lookback: int | None = None

    @abc.abstractmethod
    def interpolate(self, points: FloatArray, velocities: FloatArray) -> Field: ...

    @abc.abstractmethod
    def dimensions(self) -> range:
        """The state dimensions that the field can have."""

    def fit(self, training: Training) -> "Reconstruction":
        mu = per_variable_mu(self.mu, len(training.scaling.names))
        smoother = given_smoother(mu and training.scaling.per_coordinate("mu", mu), self.order, training.dt)
        smoother = smoother or cross_validate(training.stretches, self.order).smoother
        lags, reason = choose_lags(training, self.embedding, self.dimensions(), type(self).__name__)
        lookback = round(0.75 * training.cycle) if self.lookback is None else checks.whole("lookback", self.lookback)
        empty = np.zeros(0)
        return Reconstruction(self, smoother, lags, reason, lookback, empty, empty, empty).refit(training)


def slowest_start(speed: FloatArray, lookback: int) -> int:
    """Index of the slowest of the last `lookback` samples (McGowan et al., eq. 5)."""
    # Derivative errors compound fastest where the trajectory moves fastest.
    first = max(len(speed) - lookback, 0)
    return first + int(speed[first:].argmin())


@dataclass(frozen=True, eq=False)
class Reconstruction:
    method: FieldMethod
    smoother: Smoother
    lags: Lags
    embedding_reason: str
    lookback: int
    points: FloatArray
    velocities: FloatArray
    noise: FloatArray

    @functools.cached_property
    def field(self) -> Field:
        return self.method.interpolate(self.points, self.velocities)

    @property
    def shortest_past(self) -> int:
        return span_of(self.lags) + 8

    @property
    def memory(self) -> int:
        return self.shortest_past + self.lookback + int(30 * self.smoother.reach * self.smoother.order)

    def _turnpike(self, rows: int) -> int:
        """How many of the last rows the end condition distorts."""
        return min(math.ceil(self.smoother.reach * (3 if self.smoother.order == 1 else 1)), rows // 4)

    def _lift(self, x: FloatArray, u: FloatArray) -> tuple[FloatArray, FloatArray]:
        """States and velocities: the Takens field is the derivative, delayed like the signal."""
        kept = len(x) - self._turnpike(max(len(x) - span_of(self.lags), 0))
        return delay_vectors(x[:kept], self.lags), delay_vectors(u[:kept], self.lags)

    def refit(self, training: Training) -> "Reconstruction":
        training.require(self.shortest_past + 8, "this embedding")
        lifted, residuals = [], []
        for stretch in training.stretches:
            x, u = self.smoother(stretch, stretch.grid())
            lifted.append(self._lift(x, u))
            residuals.append(stretch.on_grid() - x)
        points, velocities = map(np.concatenate, zip(*lifted, strict=True))
        noise = np.sqrt(np.nanmean(np.concatenate(residuals) ** 2, axis=0))
        fitted = dataclasses.replace(self, points=points, velocities=velocities, noise=noise)
        _ = fitted.field  # Built now, so that the fit reports its errors and bears its cost.
        return fitted

    def flow_state(self, past: Stretch) -> FlowState:
        known, age = complete_part(past)
        grid = known.grid()
        states, velocities = self._lift(*self.smoother(known, grid))
        dropped = len(grid) - span_of(self.lags) - len(states)
        start = slowest_start(np.linalg.norm(velocities, axis=1), max(self.lookback - dropped, 1))
        age += dropped + len(states) - 1 - start
        coordinates = [(k, lag) for k, own in enumerate(self.lags) for lag in own]
        return FlowState(self.field, states[start], age, coordinates, self._bounds)

    @functools.cached_property
    def _bounds(self) -> FloatArray:
        return np.column_stack([self.points.min(axis=0), self.points.max(axis=0)])

    def forecast(self, past: Stretch, steps: int) -> FloatArray:
        start = self.flow_state(past)
        # The field's kinks hide part of a step's error from the integrator, so it is asked for more than 1e-6.
        return self.field.integrate(start.state, np.r_[-start.age, 1 : steps + 1], tolerance=3e-8)[
            1:, present_coordinates(self.lags)
        ]

    def members(self, past: Stretch, steps: int, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        start = self.flow_state(past)
        # The field passes through noisy points, so its error acts like a kick of the noise's size now and then.
        kick = spread * np.maximum(np.repeat(self.noise, list(map(len, self.lags))), 0.01) / 2
        interval = max(self.lookback // 2, 1)
        states, now, paths = np.tile(start.state, (count, 1)), -start.age, []
        for first in range(1, steps + 1, interval):
            times = np.r_[now, first : min(first + interval, steps + 1)]
            path = self.field.integrate(states + kick * rng.standard_normal(states.shape), times, tolerance=1e-3)
            states, now = path[:, -1], times[-1]
            paths.append(path[:, 1:, present_coordinates(self.lags)])
        return np.concatenate(paths, axis=1)

    def denoise(self, stretch: Stretch) -> FloatArray:
        return self.smoother(stretch)[0]

    def describe(self, training: Training) -> dict[str, str]:
        mu = training.scaling.listed(self.smoother.mu / training.dt ** (2 * self.smoother.order), ".4g")
        how = "as given" if self.method.mu is not None else "by cross-validation"
        return {
            "method": f"{type(self.method).__name__}: {self.field}",
            "smoothing": f"order {self.smoother.order}, mu {mu}, {how}",
            "state": self.embedding_reason,
            "start": f"the slowest of the last {self.lookback} samples",
        }
