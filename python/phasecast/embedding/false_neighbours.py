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


@dataclass(frozen=True, eq=False)
class FfnnMap(grid.Map):
    label = "false first neighbours (%)"

    @functools.cached_property
    def window(self) -> int | None:
        """The time window, dimension × delay, of the first deep valley; None if there is none in range."""
        windows, level = self._profile()
        depth = np.maximum.accumulate(level) - level
        # A valley is the lowest point within 30% either way, and has the far side in view.
        near = np.abs(np.log(windows[:, None] / windows)) <= np.log(1.3)
        lowest = level <= np.where(near, level, np.inf).min(axis=1, initial=np.inf)
        valleys = np.flatnonzero(lowest & (depth > 0.03) & (1.1 * windows <= windows.max(initial=0)))
        if not len(valleys):
            return None
        first = valleys[depth[valleys] >= depth[valleys].max() / 2][0]
        # The floor is nearly flat, so where it begins is steadier than where it is lowest. This takes both.
        height = np.where(np.abs(np.log(windows / windows[first])) <= np.log(1.7), level - level[first], np.inf)
        onset, floor = windows[height <= 0.12 * depth[first]][0], windows[height <= 0.012]
        return round(np.sqrt(onset * (floor[0] + floor[-1]) / 2))

    def lowest(self, tolerance: float = 25.0) -> Embedding | None:
        """The lowest dimension with at most `tolerance` percent false at the best window, with its delay."""
        for row, dimension in enumerate(self.dimensions):
            wanted = self.delays[0] if self.window is None else self.window / dimension
            column = np.abs(self.delays - wanted).argmin()
            if self.values[row, column] <= tolerance:
                return self.cell(row, column)
        return None

    @property
    def best(self) -> Embedding | None:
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

    Neighbours within `theiler` samples in time are left out, and ties go to the earliest.
    `delays=None` takes the range from the data's cycle length.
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
