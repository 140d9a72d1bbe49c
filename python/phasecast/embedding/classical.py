"""The classical choices of delay and dimension (Krakovská et al., sections 1 and 2.1)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast import _core, checks, execution
from phasecast.arraytypes import Data, FloatArray, IntArray
from phasecast.embedding.series import Series


@dataclass(frozen=True, eq=False)
class DelayCurve:
    name: str
    delays: IntArray
    values: FloatArray
    #: The delay that the curve suggests, or None if it has no such point in range.
    delay: int | None

    def plot(self) -> Any:
        from phasecast.plotting.curves import plot_curves

        return plot_curves(self.delays, {self.name: self.values}, "delay (samples)", self.delay)


@dataclass(frozen=True, eq=False)
class Kennel:
    delay: int
    dimensions: IntArray
    #: Percentages of false neighbours: by either criterion, by the growth in distance, and by its size.
    values: FloatArray
    by_growth: FloatArray
    by_size: FloatArray
    dimension: int | None

    def plot(self) -> Any:
        from phasecast.plotting.curves import plot_curves

        curves = {"false neighbours (%)": self.values, "by growth": self.by_growth, "by size": self.by_size}
        return plot_curves(self.dimensions, curves, "dimension", self.dimension)


@dataclass(frozen=True, eq=False)
class Cao:
    delay: int
    dimensions: IntArray
    #: The mean growth of a neighbour's distance from each dimension to the next.
    growth: FloatArray
    e1: FloatArray
    e2: FloatArray
    #: Where E1 has levelled off; None if it has not, or if E2 stays at one, as it does for noise.
    dimension: int | None

    def plot(self) -> Any:
        from phasecast.plotting.curves import plot_curves

        return plot_curves(self.dimensions, {"E1": self.e1, "E2": self.e2}, "dimension", self.dimension)


def autocorrelation(data: Data, *, max_delay: int | None = None) -> DelayCurve:
    """The autocorrelation, by default over two cycles. `delay` is its first zero."""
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
    """The mutual information, in nats, between x(t) and x(t + delay). `delay` is its first minimum."""
    return information_curve(Series.of(data), max_delay, bins)


def information_curve(series: Series, max_delay: int | None = None, bins: int | None = None) -> DelayCurve:
    delays, values = _delays(series, max_delay), series.values
    bins = int(np.clip(series.samples ** (1 / 3), 4, 64)) if bins is None else checks.whole("bins", bins, minimum=2)
    checks.within_limit("bins", bins, 1024, "Use fewer.")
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
    """Kennel's false nearest neighbours. `dimension` is the lowest with at most `tolerance` percent false.

    A neighbour is false if the next coordinate separates it by more than `growth_threshold` times its
    distance, or takes its distance past `size_threshold` standard deviations. By default the delay is the
    first minimum of the mutual information, and the Theiler window is one cycle.
    """
    series = Series.of(data)
    delay = _delay(series, delay)
    thresholds = (
        checks.positive("growth_threshold", growth_threshold),
        checks.positive("size_threshold", size_threshold),
    )
    with execution.running(threads):
        shares = false_shares(series, delay, checks.whole("max_dimension", max_dimension), theiler, *thresholds)
    dimensions = np.arange(1, len(shares) + 1)
    return Kennel(
        delay, dimensions, shares[:, 0], shares[:, 1], shares[:, 2], _first(dimensions, shares[:, 0] <= tolerance)
    )


def false_shares(
    series: Series, delay: int, most: int, theiler: int | None, growth: float, size: float, noise: float = 0.0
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
    """Cao's averaged false neighbours, in the maximum norm. The defaults are those of `kennel`."""
    series, most = Series.of(data), checks.whole("max_dimension", max_dimension)
    delay = _delay(series, delay)
    with execution.running(threads):
        found = _separations(series, delay, most + 1, theiler, _core.Norm.maximum)
        growth, gaps = np.transpose([(np.maximum(gap / distance, 1).mean(), gap.mean()) for distance, gap in found])
    dimensions, e1 = np.arange(1, most + 1), growth[1:] / growth[:-1]
    e2 = np.divide(gaps[1:], gaps[:-1], out=np.ones(most), where=gaps[:-1] > 0)
    dimension = _first(dimensions, e1 >= 0.9) if np.abs(e2 - 1).max() > 0.15 else None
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
    if series.cycle < 6:
        return 1
    return information_curve(series.latest(20_000), round(series.cycle / 2) + 1).delay or round(series.cycle / 4)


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
