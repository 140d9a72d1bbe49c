"""Which of a table's columns are the time, the runs, the inputs and the variables, for files and frames alike."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasecast.data import clock_columns
from phasecast.data.columns import Columns
from phasecast.data.date_parts import goes_round, unnamed_parts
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
from phasecast.data.stamps import NUMBER, Clock, clock_of, parts_given
from phasecast.data.variables import variables_among
from phasecast.errors import InputError
from phasecast.reading.cells import Kind
from phasecast.reading.column_names import names_clock
from phasecast.reading.read_options import NONE, Column


@dataclass(frozen=True)
class Roles:
    #: With the inputs.
    variables: list[int]
    inputs: list[int]
    clock: Clock | None
    #: The columns that mark the runs.
    marks: list[int]
    runs: list[Rows]


def find_roles(found: Columns, *, guess: bool = True) -> Roles:
    """Without `guess`, only names and kinds decide, as they must for a few rows that continue a record."""
    options = found.options
    variables, inputs = _given(found, options.columns), _given(found, options.inputs)
    times, marks = _given(found, options.time, NONE), _given(found, options.run, NONE, RESTARTS)
    free = _without(range(len(found)), variables, inputs, times, marks)
    if not variables:
        variables = _only_numbers(found, free)
        free = _without(free, variables)
    if not options.run:
        marks = named_marks(found, free)
        free = _without(free, marks)

    clock = clock_of(found, parts_given(found, times)) if times else None
    if clock:
        marks += _further_marks(found, free, marks, clock)
    elif not options.time:
        clock, marks = _find_clock(found, free, marks, guess=guess)
    runs = _runs(found, marks, clock)
    free = _without(free, marks, clock.columns if clock else ())
    if variables and options.columns:
        variables += _without(inputs, variables)
    elif variables or free or not inputs:
        variables = sorted((variables or variables_among(found, free, clock, runs, guess=guess)) + inputs)
    return Roles(variables or inputs, inputs, clock, marks, runs)


def describe_roles(found: Columns, roles: Roles) -> list[str]:
    """What the user did not say, and could not take for granted."""
    table, options, notes = found.table, found.options, []
    times = roles.clock.columns if roles.clock else []
    unused = _without(range(len(found)), roles.variables, roles.marks, times)
    left_out = [column for column in unused if table.names[column] or found.kinds[column] is not Kind.BLANK]
    if left_out and not options.columns:
        notes.append(f"Left out {table.titles(left_out)}.")
    if len(roles.runs) > 1 and not options.run:
        notes.append(f"The runs are marked by {table.titles(roles.marks)}.")
    is_evident = any(
        names_clock(table.names[column]) or column < table.index_levels or found.kinds[column] is not Kind.NUMBER
        for column in times
    )
    if times and not is_evident and not options.time:
        notes.append(f"The time is taken from {table.titles(times)}.")
    return notes


def _without(columns: Sequence[int], *claimed: Sequence[int]) -> list[int]:
    taken = set().union(*claimed)
    return [column for column in columns if column not in taken]


def _given(found: Columns, wanted: Sequence[Column], *keywords: str) -> list[int]:
    if len(wanted) == 1 and wanted[0] in keywords:
        return []
    return list(dict.fromkeys(column for own in wanted for column in found.find(own)))


def _only_numbers(found: Columns, free: list[int]) -> list[int]:
    """The one column of numbers is the variable whatever it looks like, unless the variable may have been misread."""
    proper = [column for column in free if column >= found.table.index_levels]
    numeric = [column for column in proper if found.kinds[column] is Kind.NUMBER]
    unread = [column for column in proper if found.kinds[column] in (Kind.TEXT, Kind.BLANK)]
    if len(numeric) != 1 or (
        unread and clock_columns.may_be_a_clock(found, numeric[0]) and Kind.DATE not in found.kinds
    ):
        return []
    return numeric


def _find_clock(found: Columns, free: list[int], marks: list[int], *, guess: bool) -> tuple[Clock | None, list[int]]:
    """With all the columns that mark runs."""
    if declared := _declared_clock(found, free, marks):
        return declared
    if indexed := clock_columns.index_clock(found, free):
        return indexed, marks + _further_marks(found, free, marks, indexed)
    if not guess:
        return clock_columns.named_counter(found, free), marks
    if not marks and not unnamed_parts(found, free):
        restarting = clock_columns.restarting_clocks(found, free)
        marks = next(filter(None, (_further_marks(found, free, [], clock) for clock in restarting)), [])
    free = [column for column in _without(free, marks) if not goes_round(found, column)]
    runs = runs_by(found, marks)
    clock = clock_columns.guessed_clock(found, free, runs)
    if clock and NUMBER in clock.parts and clock_columns.counts_rows(found, clock.columns[0], runs):
        clock = dataclasses.replace(clock, counts_rows=True)
    return clock, marks


def _declared_clock(found: Columns, free: list[int], marks: list[int]) -> tuple[Clock, list[int]] | None:
    """The first that is sound. A faulty one gives way only to one that is regular, or else its fault is reported."""
    faulty = None
    for clock in clock_columns.declared_clocks(found, free):
        runs = runs_by(found, marks, clock)
        if order_of(clock.ticks, runs) is Order.STRICT:
            if faulty is None or is_regular(clock.ticks, runs):
                return clock, marks
        elif faulty is None:
            if further := _further_marks(found, free, marks, clock):
                return clock, marks + further
            # A date that never changes is a label.
            if np.nanmax(clock.ticks) > np.nanmin(clock.ticks) or len(found.table) < SHORTEST_RUN:
                faulty = clock
    return (faulty, marks) if faulty else None


def _further_marks(found: Columns, free: list[int], marks: list[int], clock: Clock) -> list[int]:
    if found.options.run:
        return []
    if not marks:
        # A column that says "EDT" and then "EST" marks no runs.
        refuse_a_change_of_clocks(found.table, clock, np.arange(len(found.table)))
    return separating_marks(found, _without(free, clock.columns), marks, clock)


def _runs(found: Columns, marks: list[int], clock: Clock | None) -> list[Rows]:
    table = found.table
    if found.options.run == (RESTARTS,):
        if clock is None:
            raise InputError(f"{table.label} has no times that could start again. Name them with time= (--time).")
        return runs_between_restarts(clock)
    runs = runs_by(found, marks, clock)
    if len(runs) > 1 and SHORTEST_RUN * len(runs) > len(table):
        raise InputError(
            f"{table.label}: {table.titles(marks)} would mark {len(runs):,} runs in only {len(table):,} rows. "
            f"Pass {table.advice(run=NONE)}."
        )
    return runs
