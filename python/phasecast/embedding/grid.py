"""What the maps over delay and dimension share."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from phasecast import checks, execution
from phasecast.arraytypes import FloatArray, IntArray
from phasecast.embedding.series import Series
from phasecast.embedding.vectors import Embedding
from phasecast.errors import InputError

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from phasecast.plotting.maps import MapPicture

_USUAL_DELAYS = 80
# Enough to keep a few workers evenly busy.
_TASKS = 16


@dataclass(frozen=True, eq=False)
class Map:
    """A measure of each embedding, over dimension and delay.

    Attributes
    ----------
    dimensions, delays, values
        A row of values for each dimension, and a column for each delay; NaN where there is no answer.
    """

    label: ClassVar[str]
    _may_be_logarithmic: ClassVar[bool] = True

    dimensions: IntArray
    delays: IntArray
    values: FloatArray

    @property
    def best(self) -> Embedding | None:
        """The embedding that the map suggests, if any."""
        raise NotImplementedError

    def at(self, *, dimension: int, delay: int) -> float:
        """The value of one cell.

        Parameters
        ----------
        dimension, delay
            They must be among the map's.

        Returns
        -------
        float

        Examples
        --------
        >>> import phasecast as pc
        >>> henon = [0.1, 0.1]
        >>> while len(henon) < 5000:
        ...     henon.append(1 - 1.4 * henon[-1] ** 2 + 0.3 * henon[-2])
        >>> found = pc.ffnn_map(henon, delays=[1, 2], dimensions=[1, 2, 3])
        >>> found.at(dimension=2, delay=1) == float(found.values[1, 0])
        True
        """
        if dimension not in self.dimensions or delay not in self.delays:
            raise InputError(f"The map has no cell for dimension {dimension} and delay {delay}.")
        return float(self.values[self.dimensions == dimension][0, self.delays == delay][0])

    def cell(self, row: int | np.intp, column: int | np.intp) -> Embedding:
        """The embedding at these indices of `values`."""
        return Embedding(dimension=int(self.dimensions[row]), delay=int(self.delays[column]))

    def to_frame(self) -> Any:
        """The map as a table.

        Returns
        -------
        pandas.DataFrame
            One column, indexed by dimension and delay.

        Examples
        --------
        >>> import phasecast as pc
        >>> henon = [0.1, 0.1]
        >>> while len(henon) < 5000:
        ...     henon.append(1 - 1.4 * henon[-1] ** 2 + 0.3 * henon[-2])
        >>> found = pc.ffnn_map(henon, delays=[1, 2], dimensions=[1, 2, 3])
        >>> found.to_frame().shape
        (6, 1)
        """
        import pandas as pd

        cells = pd.MultiIndex.from_product([self.dimensions, self.delays], names=["dimension", "delay"])
        return pd.DataFrame({self.label: self.values.ravel()}, cells)

    def plot(self) -> Any:
        """Draw the map, with lines of constant time window.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import phasecast as pc
        >>> henon = [0.1, 0.1]
        >>> while len(henon) < 5000:
        ...     henon.append(1 - 1.4 * henon[-1] ** 2 + 0.3 * henon[-2])
        >>> found = pc.ffnn_map(henon, delays=[1, 2], dimensions=[1, 2, 3])
        >>> found.plot().savefig("picture.png")
        """
        from phasecast.plotting.maps import plot_maps

        return plot_maps([self.picture(self.best)])

    def picture(self, marked: Embedding | None) -> "MapPicture":
        """The plain arrays that a plot of it needs."""
        from phasecast.plotting.maps import MapPicture

        return MapPicture(
            label=self.label,
            dimensions=self.dimensions,
            delays=self.delays,
            values=self.values,
            may_be_logarithmic=self._may_be_logarithmic,
            marked=(marked.delay, marked.dimension) if marked else None,
        )


def axes(series: Series, delays: Iterable[int] | None, dimensions: Iterable[int]) -> tuple[list[int], list[int]]:
    """Checked and sorted. By default up to 80 delays reach half a cycle."""
    for name, given in (("delays", delays), ("dimensions", dimensions)):
        if isinstance(given, range):
            checks.within_limit(f"The number of {name}", len(given), checks.MAX_MAP_CELLS, "Use a coarser range.")
    rows = sorted(set(checks.wholes("dimensions", dimensions)))
    checks.within_limit("The dimension", rows[-1], checks.MAX_DIMENSION, "Lower it.")
    columns = (
        default_delays(series, rows[-1], _USUAL_DELAYS)
        if delays is None
        else sorted(set(checks.wholes("delays", delays)))
    )
    checks.within_limit("The number of map cells", len(rows) * len(columns), checks.MAX_MAP_CELLS, "Use fewer delays.")
    checks.within_limit("The delay", columns[-1], checks.MAX_SAMPLES, "Lower it.")
    return columns, rows


def default_delays(series: Series, dimension: int, count: int, cycles: float = 0.5) -> list[int]:
    longest = max(min(max(round(cycles * series.cycle), 4), max(map(len, series.runs)) // (3 * dimension)), 1)
    step = -(-longest // count)
    return list(range(step, longest + 1, step))


def by_delay(columns: Callable[[list[int]], FloatArray], delays: list[int], executor: "Executor | None") -> FloatArray:
    """The columns of a map, a few delays to a task if there is an executor."""
    if executor is None:
        return columns(delays)
    size = -(-len(delays) // _TASKS)
    groups = [delays[first : first + size] for first in range(0, len(delays), size)]
    return np.concatenate(execution.distribute(columns, groups, executor), axis=-1)


def cell_by_cell(score: Callable[[Embedding], Any], dimensions: list[int], delays: list[int]) -> FloatArray:
    """A map from a function of one embedding. Several scores for a cell give several maps."""

    @functools.cache
    def once(dimension: int, delay: int) -> Any:
        return score(Embedding(dimension=dimension, delay=delay))

    cells = [(dimension, delay if dimension > 1 else 1) for dimension in dimensions for delay in delays]
    scores = np.array(execution.map_in_threads(lambda cell: once(*cell), cells), dtype=float)
    return scores.T.reshape(*scores.shape[1:], len(dimensions), len(delays))
