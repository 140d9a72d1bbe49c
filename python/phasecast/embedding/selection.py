"""Choosing an embedding for a purpose, since Krakovská et al. find that the best one depends on it."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast import checks, execution
from phasecast.arraytypes import Data
from phasecast.embedding import grid
from phasecast.embedding.classical import false_shares
from phasecast.embedding.correlation import search_dimensions
from phasecast.embedding.false_neighbours import map_false_neighbours
from phasecast.embedding.prediction import map_prediction
from phasecast.embedding.series import Series
from phasecast.embedding.vectors import Embedding
from phasecast.preparation.training import Training

# A neighbour that has nothing to do with the future errs by √2.
_UNPREDICTABLE = 1.15
# Percentages of false neighbours: few enough, and too many. Failing the first, this factor of the least will do.
_FEW_FALSE, _MANY_FALSE, _NEARLY_LEAST = 0.5, 5, 1.5
# A valley of false first neighbours at a shorter window than this, in cycles, comes from the noise.
_SHORTEST_VALLEY = 0.2
# Each further dimension thins out the neighbours, so it has to lower the error by this factor: for one variable,
# and for several.
_GAIN_FOR_ONE, _GAIN_FOR_SEVERAL = 1.25, 1.5
# The choice is made on the latest cycles, within these numbers of samples.
_CYCLES, _SAMPLES = 100, (5000, 50_000)


@dataclass(frozen=True, eq=False, repr=False)
class EmbeddingChoice:
    """What `pc.select_embedding` gives. The methods take it as their `embedding`.

    Attributes
    ----------
    embedding
        None if no embedding serves the purpose, as for noise.
    best_guess
        What to use if there must be one.
    reason
        Why, in words.
    map
        The map behind the choice.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> pc.select_embedding(np.random.default_rng(0).standard_normal(1000))
    none: at least ...% of neighbours are false in every dimension
    """

    embedding: Embedding | None
    best_guess: Embedding
    reason: str
    map: grid.Map

    @property
    def dimension(self) -> int | None:
        """That of `embedding`, if there is one."""
        return self.embedding.dimension if self.embedding else None

    @property
    def delay(self) -> int | None:
        """That of `embedding`, in samples, if there is one."""
        return self.embedding.delay if self.embedding else None

    @property
    def window(self) -> int | None:
        """Dimension × delay, if there is an embedding."""
        return self.embedding.window if self.embedding else None

    def plot(self) -> Any:
        """Draw the map, with the choice ringed.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import phasecast as pc
        >>> x = pc.systems.lorenz().simulate(3000)[:, 0]
        >>> pc.select_embedding(x).plot().savefig("picture.png")
        """
        from phasecast.plotting.maps import plot_maps

        return plot_maps([self.map.picture(self.embedding)])

    def __repr__(self) -> str:
        return f"{'the variables themselves' if self.dimension == 1 else self.embedding or 'none'}: {self.reason}"


def select_embedding(
    data: Data, *, purpose: str = "unfolding", threads: int | None = None, progress: bool = False
) -> EmbeddingChoice:
    """Choose a dimension and delay, over a range set by the data's cycle length, allowing for noise.

    Parameters
    ----------
    data
        One variable, as for `pc.fit`; or for prediction, several.
    purpose
        "unfolding" an attractor without false neighbours, "prediction", or measuring its "dimension".
    threads, progress
        How many threads to use, by default all; and whether a long call shows a bar.

    Returns
    -------
    EmbeddingChoice

    References
    ----------
    Krakovská et al., who find that the best embedding depends on its purpose.

    Examples
    --------
    >>> import phasecast as pc
    >>> henon = [0.1, 0.1]
    >>> while len(henon) < 5000:
    ...     henon.append(1 - 1.4 * henon[-1] ** 2 + 0.3 * henon[-2])
    >>> print(pc.select_embedding(henon).embedding)
    dimension 2, delay 1
    """
    checks.one_of("purpose", purpose, PURPOSES)
    with execution.running(threads, progress), execution.task("Choosing an embedding"):
        return PURPOSES[purpose](Series.of(data, several=purpose == "prediction"), range(1, 8))


def for_forecasting(training: Training, dimensions: range) -> EmbeddingChoice:
    return for_prediction(Series(training.filled(), training.timescale), dimensions)


def _enough_for_choosing(series: Series, dimensions: range) -> tuple[Series, float, range]:
    """A denoised part of the series, the noise left in it, and the dimensions that it is long enough for."""
    part, noise = series.latest(int(np.clip(_CYCLES * series.cycle, *_SAMPLES))).denoised()
    most = max(min(dimensions[-1], max(map(len, part.runs)) // 5), dimensions[0])
    return part, noise, range(dimensions[0], most + 1)


def for_unfolding(series: Series, dimensions: range) -> EmbeddingChoice:
    series, noise, dimensions = _enough_for_choosing(series, dimensions)
    found = map_false_neighbours(
        series, grid.default_delays(series, dimensions[-1], count=32, cycles=0.4), dimensions, 0
    )
    windows = {"half a cycle": series.cycle / 2} if series.is_flow else {"one sample a coordinate": 0}
    if found.window and series.is_flow and found.window >= _SHORTEST_VALLEY * series.cycle:
        windows = {"the valley of false first neighbours": found.window} | windows
    # Noise makes first neighbours change in every dimension, so the dimension comes from Kennel's test.
    tried = []
    for dimension, (origin, window) in itertools.product(
        dimensions[1:] if series.is_flow else dimensions, windows.items()
    ):
        delay = int(np.clip(round(window / dimension), 1, found.delays[-1] * dimensions[-1] // dimension))
        share = false_shares(series, delay, dimension, None, growth=10, size=2, noise=noise)[-1, 0]
        tried.append((share, Embedding(dimension=dimension, delay=delay), origin))
        if share <= _FEW_FALSE:
            break
    least = min(share for share, _, _ in tried)
    share, best, origin = next(entry for entry in tried if entry[0] <= max(_FEW_FALSE, _NEARLY_LEAST * least))
    if least > _MANY_FALSE:
        return EmbeddingChoice(None, best, f"at least {least:.0f}% of neighbours are false in every dimension", found)
    return EmbeddingChoice(
        best, best, f"the lowest with few false neighbours ({share:.1f}%); the window is {origin}", found
    )


def for_prediction(series: Series, dimensions: range) -> EmbeddingChoice:
    # A flow in fewer than three dimensions cannot be chaotic.
    fewest = min(-(-3 // series.variables), dimensions[-1]) if series.is_flow else 1
    series, _, dimensions = _enough_for_choosing(series, range(max(dimensions[0], fewest), dimensions[-1] + 1))
    # One step ahead, noise decides the map; a good part of a cycle ahead, the dynamics do.
    lead = 1 if not series.is_flow else min(round(series.cycle / 2), max(map(len, series.runs)) // 4)
    delays = grid.default_delays(series, dimensions[-1], count=10 if series.variables == 1 else 4, cycles=0.3)
    found = map_prediction(series, delays, dimensions, lead, False, None)
    best = found.lowest(_GAIN_FOR_ONE if series.variables == 1 else _GAIN_FOR_SEVERAL) or found.cell(0, 0)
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
