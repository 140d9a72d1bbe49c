"""How well each embedding predicts (Krakovská et al., section 2.7)."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from phasecast import _core, checks, execution
from phasecast.arraytypes import Data, FloatArray
from phasecast.embedding import grid
from phasecast.embedding.series import Series
from phasecast.embedding.vectors import Embedding

if TYPE_CHECKING:
    from concurrent.futures import Executor

_MOST_QUERIES = 2000


@dataclass(frozen=True, eq=False)
class PredictionMap(grid.Map):
    """What `pc.prediction_map` gives: the NRMSE of the method of analogues in each embedding.

    Attributes
    ----------
    dimensions, delays, values
        A row of values for each dimension, and a column for each delay; NaN where the record is too short.
    lead
        How many samples ahead was predicted.

    Examples
    --------
    >>> import phasecast as pc
    >>> henon = [0.1, 0.1]
    >>> while len(henon) < 5000:
    ...     henon.append(1 - 1.4 * henon[-1] ** 2 + 0.3 * henon[-2])
    >>> found = pc.prediction_map(henon, delays=[1, 2], dimensions=[1, 2, 3])
    >>> found.best.delay
    1
    """

    label = "prediction error (NRMSE)"

    lead: int

    @property
    def best(self) -> Embedding | None:
        """The cell with the least error."""
        return self.lowest(1.0)

    def lowest(self, slack: float) -> Embedding | None:
        """The best cell of the lowest dimension that does nearly as well as any.

        Parameters
        ----------
        slack
            The factor by which its error may exceed the least.

        Returns
        -------
        Embedding or None

        Examples
        --------
        >>> import phasecast as pc
        >>> henon = [0.1, 0.1]
        >>> while len(henon) < 5000:
        ...     henon.append(1 - 1.4 * henon[-1] ** 2 + 0.3 * henon[-2])
        >>> found = pc.prediction_map(henon, delays=[1, 2], dimensions=[1, 2, 3])
        >>> print(found.lowest(slack=3))
        dimension 2, delay 1
        """
        errors = np.nan_to_num(self.values, nan=np.inf)
        if np.isinf(errors.min()):
            return None
        row = (errors.min(axis=1) <= slack * errors.min()).argmax()
        return self.cell(row, errors[row].argmin())


def prediction_map(
    data: Data,
    *,
    delays: Iterable[int] | None = range(1, 81),
    dimensions: Iterable[int] = range(1, 8),
    lead: int = 1,
    displacement: bool = True,
    theiler: int | None = None,
    threads: int | None = None,
    progress: bool = False,
    executor: "Executor | None" = None,
) -> PredictionMap:
    """The NRMSE of predicting every sample from its nearest neighbour, for each embedding.

    Parameters
    ----------
    data
        One variable or several, as for `pc.fit`.
    delays, dimensions
        The cells of the map. With `delays=None`, up to 80 reach half a cycle.
    lead
        How many samples ahead to predict.
    displacement
        Whether the prediction is the present value plus the neighbour's change, as in the paper, or else the
        neighbour's later value.
    theiler
        Neighbours within this many samples in time are left out; by default one cycle.
    threads, progress
        How many threads to use, by default all; and whether a long call shows a bar.
    executor
        Any `concurrent.futures` executor, which is given a few delays to a task.

    Returns
    -------
    PredictionMap

    References
    ----------
    Krakovská et al., section 2.7.

    Examples
    --------
    >>> import phasecast as pc
    >>> henon = [0.1, 0.1]
    >>> while len(henon) < 5000:
    ...     henon.append(1 - 1.4 * henon[-1] ** 2 + 0.3 * henon[-2])
    >>> found = pc.prediction_map(henon, delays=[1, 2], dimensions=[1, 2, 3])
    >>> found.at(dimension=2, delay=1) < 0.1 * found.at(dimension=1, delay=1)
    True
    """
    with execution.running(threads, progress), execution.task("Prediction errors"):
        series = Series.of(data, several=True)
        return map_prediction(series, delays, dimensions, checks.whole("lead", lead), displacement, theiler, executor)


def map_prediction(
    series: Series,
    delays: Iterable[int] | None,
    dimensions: Iterable[int],
    lead: int,
    displacement: bool,
    theiler: int | None,
    executor: "Executor | None" = None,
) -> PredictionMap:
    columns, rows = grid.axes(series, delays, dimensions)
    window = series.window(theiler, (rows[0] - 1) * columns[0] + lead)
    search = functools.partial(_columns, series, rows, lead, displacement, window)
    return PredictionMap(np.array(rows), np.array(columns), grid.by_delay(search, columns, executor), lead)


def _columns(
    series: Series, dimensions: list[int], lead: int, displacement: bool, theiler: int, delays: list[int]
) -> FloatArray:
    if series.variables == 1:
        return _core.prediction_map(
            series.native(), delays, dimensions, lead, displacement, theiler, execution.native()
        )
    values = np.concatenate(series.runs)

    def error(embedding: Embedding) -> float:
        return float(np.sqrt(np.mean(analogue_errors(series, embedding, values, lead, displacement, theiler) ** 2)))

    return grid.cell_by_cell(error, dimensions, delays)


def analogue_errors(
    series: Series, embedding: Embedding, targets: FloatArray, lead: int, displacement: bool, theiler: int
) -> FloatArray:
    """The NRMSE of predicting each standardised target from the nearest state of `series`."""
    states, rows = series.vectors(embedding.lags(series.variables), lead)
    if len(rows) <= 2 * theiler + 1:
        return np.full(targets.shape[1], np.nan)
    clock, asked = series.clock(rows, theiler), slice(None, None, -(-len(rows) // _MOST_QUERIES))
    found = _core.NeighbourSearch(states, clock).nearest(states[asked], 1, clock[asked], theiler, execution.native())
    now, then = rows[asked], rows[found.index[:, 0]]
    errors = targets[now + lead] - targets[then + lead]
    if displacement:
        errors -= targets[now] - targets[then]
    return np.asarray(np.sqrt(np.mean(errors**2, axis=0)))
