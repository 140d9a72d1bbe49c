"""The runs in a table."""

import dataclasses

import numpy as np

from phasecast.arraytypes import FloatArray, IntArray
from phasecast.data.columns import Columns
from phasecast.data.fill_values import without_fill_values
from phasecast.data.folded import unfolded
from phasecast.data.roles import Roles, describe_roles, find_roles
from phasecast.data.sequence import in_sequence
from phasecast.data.source import Source
from phasecast.data.stamps import Clock
from phasecast.data.variables import is_setting
from phasecast.errors import InputError
from phasecast.reading.column_names import names_counter
from phasecast.reading.layouts import Timing, timing_in
from phasecast.reading.table import Table, listed_lines
from phasecast.reporting import counted


def sources_in(table: Table, *, dt: float | None = None, ask: bool = False, guess: bool = True) -> list[Source]:
    """`ask` makes a doubtful fill value a question. Without `guess`, only names and kinds give columns their roles."""
    found = Columns(table)
    if series := unfolded(found) if guess else None:
        found, table = Columns(series), series
    roles = find_roles(found, guess=guess)
    columns = {
        own: without_fill_values(found, own, ask=ask) if guess else found.numbers(own) for own in roles.variables
    }
    if guess and not table.options.columns:
        # A channel that holds only its fill value was not measuring.
        columns = {
            column: own for column, own in columns.items() if column in roles.inputs or not _is_empty(own)
        } or columns
        roles = dataclasses.replace(roles, variables=list(columns))
    values = np.stack(list(columns.values()), axis=1)
    every_row = np.arange(len(table))
    runs = [_in_order(table, roles.clock, values, every_row[rows], trim=series is not None) for rows in roles.runs]
    if not (runs := [rows for rows in runs if len(rows)]):
        raise InputError(f"{table.label} has no rows with both a time and a value.")

    timing = _stated_timing(found) if dt is None and (roles.clock is None or roles.clock.counts_rows) else None
    is_single = len(columns) == 1 and not table.is_frame
    whole = Source(
        values,
        table.label,
        names=tuple(table.names[column] or "x" if is_single else found.name(column) for column in columns),
        one_dimensional=is_single,
        inputs=tuple(map(list(columns).index, roles.inputs)),
        lines=table.lines,
        notes=tuple(_notes(found, roles, values, timing)),
    )
    return [_run_of(whole, table, rows, roles.clock, timing, dt) for rows in runs]


def _is_empty(column: FloatArray) -> bool:
    return bool(np.isnan(column[0]) and np.isnan(column).all())


def _in_order(table: Table, clock: Clock | None, values: FloatArray, rows: IntArray, *, trim: bool) -> IntArray:
    if trim:
        # Cells that only fill up the first and last lines are not part of the record.
        known = np.isfinite(values[rows, 0])
        rows = rows[known.argmax() : len(rows) - known[::-1].argmax()]
    return in_sequence(table, clock, values, rows) if clock else rows


def _stated_timing(found: Columns) -> Timing | None:
    """From the preamble, or from a column such as "Ts" that has one value."""
    columns = ((name, found.numbers_or_none(column)) for column, name in enumerate(found.table.names))
    settings = [f"{name}|{numbers[0]}" for name, numbers in columns if numbers is not None and is_setting(numbers)]
    return found.table.timing or timing_in("\n".join(settings))


def _run_of(
    whole: Source, table: Table, rows: IntArray, clock: Clock | None, timing: Timing | None, dt: float | None
) -> Source:
    is_whole = len(rows) == len(table) and rows[0] == 0
    run = whole if is_whole else dataclasses.replace(whole, values=whole.values[rows], rows=rows)
    stamps = None if clock is None else clock.stamps if is_whole else clock.stamps[rows]
    if timing:
        counts = rows if stamps is None else stamps
        with np.errstate(over="ignore"):
            return dataclasses.replace(run, stamps=timing.start + timing.interval * (counts - counts[0]))
    if clock is None:
        return run
    name = table.names[clock.columns[0]] if len(clock.parts) == 1 else ""
    if dt is not None and clock.counts_rows and not names_counter(name) and clock.columns[0] >= table.index_levels:
        # Further rows could not be known to have such a counter, so it stands for the numbers of the rows.
        name, stamps = "", clock.stamps[rows] - clock.stamps[rows[0]]
    time_name = name or None
    return dataclasses.replace(
        run, stamps=stamps, time_name=time_name, counts_rows=clock.counts_rows, printed=clock.printed
    )


def _notes(found: Columns, roles: Roles, values: FloatArray, timing: Timing | None) -> list[str]:
    table = found.table
    skipped = sorted(line.number for line in [*table.above, *table.among, *table.below])
    notes = [f"Skipped {listed_lines(skipped)}."] if skipped else []
    notes += describe_roles(found, roles) + table.notes
    if timing:
        notes.append(f"The interval, {timing.interval:g}, is the one stated with the data.")
    may_have_empty_rows = roles.clock is None and table.lines is not None and np.isnan(values[:, 0]).any()
    if may_have_empty_rows and (empty := int(np.isnan(values).all(axis=1).sum())):
        notes.append(f"{counted(empty, 'row')} with no values {'is a gap' if empty == 1 else 'are gaps'}.")
    return notes
