"""Which of the columns that have no other role are measurements."""

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.data import clock_columns
from phasecast.data.columns import Columns
from phasecast.data.date_parts import goes_round, repeats_the_dates, unnamed_parts
from phasecast.data.runs import SHORTEST_RUN, Order, Rows, is_regular
from phasecast.data.stamps import NUMBER, Clock, as_compact_dates
from phasecast.errors import InputError
from phasecast.reading.cells import Kind
from phasecast.reading.column_names import names_any_part, names_clock, names_counter, names_label, names_run
from phasecast.reading.read_options import NONE

# A second clock is at least this well correlated with the first.
_SAME_CLOCK = 0.999


def variables_among(
    found: Columns, free: list[int], clock: Clock | None, runs: list[Rows], *, guess: bool
) -> list[int]:
    table = found.table
    kinds = (Kind.NUMBER,) if guess else (Kind.NUMBER, Kind.BLANK)
    numeric = [column for column in free if found.kinds[column] in kinds and column >= table.index_levels]
    if guess and len(table) >= SHORTEST_RUN:
        date_parts = unnamed_parts(found, free).values() if clock else ()
        measured = [
            column for column in numeric if column not in date_parts and _is_measured(found, column, clock, runs)
        ]
        # A straight line is a variable if there is no other.
        numeric = measured or [column for column in numeric[-1:] if not _names_bookkeeping(table.names[column])]
    if numeric:
        return numeric
    words = [column for column in free if found.kinds[column] is Kind.TEXT]
    example = f': {table.place(0, words[0])} is "{table.columns[words[0]].iloc[0]}"' if words else ""
    raise InputError(f"{table.label} has no column of numbers to forecast{example}.")


def is_setting(numbers: FloatArray) -> bool:
    """Whether a column has only one value, and so is no series."""
    return bool(len(numbers) >= SHORTEST_RUN and np.isnan(numbers[:2]).any() and np.isfinite(numbers).sum() == 1)


def _is_measured(found: Columns, column: int, clock: Clock | None, runs: list[Rows]) -> bool:
    """Not a setting, a label, a counter, a part of the date or a second clock."""
    table, name, numbers = found.table, found.table.names[column], found.numbers_or_none(column)
    if numbers is None:
        # What is wrong with it will be reported.
        return not (names_label(name) or names_counter(name))
    if is_setting(numbers) or (names_label(name) and all(_is_constant(numbers[rows]) for rows in runs)):
        return False
    is_called = _names_bookkeeping(name)
    is_written_index = not name and any(table.names)
    if found.options.time == (NONE,) and not (is_called or is_written_index):
        return True
    if clock_columns.counts_rows(found, column, runs):
        return False
    if clock and NUMBER in clock.parts and np.array_equal(clock.stamps, numbers):
        return False
    runs_one_way = (is_called or not name) and clock_columns.order_in(found, column, runs) > Order.MOSTLY
    if not is_called:
        return not (runs_one_way and is_regular(numbers, runs))
    if (
        goes_round(found, column)
        or repeats_the_dates(found, column, clock)
        or as_compact_dates(found, column) is not None
    ):
        return False
    if np.nanmax(numbers % 1, initial=0):
        return not (runs_one_way and (is_regular(numbers, runs) or _follows(numbers, clock)))
    names_each_row = names_run(name) and found.codes(column).max() == len(table) - 1
    return not (runs_one_way or names_each_row)


def _names_bookkeeping(name: str) -> bool:
    return names_clock(name) or names_counter(name) or names_run(name) or names_any_part(name)


def _is_constant(numbers: FloatArray) -> bool:
    return not np.fmin.reduce(numbers) < np.fmax.reduce(numbers)


def _follows(numbers: FloatArray, clock: Clock | None) -> bool:
    ticks = np.arange(len(numbers)) if clock is None else clock.ticks
    known = np.isfinite(numbers) & np.isfinite(ticks)
    with np.errstate(all="ignore"):
        return bool(known.sum() > 2 and abs(np.corrcoef(numbers[known], ticks[known])[0, 1]) > _SAME_CLOCK)
