"""A piece of a run in sample time, and its values on a regular grid."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from phasecast import checks
from phasecast.arraytypes import BoolArray, FloatArray, no_columns
from phasecast.data.recording import Recording
from phasecast.preparation.interpolation import bridge_gaps

#: Positions closer than this, in samples, differ only through rounding.
POSITION_TOLERANCE = 1e-6
#: With fewer values of a variable than this, a segment can be neither smoothed nor learned from.
SHORTEST_SEGMENT = 4


@dataclass(frozen=True, eq=False)
class Segment:
    """Consecutive rows of one run, in sample time.

    Parameters
    ----------
    values
        As (rows, variables). NaN marks a missing value.
    positions
        The time of each row, counted in samples. They increase, and are whole numbers unless the times are uneven.
    inputs
        The known inputs, as (rows, inputs), with no gaps. By default there are none.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> segment = pc.Segment(np.array([[1.0], [2.0], [4.0]]), np.array([0.0, 1.0, 3.0]))
    >>> segment.on_grid().ravel().tolist(), segment.filled().ravel().tolist()
    ([1.0, 2.0, nan, 4.0], [1.0, 2.0, 3.0, 4.0])
    """

    values: FloatArray
    positions: FloatArray
    inputs: FloatArray = field(default_factory=no_columns)

    def __post_init__(self) -> None:
        if len(self.inputs) != len(self.values) and not self.inputs.size:
            object.__setattr__(self, "inputs", np.empty((len(self.values), 0)))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> "Segment":
        return Segment(self.values[rows], self.positions[rows], self.inputs[rows])

    def with_values(self, values: FloatArray) -> "Segment":
        """At the same positions, and with the same inputs."""
        return Segment(values, self.positions, self.inputs)

    @property
    def span(self) -> int:
        """The number of rows on the regular grid."""
        return int(self.positions[-1] - self.positions[0] + POSITION_TOLERANCE) + 1

    @property
    def fewest_values(self) -> int:
        """The number of values of the variable that has the fewest."""
        return int(np.isfinite(self.values).sum(axis=0).min())

    def last(self, samples: int) -> "Segment":
        """The end, with at least this many samples and this many values of each variable, if there are so many."""
        first = int(np.searchsorted(self.positions, self.positions[-1] - samples, side="right"))
        first = max(min(first, len(self) - samples), 0)
        if np.isnan(self.values[first:]).any():
            enough = (np.cumsum(np.isfinite(self.values[::-1]), axis=0) >= samples).all(axis=1)
            first = min(first, len(self) - 1 - int(enough.argmax())) if enough.any() else 0
        return self[first:]

    def complete_rows(self) -> BoolArray:
        """Those with every variable; or, where sensors take turns, with any."""
        known = np.isfinite(self.values)
        complete = known.all(axis=1)
        take_turns = 4 * complete.sum() <= known.sum(axis=0).min() and known.any(axis=0).all()
        return np.asarray(known.any(axis=1) if take_turns else complete)

    def grid(self) -> FloatArray:
        """The regular positions that end on the last row."""
        checks.within_limit("The number of samples, gaps included", self.span, checks.MAX_SAMPLES, "Raise dt.")
        return self.positions[-1] - np.arange(self.span - 1, -1, -1.0)

    def on_grid(self) -> FloatArray:
        """The values on the regular grid; NaN where nothing was measured."""
        behind = self.positions[-1] - self.positions
        rows = np.rint(behind)
        if np.abs(behind - rows).max() < POSITION_TOLERANCE:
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
        if (
            len(self) == len(grid)
            and np.isfinite(self.values).all()
            and np.abs(self.positions - grid).max() < POSITION_TOLERANCE
        ):
            return self.values
        return np.column_stack([bridge_gaps(self.positions, column, grid) for column in self.values.T])

    def after(self, rows: int, steps: int) -> FloatArray:
        """The values at each of the `steps` samples after the first `rows` rows; NaN where there are none."""
        now = self.positions[rows - 1]
        later = self[rows - 1 : int(np.searchsorted(self.positions, now + steps + 2))]
        reach = int(later.positions[-1] - now + POSITION_TOLERANCE)
        # A blank last row puts the regular grid in step with the origin.
        end = now + reach + 1
        padded = Segment(
            np.vstack([later.values, np.full_like(later.values[:1], np.nan)]), np.append(later.positions, end)
        )
        values = np.full((steps, self.values.shape[1]), np.nan)
        values[:reach] = padded.on_grid()[1:-1][:steps]
        return values

    def inputs_on_grid(self) -> FloatArray:
        """The inputs on the regular grid, with any missing rows bridged."""
        if not self.inputs.size:
            return np.empty((self.span, 0))
        own = Segment(self.inputs, self.positions)
        known = own.on_grid()
        return np.where(np.isnan(known), own.filled(), known) if np.isnan(known).any() else known

    def inputs_after(self, rows: int, steps: int) -> FloatArray:
        """The inputs at the samples that `after` gives. Past the last row they stay as they are there."""
        at, planned = positions_after(self[:rows], steps), np.empty((steps, self.inputs.shape[1]))
        later = slice(rows - 1, int(np.searchsorted(self.positions, at[-1])) + 1)
        for column, known in zip(planned.T, self.inputs[later].T, strict=True):
            column[:] = np.interp(at, self.positions[later], known)
        return planned

    def has_gaps(self) -> bool:
        """Whether a value or a row is missing."""
        return bool(np.isnan(self.values).any() or (np.diff(self.positions) > 1.5).any())

    def pieces(self, longest_bridge: float, breaks: BoolArray | None = None) -> list[slice]:
        """The rows left when it is cut wherever a variable is missing for longer than this, and before any breaks."""
        lost = np.zeros(len(self), bool)
        for known in np.isfinite(self.values).T:
            stamps = np.concatenate([[-np.inf], self.positions[known], [np.inf]])
            after = np.searchsorted(stamps, self.positions[~known])
            lost[~known] |= stamps[after] - stamps[after - 1] > longest_bridge + 1
        apart = (lost[1:] != lost[:-1]) | (np.diff(self.positions) > longest_bridge + 1)
        cuts = np.flatnonzero(apart if breaks is None else apart | breaks[1:]) + 1
        return [slice(int(a), int(b)) for a, b in itertools.pairwise([0, *cuts, len(self)]) if not lost[a]]


def latest_values(values: FloatArray) -> FloatArray:
    """Each variable's, as sensors may take turns."""
    rows = len(values) - 1 - np.isfinite(values[::-1]).argmax(axis=0)
    return np.asarray(values[rows, np.arange(len(rows))])


def lasting(planned: FloatArray, steps: int) -> FloatArray:
    """A plan cut to so many steps, or made up to them with its last row."""
    return np.asarray(planned[np.minimum(np.arange(steps), len(planned) - 1)])


def positions_after(past: Segment, steps: int) -> FloatArray:
    return np.asarray(past.positions[-1] + np.arange(1.0, steps + 1))


def runs_of(recording: Recording) -> list[Segment]:
    """Their inputs are as they were recorded, and so may have gaps."""
    columns = list(map(recording.column, recording.inputs))
    runs = zip(recording.outputs.runs, recording.positions, recording.runs, strict=True)
    return [Segment(values, positions, whole[:, columns]) for values, positions, whole in runs]
