"""The classical choices of delay and dimension (Krakovská et al., sections 1 and 2.1)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast import _core, checks, execution
from phasecast.arraytypes import Data, FloatArray, IntArray
from phasecast.embedding.series import Series

# E1 has levelled off from the first value. E2 differs from one, as it does not for noise, by the second.
_LEVELLED_OFF, _NOT_NOISE = 0.9, 0.15
_FEWEST_BINS, _MOST_BINS, _BINS_LIMIT = 4, 64, 1024
# The usual delay is chosen on this many of the latest samples.
_SAMPLES_FOR_DELAY = 20_000


@dataclass(frozen=True, eq=False)
class DelayCurve:
    """A measure of dependence against the delay, from `pc.autocorrelation` or `pc.mutual_information`.

    Attributes
    ----------
    name
        What was measured.
    delays, values
        The curve. Delays count samples.
    delay
        The one that the curve suggests, or None if it has no such point in range.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> sine = np.sin(2 * np.pi * np.arange(2000) / 50.3)
    >>> pc.autocorrelation(sine, max_delay=2).values.round(2).tolist()
    [1.0, 0.99, 0.97]
    """

    name: str
    delays: IntArray
    values: FloatArray
    delay: int | None

    def plot(self) -> Any:
        """Draw the curve and the delay that it suggests.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import numpy as np, phasecast as pc
        >>> sine = np.sin(2 * np.pi * np.arange(2000) / 50.3)
        >>> pc.autocorrelation(sine).plot().savefig("picture.png")
        """
        from phasecast.plotting.curves import plot_curves

        return plot_curves(self.delays, {self.name: self.values}, "delay (samples)", self.delay)


@dataclass(frozen=True, eq=False)
class Kennel:
    """What `pc.kennel` gives.

    Attributes
    ----------
    delay
        The one used, in samples.
    dimensions
        Those tried.
    values, by_growth, by_size
        The percentage of false neighbours in each: by either criterion, by the growth in distance, and by its size.
    dimension
        The lowest with few enough, or None.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> sine = np.sin(2 * np.pi * np.arange(2000) / 50.3)
    >>> pc.kennel(sine, delay=12, max_dimension=3).values[1:].tolist()
    [0.0, 0.0]
    """

    delay: int
    dimensions: IntArray
    values: FloatArray
    by_growth: FloatArray
    by_size: FloatArray
    dimension: int | None

    def plot(self) -> Any:
        """Draw the percentages against the dimension.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import numpy as np, phasecast as pc
        >>> sine = np.sin(2 * np.pi * np.arange(2000) / 50.3)
        >>> pc.kennel(sine).plot().savefig("picture.png")
        """
        from phasecast.plotting.curves import plot_curves

        curves = {"false neighbours (%)": self.values, "by growth": self.by_growth, "by size": self.by_size}
        return plot_curves(self.dimensions, curves, "dimension", self.dimension)


@dataclass(frozen=True, eq=False)
class Cao:
    """What `pc.cao` gives.

    Attributes
    ----------
    delay
        The one used, in samples.
    dimensions
        Those tried.
    growth
        The mean growth of a neighbour's distance from each dimension to the next.
    e1, e2
        Cao's ratios, between successive dimensions, of that growth and of the mean gap in the next coordinate.
    dimension
        Where E1 has levelled off; None if it has not, or if E2 stays at one, as it does for noise.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> sine = np.sin(2 * np.pi * np.arange(2000) / 50.3)
    >>> pc.cao(sine, delay=12, max_dimension=4).e1.shape
    (4,)
    """

    delay: int
    dimensions: IntArray
    growth: FloatArray
    e1: FloatArray
    e2: FloatArray
    dimension: int | None

    def plot(self) -> Any:
        """Draw E1 and E2 against the dimension.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import numpy as np, phasecast as pc
        >>> sine = np.sin(2 * np.pi * np.arange(2000) / 50.3)
        >>> pc.cao(sine).plot().savefig("picture.png")
        """
        from phasecast.plotting.curves import plot_curves

        return plot_curves(self.dimensions, {"E1": self.e1, "E2": self.e2}, "dimension", self.dimension)


def autocorrelation(data: Data, *, max_delay: int | None = None) -> DelayCurve:
    """The autocorrelation of one variable, within its runs.

    Parameters
    ----------
    data
        One variable: an array, a list, a Series or a `Recording`.
    max_delay
        In samples; by default two cycles.

    Returns
    -------
    DelayCurve
        Its `delay` is the first zero.

    References
    ----------
    Krakovská et al., section 1.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> sine = np.sin(2 * np.pi * np.arange(2000) / 50.3)
    >>> pc.autocorrelation(sine).delay
    13
    """
    series = Series.of(data)
    delays, mean = _delays(series, max_delay), series.values.mean()
    sums = np.zeros(len(delays))
    for run in series.runs:
        # In blocks, since only short lags are wanted and small transforms stay in cache.
        size = 1 << (8 * len(delays)).bit_length()
        block = size - len(delays)
        padded = np.concatenate([run[:, 0] - mean, np.zeros(size)])
        blocks = np.lib.stride_tricks.sliding_window_view(padded, size)[: len(run) : block]
        spectrum = (np.fft.rfft(blocks[:, :block], size).conj() * np.fft.rfft(blocks)).sum(axis=0)
        sums += np.fft.irfft(spectrum, size)[: len(delays)]
    return DelayCurve("autocorrelation", delays, sums / sums[0], _first(delays, sums <= 0))


def mutual_information(data: Data, *, max_delay: int | None = None, bins: int | None = None) -> DelayCurve:
    """The mutual information, in nats, between x(t) and x(t + delay).

    Parameters
    ----------
    data
        One variable: an array, a list, a Series or a `Recording`.
    max_delay
        In samples; by default two cycles.
    bins
        Of the histogram; by default the cube root of the number of samples, from 4 to 64.

    Returns
    -------
    DelayCurve
        Its `delay` is the first minimum.

    References
    ----------
    Krakovská et al., section 1.

    Examples
    --------
    >>> import phasecast as pc
    >>> y = pc.systems.rossler().simulate(20_000, dt=0.1)[:, 1]
    >>> quarter_cycle = 15.5
    >>> abs(pc.mutual_information(y).delay - quarter_cycle) < 3
    True
    """
    return information_curve(Series.of(data), max_delay, bins)


def information_curve(series: Series, max_delay: int | None = None, bins: int | None = None) -> DelayCurve:
    delays, values = _delays(series, max_delay), series.values
    bins = (
        int(np.clip(series.samples ** (1 / 3), _FEWEST_BINS, _MOST_BINS))
        if bins is None
        else checks.whole("bins", bins, minimum=2)
    )
    checks.within_limit("bins", bins, _BINS_LIMIT, "Use fewer.")
    low, width = values.min(), np.ptp(values) / bins
    symbols = [np.minimum(((run[:, 0] - low) / width).astype(np.intp), bins - 1) for run in series.runs]
    shifted, information = [run * bins for run in symbols], np.empty(len(delays))
    for delay in delays:
        pairs = (past[: max(len(now) - delay, 0)] + now[delay:] for past, now in zip(shifted, symbols, strict=True))
        joint = np.sum([np.bincount(pair, minlength=bins**2) for pair in pairs], axis=0).reshape(bins, bins)
        information[delay] = _entropy(joint.sum(axis=0)) + _entropy(joint.sum(axis=1)) - _entropy(joint)
    # A histogram makes the curve ragged, so a minimum must hold over its neighbourhood.
    lowest = [
        delay < delays[-1] and information[delay] <= information[: delay + max(delay // 4, 1) + 1].min()
        for delay in delays
    ]
    return DelayCurve("mutual information (nats)", delays, information, _first(delays, np.array(lowest)))


def kennel(
    data: Data,
    *,
    delay: int | None = None,
    max_dimension: int = 8,
    theiler: int | None = None,
    growth_threshold: float = 10.0,
    size_threshold: float = 2.0,
    tolerance: float = 1.0,
    threads: int | None = None,
) -> Kennel:
    """Choose an embedding dimension by Kennel's false nearest neighbours.

    Parameters
    ----------
    data
        One variable: an array, a list, a Series or a `Recording`.
    delay
        In samples; by default the first minimum of the mutual information.
    max_dimension
        The highest to try.
    theiler
        Neighbours within this many samples in time are left out; by default one cycle.
    growth_threshold
        A neighbour is false if the next coordinate separates it by more than this many times its distance.
    size_threshold
        It is also false if that takes its distance past this many standard deviations.
    tolerance
        The percentage that may be false in the dimension chosen.
    threads
        How many to use; by default all.

    Returns
    -------
    Kennel

    References
    ----------
    Kennel's algorithm, as in Krakovská et al., section 2.1.

    Examples
    --------
    >>> import phasecast as pc
    >>> henon = [0.1, 0.1]
    >>> while len(henon) < 5000:
    ...     henon.append(1 - 1.4 * henon[-1] ** 2 + 0.3 * henon[-2])
    >>> pc.kennel(henon).dimension
    2
    """
    series = Series.of(data)
    delay = _delay(series, delay)
    growth = checks.positive("growth_threshold", growth_threshold)
    size = checks.positive("size_threshold", size_threshold)
    with execution.running(threads):
        shares = false_shares(
            series, delay, checks.whole("max_dimension", max_dimension), theiler, growth=growth, size=size
        )
    dimensions, (either, by_growth, by_size) = np.arange(1, len(shares) + 1), shares.T
    return Kennel(delay, dimensions, either, by_growth, by_size, _first(dimensions, either <= tolerance))


def false_shares(
    series: Series, delay: int, most: int, theiler: int | None, *, growth: float, size: float, noise: float = 0.0
) -> FloatArray:
    """For each dimension, the percentages false by either criterion, by growth, and by size."""
    spread, shares = series.values.std(), []
    for distance, gap in _separations(series, delay, most, theiler, _core.Norm.euclidean):
        grown, far = gap > growth * np.maximum(distance, noise * spread), distance**2 + gap**2 > (size * spread) ** 2
        shares.append([100 * np.count_nonzero(false) / len(false) for false in (grown | far, grown, far)])
    return np.array(shares)


def cao(
    data: Data,
    *,
    delay: int | None = None,
    max_dimension: int = 8,
    theiler: int | None = None,
    threads: int | None = None,
) -> Cao:
    """Choose an embedding dimension by Cao's averaged false neighbours, in the maximum norm.

    Parameters
    ----------
    data, delay, max_dimension, theiler, threads
        As for `pc.kennel`.

    Returns
    -------
    Cao

    References
    ----------
    Cao's algorithm, as in Krakovská et al., section 2.1.

    Examples
    --------
    >>> import phasecast as pc
    >>> henon = [0.1, 0.1]
    >>> while len(henon) < 5000:
    ...     henon.append(1 - 1.4 * henon[-1] ** 2 + 0.3 * henon[-2])
    >>> pc.cao(henon).dimension
    2
    """
    series, most = Series.of(data), checks.whole("max_dimension", max_dimension)
    delay = _delay(series, delay)
    with execution.running(threads):
        found = _separations(series, delay, most + 1, theiler, _core.Norm.maximum)
        growth, gaps = np.transpose([(np.maximum(gap / distance, 1).mean(), gap.mean()) for distance, gap in found])
    dimensions, e1 = np.arange(1, most + 1), growth[1:] / growth[:-1]
    e2 = np.divide(gaps[1:], gaps[:-1], out=np.ones(most), where=gaps[:-1] > 0)
    dimension = _first(dimensions, e1 >= _LEVELLED_OFF) if np.abs(e2 - 1).max() > _NOT_NOISE else None
    return Cao(delay, dimensions, growth[:-1], e1, e2, dimension)


def _separations(
    series: Series, delay: int, most: int, theiler: int | None, norm: _core.Norm
) -> Iterator[tuple[FloatArray, FloatArray]]:
    """For each dimension, the distances to the nearest neighbours, and the gaps in the next coordinate."""
    checks.within_limit("The dimension", most, checks.MAX_DIMENSION, "Lower max_dimension.")
    checks.within_limit("samples × dimensions", most * series.samples, checks.MAX_VALUES, "Use fewer of either.")
    window, x = series.window(theiler, most * delay), series.values
    found = _core.delay_neighbours(series.native(), delay, most, delay, window, norm, execution.native())
    for dimension, (nearest, distance) in enumerate(zip(found.index, found.distance, strict=True), 1):
        rows, ahead = np.flatnonzero(nearest >= 0), x[dimension * delay :]
        if dimension == 1:
            # Equal readings of a digitiser are a step apart for all we know, not infinitely close.
            floor = max(series.resolution() if 2 * np.count_nonzero(distance == 0) > len(rows) else 0, 1e-9 * x.std())
        yield np.maximum(distance[rows], floor), np.abs(ahead[rows] - ahead[nearest[rows]])


def _delay(series: Series, given: int | None) -> int:
    return usual_delay(series) if given is None else checks.whole("delay", given)


def usual_delay(series: Series) -> int:
    """The first minimum of the mutual information, if that lies within half a cycle."""
    if not series.is_flow:
        return 1
    return information_curve(series.latest(_SAMPLES_FOR_DELAY), round(series.cycle / 2) + 1).delay or round(
        series.cycle / 4
    )


def _delays(series: Series, max_delay: int | None) -> IntArray:
    if max_delay is None:
        return np.arange(
            min(max(round(2 * series.cycle), 10), max(map(len, series.runs)) // 3, checks.MAX_MAP_CELLS) + 1
        )
    checks.within_limit("max_delay", checks.whole("max_delay", max_delay), checks.MAX_MAP_CELLS, "Lower it.")
    series.window(0, max_delay)
    return np.arange(int(max_delay) + 1)


def _entropy(counts: IntArray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def _first(labels: IntArray, holds: Any) -> int | None:
    return int(labels[holds.argmax()]) if holds.any() else None
