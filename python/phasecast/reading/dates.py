"""Dates out of a column of text or of compact numbers."""

import datetime
import numbers
import re
import warnings
from typing import Any

import numpy as np

from phasecast.arraytypes import FloatArray, IntArray
from phasecast.errors import InputError
from phasecast.reading.cells import MONTH, TIME_OF_DAY, WEEKDAY, WRAPPING, is_blank
from phasecast.reading.durations import to_seconds
from phasecast.reading.table import Table

_DAY_TIME_OFFSET = re.compile(
    rf"(?:(?P<before>|.*?\d)(?:[T\s,_:-]{{1,3}}|^)(?P<time>{TIME_OF_DAY})\s?(?P<utc>Z|UTC|GMT)?(?:[A-Z]{{3,5}}\b)?"
    r"\s?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?)?(?P<after>.*)",
    re.IGNORECASE | re.DOTALL,
)
# For days whose fields are set apart by spaces. Where two give the same steps, one with its year last is meant.
_DAY_LAYOUTS = (
    *("%Y %m %d", "%m %d %Y", "%d %m %Y", "%m %d %y", "%d %m %y", "%y %m %d", "%Y %j", "%Y %m", "%m %Y", "%G W %V %u"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%b %Y", "%Y %b", "%b %y", "%Y%m%d"),
)
_COMPACT_LAYOUTS = {6: "%Y%m", 7: "%Y%j", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_QUARTERS = {"1": "jan", "2": "apr", "3": "jul", "4": "oct"}
# A reading is set aside if another leaves this many times fewer rows missing from its span.
_MORE_COMPLETE = 2
# Numbers are dates if they fill their span this many times better as such.
_JUMPS = 1.1


def to_dates(table: Table, column: int, seconds: FloatArray | None = None) -> Any:
    """A DatetimeIndex, with NaT for a blank cell.

    `seconds` are times of day from other columns. With them, a day need be written only on its first row.
    """
    import pandas as pd

    cells, layout = table.columns[column], table.options.date_format
    if cells.dtype.kind in "iuf":
        cells = cells.map(_as_text)
    dates = pd.DatetimeIndex(cells) if cells.dtype.kind == "M" else _in_one_go(cells, layout)
    if dates is None:
        return _from_fields(table, column, cells, seconds)
    return dates if seconds is None else at_time_of_day(dates, seconds)


def at_time_of_day(days: Any, seconds: FloatArray) -> Any:
    import pandas as pd

    days = pd.DatetimeIndex(days.to_series().ffill()) if days.hasnans else days
    wall_clock = days.tz_localize(None).as_unit("us") + as_timedeltas(seconds)
    return wall_clock if days.tz is None else wall_clock.tz_localize(days.tz, ambiguous="NaT", nonexistent="NaT")


def as_timedeltas(seconds: FloatArray) -> Any:
    return np.rint(seconds * 1e6).astype("m8[us]")


def compact_dates(values: FloatArray, *, called_date: bool) -> Any:
    """20240131 and the like as dates; None unless they are called so or jump where the calendar turns."""
    import pandas as pd

    first = values[np.isfinite(values).argmax()]
    # 1990.01 is January, if there is no 1990.13.
    scale = 100 if called_date and first % 1 and first < 10_000 else 1
    digits = f"{scale * first:.0f}"
    layouts = [_COMPACT_LAYOUTS[len(digits)]] if len(digits) in _COMPACT_LAYOUTS and "1500" < digits < "2300" else []
    layouts += ["%y%m%d"] if called_date and len(digits) == 6 else []
    if not layouts:
        return None
    rows = np.flatnonzero(np.isfinite(values))
    scaled = scale * values[rows].clip(0, 1e15)
    whole = np.rint(scaled)
    if (np.abs(scaled - whole) > 1e-6).any() or any(
        len(f"{end:.0f}") != len(digits) for end in (whole.min(), whole.max())
    ):
        return None
    for layout in layouts:
        dates = pd.to_datetime(whole.astype(np.int64).astype(str), format=layout, errors="coerce")
        is_sure = called_date and scale == 1 and "%Y" in layout
        if not dates.hasnans and (is_sure or _completeness(dates.asi8) > _JUMPS * _completeness(whole)):
            dates = _in_their_century(dates) if "%y" in layout else dates
            return pd.DatetimeIndex(pd.Series(dates, rows).reindex(range(len(values))))
    return None


def full_years(two_digits: FloatArray) -> FloatArray:
    """Years that follow on from each other, of which as many as can be lie in the last hundred."""
    latest = datetime.date.today().year + 1
    years = latest - (latest - two_digits) % 100
    if (known := np.isfinite(years)).any():
        steps = np.diff(years[known], prepend=years[known][0])
        centuries = np.cumsum(np.where(np.abs(steps) > 90, np.sign(steps), 0))
        years[known] -= 100 * (centuries - np.quantile(centuries, 0.5, method="lower"))
    return years


def _in_one_go(cells: Any, layout: str | None) -> Any:
    """What pandas reads unaided: objects that are dates, ISO text with one offset, or text in a given layout."""
    import pandas as pd

    first = cells.iloc[cells.notna().to_numpy().argmax()]
    if isinstance(first, str) and not (layout or re.match(r"\d{4}-?\d\d-?\d\d", first)):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            dates = pd.DatetimeIndex(pd.to_datetime(cells, format=layout or "ISO8601", errors="coerce", cache=False))
    except (ValueError, TypeError, OverflowError, re.error):
        return None
    if dates.hasnans and not all(is_blank(str(cell)) for cell in cells[dates.isna()]):
        return None
    return _in_their_century(dates) if layout and "%y" in layout else dates


def _from_fields(table: Table, column: int, cells: Any, seconds: FloatArray | None) -> Any:
    days, codes, own_seconds, offsets = _fields([str(cell).strip(WRAPPING) for cell in cells.tolist()])
    blank = np.array([is_blank(day) for day in days])[codes]
    readings = _readings_of_days(days, table.options.date_format)
    unread = {layout: (dates.isna()[codes] | np.isnan(own_seconds)) & ~blank for layout, dates in readings.items()}
    if (rows := np.flatnonzero(min(unread.values(), key=np.sum, default=~blank))).size or not readings:
        row = rows[0] if rows.size else 0
        way_out = (
            table.way_to_leave_out(rows)
            if 2 * len(rows) < len(cells)
            else "Give the layout of the dates with date_format= (--date-format), in the codes of strptime."
        )
        raise InputError(
            f'{table.place(row, column)} holds "{cells.iloc[row]}", which is not read as a date. {way_out}'
        )
    whole = {layout: dates[codes] for layout, dates in readings.items() if not unread[layout].any()}
    for layout, dates in whole.items():
        whole[layout] = (
            dates + as_timedeltas(own_seconds) if seconds is None else at_time_of_day(dates, own_seconds + seconds)
        )
    wall_clock = _only_likely(whole, table, column, days[codes[blank.argmin()]])
    if np.isnan(offsets[~blank]).any():
        return wall_clock
    return _with_offsets(wall_clock, offsets, table.options.zone)


def _fields(cells: list[str]) -> tuple[list[str], IntArray, FloatArray, FloatArray]:
    """The different days; and for each cell its day among them, its time of day, and its offset or NaN."""
    import pandas as pd

    # Rows share their days and their times of day, so each is read only once if the cells are cut between them.
    start = next(
        (found.start("time") for found in map(_DAY_TIME_OFFSET.match, cells[:10]) if found and found["time"]), 0
    )
    mark = next((cell[start - 1] for cell in cells[:1] if 0 < start <= len(cell) and not cell[start - 1].isdigit()), "")
    parts = [cell.partition(mark) for cell in cells] if mark else [("", "", cell) for cell in cells]
    (head_codes, heads), (tail_codes, tails) = (
        pd.factorize(np.array([own[at] for own in parts], object)) for at in (0, 2)
    )
    fields = [found.groupdict("") for found in map(_DAY_TIME_OFFSET.match, tails) if found]
    rest_codes, rests = pd.factorize(
        np.array([f"{own['before'] and mark}{own['before']} {own['after']}" for own in fields], object)
    )
    codes, pairs = pd.factorize(head_codes * len(rests) + rest_codes[tail_codes])
    days = [(heads[pair // len(rests)] + rests[pair % len(rests)]).strip() for pair in pairs]
    seconds = to_seconds(np.array([own["time"] or "0:00" for own in fields], object))
    return days, codes, seconds[tail_codes], np.array(list(map(_offset, fields)))[tail_codes]


def _offset(fields: dict[str, str]) -> float:
    if not fields["sign"]:
        return 0.0 if fields["utc"] else np.nan
    seconds = 3600 * int(fields["hours"]) + 60 * int(fields["minutes"] or 0)
    return np.nan if seconds >= 86_400 else -seconds if fields["sign"] == "-" else seconds


def _readings_of_days(days: Any, given: str | None) -> dict[str, Any]:
    """For each layout that fits the first or the last of the days."""
    import pandas as pd

    if given:
        layouts, text = [re.split(r"[T\s,]*%[HI]", given)[0]], list(days)
    else:
        layouts, text = list(_DAY_LAYOUTS), [_spaced(day) for day in days]
    written = [day for day in text if day]
    readings = {}
    for layout in layouts:
        if any(in_layout(day, layout) for day in written[:1] + written[-1:]):
            dates = pd.DatetimeIndex(pd.to_datetime(text, format=layout, errors="coerce")).as_unit("us")
            readings[layout] = _in_their_century(dates) if "%y" in layout else dates
    # A year and a month would also pass for a year and its day, which has three digits.
    if written and not re.fullmatch(r"\d{4} \d{3}", written[0]) and not given:
        readings.pop("%Y %j", None)
    return readings


def in_layout(cell: Any, layout: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(datetime.datetime.strptime(_as_text(cell), layout))
    except (ValueError, re.error):
        return False


def _as_text(cell: Any) -> str:
    is_whole = isinstance(cell, numbers.Real) and not cell % 1
    return f"{cell:.0f}" if is_whole else str(cell)


def _spaced(day: str) -> str:
    text = re.sub(rf"^{WEEKDAY}|(?<=\d)(?:st|nd|rd|th)\b|(?<=\d{{4}})m(?=\d)", " ", day.lower())
    text = re.sub(MONTH, lambda month: month[0][:3], re.sub(r"q([1-4])", lambda quarter: _QUARTERS[quarter[1]], text))
    fields = re.findall(r"[a-z]+|\d+", text)
    # A week stands for its Monday.
    return " ".join([*fields, "1"] if "w" in fields else fields)


def _in_their_century(dates: Any) -> Any:
    import pandas as pd

    given = np.asarray(dates.year, dtype=float)
    shifts = np.nan_to_num(full_years(given % 100) - given).clip(-200, 200)
    for years in np.unique(shifts[shifts != 0]):
        dates = dates.where(shifts != years, dates + pd.DateOffset(years=int(years)))
    return dates


def _only_likely(readings: dict[str, Any], table: Table, column: int, example: str) -> Any:
    """The reading that runs one way and leaves the fewest holes. Two that do as well make a question."""
    if len(readings) == 1:
        return next(iter(readings.values()))
    ticks = {layout: dates.dropna().asi8 for layout, dates in readings.items()}
    # A long table goes back once for each of its runs.
    turns = {layout: min((np.diff(own) < 0).sum(), (np.diff(own) > 0).sum()) for layout, own in ticks.items()}
    scores = {layout: _completeness(ticks[layout]) for layout in readings if turns[layout] == min(turns.values())}
    layout, *others = (layout for layout in scores if _MORE_COMPLETE * scores[layout] > max(scores.values()))
    mark = re.sub(r"[\d\s]", "", example)[:1] or " "
    if mark == "." and layout.startswith("%m") and others and others[0].startswith("%d"):
        # Nobody writes the month first with points.
        layout, *others = others
    for other in others:
        same_steps = np.array_equal(np.diff(ticks[layout]), np.diff(ticks[other]))
        differs = (readings[layout] != readings[other]) & readings[layout].notna()
        if differs.any() and not (same_steps and other.startswith("%y")):
            row = int(differs.argmax())
            first, second = (table.advice(date_format=own.replace(" ", mark)) for own in (layout, other))
            doubt = "the year first or last" if other.startswith("%y") else "the day or the month first"
            raise InputError(
                f'{table.place(row, column)} holds "{table.columns[column].iloc[row]}", which may have {doubt}. '
                f"Pass {first} or {second}."
            )
    return readings[layout]


def _completeness(stamps: Any) -> float:
    """The share of their span that the stamps fill, at their usual step."""
    steps = np.diff(np.unique(stamps))
    return float(np.median(steps) / steps.mean()) if len(steps) else 1.0


def _with_offsets(wall_clock: Any, offsets: Any, zone: str | None) -> Any:
    """In the zone given, or else at the newest offset. What was sampled by the wall clock keeps its time of day."""
    import pandas as pd

    in_utc = (wall_clock - as_timedeltas(offsets)).tz_localize("UTC")
    if zone or wall_clock.isna().all():
        return in_utc.tz_convert(zone or "UTC")
    newest = datetime.timezone(datetime.timedelta(seconds=int(offsets[in_utc.argmax()])))

    def times_of_day(dates: Any) -> int:
        return int(pd.Index(dates - dates.normalize()).nunique())

    if times_of_day(wall_clock) < times_of_day(in_utc) and wall_clock.nunique() == in_utc.nunique():
        return wall_clock.tz_localize(newest)
    return in_utc.tz_convert(newest)
