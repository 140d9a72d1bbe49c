"""Which of a table's columns are the time, the runs and the variables, for files and frames alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.data import clock_columns
from phasecast.data.columns import Columns
from phasecast.data.runs import (
    RESTARTS,
    SHORTEST_RUN,
    Order,
    Rows,
    is_regular,
    named_marks,
    order_of,
    runs_between_restarts,
    runs_by,
    separating_marks,
)
from phasecast.data.sequence import refuse_a_change_of_clocks
from phasecast.data.stamps import NUMBER, Clock, as_compact_dates, clock_of, parts_given
from phasecast.errors import InputError
from phasecast.reading import layouts
from phasecast.reading.cells import Kind
from phasecast.reading.column_names import names_any_part, names_clock, names_counter, names_label, names_run
from phasecast.reading.read_options import NONE, Column

# A second clock follows the first at least this closely.
_SAME_CLOCK = 0.999


@dataclass(frozen=True)
class Roles:
    variables: list[int]
    clock: Clock | None
    #: The clock only numbers the rows.
    counts_rows: bool
    runs: list[Rows]
    notes: list[str]


def find_roles(found: Columns, *, guess: bool = True) -> Roles:
    """Without `guess`, only names and kinds decide, as they must for a few rows that continue a record."""
    table, options = found.table, found.options
    variables = _given(found, options.columns)
    timed, marked = _given(found, options.time, NONE), _given(found, options.run, NONE, RESTARTS)
    free = [column for column in range(len(found)) if column not in variables + timed + marked]
    measurable = [c for c in free if found.kinds[c] is Kind.NUMBER and c >= table.index_levels]
    if len(measurable) == 1 and not variables and Kind.TEXT not in found.kinds[table.index_levels :]:
        # The only numbers are the variable, whatever they look like.
        variables, free = measurable, [column for column in free if column not in measurable]
    marks = marked if options.run else named_marks(found, free)
    if not variables and set(measurable) <= set(marks):
        marks = [column for column in marks if column not in measurable[-1:]]
    free = [column for column in free if column not in marks]

    clock, counts_rows = clock_of(found, parts_given(found, timed)) if timed else None, False
    if not options.time:
        clock, marks, counts_rows = _find_clock(found, free, marks, guess=guess, sure_of_rest=bool(options.columns))
    elif clock and not options.run:
        marks = marks + _marks_for(found, free, marks, clock)
    runs = _runs(found, marks, clock)
    free = [column for column in free if column not in marks and column not in (clock.columns if clock else ())]

    notes = []
    if not variables:
        variables = _variables(found, free, clock, runs, guess=guess)
    if not options.columns and (
        left_out := [c for c in free if c not in variables and (table.names[c] or found.kinds[c] is not Kind.BLANK)]
    ):
        notes.append(f"Left out column {', '.join(map(table.title, left_out))}.")
    if len(runs) > 1 and marks and not options.run:
        notes.append(f"Column {', '.join(map(table.title, marks))} marks the runs.")
    if (
        clock
        and not options.time
        and not any(
            names_clock(table.names[c]) or c < table.index_levels or found.kinds[c] is not Kind.NUMBER
            for c in clock.columns
        )
        and not (counts_rows and table.timing)
    ):
        notes.append(f"Column {', '.join(map(table.title, clock.columns))} is taken for the time.")
    return Roles(variables, clock, counts_rows, runs, notes)


def _given(found: Columns, wanted: Sequence[Column], *keywords: str) -> list[int]:
    if len(wanted) == 1 and wanted[0] in keywords:
        return []
    return [column for own in wanted for column in found.find(own)]


def _find_clock(
    found: Columns, free: list[int], marks: list[int], *, guess: bool, sure_of_rest: bool
) -> tuple[Clock | None, list[int], bool]:
    """The clock, all the columns that mark runs, and whether the clock only numbers the rows."""
    names, faulty = found.table.names, []
    for clock in clock_columns.declared_clocks(found, free):
        if order_of(clock.ticks, runs_by(found, marks, clock)) is Order.STRICT and not (
            faulty and order_of(faulty[0].ticks) and faulty[0].columns[0] < found.table.index_levels
        ):
            return clock, marks, False
        if further := _marks_for(found, free, marks, clock):
            return clock, marks + further, False
        faulty.append(clock)
    # A date that never changes is a label.
    if moving := [
        clock for clock in faulty if np.nanmax(clock.ticks) > np.nanmin(clock.ticks) or len(found.table) < SHORTEST_RUN
    ]:
        return moving[0], marks, False
    if indexed := clock_columns.index_clock(found, free):
        (level,) = indexed.columns
        counts = found.table.columns[level].dtype.kind in "iu" and not names_clock(names[level])
        return indexed, marks + _marks_for(found, free, marks, indexed), counts
    if not guess:
        counters = [
            c
            for c in free
            if names_counter(names[c]) and found.kinds[c] is Kind.NUMBER and order_of(found.numbers(c)) is Order.STRICT
        ]
        return clock_of(found, {NUMBER: counters[0]}) if counters else None, marks, bool(counters)
    if not marks and not clock_columns.unnamed_parts(found, free):
        for clock in clock_columns.restarting_clocks(found, free):
            if further := _marks_for(found, free, marks, clock):
                marks = further
                break
    free = [column for column in free if column not in marks and not clock_columns.goes_round(found, column)]
    runs = runs_by(found, marks)
    guessed = clock_columns.guessed_clock(found, free, runs, sure_of_rest=sure_of_rest)
    if guessed is None or NUMBER not in guessed.parts:
        return guessed, marks, False
    (column,) = guessed.columns
    return guessed, marks, names_counter(names[column]) or clock_columns.counts_rows(found, column, runs)


def _marks_for(found: Columns, free: list[int], marks: list[int], clock: Clock) -> list[int]:
    if found.options.run:
        return []
    if not marks:
        # A column that says "EDT" and then "EST" marks no runs.
        refuse_a_change_of_clocks(found.table, clock, np.arange(len(found.table)))
    return separating_marks(found, [column for column in free if column not in clock.columns], marks, clock)


def _runs(found: Columns, marks: list[int], clock: Clock | None) -> list[Rows]:
    table = found.table
    if found.options.run == (RESTARTS,):
        if clock is None:
            raise InputError(
                f"{table.label} has no times that could start again. Name their column with time= (--time)."
            )
        return runs_between_restarts(clock)
    runs = runs_by(found, marks, clock)
    if len(runs) > 1 and SHORTEST_RUN * len(runs) > len(table):
        raise InputError(
            f"{table.label}: column {', '.join(map(table.title, marks))} changes too often to mark runs. "
            f"Pass {table.advice(run=NONE)}."
        )
    return runs


def _variables(found: Columns, free: list[int], clock: Clock | None, runs: list[Rows], *, guess: bool) -> list[int]:
    table = found.table
    kinds = (Kind.NUMBER,) if guess else (Kind.NUMBER, Kind.BLANK)
    numeric = [column for column in free if found.kinds[column] in kinds and column >= table.index_levels]
    if guess and len(table) >= SHORTEST_RUN:
        parts = clock_columns.unnamed_parts(found, free).values() if clock else ()
        measured = [column for column in numeric if column not in parts and _is_measured(found, column, clock, runs)]
        # A straight line is a variable if there is no other.
        numeric = measured or [
            c for c in numeric[-1:] if not (names_clock(table.names[c]) or names_counter(table.names[c]))
        ]
    if numeric:
        return numeric
    words = [column for column in free if found.kinds[column] is Kind.TEXT]
    example = f': {table.place(0, words[0])} is "{table.columns[words[0]].iloc[0]}"' if words else ""
    raise InputError(f"{table.label} has no column of numbers to forecast{example}.")


def _is_measured(found: Columns, column: int, clock: Clock | None, runs: list[Rows]) -> bool:
    """Not a second clock, a part of the date, a counter, a label or a setting."""
    table, numbers = found.table, found.numbers_or_none(column)
    name = table.names[column]
    if numbers is None:
        return not (names_label(name) or names_counter(name))
    if np.isnan(numbers[1:SHORTEST_RUN]).all() and np.isnan(numbers[1:]).all():
        table.timing = table.timing or layouts.timing_in(f"{name}|{numbers[0]}")
        return False
    if names_label(name) and all(not np.ptp(np.nan_to_num(numbers[rows], nan=numbers[rows][0])) for rows in runs):
        return False
    is_called = names_clock(name) or names_counter(name) or names_run(name) or names_any_part(name)
    is_bare = not name and any(table.names) and not table.is_frame
    if found.options.time == (NONE,) and not (is_called or is_bare):
        return True
    if clock_columns.counts_rows(found, column, runs):
        return False
    if is_called and (clock_columns.goes_round(found, column) or as_compact_dates(found, column) is not None):
        return False
    if not is_called and name:
        return True
    whole = is_called and not (numbers[np.isfinite(numbers)] % 1).any()
    if whole and (names_run(name) or (names_any_part(name) and clock is not None and hasattr(clock.stamps, "tz"))):
        return False
    if order_of(numbers[runs[0]][:1000]) is Order.NONE or order_of(numbers, runs) <= Order.MOSTLY:
        return True
    return not (whole or is_regular(numbers, runs) or (is_called and _follows(numbers, clock)))


def _follows(numbers: FloatArray, clock: Clock | None) -> bool:
    ticks = np.arange(len(numbers)) if clock is None else clock.ticks
    known = np.isfinite(numbers + ticks)
    with np.errstate(all="ignore"):
        return bool(known.sum() > 2 and abs(np.corrcoef(numbers[known], ticks[known])[0, 1]) > _SAME_CLOCK)
