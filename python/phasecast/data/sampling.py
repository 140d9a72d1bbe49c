"""What time stamps say about the sampling: regular, rounded, with rows missing, or uneven."""

from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray

# Steps that differ by less than this share of the interval are regular.
_REGULAR = 0.01
# A few double steps are rows that are missing; rounding makes many. It is suspected from this many steps that are
# off the usual by this share, if every stamp is within half its last digit and this share of a step from the line.
_MANY_ODD_STEPS, _ODD_STEP, _ROUNDING_SLACK = 5, 0.4, 0.1
# Stamps whose last digit is this share of a step may also carry the unequal lengths of months and years. A step
# may then be off by the second share, and by its last digit up to the third.
_COARSE_STAMPS, _CALENDAR_SLACK, _MOST_DIGIT_SLACK = 1e-3, 0.15, 0.2
# An uneven step this many times the median is a gap.
_GAP = 8


@dataclass(frozen=True)
class Grid:
    """Stamps that lie on start + interval * positions, with whole positions."""

    start: float
    interval: float
    positions: FloatArray


def find_grid(stamps: FloatArray) -> Grid | None:
    """The regular grid behind at least two non-decreasing stamps, or None if they are uneven."""
    steps = np.diff(stamps)
    if not steps.any():
        return None
    in_order = _line_through(stamps, np.arange(len(stamps), dtype=float))
    if np.ptp(steps) <= _REGULAR * in_order.interval:
        return in_order
    resolution = _resolution(stamps)
    often_odd = not steps.all() or (np.abs(steps / np.median(steps) - 1) > _ODD_STEP).sum() >= _MANY_ODD_STEPS
    miss = np.abs(stamps - in_order.start - in_order.interval * in_order.positions)
    if often_odd and (miss <= 0.5 * resolution + _ROUNDING_SLACK * in_order.interval).all():
        return in_order
    if not steps.all():
        return None
    counts = np.maximum(np.rint(steps / np.median(steps)), 1)
    counts = np.maximum(np.rint(steps / steps[counts == 1].mean()), 1)
    grid = _line_through(stamps, np.concatenate([[0], np.cumsum(counts)]))
    coarse = resolution.max() >= _COARSE_STAMPS * grid.interval
    slack = _CALENDAR_SLACK + min(resolution.max() / grid.interval, _MOST_DIGIT_SLACK) if coarse else _REGULAR
    return grid if (np.abs(steps - counts * grid.interval) <= slack * grid.interval).all() else None


def typical_interval(stamps: FloatArray) -> float:
    """The mean interval of uneven stamps, leaving out long gaps."""
    steps = np.diff(stamps)
    return float(steps[steps <= _GAP * np.median(steps)].mean())


def _line_through(stamps: FloatArray, positions: FloatArray) -> Grid:
    spread = positions - positions.mean()
    interval = float(f"{(spread * (stamps - stamps[0])).sum() / (spread**2).sum():.12g}")
    return Grid(float((stamps - interval * positions).mean()), interval, positions)


def _resolution(stamps: FloatArray) -> FloatArray:
    """The last digit of each stamp, written to a fixed number of decimals or of significant figures."""
    magnitude = 10.0 ** np.floor(np.log10(np.maximum(np.abs(stamps), 1e-300)))
    coarsest = np.spacing(np.abs(stamps))
    if (stamps.astype(np.float32) == stamps).all():
        coarsest = np.spacing(np.abs(stamps).astype(np.float32)).astype(float)
    for first_digit in (np.full(len(stamps), magnitude.max()), magnitude):
        for digits in range(12):
            unit = first_digit * 10.0**-digits
            if (np.abs(stamps / unit - np.rint(stamps / unit)) < 1e-4).all():
                coarsest = np.maximum(coarsest, unit)
                break
    return coarsest
