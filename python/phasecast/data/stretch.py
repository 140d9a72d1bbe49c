"""A piece of a run in sample time, and what is done about its gaps."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasecast import _core, checks
from phasecast.arraytypes import BoolArray, FloatArray
from phasecast.data.cycle import cycle_length

# As a cubic smoothing spline's mu: nearly interpolation, but close stamps cannot blow the noise up.
_RESAMPLING_MU = 300.0


@dataclass(frozen=True, eq=False)
class Stretch:
    """Rows at increasing positions, counted in samples. NaN marks a missing value."""

    values: FloatArray
    positions: FloatArray

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> "Stretch":
        return Stretch(self.values[rows], self.positions[rows])

    @property
    def span(self) -> int:
        """The number of rows on the regular grid."""
        return int(self.positions[-1] - self.positions[0] + 1e-6) + 1

    def last(self, samples: int) -> "Stretch":
        """The end, with at least this many samples and this many values of each variable, if there are so many."""
        first = int(np.searchsorted(self.positions, self.positions[-1] - samples, side="right"))
        first = max(min(first, len(self) - samples), 0)
        if np.isnan(self.values[first:]).any():
            enough = (np.cumsum(np.isfinite(self.values[::-1]), axis=0) >= samples).all(axis=1)
            first = min(first, len(self) - 1 - int(enough.argmax())) if enough.any() else 0
        return self[first:]

    def settled_rows(self) -> BoolArray:
        """Those with every variable; or, where sensors take turns, with any."""
        known = np.isfinite(self.values)
        complete = known.all(axis=1)
        enough = 4 * complete.sum() > known.sum(axis=0).min() or not known.any(axis=0).all()
        return np.asarray(complete if enough else known.any(axis=1))

    def grid(self) -> FloatArray:
        """The regular positions that end on the last row."""
        checks.within_limit("The number of samples, gaps included", self.span, checks.MAX_SAMPLES, "Raise dt.")
        return self.positions[-1] - np.arange(self.span - 1, -1, -1.0)

    def on_grid(self) -> FloatArray:
        """The values on the regular grid; NaN where nothing was measured."""
        behind = self.positions[-1] - self.positions
        rows = np.rint(behind)
        if np.abs(behind - rows).max() < 1e-6:
            if len(self) == self.span:
                return self.values
            values = np.full((len(self.grid()), self.values.shape[1]), np.nan)
            values[-1 - rows.astype(int)] = self.values
            return values
        grid, values = self.grid(), self.filled()
        for column, known in zip(values.T, np.isfinite(self.values).T, strict=True):
            stamps = np.concatenate([[-np.inf], self.positions[known], [np.inf]])
            after = np.searchsorted(stamps, grid)
            column[np.minimum(stamps[after] - grid, grid - stamps[after - 1]) > 1] = np.nan
        return values

    def filled(self) -> FloatArray:
        """The values on the regular grid, with the gaps bridged."""
        grid = self.grid()
        if len(self) == len(grid) and np.isfinite(self.values).all() and np.abs(self.positions - grid).max() < 1e-6:
            return self.values
        return np.column_stack([_bridge(self.positions, column, grid) for column in self.values.T])

    def after(self, rows: int, steps: int) -> FloatArray:
        """The values at each of the `steps` samples after the first `rows` rows; NaN where there are none."""
        now = self.positions[rows - 1]
        later = self[rows - 1 : int(np.searchsorted(self.positions, now + steps + 2))]
        reach = int(later.positions[-1] - now + 1e-6)
        # A blank last row puts the regular grid in step with the origin.
        end = now + reach + 1
        padded = Stretch(
            np.vstack([later.values, np.full_like(later.values[:1], np.nan)]), np.append(later.positions, end)
        )
        values = np.full((steps, self.values.shape[1]), np.nan)
        values[:reach] = padded.on_grid()[1:-1][:steps]
        return values

    def has_gaps(self) -> bool:
        return bool(np.isnan(self.values).any() or (np.diff(self.positions) > 1.5).any())

    def pieces(self, longest_bridge: float) -> list[slice]:
        """The rows left when the stretch is cut wherever a variable is missing for longer than this."""
        lost = np.zeros(len(self), bool)
        for known in np.isfinite(self.values).T:
            stamps = np.concatenate([[-np.inf], self.positions[known], [np.inf]])
            after = np.searchsorted(stamps, self.positions[~known])
            lost[~known] |= stamps[after] - stamps[after - 1] > longest_bridge + 1
        cuts = np.flatnonzero((lost[1:] != lost[:-1]) | (np.diff(self.positions) > longest_bridge + 1)) + 1
        return [slice(int(a), int(b)) for a, b in itertools.pairwise([0, *cuts, len(self)]) if not lost[a]]


def cycle_of(stretches: Sequence[Stretch]) -> float:
    # Straight lines across gaps add no power at the frequencies that matter.
    pieces = [
        stretch[rows]
        for stretch in stretches
        for rows in (stretch.pieces(max(len(stretch) / 20, 4)) if stretch.has_gaps() else [slice(None)])
    ]
    return cycle_length([piece.filled() for piece in pieces] or [np.zeros((1, 1))])


def longest_bridge(stretches: Sequence[Stretch], cycle: float) -> float:
    """Gaps up to this many samples are bridged, and longer ones split the run."""
    coarsest = max(float(np.median(np.diff(stretch.positions))) if len(stretch) > 1 else 1.0 for stretch in stretches)
    return max(3.0, cycle / 5, 2 * coarsest)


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


def _bridge(positions: FloatArray, column: FloatArray, at: FloatArray) -> FloatArray:
    known = np.isfinite(column)
    times, values = positions[known], column[known]
    if len(values) < 4:
        return np.interp(at, times, values) if len(values) else np.zeros(len(at))
    curve = _core.smooth_natural(times, values, _RESAMPLING_MU, 2)
    # Across a long gap the end slopes would carry the curve far out of range.
    steps = np.diff(times, prepend=times[0], append=times[-1])
    slopes = curve.u * np.minimum(1, 4 / np.maximum(steps[:-1], steps[1:]))
    return np.clip(hermite(times, values, slopes, at)[0], values.min(), values.max())
