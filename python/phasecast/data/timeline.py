"""From the stamps of some runs to their times, their common interval and each row's place."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast import checks
from phasecast.arraytypes import FloatArray
from phasecast.data.calendar import Calendar, as_dates, holds_dates, instants
from phasecast.data.sampling import Precision, find_grid, typical_interval
from phasecast.data.source import Source
from phasecast.errors import InputError

# A run is on the common grid if its own interval is within this of a whole number of samples.
_SAME_INTERVAL = 0.005
# Clocks print minutes, seconds or their decimals, here in microseconds. So dates alone are never rounded times.
_CLOCK_DIGITS = (60_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10, 1)
_MOST_EXAMINED = 1000
# Larger times would overflow in the sums that find the interval.
LARGEST_TIME = 1e100


@dataclass(frozen=True)
class Timeline:
    times: list[FloatArray]
    positions: list[FloatArray]
    interval: float
    notes: list[str]

    @classmethod
    def of(cls, sources: Sequence[Source], dt: float | None, calendar: Calendar | None) -> "Timeline":
        if sources[0].stamps is None:
            positions = [np.arange(len(source.values), dtype=float) for source in sources]
            return cls([rows * dt if dt else rows for rows in positions], positions, dt or 1.0, [])
        times = [_numbers(source, calendar) for source in sources]
        if sources[0].counts_rows and dt:
            times = [own * dt for own in times]
        return _on_a_grid(sources, times, dt, calendar)


def precision_of(stamps: Any, printed: float | None) -> Precision:
    """In seconds, for dates and durations."""
    if holds_dates(stamps):
        stamps = instants(as_dates(stamps))
    elif getattr(getattr(stamps, "dtype", None), "kind", "") != "m":
        return Precision(printed or np.inf)
    some = np.asarray(stamps)[:: len(stamps) // _MOST_EXAMINED + 1]
    microseconds = (
        np.concatenate([np.asarray(stamps)[:_MOST_EXAMINED], some]).astype(f"{some.dtype.kind}8[us]").view(np.int64)
    )
    digit = next(size for size in _CLOCK_DIGITS if not (microseconds % size).any()) / 1e6
    return Precision(min(digit, printed or digit), is_known=True)


def _numbers(source: Source, calendar: Calendar | None) -> FloatArray:
    if holds_dates(source.stamps) != (calendar is not None):
        raise InputError(f"The times of {source.label} must be {'dates' if calendar else 'numbers'}, like the others.")
    if calendar:
        numbers = calendar.numbers(source.stamps)
    elif np.asarray(source.stamps).dtype.kind == "m":
        numbers = checks.real_array("t", np.asarray(source.stamps) / np.timedelta64(1, "s"))
    else:
        numbers = checks.real_array("t", source.stamps)
    if numbers.shape != (len(source.values),):
        raise InputError(f"t has shape {numbers.shape}, but {source.label} has {len(source.values)} rows.")
    if (back := numbers[1:] < numbers[:-1]).any():
        raise InputError(
            f"{source.place(int(back.argmax()) + 1)}: the time goes back. Sort the rows, or give separate runs to "
            "pc.Recording.from_runs."
        )
    checks.within_limit("The size of the times", max(-numbers[0], numbers[-1]), LARGEST_TIME, "Use a larger unit.")
    return numbers


def _on_a_grid(
    sources: Sequence[Source], times: list[FloatArray], dt: float | None, calendar: Calendar | None
) -> Timeline:
    notes, grids = [], []
    for run, source in enumerate(sources):
        precision = precision_of(source.stamps, source.printed)
        if calendar:
            precision = dataclasses.replace(precision, digit=precision.digit * calendar.units_in_a_day / 86_400)
        grid = find_grid(times[run], precision) if len(times[run]) > 1 else None
        grids.append(grid)
        if (repeated := times[run][1:] == times[run][:-1]).any():
            if grid is None:
                raise InputError(
                    f"{source.place(int(repeated.argmax()) + 1)}: the time repeats. Remove or average repeated rows, "
                    "or leave the times out and give dt."
                )
            times[run] = grid.start + grid.interval * grid.positions
            notes.append("Time stamps repeat only through rounding, and are taken as regular.")
    own = [grid.interval if grid else typical_interval(t) for grid, t in zip(grids, times, strict=True) if len(t) > 1]
    interval = dt or (own[-1] if own else 1.0)
    if not dt and calendar and calendar.counts_days and not (times[-1] % 1).any():
        # Dates that are all at midnight carry on at midnight.
        interval = float(max(round(interval), 1))
    positions = []
    for stamps, grid in zip(times, grids, strict=True):
        ratio = grid.interval / interval if grid else 0.0
        if grid and round(ratio) and abs(ratio - round(ratio)) < _SAME_INTERVAL:
            positions.append(grid.positions if round(ratio) == 1 else grid.positions * round(ratio))
        else:
            positions.append((stamps - stamps[0]) / interval)
            if len(stamps) > 1:
                notes.append(
                    "The runs differ in their interval." if grid and (dt or len(own) > 1) else "The times are uneven."
                )
    return Timeline(times, positions, interval, notes)
