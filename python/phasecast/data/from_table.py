"""The runs in a table."""

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.data.columns import Columns
from phasecast.data.fill_values import without_fill_values
from phasecast.data.folded import unfolded
from phasecast.data.roles import Roles, find_roles
from phasecast.data.sequence import in_sequence
from phasecast.data.source import Source
from phasecast.errors import InputError
from phasecast.reading.table import Table, listed_lines
from phasecast.reporting import counted


def sources_in(table: Table, *, dt: float | None = None, ask: bool = False, guess: bool = True) -> list[Source]:
    """`ask` makes a doubtful fill value a question. Without `guess`, only names and kinds give columns their roles."""
    found = Columns(table)
    if folded := guess and unfolded(found):
        found = Columns(table := folded)
    roles = find_roles(found, guess=guess)
    columns = [without_fill_values(found, c, ask=ask) if guess else found.numbers(c) for c in roles.variables]
    names = list(map(found.name, roles.variables))
    if len(names) == 1 and not table.is_frame:
        names = [table.names[roles.variables[0]] or "x"]
    if guess and not table.options.columns:
        # A channel that holds only its fill value was not measuring.
        kept = [at for at, own in enumerate(columns) if own[0] == own[0] or not np.isnan(own).all()] or [0]
        columns, names = [columns[at] for at in kept], [names[at] for at in kept]
    values = np.stack(columns, axis=1)
    skipped = sorted(line.number for line in [*table.above, *table.among, *table.below])
    table.notes[:0] = [f"Skipped {listed_lines(skipped)}."] if skipped else []
    table.notes += roles.notes
    sources = _runs(table, roles, values, tuple(names), dt, trim=bool(folded))
    if not sources:
        raise InputError(f"{table.label} has no rows with both a time and a value.")
    return sources


def _runs(
    table: Table, roles: Roles, values: FloatArray, names: tuple[str, ...], dt: float | None, *, trim: bool
) -> list[Source]:
    clock, every_row = roles.clock, np.arange(len(table))
    timing = table.timing if dt is None and (clock is None or roles.counts_rows) else None
    if timing:
        table.notes.append(f"The interval, {timing.interval:g}, is the one stated with the data.")
    if clock is None and not table.is_frame and not trim and np.isnan(values[:, 0]).any():
        if empty := int(np.isnan(values).all(axis=1).sum()):
            table.notes.append(f"{counted(empty, 'row')} with no values {'is a gap' if empty == 1 else 'are gaps'}.")
    sequences = []
    for run in roles.runs:
        rows = every_row[run]
        if trim:
            # Cells that only fill up the first and last lines are not part of the record.
            known = np.isfinite(values[rows, 0])
            rows = rows[known.argmax() : len(rows) - known[::-1].argmax()]
        if clock and not (clock.ticks[run][1:] > clock.ticks[run][:-1]).all() or (clock and len(rows) == 1):
            # A frame that its user has reversed keeps its row numbers.
            rows = in_sequence(table, clock, values, rows, reversible=not (roles.counts_rows and table.is_frame))
        sequences += [rows] if len(rows) else []

    sources = []
    for rows in sequences:
        whole = len(rows) == len(table) and rows[0] == 0
        taken = slice(None) if whole else rows
        stamps = clock.stamps[taken] if clock else None
        if timing:
            counts = rows - rows[0] if stamps is None else stamps - stamps[0]
            stamps = timing.start + timing.interval * counts
        sources.append(
            Source(
                values[taken],
                table.label,
                stamps=stamps,
                names=names,
                time_name=table.names[clock.columns[0]] or None
                if clock and len(clock.parts) == 1 and not timing
                else None,
                one_dimensional=len(names) == 1 and not table.is_frame,
                counts_rows=roles.counts_rows and not timing,
                printed=clock.printed if clock and not timing else None,
                rows=None if whole else rows,
                lines=table.lines,
                notes=tuple(table.notes),
            )
        )
    return sources
