"""Which of a table's columns hold the time."""

import dataclasses
from collections.abc import Iterator, Sequence

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.data.columns import Columns
from phasecast.data.date_parts import finer_parts, goes_round, named_parts, unnamed_parts
from phasecast.data.runs import ONE_RUN, SHORTEST_GUESSED_RUN, SHORTEST_RUN, Order, Rows, is_regular, order_of
from phasecast.data.stamps import DATE, NUMBER, TIME, Clock, as_compact_dates, clock_of
from phasecast.errors import InputError
from phasecast.reading.cells import Kind
from phasecast.reading.column_names import names_clock, names_counter, names_time
from phasecast.reading.read_options import NONE

# A column whose first rows go up and down need not be looked at further.
_FIRST_ROWS = 200
# Ticks whose steps jitter lie within this share of their span from a straight line.
_STRAIGHT = 0.05
# A counter goes up by one in this share of its steps, and a clock with a fault by its usual step.
_STEADY = 0.9


def declared_clocks(found: Columns, free: Sequence[int]) -> Iterator[Clock]:
    """Those whose kind or name shows them to be one, from the most to the least certain."""
    table = found.table
    for column in free:
        if found.kinds[column] is Kind.DATE or as_compact_dates(found, column) is not None:
            days = clock_of(found, {DATE: column})
            finer = {} if column < table.index_levels else finer_parts(found, free, days)
            yield clock_of(found, days.parts | finer) if finer else days
    if parts := named_parts(found, free):
        yield clock_of(found, parts)

    def is_in_doubt(column: int) -> bool:
        """A unit may be that of a measurement, and "t" a temperature."""
        name = table.names[column]
        return not names_time(name) or (len(name) == 1 and not may_be_a_clock(found, column))

    called = sorted((column for column in free if names_clock(table.names[column])), key=is_in_doubt)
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
    parts = unnamed_parts(found, free)
    if parts and set(likely) <= set(parts.values()):
        return clock_of(found, parts)
    likely = likely or counters[:1]
    if len(likely) == 1 and (table.options.columns or not unsure):
        return clock_of(found, {NUMBER: likely[0]})
    if doubtful := sorted(likely + unsure):
        column = (likely or unsure)[-1]
        best: dict[str, object] = {"time": list(map(found.reference, parts.values())) or found.reference(column)}
        # A number before the time that changes only now and then is that of the run.
        marks = [
            own for own in unsure if own < column and SHORTEST_GUESSED_RUN * (found.codes(own).max() + 1) <= len(table)
        ]
        if marks and not parts and not table.options.run:
            best["run"] = found.reference(marks[0])
        raise InputError(
            f"{table.label}: {table.titles(doubtful)} could be the time. Pass {table.advice(**best)} if that is so, "
            f"or else {table.advice(time=NONE)}. Variables are chosen with columns= (--columns), and a column that "
            "numbers separate runs goes in run= (--run)."
        )
    return None


def counts_rows(found: Columns, column: int, runs: Sequence[Rows]) -> bool:
    """Whether it goes up by one, but for lines that were lost and a counter that starts again."""
    numbers = found.numbers_or_none(column)
    if numbers is None or len(numbers) < SHORTEST_RUN or np.nanmax(numbers[:_FIRST_ROWS] % 1, initial=0):
        return False

    def goes_up_by_one(parts: Sequence[FloatArray]) -> bool:
        steps = np.concatenate([np.diff(part) for part in parts])
        return bool(len(steps) and max(np.mean(steps == 1), np.mean(steps == -1)) > _STEADY)

    readings = ([numbers], [numbers[rows] for rows in runs])
    return any(goes_up_by_one([part[: 5 * _FIRST_ROWS] for part in own]) and goes_up_by_one(own) for own in readings)


def order_in(found: Columns, column: int, runs: Sequence[Rows] = ONE_RUN) -> Order:
    numbers = found.numbers_or_none(column)
    if numbers is None:
        return Order.NONE
    start = numbers[runs[0]][:_FIRST_ROWS]
    if len(start) == _FIRST_ROWS and start.min() < start.max() and not order_of(start):
        return Order.NONE
    return order_of(numbers, runs)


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
        off_the_line = np.abs(ticks - np.linspace(ticks[0], ticks[-1], len(ticks))).max()
        is_rough = np.diff(ticks, 2).std() > np.diff(ticks).std()
        return bool(is_rough and off_the_line < _STRAIGHT * (ticks[-1] - ticks[0]))
