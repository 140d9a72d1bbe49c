"""Values between samples."""

import numpy as np

from phasecast import _core
from phasecast.arraytypes import FloatArray

# As a cubic smoothing spline's mu: nearly interpolation, but close stamps cannot blow the noise up.
_RESAMPLING_MU = 300.0
# Across a gap of more samples than this, the end slopes would carry the curve far out of range.
_SLOPE_REACH = 4
_FEWEST_FOR_A_SPLINE = 4


def hermite(times: FloatArray, x: FloatArray, u: FloatArray, at: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The cubic through values `x` with slopes `u`, and its slope. It holds its end values beyond the ends."""
    at = np.clip(at, times[0], times[-1])
    left = np.minimum(np.searchsorted(times, at, side="right"), len(times) - 1) - 1
    h, s = (offset.reshape(-1, *[1] * (x.ndim - 1)) for offset in (times[left + 1] - times[left], at - times[left]))
    secant = (x[left + 1] - x[left]) / h
    square, cube = (3 * secant - 2 * u[left] - u[left + 1]) / h, (u[left] + u[left + 1] - 2 * secant) / h**2
    return x[left] + s * (u[left] + s * (square + s * cube)), u[left] + s * (2 * square + 3 * s * cube)


def interpolate(times: FloatArray, values: FloatArray, at: FloatArray) -> FloatArray:
    """Smooth values, with time along the first axis, at other times; cubic where there are enough of them."""
    if len(times) < 3:
        return values[np.abs(times - at[:, None]).argmin(axis=1)]
    return hermite(times, values, np.gradient(values, times, axis=0, edge_order=2), at)[0]


def bridge_gaps(positions: FloatArray, column: FloatArray, at: FloatArray) -> FloatArray:
    """One variable at other positions, from its known values, and within their range."""
    known = np.isfinite(column)
    times, values = positions[known], column[known]
    if len(values) < _FEWEST_FOR_A_SPLINE:
        return np.interp(at, times, values) if len(values) else np.zeros(len(at))
    curve = _core.smooth_natural(times, values, _RESAMPLING_MU, 2)
    steps = np.diff(times, prepend=times[0], append=times[-1])
    slopes = curve.u * np.minimum(1, _SLOPE_REACH / np.maximum(steps[:-1], steps[1:]))
    return np.clip(hermite(times, values, slopes, at)[0], values.min(), values.max())
