"""The length of a typical oscillation, which sets every default window and step."""

from collections.abc import Sequence

import numpy as np

from phasecast.arraytypes import FloatArray

#: Stands in for maps and noise, whose samples are not points along a smooth curve.
NO_CYCLE = 4.0
_LONGEST_SEGMENT = 2**16


def cycle_length(runs: Sequence[FloatArray]) -> float:
    """Samples per cycle, from regular runs with no gaps.

    Many attractors have no spectral peak. This is the median frequency of the power above the noise floor,
    weighted by frequency, so that neither drift nor noise decides it.
    """
    size = min(max(map(len, runs)), _LONGEST_SEGMENT)
    if size < 16:
        return NO_CYCLE
    power = _spectrum(runs, size)
    frequency = np.arange(1, len(power) + 1) / size
    # Bands that widen with frequency: sharp for slow cycles, and steady where the noise is.
    edges = np.unique(np.geomspace(1, len(power) + 1, 80).astype(int)) - 1
    widths = np.diff(edges)[:, None]
    bands = np.add.reduceat(power[: edges[-1]], edges[:-1]) / widths
    floor = np.min([np.median(part, axis=0) for part in np.array_split(power, 4)], axis=0) / np.log(2)
    excess = np.where(bands > floor * (1 + 5 / np.sqrt(widths)), bands - floor, 0) * widths
    total = power.sum(axis=0)
    structured = excess.sum(axis=0) > 0.2 * total
    if not structured.any():
        return NO_CYCLE
    centres = np.add.reduceat(frequency[: edges[-1]], edges[:-1])[:, None] / widths
    cycles = []
    for weight in (excess * centres).T[structured]:
        cumulative = np.concatenate([[0], np.cumsum(weight)])
        cycles.append(size / np.interp(cumulative[-1] / 2, cumulative, edges + 0.5))
    return float(np.clip(np.exp(np.mean(np.log(cycles))), NO_CYCLE, max(size / 3, NO_CYCLE)))


def _spectrum(runs: Sequence[FloatArray], size: int) -> FloatArray:
    """The summed periodograms of the longest few segments, without the zero frequency."""
    segments = [run[start : start + size] for run in runs for start in range(0, len(run), size)]
    power = np.zeros((size // 2, runs[0].shape[1]), order="F")
    for segment in map(np.asfortranarray, sorted(segments, key=len)[-8:]):
        ramp = np.minimum(np.arange(len(segment)) + 0.5, np.arange(len(segment))[::-1] + 0.5) / (0.1 * len(segment))
        taper = np.sin(np.pi / 2 * np.minimum(ramp, 1))[:, None] ** 2
        power += np.abs(np.fft.rfft((segment - segment.mean(axis=0)) * taper, size, axis=0)[1:]) ** 2
    return power
