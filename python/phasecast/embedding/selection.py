"""Choosing an embedding for a purpose, since Krakovská et al. find that the best one depends on it."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast import checks, execution
from phasecast.arraytypes import Data
from phasecast.data.training import Training
from phasecast.embedding import grid
from phasecast.embedding.classical import false_shares
from phasecast.embedding.correlation import search_dimensions
from phasecast.embedding.false_neighbours import map_false_neighbours
from phasecast.embedding.prediction import map_prediction
from phasecast.embedding.series import Series
from phasecast.embedding.vectors import Embedding

# A neighbour that has nothing to do with the future errs by √2.
_UNPREDICTABLE = 1.15
_FEW_FALSE = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class EmbeddingChoice:
    """A chosen embedding, with the map behind it. The methods take it as their `embedding`."""

    #: None if no embedding serves the purpose, as for noise.
    embedding: Embedding | None
    #: What to use if there must be one.
    best_guess: Embedding
    reason: str
    map: grid.Map

    @property
    def dimension(self) -> int | None:
        return self.embedding.dimension if self.embedding else None

    @property
    def delay(self) -> int | None:
        return self.embedding.delay if self.embedding else None

    @property
    def window(self) -> int | None:
        return self.embedding.window if self.embedding else None

    def plot(self) -> Any:
        from phasecast.plotting.maps import plot_maps

        return plot_maps([self.map], [self.embedding])

    def __repr__(self) -> str:
        return f"{'the variables themselves' if self.dimension == 1 else self.embedding or 'none'}: {self.reason}"


def select_embedding(
    data: Data, *, purpose: str = "unfolding", threads: int | None = None, progress: bool = False
) -> EmbeddingChoice:
    """Choose a dimension and delay, over a range set by the data's cycle length, allowing for noise.

    Parameters
    ----------
    purpose
        "unfolding" an attractor without false neighbours, "prediction", or measuring its "dimension".
        Only prediction takes several variables.
    """
    checks.one_of("purpose", purpose, PURPOSES)
    with execution.running(threads, progress), execution.task("Choosing an embedding"):
        return PURPOSES[purpose](Series.of(data, several=purpose == "prediction"), range(1, 8))


def for_forecasting(training: Training, dimensions: range) -> EmbeddingChoice:
    return for_prediction(Series(training.filled(), training.cycle), dimensions)


def _enough_for_choosing(series: Series, dimensions: range) -> tuple[Series, float, range]:
    """A denoised part of the series, the noise left in it, and the dimensions that it is long enough for."""
    part, noise = series.latest(int(np.clip(100 * series.cycle, 5000, 50_000))).denoised()
    most = max(min(dimensions[-1], max(map(len, part.runs)) // 5), dimensions[0])
    return part, noise, range(dimensions[0], most + 1)


def for_unfolding(series: Series, dimensions: range) -> EmbeddingChoice:
    series, noise, dimensions = _enough_for_choosing(series, dimensions)
    found = map_false_neighbours(series, grid.default_delays(series, dimensions[-1], 32, 0.4), dimensions, 0)
    windows = {"half a cycle": series.cycle / 2} if series.cycle >= 6 else {"one sample a coordinate": 0}
    if found.window and series.cycle >= 6 and found.window >= 0.2 * series.cycle:
        windows = {"the valley of false first neighbours": found.window} | windows
    # Noise makes first neighbours change in every dimension, so the dimension comes from Kennel's test.
    tried = []
    for dimension, (origin, window) in itertools.product(dimensions[series.cycle >= 6 :], windows.items()):
        delay = int(np.clip(round(window / dimension), 1, found.delays[-1] * dimensions[-1] // dimension))
        share = false_shares(series, delay, dimension, None, 10, 2, noise)[-1, 0]
        tried.append((share, Embedding(dimension=dimension, delay=delay), origin))
        if share <= _FEW_FALSE:
            break
    least = min(share for share, _, _ in tried)
    share, best, origin = next(entry for entry in tried if entry[0] <= max(_FEW_FALSE, 1.5 * least))
    if least > 10 * _FEW_FALSE:
        return EmbeddingChoice(None, best, f"at least {least:.0f}% of neighbours are false in every dimension", found)
    return EmbeddingChoice(
        best, best, f"the lowest with few false neighbours ({share:.1f}%); the window is {origin}", found
    )


def for_prediction(series: Series, dimensions: range) -> EmbeddingChoice:
    # A flow in fewer than three dimensions cannot be chaotic.
    fewest = min(-(-3 // series.variables), dimensions[-1]) if series.cycle >= 6 else 1
    series, _, dimensions = _enough_for_choosing(series, range(max(dimensions[0], fewest), dimensions[-1] + 1))
    # One step ahead, noise decides the map; a good part of a cycle ahead, the dynamics do.
    lead = 1 if series.cycle < 6 else min(round(series.cycle / 2), max(map(len, series.runs)) // 4)
    delays = grid.default_delays(series, dimensions[-1], 10 if series.variables == 1 else 4, 0.3)
    found = map_prediction(series, delays, dimensions, lead, False, None)
    # Each further dimension thins out the neighbours, so it has to earn its place.
    best = found.lowest(1.25 if series.variables == 1 else 1.5) or found.cell(0, 0)
    error = found.at(dimension=best.dimension or 1, delay=best.delay or 1)
    if not np.nanmin(found.values, initial=np.inf) < _UNPREDICTABLE:
        return EmbeddingChoice(None, best, f"neighbours do not predict in any dimension; {best} is a guess", found)
    reason = f"the lowest dimension that predicts nearly best, {lead} ahead (NRMSE {error:.2g})"
    return EmbeddingChoice(best, best, reason, found)


def for_dimension(series: Series, dimensions: range) -> EmbeddingChoice:
    found = search_dimensions(series.latest(100_000).denoised()[0], dimensions=dimensions[1:])
    if found.best is None:
        return EmbeddingChoice(None, found.cell(-1, 0), "the correlation sum has no steady scaling region", found)
    return EmbeddingChoice(
        found.best, found.best, f"the lowest with a long scaling region, of slope {found.value:.2f}", found
    )


PURPOSES = {"unfolding": for_unfolding, "prediction": for_prediction, "dimension": for_dimension}
