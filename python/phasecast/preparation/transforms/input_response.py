"""Taking out the linear response to the known inputs, for a method that forecasts from the variables' past alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.fields import FieldState
from phasecast.preparation.interpolation import interpolate
from phasecast.preparation.least_squares import coefficients
from phasecast.preparation.segment import Segment
from phasecast.preparation.transforms.transform import Transform

# The response is a broken line in the lag, with at most this many corners, the closer the shorter the lag; and with
# this many samples for each.
_MOST_CORNERS, _SAMPLES_PER_CORNER = 48, 8
# For each row. The best is found in so many blocked folds.
_RIDGES, _FOLDS = 10.0 ** np.arange(-9, 3), 5


@dataclass(frozen=True, eq=False)
class InputResponse(Transform):
    """Subtracts each input's convolution with its impulse response. Before a segment, inputs are as at its start.

    Attributes
    ----------
    impulses
        As (lags, inputs, variables), from a lag of zero.
    """

    impulses: FloatArray

    @classmethod
    def fitted(cls, segments: Sequence[Segment], lags: int) -> "InputResponse":
        """By ridge regression."""
        inputs, variables = segments[0].inputs.shape[1], segments[0].values.shape[1]
        affordable = sum(map(len, segments)) // (_SAMPLES_PER_CORNER * inputs)
        corners = np.unique(np.geomspace(1, lags, int(np.clip(affordable, 2, _MOST_CORNERS))).round()) - 1
        tents = np.column_stack([np.interp(np.arange(lags), corners, own) for own in np.eye(len(corners))])
        tents /= np.linalg.norm(tents, axis=0)
        responses = np.einsum("lc,ij->licj", tents, np.eye(inputs)).reshape(lags, inputs, -1)
        design = np.concatenate([_convolved(segment.inputs_on_grid(), responses) for segment in segments])
        targets = np.concatenate([segment.filled() for segment in segments])
        weights = _cross_validated_ridge(design - design.mean(axis=0), targets - targets.mean(axis=0))
        return cls((responses @ weights).reshape(lags, inputs, variables))

    @property
    def memory(self) -> int:
        return len(self.impulses) - 1

    def refit(self, segments: Sequence[Segment]) -> "InputResponse":
        return self.fitted(segments, len(self.impulses))

    def apply(self, segment: Segment) -> Segment:
        return segment.with_values(segment.values - self._at_rows(segment))

    def undo_paths(self, paths: FloatArray, past: Segment, planned: FloatArray) -> FloatArray:
        inputs = np.vstack([past.inputs_on_grid()[-len(self.impulses) :], planned])
        return paths + _convolved(inputs, self.impulses)[-len(planned) :]

    def undo_signal(self, signal: FloatArray, segment: Segment) -> FloatArray:
        return signal + self._at_rows(segment)

    def undo_noise(self, noise_sd: FloatArray) -> FloatArray:
        return noise_sd

    def undo_field(self, start: FieldState) -> None:
        return None

    def describe(self, inner: Mapping[str, object]) -> Mapping[str, object]:
        return {**inner, "method": f"{inner['method']}, about the inputs' response over {len(self.impulses)} samples"}

    def _at_rows(self, segment: Segment) -> FloatArray:
        return interpolate(segment.grid(), _convolved(segment.inputs_on_grid(), self.impulses), segment.positions)


def _convolved(inputs: FloatArray, impulses: FloatArray) -> FloatArray:
    padded = np.pad(inputs, ((len(impulses) - 1, 0), (0, 0)), "edge")
    size = 1 << (len(padded) - 1).bit_length()
    spectrum = np.einsum("fi,fiv->fv", np.fft.rfft(padded, size, axis=0), np.fft.rfft(impulses, size, axis=0))
    return np.asarray(np.fft.irfft(spectrum, size, axis=0)[len(impulses) - 1 : len(padded)])


def _cross_validated_ridge(design: FloatArray, targets: FloatArray) -> FloatArray:
    gram, moments, misses = design.T @ design, design.T @ targets, np.zeros(len(_RIDGES))
    for rows, own in zip(np.array_split(design, _FOLDS), np.array_split(targets, _FOLDS), strict=True):
        power, axes = np.linalg.eigh(gram - rows.T @ rows)
        weights = axes.T @ (moments - rows.T @ own) / (power.clip(0) + len(design) * _RIDGES[:, None])[..., None]
        misses += ((own - rows @ axes @ weights) ** 2).sum(axis=(1, 2))
    return coefficients(design, targets, len(design) * _RIDGES[misses.argmin()])
