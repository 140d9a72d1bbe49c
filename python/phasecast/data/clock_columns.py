"""Which of a table's columns hold the time."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.data.columns import Columns
from phasecast.data.runs import ONE_RUN, SHORTEST_GUESSED_RUN, SHORTEST_RUN, Order, Rows, is_regular, order_of
from phasecast.data.stamps import DATE, NUMBER, TIME, Clock, as_compact_dates, clock_of, part_numbers
from phasecast.errors import InputError
from phasecast.reading.cells import Kind
from phasecast.reading.column_names import names_any_part, names_clock, names_counter, names_part, names_time
from phasecast.reading.read_options import NONE

# What may follow each part of a date, in order of preference.
_NEXT_PARTS = {
    "year": ("month", "day of year", "quarter", "week"),
    "quarter": ("month",),
    "month": ("day",),
    "day": ("hour",),
    "day of year": ("hour",),
    DATE: ("hour",),
    "hour": ("minute",),
    "minute": ("second",),
    "second": ("millisecond",),
}
# A column whose first rows go up and down need not be looked at further.
_FIRST_ROWS = 200
# Ticks whose steps jitter lie within this share of their span from a straight line.
_STRAIGHT = 0.05
# A counter goes up by one in this share of its steps, and a clock with a fault by its usual step.
_STEADY = 0.9
# The last quarter, weekday, month, hour, day, week, minute and day of the year.
_LAST_OF_A_TURN = (4, 5, 6, 7, 12, 23, 24, 28, 29, 30, 31, 52, 53, 59, 365, 366)


def declared_clocks(found: Columns, free: Sequence[int]) -> Iterator[Clock]:
    """Those whose kind or name shows them to be one, from the most to the least certain."""
    table = found.table
    for column in free:
        is_called = names_clock(table.names[column]) or column == 0
        if found.kinds[column] is Kind.DATE or (is_called and as_compact_dates(found, column) is not None):
            days = clock_of(found, {DATE: column})
            finer = {} if column < table.index_levels or _has_times_of_day(days) else _finer_parts(found, free, days)
            yield clock_of(found, days.parts | finer) if finer else days
    for start in ("year", "day", "hour"):
        if len(parts := _named_parts(found, free, start)) > 1:
            yield clock_of(found, parts)
            break
    called = sorted((c for c in free if names_clock(table.names[c])), key=lambda c: not names_time(table.names[c]))
    for column in free:
        if found.kinds[column] is Kind.DURATION and column not in called:
            clock = clock_of(found, {TIME: column})
            if order_of(clock.ticks) or column < table.index_levels:
                yield clock
    for column in called:
        if found.kinds[column] is Kind.DURATION:
            yield clock_of(found, {TIME: column})
        elif found.kinds[column] is Kind.NUMBER and _runs_like_its_name(found, column):
            yield clock_of(found, {NUMBER: column})


def index_clock(found: Columns, free: Sequence[int]) -> Clock | None:
    """The last level of a frame's index that holds numbers."""
    levels = [column for column in free if column < found.table.index_levels and found.kinds[column] is Kind.NUMBER]
    if not levels:
        return None
    counts = found.table.columns[levels[-1]].dtype.kind in "iu" and not names_clock(found.table.names[levels[-1]])
    return dataclasses.replace(clock_of(found, {NUMBER: levels[-1]}), counts_rows=counts)


def named_counter(found: Columns, free: Sequence[int]) -> Clock | None:
    for column in free:
        if names_counter(found.table.names[column]) and order_in(found, column) is Order.STRICT:
            return clock_of(found, {NUMBER: column})
    return None


def may_be_a_clock(found: Columns, column: int) -> bool:
    return order_in(found, column) > Order.MOSTLY and is_regular(found.numbers(column), ONE_RUN)


def restarting_clocks(found: Columns, free: Sequence[int]) -> Iterator[Clock]:
    """Columns of any name that rise but for a few steps back, and so may be the times of several runs."""
    for column in free:
        if order_in(found, column) is Order.MOSTLY:
            yield clock_of(found, {NUMBER: column})


def guessed_clock(found: Columns, free: Sequence[int], runs: Sequence[Rows]) -> Clock | None:
    """The one column that is evenly spaced, or a year beside its months; or a question."""
    table, names = found.table, found.table.names
    if len(table) < SHORTEST_RUN:
        return None
    orders = {column: order_in(found, column, runs) for column in free}
    one_way = [column for column in free if orders[column] > Order.MOSTLY]
    counters = [column for column in one_way if names_counter(names[column])]
    counters += [column for column in free if orders[column] and counts_rows(found, column, runs)]
    regular = [column for column in one_way if is_regular(found.numbers(column), runs)]
    if orders.get(0) is Order.MOSTLY and _is_steady(found.numbers(0)):
        # A clock with a fault, which is to be reported rather than forecast.
        regular.insert(0, 0)
    regular = [column for column in regular if column not in counters]
    # Some instruments write the time again beside each channel.
    copies = [column for column in regular[1:] if np.array_equal(found.numbers(column), found.numbers(regular[0]))]
    uneven = [column for column in one_way if column not in regular + counters]
    unsure = [column for column in uneven if not names[column] or _jitters(found, column, runs)]
    likely = [column for column in regular if column not in copies]
    if not likely and (parts := unnamed_parts(found, free)):
        return clock_of(found, parts)
    likely = likely or counters[:1]
    if len(likely) == 1 and (table.options.columns or not unsure):
        return clock_of(found, {NUMBER: likely[0]})
    if doubtful := sorted(likely + unsure):
        best = found.reference((likely or unsure)[-1])
        raise InputError(
            f"{table.label}: {table.titles(doubtful)} could be the time. Pass {table.advice(time=best)} if that is so, "
            f"or else {table.advice(time=NONE)}. Variables are chosen with columns= (--columns), and a column that "
            "numbers separate runs goes in run= (--run)."
        )
    return None


