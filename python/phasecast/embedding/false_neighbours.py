"""The false first nearest neighbour method (Krakovská et al., section 2.3)."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from phasecast import _core, execution
from phasecast.arraytypes import Data, FloatArray
from phasecast.embedding import grid
from phasecast.embedding.series import Series
from phasecast.embedding.vectors import Embedding

if TYPE_CHECKING:
    from concurrent.futures import Executor

# These reproduce the windows of Krakovská et al. for Rössler and Lorenz. Levels are logarithms of the percentage.
# A valley is the lowest point within the first factor of its window, at least this deep, and has its far side in
# view by the last factor.
_NEAR, _LEAST_DEPTH, _FAR_SIDE = 1.3, 0.03, 1.1
# Within the first factor of that window, the valley begins at this share of its depth, and its floor is this high.
_VALLEY_WIDTH, _ONSET, _FLOOR = 1.7, 0.12, 0.012


@dataclass(frozen=True, eq=False)
class FfnnMap(grid.Map):
    """What `pc.ffnn_map` gives: the percentage of false first neighbours in each embedding.

    Attributes
    ----------
    dimensions, delays, values
        A row of values for each dimension, and a column for each delay; NaN where the record is too short.

    Examples
    --------
    >>> import phasecast as pc
    >>> henon = [0.1, 0.1]
    >>> while len(henon) < 5000:
    ...     henon.append(1 - 1.4 * henon[-1] ** 2 + 0.3 * henon[-2])
    >>> found = pc.ffnn_map(henon, delays=[1, 2], dimensions=[1, 2, 3])
    >>> found.values.shape
    (3, 2)
    """

    label = "false first neighbours (%)"

    @functools.cached_property
    def window(self) -> int | None:
        """The time window, dimension × delay, of the first deep valley; None if there is none in range."""
        windows, level = self._profile()
        depth = np.maximum.accumulate(level) - level
        near = np.abs(np.log(windows[:, None] / windows)) <= np.log(_NEAR)
        lowest = level <= np.where(near, level, np.inf).min(axis=1, initial=np.inf)
        valleys = np.flatnonzero(lowest & (depth > _LEAST_DEPTH) & (_FAR_SIDE * windows <= windows.max(initial=0)))
        if not len(valleys):
            return None
        first = valleys[depth[valleys] >= depth[valleys].max() / 2][0]
        # The floor is nearly flat, so where it begins is steadier than where it is lowest. This takes both.
        height = np.where(
            np.abs(np.log(windows / windows[first])) <= np.log(_VALLEY_WIDTH), level - level[first], np.inf
        )
        onset, floor = windows[height <= _ONSET * depth[first]][0], windows[height <= _FLOOR]
        return round(np.sqrt(onset * (floor[0] + floor[-1]) / 2))

    def lowest(self, tolerance: float = 25.0) -> Embedding | None:
        """The lowest dimension that has few enough false neighbours at the best window.

        Parameters
        ----------
        tolerance
            The percentage that may be false.

        Returns
        -------
        Embedding or None

        Examples
        --------
        >>> import phasecast as pc
        >>> henon = [0.1, 0.1]
        >>> while len(henon) < 5000:
        ...     henon.append(1 - 1.4 * henon[-1] ** 2 + 0.3 * henon[-2])
        >>> found = pc.ffnn_map(henon, delays=[1, 2], dimensions=[1, 2, 3])
        >>> print(found.lowest(tolerance=50))
        dimension 2, delay 1
        """
        for row, dimension in enumerate(self.dimensions):
            wanted = self.delays[0] if self.window is None else self.window / dimension
            column = np.abs(self.delays - wanted).argmin()
            if self.values[row, column] <= tolerance:
                return self.cell(row, column)
        return None

    @property
    def best(self) -> Embedding | None:
        """`lowest()`, with its usual tolerance."""
        return self.lowest()

    def _profile(self) -> tuple[FloatArray, FloatArray]:
        """The logarithm of the share against the window, pooled over the dimensions that can hold a flow."""
        rows = np.flatnonzero(self.dimensions >= min(3, self.dimensions[-1]))
        windows = np.geomspace(self.dimensions[rows[0]] * self.delays[0], self.dimensions[-1] * self.delays[-1], 200)
        logarithms = np.log(self.values + 0.1)
        levels = [
            np.interp(windows / self.dimensions[row], self.delays, logarithms[row], np.nan, np.nan) for row in rows
        ]
        # Each row covers other windows at another height, so it is the slopes that are averaged.
        slopes = np.diff(levels, axis=1)
        covering = np.isfinite(slopes).sum(axis=0)
        seen = covering >= min(2, len(rows))
        level = np.cumsum(np.nansum(slopes, axis=0)[seen] / covering[seen])
        return windows[1:][seen], level


def ffnn_map(
    data: Data,
    *,
    delays: Iterable[int] | None = range(1, 81),
    dimensions: Iterable[int] = range(1, 8),
    theiler: int = 0,
    threads: int | None = None,
    progress: bool = False,
    executor: "Executor | None" = None,
) -> FfnnMap:
    """The percentage of nearest neighbours in dimension m that are not nearest in dimension m + 1.

    Ties go to the earliest. The data are not smoothed.

    Parameters
    ----------
    data
        One variable: an array, a list, a Series or a `Recording`.
    delays, dimensions
        The cells of the map. With `delays=None`, up to 80 reach half a cycle.
    theiler
        Neighbours within this many samples in time are left out.
    threads, progress
        How many threads to use, by default all; and whether a long call shows a bar.
    executor
        Any `concurrent.futures` executor, which is given a few delays to a task.

    Returns
    -------
    FfnnMap

    References
    ----------
    Krakovská et al., section 2.3.

    Examples
    --------
    >>> import phasecast as pc
    >>> x = pc.systems.lorenz().simulate(3000)[:, 0]
    >>> found = pc.ffnn_map(x, delays=range(1, 30))
    >>> found.at(dimension=3, delay=10) < 0.5 * found.at(dimension=1, delay=10)
    True
    """
    with execution.running(threads, progress), execution.task("False neighbours"):
        return map_false_neighbours(Series.of(data), delays, dimensions, theiler, executor)


def map_false_neighbours(
    series: Series,
    delays: Iterable[int] | None,
    dimensions: Iterable[int],
    theiler: int | None,
    executor: "Executor | None" = None,
) -> FfnnMap:
    columns, rows = grid.axes(series, delays, dimensions)
    search = functools.partial(_columns, series, rows, series.window(theiler, rows[0] * columns[0]))
    return FfnnMap(np.array(rows), np.array(columns), grid.by_delay(search, columns, executor))


def _columns(series: Series, dimensions: list[int], theiler: int, delays: list[int]) -> FloatArray:
    return _core.ffnn_map(series.native(), delays, dimensions, theiler, execution.native())
