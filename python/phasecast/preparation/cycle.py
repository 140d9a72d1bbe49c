"""The length of a typical oscillation, which sets every default window and step."""

from collections.abc import Sequence

import numpy as np

from phasecast.arraytypes import FloatArray

#: Stands in for maps and noise, whose samples are not points along a smooth curve.
NO_CYCLE = 4.0
#: With fewer samples a cycle than this, a record is treated as a map rather than a flow.
SHORTEST_FLOW_CYCLE = 6

_SHORTEST_BLOCK, _LONGEST_BLOCK, _MOST_BLOCKS = 16, 2**16, 8
_TAPERED_SHARE = 0.1
_BAND_EDGES = 80
# The noise floor is that of the quietest quarter of the spectrum. A band counts if it is this many standard
# errors above the floor, and a variable if such bands hold this share of its power.
_FLOOR_PARTS, _STANDARD_ERRORS, _STRUCTURED_SHARE = 4, 5, 0.2
# A period that the record holds fewer times than this cannot be told from a drift.
_FEWEST_REPEATS = 3
# An excursion passes one of these shares of the way from the median to this extreme quantile.
_HEIGHTS, _EXTREME = (0.1, 0.2, 0.35, 0.5, 0.7), 0.005
# Excursions are regular if this share of the intervals, and so many, lie within this share of their median.
_REGULAR_SHARE, _FEWEST_BEATS, _JITTER = 0.75, 5, 0.25
# Their interval replaces the spectrum's period if it is this many times as long.
_HARMONIC = 1.5
# They are looked for in means over this part of that period.
_SMOOTHING_PARTS = 4


def fundamental_period(runs: Sequence[FloatArray], typical: float) -> float:
    """The samples in a cycle, from regular runs with no gaps and their `typical_period`.

    Spikes and sawteeth have most of their power in harmonics, so the spectrum gives only a fraction of their period.
    """
    latest, width = max(runs, key=len)[-_LONGEST_BLOCK:], max(round(typical / _SMOOTHING_PARTS), 1)
    sums = np.cumsum(latest - latest[0], axis=0)
    beats = [_beat(column) for column in (sums[width:] - sums[:-width]).T] if len(latest) > 2 * width else [0.0]
    longer = [beat for beat in beats if beat > _HARMONIC * typical]
    return float(np.median(longer)) if 2 * len(longer) >= len(beats) else typical


def _beat(signal: FloatArray) -> float:
    """The time between the signal's large excursions, if they come regularly; otherwise zero."""
    low, middle, high = np.quantile(signal, [_EXTREME, 0.5, 1 - _EXTREME])
    if middle - low > high - middle:
        signal, low, middle, high = -signal, -high, -middle, -low
    found = []
    for height in _HEIGHTS:
        # An excursion counts only once the signal has been back to its median, so noise cannot split it.
        above = signal > middle + height * (high - middle)
        decided = np.flatnonzero(above | (signal <= middle))
        intervals = np.diff(decided[1:][above[decided[1:]] & ~above[decided[:-1]]])
        if len(intervals) >= _FEWEST_BEATS:
            usual = np.median(intervals)
            regular = np.abs(intervals - usual) <= _JITTER * usual
            # By time as well as by count, since bursts of quick beats are not a rhythm.
            share = min(regular.mean(), intervals[regular].sum() / intervals.sum())
            if share >= _REGULAR_SHARE and regular.sum() >= _FEWEST_BEATS and 2 * intervals.sum() > len(signal):
                found.append(float(intervals[regular].mean()))
    return min(found, default=0.0)


def typical_period(runs: Sequence[FloatArray]) -> float:
    """The samples in a typical oscillation, from regular runs with no gaps.

    Many attractors have no spectral peak. This is the median frequency of the power above the noise floor,
    weighted by frequency, so that neither drift nor noise decides it.
    """
    size = min(max(map(len, runs)), _LONGEST_BLOCK)
    if size < _SHORTEST_BLOCK:
        return NO_CYCLE
    power = _spectrum(runs, size)
    frequency = np.arange(1, len(power) + 1) / size
    # Bands that widen with frequency: sharp for slow cycles, and steady where the noise is.
    edges = np.unique(np.geomspace(1, len(power) + 1, _BAND_EDGES).astype(int)) - 1
    widths = np.diff(edges)[:, None]
    bands = np.add.reduceat(power[: edges[-1]], edges[:-1]) / widths
    # The periodogram of noise is exponential, so its mean is its median over log 2.
    floor = np.min([np.median(part, axis=0) for part in np.array_split(power, _FLOOR_PARTS)], axis=0) / np.log(2)
    excess = np.where(bands > floor * (1 + _STANDARD_ERRORS / np.sqrt(widths)), bands - floor, 0) * widths
    structured = excess.sum(axis=0) > _STRUCTURED_SHARE * power.sum(axis=0)
    if not structured.any():
        return NO_CYCLE
    centres = np.add.reduceat(frequency[: edges[-1]], edges[:-1])[:, None] / widths
    cycles = []
    for weight in (excess * centres).T[structured]:
        cumulative = np.concatenate([[0], np.cumsum(weight)])
        cycles.append(size / np.interp(cumulative[-1] / 2, cumulative, edges + 0.5))
    return float(np.clip(np.exp(np.mean(np.log(cycles))), NO_CYCLE, max(size / _FEWEST_REPEATS, NO_CYCLE)))


def _spectrum(runs: Sequence[FloatArray], size: int) -> FloatArray:
    """The summed periodograms of the longest few blocks, without their trends and the zero frequency."""
    blocks = [run[start : start + size] for run in runs for start in range(0, len(run), size)]
    power = np.zeros((size // 2, runs[0].shape[1]), order="F")
    for block in map(np.asfortranarray, sorted(blocks, key=len)[-_MOST_BLOCKS:]):
        middles = np.arange(len(block)) + 0.5
        ramp = np.minimum(middles, middles[::-1]) / (_TAPERED_SHARE * len(block))
        taper = np.sin(np.pi / 2 * np.minimum(ramp, 1))[:, None] ** 2
        time = middles - middles.mean()
        level = block.mean(axis=0) + np.outer(time, time @ block / max(time @ time, 1))
        power += np.abs(np.fft.rfft((block - level) * taper, size, axis=0)[1:]) ** 2
    return power
