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
# Neighbours are followed for this many cycles. The fit needs this many points, and its last lead this many times
# its first.
_CYCLES_FOLLOWED, _FEWEST_POINTS, _LEAST_SPAN = 12, 3, 1.4
_FLOW_DIMENSION, _MAP_DIMENSION, _DELAYS_PER_CYCLE = 5, 3, 8


@dataclass(frozen=True, eq=False)
class Lyapunov:
    """What `pc.lyapunov` gives.

    Attributes
    ----------
    value
        The exponent, per unit of time. None if even the nearest neighbours are too far apart to show any growth.
    t, divergence
        At each time, the mean logarithm of the distance between neighbours, relative to that of unrelated states.
    region
        The times between which the slope was fitted.
    embedding
        The state that was used.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> print(pc.lyapunov(np.random.default_rng(0).standard_normal(1000)).value)
    None
    """

    value: float | None
    t: FloatArray
    divergence: FloatArray
    region: tuple[float, float] | None
    embedding: Embedding

    @property
    def time(self) -> float | None:
        """The Lyapunov time, for `pc.metrics.weighted_error`."""
        return 1 / self.value if self.value and self.value > 0 else None

    def plot(self) -> Any:
        """Draw the divergence, and the region that was fitted.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import phasecast as pc
        >>> henon = [0.1, 0.1]
        >>> while len(henon) < 5000:
        ...     henon.append(1 - 1.4 * henon[-1] ** 2 + 0.3 * henon[-2])
        >>> pc.lyapunov(henon).plot().savefig("picture.png")
        """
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
    """The largest Lyapunov exponent of a record, from how fast neighbours part. A noisy record is smoothed first.

    Parameters
    ----------
    data, dt
        As for `pc.fit`. Three or more variables are taken as the state, and fewer are embedded.
    dimension, delay
        Of the embedding; by default 5 for one variable of a flow, and an eighth of a cycle.
    theiler
        Neighbours within this many samples in time are left out; by default one cycle.
    threads
        How many to use; by default all.

    Returns
    -------
    Lyapunov

    References
    ----------
    Rosenstein's method, with the growth taken as logistic to undo its levelling off.

    Examples
    --------
    >>> import phasecast as pc
    >>> henon = [0.1, 0.1]
    >>> while len(henon) < 5000:
    ...     henon.append(1 - 1.4 * henon[-1] ** 2 + 0.3 * henon[-2])
    >>> round(pc.lyapunov(henon).value, 1)
    0.4
    """
    with execution.running(threads):
        series, _ = Series.of(data, dt=dt, several=True).latest(_MOST_SAMPLES).denoised()
        if dimension is None:
            dimension = _usual_dimension(series)
        embedding = Embedding(
            dimension=dimension, delay=max(round(series.cycle / _DELAYS_PER_CYCLE), 1) if delay is None else delay
        )
        span = span_of(embedding.lags(1))
        horizon = max(min(round(_CYCLES_FOLLOWED * series.cycle), (max(map(len, series.runs)) - span) // 3), 2)
        leads, divergence = _divergence(series, embedding, horizon, series.window(theiler, span + horizon))
    t, parted = leads * series.dt, divergence > -_MARGIN
    end = int(parted.argmax()) if parted.any() else len(leads)
    # At first the pairs are still turning towards the unstable direction, and shedding the noise that paired them.
    start = int(np.searchsorted(leads, series.cycle if series.is_flow else 2))
    if end - start < _FEWEST_POINTS or leads[end - 1] < _LEAST_SPAN * leads[start]:
        return Lyapunov(None, t, divergence, None, embedding)
    # Distances level off at the attractor's size; taking the growth as logistic undoes that.
    unbent = divergence[start:end] - np.log1p(-np.exp(divergence[start:end]))
    slope = float(np.polyfit(t[start:end], unbent, 1)[0])
    return Lyapunov(slope, t, divergence, (float(t[start]), float(t[end - 1])), embedding)


def _usual_dimension(series: Series) -> int:
    """The coordinates for each variable."""
    if series.variables >= 3:
        return 1
    return (_FLOW_DIMENSION if series.is_flow else _MAP_DIMENSION) // series.variables + series.variables - 1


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
