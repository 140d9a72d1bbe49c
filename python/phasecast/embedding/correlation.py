"""The correlation dimension of Grassberger and Procaccia (Krakovská et al., section 2.6)."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from phasecast import _core, checks, execution
from phasecast.arraytypes import Data, FloatArray
from phasecast.embedding import grid
from phasecast.embedding.classical import usual_delay
from phasecast.embedding.series import Series
from phasecast.embedding.vectors import Embedding, span_of
from phasecast.errors import InputError

if TYPE_CHECKING:
    from concurrent.futures import Executor

_RADII_PER_OCTAVE = 4
# Past this many pairs, only some points serve as references.
_PAIR_BUDGET, _MAP_PAIR_BUDGET = 1e9, 2e7
_FEWEST_PAIRS = 400
_SLOPE_TOLERANCE = 0.07
_SHORTEST_REGION = 3.9
# A slope below the first is that of a few repeated values. One over this share of the dimension only fills it.
_LEAST_SLOPE, _FILLING = 0.3, 0.8
# The smallest radii rest on a few close returns, so a radius's weight grows as this power of its pairs.
# Checked against the known dimensions of Lorenz's and Hénon's attractors.
_WEIGHT_EXPONENT = 0.125
_OCTAVES, _LARGEST_SHARE, _SAMPLED_PAIRS = 14, 0.1, 2000
# A region is long from the first share of the longest. Estimates agree within the second share, and are the same
# within the third. The best cell's region is at least the last share of the longest with that estimate.
_LONG, _AGREEING, _SAME, _NEARLY_LONGEST = 0.7, 0.1, 0.02, 0.85
# The coarse search takes the latest samples, and this many delays up to this share of a cycle.
_SEARCH_SAMPLES, _SEARCH_DELAYS, _SEARCH_CYCLES = 100_000, 5, 0.3


@dataclass(frozen=True, eq=False)
class CorrelationDimension:
    """What `pc.correlation_dimension` gives.

    Attributes
    ----------
    value
        The dimension; None if the correlation sum has no scaling region.
    radii
        In the data's units; for several variables, in standard deviations.
    sums
        The share of pairs within each radius.
    region
        The smallest and the largest radius of the scaling region.
    embedding
        The state that was used.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> print(pc.correlation_dimension(np.random.default_rng(0).standard_normal(1000)).value)
    None
    """

    value: float | None
    radii: FloatArray
    sums: FloatArray
    region: tuple[float, float] | None
    embedding: Embedding

    def plot(self) -> Any:
        """Draw the correlation sum, its local slope and the scaling region.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import phasecast as pc
        >>> henon = [0.1, 0.1]
        >>> while len(henon) < 5000:
        ...     henon.append(1 - 1.4 * henon[-1] ** 2 + 0.3 * henon[-2])
        >>> pc.correlation_dimension(henon).plot().savefig("picture.png")
        """
        from phasecast.plotting.curves import plot_correlation_sum

        return plot_correlation_sum(self.radii, self.sums, self.value, self.region)


@dataclass(frozen=True, eq=False)
class DimensionMap(grid.Map):
    """What `pc.dimension_map` gives: the correlation dimension of each embedding.

    Attributes
    ----------
    dimensions, delays, values
        A row of values for each dimension, and a column for each delay; NaN where there is no scaling region.
    octaves
        The length of each cell's scaling region.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> t = np.arange(10_000) / 7
    >>> torus = np.sin(t) + np.sin(2**0.5 * t)
    >>> round(pc.dimension_map(torus, delays=[8, 11], dimensions=[4, 5]).value)
    2
    """

    label = "correlation dimension"
    _may_be_logarithmic = False

    octaves: FloatArray

    @functools.cached_property
    def value(self) -> float | None:
        """The estimate on which the cells with long scaling regions agree, if they span several dimensions."""
        long = self.octaves >= max(_LONG * self.octaves.max(), 1)
        if not long.any():
            return None
        value = float(np.median(self.values[long]))
        agreeing = (np.abs(self.values / value - 1) < _AGREEING).any(axis=1)
        return value if agreeing.sum() >= min(2, len(self.dimensions)) else None

    @property
    def best(self) -> Embedding | None:
        """The lowest dimension that gives that estimate over a long region, at the delay with the longest."""
        if self.value is None:
            return None
        miss = np.nan_to_num(np.abs(self.values / self.value - 1), nan=np.inf)
        octaves = np.where(miss <= max(_SAME, miss.min()), self.octaves, 0)
        row = (octaves.max(axis=1) >= _NEARLY_LONGEST * octaves.max()).argmax()
        return self.cell(row, octaves[row].argmax())


def correlation_dimension(
    data: Data,
    *,
    dimension: int | None = None,
    delay: int | None = None,
    theiler: int | None = None,
    radii: ArrayLike | None = None,
    threads: int | None = None,
) -> CorrelationDimension:
    """The slope of the correlation sum over its scaling region, which is found automatically.

    A slope that merely fills the embedding is not an answer.

    Parameters
    ----------
    data
        Several variables are taken as the state, and one is embedded.
    dimension, delay
        Of the embedding; by default as `dimension_map` suggests.
    theiler
        Pairs within this many samples in time are left out; by default one cycle.
    radii
        Increasing. By default they span 14 octaves, up to that which holds a tenth of the pairs.
    threads
        How many to use; by default all.

    Returns
    -------
    CorrelationDimension

    References
    ----------
    Grassberger and Procaccia's estimate, as in Krakovská et al., section 2.6.

    Examples
    --------
    >>> import phasecast as pc
    >>> henon = [0.1, 0.1]
    >>> while len(henon) < 5000:
    ...     henon.append(1 - 1.4 * henon[-1] ** 2 + 0.3 * henon[-2])
    >>> round(pc.correlation_dimension(henon).value, 1)
    1.2
    """
    series = Series.of(data, several=True)
    with execution.running(threads):
        if series.variables > 1 and dimension in (None, 1):
            embedding = Embedding(dimension=1)
        elif dimension is None:
            found = search_dimensions(series, None if delay is None else [delay])
            fallback = Embedding(dimension=int(found.dimensions[-1]), delay=int(found.delays[0]))
            embedding = found.best or fallback
        else:
            embedding = Embedding(dimension=dimension, delay=usual_delay(series) if delay is None else delay)
        window = series.window(theiler, span_of(embedding.lags(1)))
        return estimate(series, embedding, window, None if radii is None else _checked(radii), _PAIR_BUDGET)


def dimension_map(
    data: Data,
    *,
    delays: Iterable[int] | None = range(1, 81),
    dimensions: Iterable[int] = range(1, 8),
    theiler: int | None = None,
    threads: int | None = None,
    progress: bool = False,
    executor: "Executor | None" = None,
) -> DimensionMap:
    """The correlation dimension of each embedding, from a sample of the pairs.

    Parameters
    ----------
    data
        One variable: an array, a list, a Series or a `Recording`.
    delays, dimensions
        The cells of the map. With `delays=None`, up to 80 reach half a cycle.
    theiler
        Pairs within this many samples in time are left out; by default one cycle.
    threads, progress
        How many threads to use, by default all; and whether a long call shows a bar.
    executor
        Any `concurrent.futures` executor, which is given a few delays to a task.

    Returns
    -------
    DimensionMap

    References
    ----------
    Krakovská et al., section 2.6.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> t = np.arange(10_000) / 7
    >>> torus = np.sin(t) + np.sin(2**0.5 * t)
    >>> pc.dimension_map(torus, delays=[8, 11], dimensions=[1, 4]).values.round().tolist()
    [[nan, nan], [2.0, 2.0]]
    """
    with execution.running(threads, progress), execution.task("Correlation dimensions"):
        return map_dimension(Series.of(data), delays, dimensions, theiler, executor)


def map_dimension(
    series: Series,
    delays: Iterable[int] | None,
    dimensions: Iterable[int],
    theiler: int | None,
    executor: "Executor | None" = None,
) -> DimensionMap:
    columns, rows = grid.axes(series, delays, dimensions)
    search = functools.partial(_columns, series, rows, series.window(theiler, (rows[0] - 1) * columns[0]))
    values, octaves = grid.by_delay(search, columns, executor)
    return DimensionMap(np.array(rows), np.array(columns), values, octaves)


def search_dimensions(series: Series, delays: list[int] | None = None, dimensions: range = range(2, 8)) -> DimensionMap:
    """A coarse map over the range that the cycle length suggests."""
    part = series.latest(_SEARCH_SAMPLES)
    usual = grid.default_delays(part, dimensions[-1], _SEARCH_DELAYS, _SEARCH_CYCLES) if part.is_flow else [1]
    return map_dimension(part, delays or usual, dimensions, None)


def _columns(series: Series, dimensions: list[int], theiler: int, delays: list[int]) -> FloatArray:
    def cell(embedding: Embedding) -> tuple[float, float]:
        if max(map(len, series.runs)) - span_of(embedding.lags(1)) <= 2 * theiler + 1:
            return np.nan, 0.0
        found = estimate(series, embedding, theiler, None, _MAP_PAIR_BUDGET)
        return (
            (found.value, np.log2(found.region[1] / found.region[0])) if found.region and found.value else (np.nan, 0.0)
        )

    return grid.cell_by_cell(cell, dimensions, delays)


def estimate(
    series: Series, embedding: Embedding, theiler: int, radii: FloatArray | None, budget: float
) -> CorrelationDimension:
    states, rows = series.vectors(embedding.lags(series.variables))
    radii = _default_radii(states) * series.unit if radii is None else radii
    search = _core.NeighbourSearch(states, series.clock(rows, theiler))
    counts = search.count_pairs(radii / series.unit, theiler, max(int(budget / len(states)), 512), execution.native())
    steepest = _FILLING * states.shape[1] if series.variables == 1 else np.inf
    value, region = _scaling_region(radii, counts.within.astype(float), steepest)
    return CorrelationDimension(value, radii, counts.within / max(counts.pairs, 1), region, embedding)


def _default_radii(states: FloatArray) -> FloatArray:
    """Down from the radius that holds a tenth of the pairs; beyond it the attractor's size bends the sum."""
    first, second = np.random.default_rng(0).integers(len(states), size=(2, _SAMPLED_PAIRS))
    distances = np.linalg.norm(states[first] - states[second], axis=1)
    largest = np.quantile(distances[distances > 0], _LARGEST_SHARE) if distances.any() else 1.0
    return np.asarray(largest * 2 ** (np.arange(-_OCTAVES * _RADII_PER_OCTAVE, 1) / _RADII_PER_OCTAVE))


