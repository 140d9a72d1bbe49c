"""Dates that are spread over several columns."""

from collections.abc import Sequence

import numpy as np

from phasecast.data.columns import Columns
from phasecast.data.runs import SHORTEST_RUN, Order, order_of
from phasecast.data.stamps import TIME, Clock, clock_of, part_numbers
from phasecast.errors import InputError
from phasecast.reading.cells import Kind
from phasecast.reading.column_names import names_any_part, names_clock, names_part, names_time

# What may follow each part of a date, in order of preference.
_NEXT_PARTS = {
    "year": ("month", "day of year", "quarter", "week"),
    "quarter": ("month",),
    "month": ("day",),
    "day": ("hour",),
    "day of year": ("hour",),
    "hour": ("minute",),
    "minute": ("second",),
    "second": ("millisecond",),
}
# The orders in which parts with no names are tried, and the columns at which they may begin.
_BARE_ORDERS = (("year",), ("day", "month", "year"), ("month", "day", "year"))
_FIRST_COLUMNS = 2
# The last quarter, weekday, month, hour, day, week, minute and day of the year.
_LAST_OF_A_TURN = (4, 5, 6, 7, 12, 23, 24, 28, 29, 30, 31, 52, 53, 59, 365, 366)
# So many rows show whether dates have times of day, and whether years follow on.
_EXAMINED = 200


def named_parts(found: Columns, free: Sequence[int]) -> dict[str, int]:
    """At least two, from the year, the day or the hour on."""
    chains = (_needed(found, {}, _chain(found, free, start)) for start in ("year", "day", "hour"))
    return next((parts for parts in chains if len(parts) > 1), {})


def finer_parts(found: Columns, free: Sequence[int], days: Clock) -> dict[str, int]:
    """A time of day beside a date, or its hours and minutes; or milliseconds beside a time."""
    names, (column,) = found.table.names, days.columns
    known = days.stamps[:_EXAMINED].dropna()
    if (known != known.normalize()).any():
        return _needed(found, days.parts, _chain(found, free, "millisecond"))
    dates_suffice = _suffices(found, days)
    for other in free:
        is_beside = abs(other - column) == 1 and not (names[other] and dates_suffice)
        if found.kinds[other] is Kind.DURATION and (is_beside or names_clock(names[other])):
            return {TIME: other}
    if parts := _chain(found, free, "hour"):
        return _needed(found, days.parts, parts)
    # Loggers call 1330 the time, but beside a date that never changes that is more likely elapsed.
    after, moves = column + 1, np.fmin.reduce(days.ticks) < np.fmax.reduce(days.ticks)
    is_hhmm = after in free and names_time(names[after]) and part_numbers(found, after, "hour") is not None
    return {"hour": after} if is_hhmm and moves and not dates_suffice else {}


def unnamed_parts(found: Columns, free: Sequence[int]) -> dict[str, int]:
    """A year with no name, or only a letter, and as many parts beside it as its rows need."""
    bare = [column for column in free if len(found.table.names[column]) <= 1]
    for first in bare[:_FIRST_COLUMNS]:
        for order in _BARE_ORDERS:
            parts = {part: first + place for place, part in enumerate(order)}
            if parts["year"] in bare and _is_a_year(found, parts["year"]) and (whole := _completed(found, bare, parts)):
                return whole
    return {}


def goes_round(found: Columns, column: int) -> bool:
    """Whether it is an hour, a month or the like that starts again with each day or year."""
    name, numbers = found.table.names[column], found.numbers_or_none(column)
    if numbers is None or not names_any_part(name) or names_part(name, "year"):
        return False
    known = numbers[np.isfinite(numbers)]
    turns = known[np.flatnonzero(known[1:] < known[:-1])]
    return bool(len(turns) and not (known % 1).any() and np.isin(turns, _LAST_OF_A_TURN).all())


def repeats_the_dates(found: Columns, column: int, clock: Clock | None) -> bool:
    """Whether it is the year, the weekday or the like of each row's date, counted from any start."""
    if clock is None or not hasattr(clock.stamps, "tz") or not names_any_part(found.table.names[column]):
        return False
    dates, numbers = clock.stamps, found.numbers(column)
    fields = ("year", "quarter", "month", "day", "day_of_week", "day_of_year", "hour", "minute", "second")
    shifts = (numbers - np.asarray(getattr(dates, field)) for field in fields)
    return any(np.fmin.reduce(shift) == np.fmax.reduce(shift) for shift in shifts)


def _is_a_year(found: Columns, column: int) -> bool:
    numbers = found.numbers_or_none(column)
    return (
        numbers is not None
        and bool(1000 < numbers[0] < 2300)
        and order_of(numbers) is not Order.STRICT
        and np.nanmax(np.abs(np.diff(numbers[:_EXAMINED])), initial=0) <= 1
    )


def _completed(found: Columns, bare: list[int], parts: dict[str, int]) -> dict[str, int]:
    """With the further parts that make each stamp differ from the last; empty if none do."""
    last = "day" if "day" in parts else "year"
    try:
        while len(parts) < 2 or order_of(clock_of(found, parts).ticks) is not Order.STRICT:
            column = max(parts.values()) + 1
            fitting = [
                part
                for part in _NEXT_PARTS.get(last, ())[:2]
                if column in bare and part_numbers(found, column, part) is not None
            ]
            if not fitting:
                return {}
            last = fitting[0]
            parts = parts | {last: column}
    except InputError:
        return {}
    return parts


def _chain(found: Columns, free: Sequence[int], start: str) -> dict[str, int]:
    """The unbroken chain of named parts from this one on."""
    parts: dict[str, int] = {}

    def column_of(part: str) -> int | None:
        for column in free:
            name = found.table.names[column]
            # Beside a year with no month, a day is the day of the year. Names of months need no heading.
            is_called = names_part(name, part) or (part == "day of year" and names_part(name, "day"))
            is_spelled = part in ("month", "quarter") and found.kinds[column] is Kind.TEXT
            if (
                (is_called or is_spelled)
                and column not in parts.values()
                and part_numbers(found, column, part) is not None
            ):
                return column
        return None

    following: Sequence[str] = (start,)
    while present := [(part, column) for part in following if (column := column_of(part)) is not None]:
        part, column = present[0]
        parts[part], following = column, _NEXT_PARTS.get(part, ())
    times = [column for column in free if found.kinds[column] is Kind.DURATION]
    if times and following == ("hour",):
        parts[TIME] = times[0]
    return parts


def _needed(found: Columns, given: dict[str, int], chain: dict[str, int]) -> dict[str, int]:
    """The chain up to a part that the rows do not need, and that varies as a measurement does: "min" or "mm"."""
    parts: dict[str, int] = {}
    for part, column in chain.items():
        has_a_date = bool(given) or "year" in parts
        if part != TIME and has_a_date and _suffices(found, clock_of(found, given | parts)):
            numbers = part_numbers(found, column, part)
            assert numbers is not None
            is_round = part == "minute" and not np.nanmax(numbers % 5) and np.nanmax(numbers) > 5
            is_in_full = found.table.names[column].lower() == part
            if np.nanmin(numbers) < np.nanmax(numbers) and not is_round and not is_in_full:
                break
        parts[part] = column
    return parts


def _suffices(found: Columns, clock: Clock) -> bool:
    """A few rows cannot show that."""
    return len(found.table) >= SHORTEST_RUN and not clock.stamps.hasnans and order_of(clock.ticks) is Order.STRICT
