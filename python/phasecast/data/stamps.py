"""The times that one or several columns hold."""

import functools
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.data.calendar import SECONDS, instants
from phasecast.data.columns import Columns
from phasecast.errors import InputError
from phasecast.reading import dates, durations
from phasecast.reading.cells import MONTH, Kind, is_blank, printed_precision
from phasecast.reading.column_names import DATE_PARTS, names_counter, names_date, names_part

#: The parts that are not in `DATE_PARTS`: a whole date, a time of day or a duration, and a plain number.
DATE, TIME, NUMBER = "date", "time", "number"
_RANGES = {
    "year": (0, 9998),
    "quarter": (1, 4),
    "month": (1, 12),
    "week": (1, 53),
    "day of year": (1, 367),
    "day": (1, 31),
    "hour": (0, 2400),
    "minute": (0, 59),
    "second": (0, 61),
    "millisecond": (0, 999),
}
_MAY_HAVE_FRACTIONS = ("day of year", "hour", "second")
_SECONDS = SECONDS | {"millisecond": 1e-3}
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
# Climate indices name a running season by its three months. It stands for the middle one.
_RUNNING_SEASONS = ["djfmamjjasondj"[month : month + 3] for month in range(12)]
_BY_POSITION = ("year", "month", "day", "hour", "minute", "second")


@dataclass(frozen=True, eq=False)
class Clock:
    #: The column of each part.
    parts: dict[str, int]
    #: A DatetimeIndex, or an array of timedeltas or of numbers. A row with no time has NaT or NaN.
    stamps: Any
    #: The last digit that was printed, if the text shows it.
    printed: float | None = None
    #: The stamps only number the rows.
    counts_rows: bool = False

    @property
    def columns(self) -> list[int]:
        return list(self.parts.values())

    @functools.cached_property
    def ticks(self) -> FloatArray:
        """As numbers that keep their order; seconds, for dates and durations."""
        values = instants(self.stamps) if hasattr(self.stamps, "tz") else np.asarray(self.stamps)
        if values.dtype.kind == "f":
            return np.asarray(values, dtype=float)
        return (values - values[np.isnat(values).argmin()]) / np.timedelta64(1, "s")


def clock_of(found: Columns, parts: dict[str, int]) -> Clock:
    finest = list(parts.values())[-1]
    cells = [row[finest] for row in found.table.printed if finest < len(row)] or found.table.examples(finest)
    is_one_field = len(parts) == 1 or TIME in parts
    printed = printed_precision(cells) if is_one_field and all(isinstance(cell, str) for cell in cells) else None
    if NUMBER in parts:
        return Clock(parts, found.numbers(finest), printed, counts_rows=names_counter(found.table.names[finest]))
    seconds = _within_the_day(found, parts)
    if DATE in parts:
        stamps = _dates(found, parts[DATE], seconds)
    elif "year" in parts:
        days = _days(found, parts)
        stamps = days if seconds is None else dates.at_time_of_day(days, seconds)
    else:
        assert seconds is not None
        minutes_first = TIME in parts and _counts_minutes(found, finest)
        return Clock(parts, dates.as_timedeltas(durations.carried_round(seconds, minutes_first=minutes_first)), printed)
    return Clock(parts, _in_zone(stamps, found) if found.options.zone else stamps, printed)


def parts_given(found: Columns, columns: list[int]) -> dict[str, int]:
    """What the columns in `time=` are: by their kinds and names, or else in order from the year."""
    first, *rest = columns
    is_date = found.kinds[first] in (Kind.DATE, Kind.TEXT) or as_compact_dates(found, first) is not None
    if found.kinds[first] is Kind.DURATION and not rest:
        return {TIME: first}
    if not rest:
        return {DATE if is_date or found.options.date_format else NUMBER: first}
    parts = {DATE: first} if is_date else {}
    for column in columns[len(parts) :]:
        unused = [part for part in DATE_PARTS if part not in parts and not (is_date and part in _BY_POSITION[:3])]
        if found.kinds[column] is Kind.DURATION:
            parts[TIME] = column
            continue
        named = [part for part in unused if names_part(found.table.names[column], part)]
        if not named and list(parts) == ["year"] and part_numbers(found, column, "month") is None:
            named = ["day of year"]
        skipped = ("month", "day") if "day of year" in parts else ()
        in_order = [part for part in _BY_POSITION if part in unused and part not in skipped]
        part = next(iter(named + in_order), None)
        if part is None:
            raise InputError(f"time= has more columns than a date has parts: {found.table.title(column)} is left over.")
        parts[part] = column
    return parts


def as_compact_dates(found: Columns, column: int) -> Any:
    """None unless the column's numbers are dates such as 20240131."""
    numbers = found.numbers_or_none(column)
    if numbers is None or np.isnan(numbers[:1000]).all():
        return None
    return dates.compact_dates(numbers, called_date=names_date(found.table.names[column]))


def part_numbers(found: Columns, column: int, part: str) -> FloatArray | None:
    """The column as one part of a date; None if it cannot be that."""
    import pandas as pd

    if found.kinds[column] is Kind.TEXT and part in ("month", "quarter"):
        codes, different = pd.factorize(found.table.columns[column])
        known = [_named_number(str(cell).strip().lower(), part) for cell in different]
        return None if None in known else np.array([*known, np.nan], dtype=float)[codes]
    if (numbers := found.numbers_or_none(column)) is None:
        return None
    low, high = _RANGES[part]
    some = numbers[np.isfinite(numbers)]
    if not len(some) or some.min() < low or some.max() > high or (part not in _MAY_HAVE_FRACTIONS and (some % 1).any()):
        return None
    if part == "hour" and some.max() > 24:
        # Loggers write 13:30 as 1330.
        return None if (some % 100 >= 60).any() or some.max() < 100 else numbers // 100 + numbers % 100 / 60
    # Years from 0 or 1 count from the start of a study.
    has_two_digits = some.max() < 100 and (some[0] > 1 or found.table.names[column].lower() == "yy")
    return dates.full_years(numbers) if part == "year" and has_two_digits else numbers