def _scaling_region(
    radii: FloatArray, counts: FloatArray, steepest: float
) -> tuple[float | None, tuple[float, float] | None]:
    """The longest range over which the slope, taken across each octave, stays steady."""
    usable = counts >= _FEWEST_PAIRS
    radii, x, y = radii[usable], np.log2(radii[usable]), np.log2(counts[usable])
    ends = np.searchsorted(x, x + 0.99)
    starts = np.flatnonzero(ends < len(x))
    slopes = (y[ends[starts]] - y[starts]) / (x[ends[starts]] - x[starts])
    best, longest = None, np.log2(_SHORTEST_REGION)
    for first in starts:
        low, high = np.minimum.accumulate(slopes[first:]), np.maximum.accumulate(slopes[first:])
        steady = np.count_nonzero(
            (high - low <= _SLOPE_TOLERANCE * (high + low)) & (low > _LEAST_SLOPE) & (high < steepest)
        )
        if steady and (length := x[ends[first + steady - 1]] - x[first]) > longest + 1e-9:
            best, longest = slice(first, ends[first + steady - 1] + 1), length
    if best is None:
        return None, None
    slope = np.polyfit(x[best], y[best], 1, w=counts[usable][best] ** _WEIGHT_EXPONENT)[0]
    return float(slope), (float(radii[best][0]), float(radii[best][-1]))


def _checked(given: ArrayLike) -> FloatArray:
    radii = checks.real_array("radii", given)
    if radii.ndim != 1 or not len(radii) or radii[0] <= 0 or (np.diff(radii) <= 0).any():
        raise InputError("radii must be positive and increasing.")
    checks.within_limit("The number of radii", len(radii), 1000, "Use fewer.")
    return radii
