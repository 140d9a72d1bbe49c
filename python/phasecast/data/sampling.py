"""What time stamps say about the sampling: regular, rounded, with rows missing, or uneven."""

import math
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray

# Steps that differ by less than this share of the interval are regular, and by less than the second, exactly so.
_REGULAR, _EXACT = 0.01, 1e-7
# A few odd steps are rows that are missing or given twice; rounding makes many. It is suspected from this many that
# are off the usual by this share, if every stamp is within half its last digit and this share of a step from the line.
_MANY_ODD_STEPS, _ODD_STEP, _ROUNDING_SLACK = 5, 0.4, 0.1
# Double steps alone, however regular, are missing rows unless they are this share of all.
_MANY_LONG_STEPS = 0.2
# Stamps whose last digit is this share of a step may also carry the unequal lengths of months and years. A step
# may then be off by the second share, and by its last digit up to the third.
_COARSE_STAMPS, _CALENDAR_SLACK, _MOST_DIGIT_SLACK = 1e-3, 0.15, 0.2
# Where most rows are missing, the shortest step is the interval if it is this share of all.
_COMMON_STEP = 0.2
# An uneven step this many times the median is a gap.
_GAP = 8
# The last digit is judged from this many stamps at each end, and as many between.
_EXAMINED = 1000
# Beyond this, whole numbers are not exact.
_MOST_POSITIONS = 2**53


@dataclass(frozen=True)
class Grid:
    """Stamps that lie on start + interval * positions, with whole positions."""

    start: float
    interval: float
    positions: FloatArray


@dataclass(frozen=True)
class Precision:
    """The last digit that was printed in some stamps."""

    digit: float = math.inf
    #: Otherwise it is only the most that it can be, and the stamps' values tell the rest.
    is_known: bool = False


def find_grid(stamps: FloatArray, precision: Precision | None = None) -> Grid | None:
    """The regular grid behind at least two non-decreasing stamps, or None if they are uneven."""
    steps, rows = np.diff(stamps), np.arange(len(stamps), dtype=float)
    shortest, longest = steps.min(), steps.max()
    if not longest:
        return None
    if longest - shortest <= _EXACT * shortest:
        return Grid(float(stamps[0]), _tidy((stamps[-1] - stamps[0]) / len(steps)), rows)
    in_order = _line_through(stamps, rows)
    if longest - shortest <= _REGULAR * in_order.interval:
        return in_order
    # Some must be neighbours, as every tenth stamp may be rounder than those between.
    some = np.concatenate([stamps[:_EXAMINED], stamps[:: len(stamps) // _EXAMINED + 1], stamps[-_EXAMINED:]])
    if _often_odd(steps):
        precision = precision or Precision()
        digits = precision.digit if precision.is_known else np.minimum(_resolution(stamps, some), precision.digit)
        miss = np.abs(stamps - in_order.start - in_order.interval * rows)
        if (miss <= 0.5 * digits + _ROUNDING_SLACK * in_order.interval).all():
            return _through_the_ticks(stamps, in_order)
    if not shortest:
        return None
    usual = np.quantile(steps[:: len(steps) // (100 * _EXAMINED) + 1], 0.5, method="lower")
    if grid := _with_rows_missing(in_order, stamps, steps, usual, _resolution(some, some).max()):
        return grid
    is_common = np.mean(steps <= (1 + _REGULAR) * shortest) >= _COMMON_STEP
    return _with_rows_missing(in_order, stamps, steps, shortest, 0.0) if is_common else None


def typical_interval(stamps: FloatArray) -> float:
    """The mean interval of uneven stamps, leaving out long gaps."""
    steps = np.diff(stamps)
    return float(steps[steps <= _GAP * np.median(steps)].mean())


def _often_odd(steps: FloatArray) -> bool:
    if not steps.all():
        moving = steps[steps > 0]
        # Without its few repeats such a record is regular, so they are rows given twice.
        return bool(len(steps) - len(moving) >= _MANY_ODD_STEPS or np.ptp(moving) > _REGULAR * moving.min())
    if steps.max() <= (1 + _ODD_STEP) * steps.min():
        return False
    usual = np.median(steps)
    short, long = (steps < (1 - _ODD_STEP) * usual).sum(), (steps > (1 + _ODD_STEP) * usual).sum()
    return bool(short >= _MANY_ODD_STEPS or long >= max(_MANY_ODD_STEPS, _MANY_LONG_STEPS * len(steps)))


def _through_the_ticks(stamps: FloatArray, fitted: Grid) -> Grid:
    """Where each stamp is given equally often, as a year is for its months, the first of them is on time."""
    ticks = np.flatnonzero(np.diff(stamps)) + 1
    if len(ticks) < 2 or np.ptp(np.diff(ticks)) or np.ptp(np.diff(stamps[ticks])) > _REGULAR * fitted.interval:
        return fitted
    interval = _tidy((stamps[ticks[-1]] - stamps[ticks[0]]) / (ticks[-1] - ticks[0]))
    return Grid(float(stamps[ticks[0]] - interval * ticks[0]), interval, fitted.positions)


def _with_rows_missing(
    in_order: Grid, stamps: FloatArray, steps: FloatArray, step: float, resolution: float
) -> Grid | None:
    if steps.max() / _MOST_POSITIONS > step:
        return None
    grid, counts = in_order, np.ones(1)
    if steps.max() >= 1.5 * min(step, in_order.interval):
        counts = np.maximum(np.rint(steps / step), 1)
        counts = np.maximum(np.rint(steps / steps[counts == 1].mean()), 1)
        grid = _line_through(stamps, np.concatenate([[0], np.cumsum(counts)]))
    coarse = resolution >= _COARSE_STAMPS * grid.interval
    slack = _CALENDAR_SLACK + min(resolution / grid.interval, _MOST_DIGIT_SLACK) if coarse else _REGULAR
    return grid if (np.abs(steps - counts * grid.interval) <= slack * grid.interval).all() else None


def _line_through(stamps: FloatArray, positions: FloatArray) -> Grid:
    spread = positions - positions.mean()
    interval = _tidy((spread * (stamps - stamps[0])).sum() / (spread**2).sum())
    return Grid(float((stamps - interval * positions).mean()), interval, positions)


def _tidy(interval: float) -> float:
    return float(f"{interval:.12g}")


def _resolution(stamps: FloatArray, some: FloatArray) -> FloatArray:
    """The last digit of each stamp, if `some` are written to a fixed number of decimals or of significant figures."""

    def magnitude(values: FloatArray) -> FloatArray:
        return 10.0 ** np.floor(np.log10(np.maximum(np.abs(values), 1e-290)))

    def last_digit(first_digit: FloatArray) -> float:
        """As a share of the first; zero if there are too many to tell."""
        scaled = (some / (first_digit * 10.0**-digits) for digits in range(12))
        return next(
            (10.0**-digits for digits, own in enumerate(scaled) if (np.abs(own - np.rint(own)) < 1e-4).all()), 0.0
        )

    is_single = np.abs(some).max() < 1e38 and (some.astype(np.float32) == some).all()
    spacing = np.spacing(np.abs(stamps).astype(np.float32 if is_single else float))
    largest = magnitude(some).max()
    fixed, significant = largest * last_digit(largest), magnitude(stamps) * last_digit(magnitude(some))
    return np.maximum(np.maximum(spacing, fixed), significant)