def _named_number(cell: str, part: str) -> float | None:
    if is_blank(cell):
        return np.nan
    if part == "quarter":
        return int(cell[1]) if re.fullmatch(r"q[1-4]", cell) else None
    if re.fullmatch(rf"{MONTH}\.?", cell):
        return _MONTHS.index(cell[:3]) + 1
    if re.fullmatch(r"m(0[1-9]|1[0-2])", cell):
        return int(cell[1:])
    return _RUNNING_SEASONS.index(cell) + 1 if cell in _RUNNING_SEASONS else None


def _required(found: Columns, parts: dict[str, int], part: str) -> FloatArray:
    if (numbers := part_numbers(found, parts[part], part)) is None:
        if found.kinds[parts[part]] is Kind.NUMBER:
            found.numbers(parts[part])
        raise InputError(
            f"{found.table.label}: column {found.table.title(parts[part])} does not hold the {part} of a date."
        )
    return numbers


def _within_the_day(found: Columns, parts: dict[str, int]) -> FloatArray | None:
    """In seconds. Where there is no date, days count too."""
    dated = DATE in parts or "year" in parts
    terms = [
        size * _required(found, parts, part)
        for part, size in _SECONDS.items()
        if part in parts and not (dated and part == "day")
    ]
    if TIME in parts:
        terms.append(_durations(found, parts[TIME], alone=len(parts) == 1))
    if not terms and not dated:
        raise InputError("time= needs a year or a date among its columns, or else hours and minutes.")
    return np.sum(terms, axis=0) if terms else None


def _counts_minutes(found: Columns, column: int) -> bool:
    if found.options.date_format:
        return found.options.date_format.startswith("%M")
    cells = found.table.columns[column]
    return cells.dtype.kind == "O" and (
        durations.counts_minutes(cells) or bool(re.search(r"(?<!:)mm:ss", found.table.names[column]))
    )


def _durations(found: Columns, column: int, *, alone: bool) -> FloatArray:
    cells, table = found.table.columns[column], found.table
    if cells.dtype.kind == "m":
        return np.asarray(cells.dt.total_seconds())
    seconds = durations.to_seconds(cells, minutes_first=alone and _counts_minutes(found, column))
    if unread := [row for row in np.flatnonzero(np.isnan(seconds)).tolist() if not is_blank(str(cells.iloc[row]))]:
        raise InputError(
            f'{table.place(unread[0], column)} holds "{cells.iloc[unread[0]]}", which is not a time like the others. '
            f"{table.way_to_leave_out(np.array(unread))}"
        )
    return seconds


def _dates(found: Columns, column: int, seconds: FloatArray | None) -> Any:
    if found.kinds[column] is not Kind.NUMBER or found.options.date_format:
        return dates.to_dates(found.table, column, seconds)
    days = as_compact_dates(found, column)
    return days if seconds is None else dates.at_time_of_day(days, seconds)


def _days(found: Columns, parts: dict[str, int]) -> Any:
    import pandas as pd

    def part(name: str) -> FloatArray:
        return _required(found, parts, name) if name in parts else np.ones(len(found.table))

    # A year may be written only on its first row.
    years = pd.Series(part("year")).ffill().to_numpy()
    month = part("month") if "month" in parts else 3 * part("quarter") - 2
    months, day = 12 * (years - 1970) + month - 1, part("day")
    known = np.isfinite(months + day + part("day of year") + part("week"))
    periods = pd.PeriodIndex.from_ordinals(np.where(known, months, 0).astype(np.int64), freq="M")
    if (beyond := known & (day > periods.days_in_month)).any():
        row = int(beyond.argmax())
        raise InputError(
            f"{found.table.place(row, parts['day'])} is {day[row]:g}, which is past the end of its month. "
            f"{found.table.way_to_leave_out(np.flatnonzero(beyond))}"
        )
    firsts = periods.asfreq("D", "start")
    if "week" in parts:
        # The Monday of the ISO week, of which the first holds 4 January.
        day = 4 - np.asarray((firsts + 3).day_of_week) + 7 * (part("week") - 1)
    after = np.where(known, day - 1 + part("day of year") - 1, np.nan)
    return pd.DatetimeIndex(firsts.asi8.astype("M8[D]") + dates.as_timedeltas(86_400 * after))


def _in_zone(stamps: Any, found: Columns) -> Any:
    zone = found.options.zone
    if stamps.tz is not None:
        return stamps.tz_convert(zone)
    if (local := localised(stamps, str(zone))) is None:
        raise InputError(
            f"{found.table.label} has times that clocks in {zone} skip, or that come twice there and are not in order."
        )
    return local


def localised(stamps: Any, zone: str) -> Any:
    """With the hour that comes twice told apart by the order of the rows; None if that fails."""
    backwards = stamps[0] > stamps[-1]
    try:
        local = (stamps[::-1] if backwards else stamps).tz_localize(zone, ambiguous="infer")
    except Exception:
        # Which error it is depends on the library behind pandas' zones.
        return None
    return local[::-1] if backwards else local
