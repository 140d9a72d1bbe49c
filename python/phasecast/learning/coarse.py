"""Averaging blocks of a finely sampled record, so that windows and steps need not grow with the rate."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.data.stretch import Stretch, interpolate
from phasecast.data.training import Training
from phasecast.learning.material import Material
from phasecast.validation.protocol import FlowState, Predictor

_ENOUGH_PER_CYCLE = 45
_FEWEST_BLOCKS = 200


def at_a_sensible_rate(learn: Callable[[Material], Predictor], training: Training) -> Predictor:
    """Learn from the coarsest block means that lose nothing but noise."""
    most = int(min(training.cycle / _ENOUGH_PER_CYCLE, max(s.span for s in training.stretches) / _FEWEST_BLOCKS))
    if most < 2:
        return learn(Material.of(training))
    fine = Material.of(training)
    signal = max(fine.smoothed, key=len)
    stretch, factor = Stretch(signal, np.arange(len(signal), dtype=float)), most
    while factor > 1:
        means, middles = _block_means(stretch, factor)
        inner = slice(2 * factor, -2 * factor)
        lost = np.mean((interpolate(middles, means.values, stretch.positions) - signal)[inner] ** 2, axis=0)
        if (lost < np.maximum(0.3 * fine.noise / factor, 2e-6)).all():
            return Coarse(learn(Material.of(_coarsen(training, factor))), factor, np.sqrt(fine.noise))
        factor = factor * 2 // 3
    return learn(fine)


def _block_means(stretch: Stretch, factor: int) -> tuple[Stretch, FloatArray]:
    """Blocks that end on the last row, and the position of the middle of each."""
    count = stretch.span // factor
    measured, filled = (
        values[stretch.span - count * factor :].reshape(count, factor, -1)
        for values in (stretch.on_grid(), stretch.filled())
    )
    means = np.where(np.isfinite(measured).any(axis=1), filled.mean(axis=1), np.nan)
    blocks = np.arange(count, dtype=float)
    return Stretch(means, blocks), stretch.positions[-1] - (factor - 1) / 2 - factor * blocks[::-1]


def _coarsen(training: Training, factor: int) -> Training:
    means = [_block_means(stretch, factor)[0] for stretch in training.stretches if stretch.span >= 4 * factor]
    usable = tuple(stretch for stretch in means if np.isfinite(stretch.values).sum(axis=0).min() >= 4)
    return dataclasses.replace(training, stretches=usable, cycle=training.cycle / factor, dt=training.dt * factor)


@dataclass(frozen=True, eq=False)
class Coarse:
    """A predictor of block means, whose paths are interpolated back to every sample."""

    inner: Predictor
    factor: int
    noise: FloatArray

    @property
    def shortest_past(self) -> int:
        return self.factor * max(self.inner.shortest_past, 3)

    @property
    def memory(self) -> int:
        return self.factor * self.inner.memory

    def _refine(self, paths_from: Callable[[Stretch, int], FloatArray], past: Stretch, steps: int) -> FloatArray:
        """`paths_from` gives block means with time along its first axis."""
        means, blocks = _block_means(past, self.factor)[0], steps // self.factor + 3
        ahead = paths_from(means, blocks)
        # The last block anchors the first samples; for members, each is given its own.
        anchor = np.where(np.isnan(means.values[-1]), 2 * ahead[0] - ahead[1], means.values[-1])
        middles = self.factor * np.arange(blocks + 1, dtype=np.float64) - (self.factor - 1) / 2
        return interpolate(middles, np.concatenate([anchor[None], ahead]), np.arange(1.0, steps + 1))

    def forecast(self, past: Stretch, steps: int) -> FloatArray:
        return self._refine(self.inner.forecast, past, steps)

    def members(self, past: Stretch, steps: int, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        def paths_from(means: Stretch, blocks: int) -> FloatArray:
            return self.inner.members(means, blocks, count, spread, rng).swapaxes(0, 1)

        return self._refine(paths_from, past, steps).swapaxes(0, 1)

    def denoise(self, stretch: Stretch) -> FloatArray:
        # The first and last samples lie outside the middles of their blocks, so the ends are extrapolated.
        means, middles = _block_means(stretch, self.factor)
        signal = self.inner.denoise(means)
        for _ in range(2):
            ends = 3 * signal[[0, -1]] - 3 * signal[[1, -2]] + signal[[2, -3]]
            signal = np.concatenate([ends[:1], signal, ends[1:]])
            middles = np.r_[middles[0] - self.factor, middles, middles[-1] + self.factor]
        return interpolate(middles, signal, stretch.positions)

    def flow_state(self, past: Stretch) -> FlowState | None:
        flow = self.inner.flow_state(_block_means(past, self.factor)[0])
        return flow and dataclasses.replace(flow, age=(self.factor - 1) / 2, samples_per_unit=self.factor)

    def refit(self, training: Training) -> "Coarse":
        return dataclasses.replace(self, inner=self.inner.refit(_coarsen(training, self.factor)))

    def describe(self, training: Training) -> dict[str, str]:
        sampling = f"finer than the dynamics need, so the method sees the means of blocks of {self.factor} samples"
        return {"sampling": sampling} | self.inner.describe(_coarsen(training, self.factor))
