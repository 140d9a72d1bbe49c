"""Algorithms 2 and 3 of McGowan et al.: smooth, embed, interpolate a field, and integrate it."""

import abc
import dataclasses
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phasecast import checks
from phasecast.arraytypes import FloatArray
from phasecast.embedding.vectors import Embedding, Lags, delay_vectors, present_coordinates, span_of
from phasecast.fields import Field, FieldState
from phasecast.methods.states import LEAST_PERTURBATION, SPARE_SAMPLES, choose_lags, complete_part
from phasecast.predictor import Predictor, Query
from phasecast.preparation.segment import Segment
from phasecast.preparation.smoother import Smoother, cross_validate, given_smoother, per_variable_mu
from phasecast.preparation.training import Training
from phasecast.ranges import extent_of

# McGowan et al. look back about this many cycles on Lorenz's system, and drop this many of their smoother's reaches.
_LOOKBACK_CYCLES, _TURNPIKE_REACHES = 0.75, 3
# After this many reaches for each order, the smoother's start has no effect that rounding would show.
_MEMORY_REACHES = 30
# The field's kinks hide part of a step's error from the integrator, so a forecast asks it for more than usual.
# A member is perturbed by far more than the second.
_FORECAST_TOLERANCE, _MEMBER_TOLERANCE = 3e-8, 1e-3
# A forecast is integrated this many samples at a time.
_FORECAST_STRETCH = 128


@dataclass(frozen=True, kw_only=True)
class FieldMethod(abc.ABC):
    """The settings that `Delaunay` and `LocalLinear` share, and describe."""

    mu: float | Sequence[float] | None = None
    order: int | None = None
    embedding: Embedding | None = None
    lookback: int | None = None

    @abc.abstractmethod
    def interpolate(self, points: FloatArray, velocities: FloatArray) -> Field:
        """The field through these points."""

    @abc.abstractmethod
    def dimensions(self) -> range:
        """The state dimensions that the field can have."""

    def fit(self, training: Training) -> Predictor:
        """As `Method.fit`; `pc.fit` calls it."""
        mu = per_variable_mu(self.mu, len(training.standardisation.names))
        smoother = given_smoother(mu and training.standardisation.per_coordinate("mu", mu), self.order, training.dt)
        smoother = smoother or cross_validate(training.segments, self.order).smoother
        lags, note = choose_lags(training, self.embedding, self.dimensions(), type(self).__name__)
        lookback = round(_LOOKBACK_CYCLES * training.timescale) if self.lookback is None else self.lookback
        empty = Reconstruction(
            method=self,
            smoother=smoother,
            lags=lags,
            state_note=note,
            lookback=checks.whole("lookback", lookback),
            points=np.zeros(0),
            velocities=np.zeros(0),
            noise_sd=np.zeros(0),
        )
        return empty.refit(training)


def slowest_start(speed: FloatArray, lookback: int) -> int:
    """Index of the slowest of the last `lookback` samples (McGowan et al., eq. 5)."""
    # Derivative errors compound fastest where the trajectory moves fastest.
    first = max(len(speed) - lookback, 0)
    return first + int(speed[first:].argmin())


