"""The largest Lyapunov exponent, from how fast neighbours part (Rosenstein's method)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast import _core, execution
from phasecast.arraytypes import Data, FloatArray
from phasecast.embedding.series import Series
from phasecast.embedding.vectors import Embedding, span_of

_MOST_PAIRS = 8000
_MOST_SAMPLES = 500_000
# The fit stops this far, as a natural logarithm, below the distance between unrelated states.
_MARGIN = 0.7


@dataclass(frozen=True, eq=False)
class Lyapunov:
    #: Per unit of time. None if even the nearest neighbours are too far apart to show any growth.
    value: float | None
    t: FloatArray
    #: The mean logarithm of the distance between neighbours, relative to that between unrelated states.
    divergence: FloatArray
    #: The times between which the slope was fitted.
    region: tuple[float, float] | None
    embedding: Embedding

    @property
    def time(self) -> float | None:
        """The Lyapunov time, for `pc.metrics.weighted_error`."""
        return 1 / self.value if self.value and self.value > 0 else None

    def plot(self) -> Any:
        from phasecast.plotting.curves import plot_curves

        return plot_curves(self.t, {"mean log distance": self.divergence}, "time", self.region)


def lyapunov(
    data: Data,
    *,
    dt: float | None = None,
    dimension: int | None = None,
    delay: int | None = None,
    theiler: int | None = None,
    threads: int | None = None,
) -> Lyapunov:
    """The largest Lyapunov exponent of a record, which is smoothed first if it is noisy.

    Three or more variables are taken as the state; fewer are embedded, by default over about a cycle.
    """
    with execution.running(threads):
        series, _ = Series.of(data, dt=dt, several=True).latest(_MOST_SAMPLES).denoised()
        if dimension is None:
            dimension = (
                1
                if series.variables >= 3
                else (5 if series.cycle >= 6 else 3) // series.variables + series.variables - 1
            )
        embedding = Embedding(dimension=dimension, delay=max(round(series.cycle / 8), 1) if delay is None else delay)
        span = span_of(embedding.lags(1))
        horizon = max(min(round(12 * series.cycle), (max(map(len, series.runs)) - span) // 3), 2)
        leads, divergence = _divergence(series, embedding, horizon, series.window(theiler, span + horizon))
    t, parted = leads * series.dt, divergence > -_MARGIN
    end = int(parted.argmax()) if parted.any() else len(leads)
    # At first the pairs are still turning towards the unstable direction, and shedding the noise that paired them.
    start = int(np.searchsorted(leads, series.cycle if series.cycle >= 6 else 2))
    if end - start < 3 or leads[end - 1] < 1.4 * leads[start]:
        return Lyapunov(None, t, divergence, None, embedding)
    # Distances level off at the attractor's size; taking the growth as logistic undoes that.
    unbent = divergence[start:end] - np.log1p(-np.exp(divergence[start:end]))
    slope = float(np.polyfit(t[start:end], unbent, 1)[0])
    return Lyapunov(slope, t, divergence, (float(t[start]), float(t[end - 1])), embedding)


def _divergence(series: Series, embedding: Embedding, horizon: int, theiler: int) -> tuple[FloatArray, FloatArray]:
    lags = embedding.lags(series.variables)
    states, rows = series.vectors(lags)
    starts = np.flatnonzero(np.isin(rows, series.vectors(((0, span_of(lags)),), horizon)[1]))
    clock, asked = series.clock(rows[starts], theiler), slice(None, None, -(-len(starts) // _MOST_PAIRS))
    search = _core.NeighbourSearch(states[starts], clock)
    nearest = search.nearest(states[starts[asked]], 1, clock[asked], theiler, execution.native()).index[:, 0]
    first, second = starts[asked][nearest >= 0], starts[nearest[nearest >= 0]]
    # Pairs that coincide, as a digitiser makes them, count as half a step apart.
    floor = max(series.resolution() / 2, 1e-12) ** 2

    def mean_log_distance(these: Any, those: Any) -> float:
        gap = states.take(these, axis=0) - states.take(those, axis=0)
        return float(np.log(np.maximum(np.einsum("ij,ij->i", gap, gap), floor)).mean() / 2)

    leads = np.arange(0, horizon + 1, max(horizon // 100, 1))
    unrelated = mean_log_distance(first, np.random.default_rng(0).permutation(second))
    return leads.astype(float), np.array([mean_log_distance(first + lead, second + lead) for lead in leads]) - unrelated
