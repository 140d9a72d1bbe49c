"""Averaging blocks of a finely sampled record, so that windows and steps need not grow with the rate."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.fields import FieldState
from phasecast.preparation.interpolation import interpolate
from phasecast.preparation.segment import Segment, lasting
from phasecast.preparation.transforms.transform import Transform

# The points that a cubic interpolation needs, and so the blocks to keep in hand beyond the samples wanted.
_SPARE_BLOCKS = 3
# The variance of the signal that averaging may lose: a share of the noise left in a block's mean, or else so
# little that it cannot matter.
_LOSS_BESIDE_NOISE, _NEGLIGIBLE_LOSS = 0.3, 2e-6


@dataclass(frozen=True, eq=False)
class BlockMeans(Transform):
    """The means of blocks that end on the last row. Paths are interpolated back to every sample.

    Attributes
    ----------
    size
        The samples in a block.
    noise_sd
        Of a single sample, which a predictor of the means cannot tell.
    """

    size: int
    noise_sd: FloatArray

    @classmethod
    def coarsest(cls, signal: FloatArray, noise_variance: FloatArray, largest: int) -> "BlockMeans | None":
        """The largest blocks, up to this size, that lose nothing but noise from a smooth signal."""
        segment, size = Segment(signal, np.arange(len(signal), dtype=float)), largest
        while size > 1:
            blocks = cls(size, np.sqrt(noise_variance))
            restored = interpolate(blocks.middles(segment), blocks.apply(segment).values, segment.positions)
            loss = np.mean((restored - signal)[2 * size : -2 * size] ** 2, axis=0)
            if (loss < np.maximum(_LOSS_BESIDE_NOISE * noise_variance / size, _NEGLIGIBLE_LOSS)).all():
                return blocks
            size = size * 2 // 3
        return None

    @property
    def block(self) -> int:
        return self.size

    @property
    def _lag(self) -> float:
        """From the middle of a block to its last sample."""
        return (self.size - 1) / 2

    def past_needed(self, transformed_samples: int) -> int:
        return self.size * max(transformed_samples, _SPARE_BLOCKS)

    def apply_to_plan(self, planned: FloatArray, past: Segment) -> FloatArray:
        return self._means(lasting(planned, (len(planned) // self.size + _SPARE_BLOCKS) * self.size))

    def middles(self, segment: Segment) -> FloatArray:
        """The position in the segment of the middle of each block."""
        return segment.positions[-1] - self._lag - self.size * np.arange(segment.span // self.size, dtype=float)[::-1]

    def apply(self, segment: Segment) -> Segment:
        count, left_over = divmod(segment.span, self.size)
        measured = segment.on_grid()[left_over:].reshape(count, self.size, -1)
        means = np.where(np.isfinite(measured).any(axis=1), self._means(segment.filled()[left_over:]), np.nan)
        return Segment(means, np.arange(count, dtype=float), self._means(segment.inputs_on_grid()[left_over:]))

    def _means(self, rows: FloatArray) -> FloatArray:
        return np.asarray(rows.reshape(len(rows) // self.size, self.size, rows.shape[1]).mean(axis=1))

    def undo_paths(self, paths: FloatArray, past: Segment, planned: FloatArray) -> FloatArray:
        ahead, last = np.moveaxis(paths, -2, 0), self.apply(past).values[-1]
        # The last block anchors the first samples. If it is missing, each path is carried back to it.
        anchor = np.where(np.isnan(last), 2 * ahead[0] - ahead[1], last)
        middles = self.size * np.arange(len(ahead) + 1, dtype=np.float64) - self._lag
        fine = interpolate(middles, np.concatenate([anchor[None], ahead]), np.arange(1.0, len(planned) + 1))
        return np.moveaxis(fine, 0, -2)

    def undo_signal(self, signal: FloatArray, segment: Segment) -> FloatArray:
        # The first and last samples lie outside the middles of their blocks, so a parabola extends each end.
        middles = self.middles(segment)
        for _ in range(2):
            ends = 3 * signal[[0, -1]] - 3 * signal[[1, -2]] + signal[[2, -3]]
            signal = np.concatenate([ends[:1], signal, ends[1:]])
            middles = np.r_[middles[0] - self.size, middles, middles[-1] + self.size]
        return interpolate(middles, signal, segment.positions)

    def undo_noise(self, noise_sd: FloatArray) -> FloatArray:
        return self.noise_sd

    def undo_field(self, start: FieldState) -> FieldState:
        return dataclasses.replace(
            start,
            age=self.size * start.age + self._lag,
            coordinates=[(variable, self.size * lag) for variable, lag in start.coordinates],
            samples_per_unit=self.size * start.samples_per_unit,
        )

    def describe(self, inner: Mapping[str, object]) -> Mapping[str, object]:
        sampling = f"finer than the dynamics need, so the method sees the means of blocks of {self.size} samples"
        return {"sampling": sampling, **inner}
