"""What every candidate starts from: the data at a sensible rate, smoothed, with their noise level."""

import dataclasses
import functools
import math
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.data.stretch import Stretch
from phasecast.data.training import Training
from phasecast.learning.fitting import Lesson
from phasecast.smoothing import cross_validate

#: Candidates are compared on this many of the latest samples.
TRIAL_SAMPLES = 6000


@dataclass(frozen=True, eq=False)
class Material:
    training: Training
    #: The part on which candidates are compared.
    lesson: Lesson
    #: For each of its stretches, on the regular grid, with gaps bridged and wild values taken out.
    cleaned: list[FloatArray]
    smoothed: list[FloatArray]
    velocities: list[FloatArray]
    #: The variance of the part that is not smooth, which for a map is most of the signal.
    noise: FloatArray

    @classmethod
    def of(cls, training: Training, settling: int | None = None) -> "Material":
        lesson = lesson_from(training.latest(max(TRIAL_SAMPLES, round(20 * training.cycle))), settling)
        stretches = [_without_spikes(stretch) for stretch in lesson.stretches]
        found = cross_validate(stretches, 3)
        smoothed, velocities = zip(*(found.smoother(stretch, stretch.grid()) for stretch in stretches), strict=True)
        cleaned = [stretch.filled() for stretch in stretches]
        return cls(training, lesson, cleaned, list(smoothed), list(velocities), _noise_level(cleaned))

    @property
    def cycle(self) -> float:
        return self.training.cycle

    @property
    def variables(self) -> int:
        return self.training.variables

    @property
    def samples(self) -> int:
        return sum(map(len, self.cleaned))

    @property
    def is_smooth(self) -> bool:
        """Whether successive samples lie along a curve, as a flow needs."""
        return self.cycle >= 6 and float(np.median(self.noise)) < 0.5

    @functools.cached_property
    def extent(self) -> FloatArray:
        values = np.concatenate(self.cleaned)
        return np.column_stack([values.min(axis=0), values.max(axis=0)])

    def centre_count(self, usual: int) -> int:
        """From the number that suits 2000 samples."""
        return int(min(usual * max(self.samples / 2000, 1) ** 0.35, self.samples / 4))


def lesson_from(training: Training, settling: int | None = None) -> Lesson:
    """The first cycles of each stretch go to settling the state, which also bounds a delay map's window."""
    if settling is None:
        typical = int(np.median(np.repeat(spans := [stretch.span for stretch in training.stretches], spans)))
        settling = int(min(max(1.6 * training.cycle, 40), 200, typical // 4))
    long_enough = [stretch for stretch in training.stretches if min(stretch.span, len(stretch)) > settling + 1]
    return Lesson(long_enough or [max(training.stretches, key=len)], settling, 2 if training.cycle >= 30 else 1)


def _noise_level(runs: list[FloatArray]) -> FloatArray:
    """From the typical size of high differences. Unlike the smoother's residual, sharp peaks do not mislead it."""
    levels = []
    for order in (2, 3, 4, 6)[: max(max(map(len, runs)) // 4 - 2, 1)]:
        sizes = np.abs(np.concatenate([np.diff(run, order, axis=0) for run in runs]))
        # A stuck sensor says nothing of the noise. 0.6745 is the median size of a standard normal.
        typical = [np.median(moving) if len(moving := column[column > 0]) else 0.0 for column in sizes.T]
        levels.append((np.array(typical) / 0.6745) ** 2 / math.comb(2 * order, order))
    return np.maximum(np.min(levels, axis=0), 1e-12)


def _without_spikes(stretch: Stretch) -> Stretch:
    """Single values far from both their neighbours' line and the other values nearby.

    Only the first guess uses this; the filter later judges every sample by the dynamics.
    """
    values = stretch.values
    bend = np.abs(values[1:-1] - (values[:-2] + values[2:]) / 2)
    with np.errstate(invalid="ignore"):
        usual = np.array(
            [
                np.quantile(column[np.isfinite(column)], 0.8) if np.isfinite(column).any() else np.inf
                for column in bend.T
            ]
        )
        wild = (bend > 6 * usual) & (bend > 2 * np.abs(values[:-2] - values[2:])) & (bend > 0.2)
    if not wild.any():
        return stretch
    return dataclasses.replace(stretch, values=np.where(np.pad(wild, ((1, 1), (0, 0))), np.nan, values))