def unnamed_parts(found: Columns, free: Sequence[int]) -> dict[str, int]:
    """A year with no name, and as many parts after it as its rows need."""
    for first in free[:2]:
        years = None if found.table.names[first] else part_numbers(found, first, "year")
        if years is None or not 1000 < found.numbers(first)[0] < 2300 or order_of(years) is Order.STRICT:
            continue
        parts, last = {"year": first}, "year"
        for column in range(first + 1, len(found)):
            fitting = (part for part in _NEXT_PARTS.get(last, ())[:2] if part_numbers(found, column, part) is not None)
            if column not in free or (last := next(fitting, "")) == "":
                break
            parts[last] = column
            try:
                if order_of(clock_of(found, parts).ticks) is Order.STRICT:
                    return parts
            except InputError:
                break
    return {}


def counts_rows(found: Columns, column: int, runs: Sequence[Rows]) -> bool:
    """Whether it goes up by one, but for lines that were lost and a counter that starts again."""
    numbers = found.numbers_or_none(column)
    if numbers is None or len(numbers) < SHORTEST_RUN or np.nanmax(numbers[:_FIRST_ROWS] % 1, initial=0):
        return False
    for own in ([numbers], [numbers[rows] for rows in runs]):
        steps = np.concatenate([np.diff(part) for part in own])
        if len(steps) and max(np.mean(steps == 1), np.mean(steps == -1)) > _STEADY:
            return True
    return False


def goes_round(found: Columns, column: int) -> bool:
    """Whether it is an hour, a month or the like that starts again with each day or year."""
    numbers = found.numbers_or_none(column)
    if (
        numbers is None
        or not names_any_part(found.table.names[column])
        or names_part(found.table.names[column], "year")
    ):
        return False
    known = numbers[np.isfinite(numbers)]
    turns = known[np.flatnonzero(known[1:] < known[:-1])]
    return bool(len(turns) and not (known % 1).any() and np.isin(turns, _LAST_OF_A_TURN).all())


def order_in(found: Columns, column: int, runs: Sequence[Rows] = ONE_RUN) -> Order:
    numbers = found.numbers_or_none(column)
    if numbers is None:
        return Order.NONE
    start = numbers[runs[0]][:_FIRST_ROWS]
    return (
        Order.NONE
        if len(start) == _FIRST_ROWS and start.min() < start.max() and not order_of(start)
        else order_of(numbers, runs)
    )


def _runs_like_its_name(found: Columns, column: int) -> bool:
    """A column "t" or "reaction time" may be a measurement. One that cannot be read is a clock with a fault."""
    numbers, name = found.numbers_or_none(column), found.table.names[column]
    if numbers is None:
        return True
    if 2 * np.count_nonzero(np.isnan(numbers)) > len(numbers):
        return False
    order = order_of(numbers)
    if len(name) == 1 and numbers[0] > numbers[-1] and order > Order.MOSTLY:
        # A temperature that falls.
        return is_regular(numbers, ONE_RUN)
    if order > Order.MOSTLY:
        return True
    if goes_round(found, column):
        return False
    if order is Order.MOSTLY:
        return True
    # Rows that are shuffled, or in many short runs.
    different, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    return (
        len(name) > 1
        and len(different) >= SHORTEST_RUN
        and counts.max() <= 2 * counts.min()
        and is_regular(different, ONE_RUN)
    )


def _is_steady(numbers: FloatArray) -> bool:
    with np.errstate(all="ignore"):
        steps = np.diff(numbers[np.isfinite(numbers)])
        return bool(np.mean(np.abs(steps / np.median(steps) - 1) < 0.01) > _STEADY)


def _jitters(found: Columns, column: int, runs: Sequence[Rows]) -> bool:
    """Whether a first column rises steadily, but by steps that vary at random, as a loop's timer does."""
    ticks = found.numbers(column)[runs[-1]]
    if column > found.table.index_levels or len(ticks) < SHORTEST_GUESSED_RUN or not (np.diff(ticks) > 0).all():
        return False
    with np.errstate(all="ignore"):
        straight = np.abs(ticks - np.linspace(ticks[0], ticks[-1], len(ticks))).max() < _STRAIGHT * (
            ticks[-1] - ticks[0]
        )
        return bool(straight and np.diff(ticks, 2).std() > np.diff(ticks).std())


def _has_times_of_day(days: Clock) -> bool:
    known = days.stamps[:_FIRST_ROWS].dropna()
    return bool((known != known.normalize()).any())


def _finer_parts(found: Columns, free: Sequence[int], days: Clock) -> dict[str, int]:
    """A time of day beside a date, or its hours and minutes."""
    names, column = found.table.names, days.columns[-1]
    if order_of(days.ticks) is Order.STRICT and not days.stamps.hasnans:
        return {}
    for other in free:
        if found.kinds[other] is Kind.DURATION and (abs(other - column) == 1 or names_clock(names[other])):
            return {TIME: other}
    if parts := _named_parts(found, free, "hour"):
        return parts
    after = column + 1
    is_hhmm = (
        after in free
        and names_time(names[after])
        and np.ptp(np.nan_to_num(days.ticks))
        and part_numbers(found, after, "hour") is not None
    )
    return {"hour": after} if is_hhmm else {}


def _named_parts(found: Columns, free: Sequence[int], start: str) -> dict[str, int]:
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