@dataclass(frozen=True, eq=False, kw_only=True)
class Reconstruction:
    """A field interpolated through the smoothed record's states, as `points`, and their velocities."""

    method: FieldMethod
    smoother: Smoother
    lags: Lags
    state_note: str
    lookback: int
    points: FloatArray
    velocities: FloatArray
    noise_sd: FloatArray

    @functools.cached_property
    def field(self) -> Field:
        return self.method.interpolate(self.points, self.velocities)

    @property
    def shortest_past(self) -> int:
        return span_of(self.lags) + SPARE_SAMPLES

    @property
    def memory(self) -> int:
        return self.shortest_past + self.lookback + int(_MEMORY_REACHES * self.smoother.reach * self.smoother.order)

    def _turnpike(self, rows: int) -> int:
        """How many of the last rows the end condition distorts."""
        return min(math.ceil(self.smoother.reach * (_TURNPIKE_REACHES if self.smoother.order == 1 else 1)), rows // 4)

    def _lift(self, x: FloatArray, u: FloatArray) -> tuple[FloatArray, FloatArray]:
        """States and velocities: the Takens field is the derivative, delayed like the signal."""
        kept = len(x) - self._turnpike(max(len(x) - span_of(self.lags), 0))
        return delay_vectors(x[:kept], self.lags), delay_vectors(u[:kept], self.lags)

    def refit(self, training: Training) -> "Reconstruction":
        training.require(self.shortest_past + SPARE_SAMPLES, "this embedding")
        lifted, residuals = [], []
        for segment in training.segments:
            x, u = self.smoother(segment, segment.grid())
            lifted.append(self._lift(x, u))
            residuals.append(segment.on_grid() - x)
        points, velocities = map(np.concatenate, zip(*lifted, strict=True))
        noise_sd = np.sqrt(np.nanmean(np.concatenate(residuals) ** 2, axis=0))
        fitted = dataclasses.replace(self, points=points, velocities=velocities, noise_sd=noise_sd)
        _ = fitted.field  # Built now, so that the fit reports its errors and bears its cost.
        return fitted

    def field_state(self, past: Segment) -> FieldState:
        known, age = complete_part(past)
        grid = known.grid()
        states, velocities = self._lift(*self.smoother(known, grid))
        dropped = len(grid) - span_of(self.lags) - len(states)
        start = slowest_start(np.linalg.norm(velocities, axis=1), max(self.lookback - dropped, 1))
        age += dropped + len(states) - 1 - start
        coordinates = [(k, lag) for k, own in enumerate(self.lags) for lag in own]
        return FieldState(field=self.field, state=states[start], coordinates=coordinates, extent=self._extent, age=age)

    @functools.cached_property
    def _extent(self) -> FloatArray:
        return extent_of(self.points)

    def forecast(self, query: Query) -> FloatArray:
        start = self.field_state(query.past)
        return self._follow(start, start.state[None], query.steps, _FORECAST_STRETCH, _FORECAST_TOLERANCE)[0]

    def members(self, query: Query, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        start = self.field_state(query.past)
        # The field passes through noisy points, so its error acts like process noise of that size now and then.
        process_sd = spread * np.maximum(np.repeat(self.noise_sd, list(map(len, self.lags))), LEAST_PERTURBATION) / 2
        states, interval = np.tile(start.state, (count, 1)), max(self.lookback // 2, 1)
        return self._follow(
            start,
            states,
            query.steps,
            interval,
            _MEMBER_TOLERANCE,
            lambda: process_sd * rng.standard_normal(states.shape),
        )

    def _follow(
        self,
        start: FieldState,
        states: FloatArray,
        steps: int,
        stretch: int,
        tolerance: float,
        process_noise: Callable[[], FloatArray | float] = lambda: 0.0,
    ) -> FloatArray:
        """Always in whole stretches, as the integrator's steps depend on where it is to stop."""
        now, paths = -start.age, []
        for first in range(1, steps + 1, stretch):
            times = np.r_[now, first : first + stretch]
            path = self.field.integrate(states + process_noise(), times, tolerance=tolerance)
            states, now = path[:, -1], times[-1]
            paths.append(path[:, 1:, present_coordinates(self.lags)])
        return np.concatenate(paths, axis=1)[:, :steps]

    def denoise(self, segment: Segment) -> FloatArray:
        return self.smoother(segment)[0]

    def describe(self, training: Training) -> Mapping[str, object]:
        mu = training.standardisation.listed(self.smoother.mu / training.dt ** (2 * self.smoother.order), ".4g")
        how = "as given" if self.method.mu is not None else "by cross-validation"
        return {
            "method": f"{type(self.method).__name__}: {self.field}",
            "smoothing": f"order {self.smoother.order}, mu {mu}, {how}",
            "state": self.state_note,
            "start": f"the slowest of the last {self.lookback} samples",
        }
