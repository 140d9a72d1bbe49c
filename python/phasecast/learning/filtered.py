"""Forecasting with learned dynamics: filter the past to find the state, and roll it forward."""

from dataclasses import dataclass

import numpy as np

from phasecast import _core, execution
from phasecast.arraytypes import FloatArray
from phasecast.data.stretch import Stretch
from phasecast.data.training import Training
from phasecast.fields import Field
from phasecast.learning.dynamics import FlowDynamics, solve
from phasecast.learning.equations import written_out
from phasecast.learning.estimate import Estimate
from phasecast.learning.fitting import COOLING, Fit, Lesson
from phasecast.learning.material import lesson_from
from phasecast.validation.protocol import FlowState

#: The weights are learned from at most this many of the latest samples.
MOST_SAMPLES = 200_000
_MOST_DIRECTIONS = 128
_DENOISING_BLOCK = 20_000


@dataclass(frozen=True, eq=False)
class Filtered:
    name: str
    estimate: Estimate
    #: The posterior of the unknowns is their estimate plus standard normal multiples of these rows.
    directions: FloatArray
    settling: int
    memory: int

    @classmethod
    def of(cls, name: str, estimate: Estimate, lesson: Lesson, memory: int) -> "Filtered":
        curvature = Fit(estimate, lesson).equations(estimate, derivatives=True).curvature
        directions = solve(curvature, estimate.precision, np.zeros(len(curvature))).root
        if len(directions) > _MOST_DIRECTIONS:
            sketch = np.random.default_rng(0).standard_normal((_MOST_DIRECTIONS, len(directions)))
            directions = sketch @ directions / np.sqrt(_MOST_DIRECTIONS)
        return cls(name, estimate, np.array(directions), lesson.settling, memory)

    @property
    def shortest_past(self) -> int:
        return self.estimate.dynamics.window

    @property
    def noise(self) -> FloatArray:
        return np.sqrt(self.estimate.noise)

    def _follow(self, past: Stretch, *, pool: int | None = None, smooth: bool = False) -> _core.FilterResult:
        feed = self.estimate.dynamics.feed(past, self.estimate.noise, 0)
        return self.estimate.filter(feed, pool=pool, smooth=smooth)

    def forecast(self, past: Stretch, steps: int) -> FloatArray:
        start = self._follow(past.last(self.memory)).state
        return self._roll_out(self.estimate.weights[None], start[None], steps, np.zeros((0, 0)))[0]

    def members(self, past: Stretch, steps: int, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        estimate, found = self.estimate, self._follow(past.last(self.memory), pool=0)

        def draw(*shape: int) -> FloatArray:
            # Mirrored pairs centre the ensemble on the estimate.
            # With time outermost, a longer forecast begins as a shorter one does.
            half = spread * np.moveaxis(rng.standard_normal((*shape, -(-count // 2))), -1, 0)
            return np.concatenate([half, -half])[:count]

        changes = draw(len(self.directions)) @ self.directions
        variances, axes = np.linalg.eigh(np.nan_to_num(found.covariance))
        # With other weights the filter would have ended in another state, which makes up for much of the change.
        shifts = changes @ np.nan_to_num(found.slope).T + (draw(len(axes)) * np.sqrt(variances.clip(0))) @ axes.T
        kicks = draw(steps, len(estimate.model_error)) * np.sqrt(estimate.model_error)
        weights = estimate.weights_of(estimate.unknowns + changes)
        return self._roll_out(weights, found.state + shifts, steps, kicks.reshape(count * steps, -1))

    def _roll_out(self, weights: FloatArray, starts: FloatArray, steps: int, kicks: FloatArray) -> FloatArray:
        paths = self.estimate.dynamics.native().roll_out(weights, starts, steps, kicks, execution.native())
        return paths.reshape(len(starts), steps, -1)

    def denoise(self, stretch: Stretch) -> FloatArray:
        blocks = []
        for first in range(0, len(stretch), _DENOISING_BLOCK):
            lead_in = min(first, self.memory)
            part = stretch[first - lead_in : first + _DENOISING_BLOCK + self.memory]
            signal = self.estimate.dynamics.at_rows(part, self._follow(part, smooth=True).signal)
            blocks.append(signal[lead_in : lead_in + _DENOISING_BLOCK])
        return np.concatenate(blocks)

    def flow_state(self, past: Stretch) -> FlowState | None:
        flow = self.estimate.dynamics
        if not isinstance(flow, FlowDynamics) or flow.bent_sensors:
            return None
        field, state = Field(flow.native().field(self.estimate.weights)), self._follow(past.last(self.memory)).state
        coordinates = [(k, 0) if k < flow.measured else (None, k - flow.measured) for k in range(flow.dimension)]
        extent = flow.extent.copy()
        if self.estimate.hidden:
            # The fit has moved the hidden coordinates, so their range is taken from a path, while that stays sane.
            path = field.native.integrate(state[None], np.arange(2.0 * self.memory), 1e-4, execution.native())
            low, high = extent[: flow.measured].T
            sane = np.minimum.accumulate(
                (np.abs(path[:, : flow.measured] - (low + high) / 2) < 0.7 * (high - low)).all(axis=1)
            )
            hidden = np.vstack([state, path[sane]])[:, flow.measured :]
            extent[flow.measured :] = np.column_stack([hidden.min(axis=0), hidden.max(axis=0)])
        return FlowState(field, state, 0.0, coordinates, extent)

    def refit(self, training: Training) -> "Filtered":
        lesson = lesson_from(training.latest(MOST_SAMPLES), self.settling)
        training.require(self.settling + 4, "this model")
        # A little more model error first, in case the new data hold something that the old did not.
        start = self.estimate.replace(model_error=self.estimate.model_error * COOLING, evidence=-np.inf)
        grown = sum(stretch.values.size for stretch in lesson.stretches) > 1.3 * start.scored
        fit = (
            Fit(start.reopened(), lesson, steps=3, pruning_from=0).anneal(5)
            if grown
            else Fit(start, lesson, pruning_from=3).anneal(3)
        )
        return Filtered.of(self.name, fit.best, lesson, self.memory) if np.isfinite(fit.best.evidence) else self

    def describe(self, training: Training) -> dict[str, str]:
        found = {"method": self.name + ": " + self.estimate.dynamics.describe(len(self.estimate.free))}
        if training.samples > MOST_SAMPLES:
            found["method"] += f", learned from the latest {MOST_SAMPLES:,} samples"
        if equations := written_out(self.estimate, self.directions, training):
            found["equations"] = equations
        return found
