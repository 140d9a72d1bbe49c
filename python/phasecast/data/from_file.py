"""Reading a file into a Recording, or saying what is needed to read it."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from phasecast import checks
from phasecast.data import year_rows
from phasecast.data.columns import Columns
from phasecast.data.recording import Recording, assemble
from phasecast.data.sources import Source
from phasecast.errors import InputError
from phasecast.reading import cells
from phasecast.reading.cells import names_time
from phasecast.reading.table import read_table

Column = str | int

_USUAL_GAP_MARKS = (-9.99, -99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999, 999.9, 9999, 99999)
# Such a value is suspect if it lies this many of the other values' ranges from their mean.
_FAR = 1.5


def read(
    path: str | os.PathLike[str],
    *,
    columns: Column | Sequence[Column] | None = None,
    time: Column | Sequence[Column] | None = None,
    run: Column | None = None,
    dt: float | None = None,
    missing: str | float | Sequence[str | float] | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
) -> Recording:
    """Read a text table, a .npy array or an .xlsx workbook. A file that is ambiguous is refused.

    Columns are given by name, or by number counted from 1.

    Parameters
    ----------
    path
        The file.
    columns
        The variables. By default, every column of numbers that is not the time or the run.
    time
        The column of times; or the columns of year, month and day; or "none"; or "year-rows" for a year
        and its twelve months on each line.
    run
        A column that changes where a separate run begins.
    dt
        The sampling interval, if the file has no times.
    missing
        What marks a gap, besides an empty cell, NA and NaN.
    separator, decimal, date_format
        Settle what the file leaves open. The last is a `strptime` layout.

    Returns
    -------
    Recording
        Its `notes` say what was skipped or decided.

    Raises
    ------
    InputError
        If the file cannot be read, or is ambiguous. The message names the line, and the option that settles it.

    Examples
    --------
    >>> import phasecast as pc
    >>> with open("tank.csv", "w") as file:
    ...     print("date;level", "2024-01-01;1,5", "2024-02-01;1,7", "2024-03-01;1,6", sep="\\n", file=file)
    >>> pc.read("tank.csv")
    3 samples of level, every 1 month
    """
    path = Path(path)
    checks.one_of("decimal", decimal, (None, ".", ","))
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise InputError(f'The separator must be one character, "tab" or "space", not {separator!r}.')
    try:
        checks.within_limit(f"The size of {path.name} in bytes", path.stat().st_size, checks.MAX_FILE_BYTES, "Cut it.")
        table = read_table(path, separator, decimal)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    found = Columns(table, [str(mark) for mark in _listed(missing)], decimal, date_format)

    if time == year_rows.LAYOUT or (time is None and columns is None and year_rows.holds_year_rows(found)):
        sources = [year_rows.year_rows(found)]
        table.notes.append("Read as one monthly series, stored as a year per row.")
    else:
        _check_surroundings(found, chosen=columns is not None, separator=separator)
        sources = _sources(found, _listed(columns), time, run)
    if missing is None:
        for source in sources:
            _refuse_gap_marks(source)
    recording = assemble(sources, dt, None)
    return dataclasses.replace(recording, notes=(*table.notes, *recording.notes))


def _listed(given: object) -> list[object]:
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple | range | np.ndarray) else [given]


def _check_surroundings(found: Columns, *, chosen: bool, separator: str | None) -> None:
    """Refuse a file whose lines around the table suggest that it was not understood."""
    table, width = found.table, len(found.kinds)
    for line, row in table.above + table.below:
        if all(cells.is_value(cell) for cell in row if cell):
            raise InputError(f"{table.label}, line {line} has {len(row)} columns, but the other lines have {width}.")
    if table.below and table.below[0][0] == table.lines[-1] + 1 and width == len(row := table.below[0][1]) == 1:
        raise InputError(
            f'{table.label}, line {table.below[0][0]} holds "{row[0]}". Write NaN for a gap, or remove it.'
        )
    if table.above or table.below:
        table.notes.append(
            f"Skipped the text on line {', '.join(str(line) for line, _ in (table.above + table.below)[:8])}."
        )
    if table.header and not found.named and not chosen:
        raise InputError(
            f"{table.label}: the header names {len(table.header)} columns, but the lines have {width}. "
            "Choose the variables by number with columns= (--columns)."
        )
    if separator is None and found.decimal is None and table.separator == "," and width == 2 and not found.named:
        whole, fraction = (table.cells[column] for column in (0, 1))
        if (
            whole.dtype.kind == "i"
            and fraction.dtype.kind in "iu"
            and fraction.min() >= 0
            and not found.clock_shape(0, None)
        ):
            raise InputError(
                f"{table.label}, line {table.lines[0]} may be two whole numbers or one with a decimal comma. "
                "Pass separator=',' (--separator ,) for two, or decimal=',' (--decimal ,) for one."
            )


def _sources(found: Columns, wanted: list[object], time: object, run: Column | None) -> list[Source]:
    table = found.table
    variables = [found.find(column) for column in wanted]
    untimed = time is False or time == "none"
    clock = [] if untimed else [found.find(column) for column in _listed(time)]
    free = [column for column in range(len(found.kinds)) if column not in variables + clock]
    marker = found.find(run) if run is not None else found.find_run(free)
    free = [column for column in free if column != marker]
    if time is None:
        clock = found.find_time(free, marker, sure_of_rest=bool(variables))
    if not variables:
        variables = [column for column in free if column not in clock and _is_variable(found, column, marker)]
        if skipped := [
            c for c in free if c not in clock + variables and (found.names[c] or found.kinds[c] != "nothing")
        ]:
            table.notes.append(f"Left out column {', '.join(map(found.title, skipped))}.")
    if not variables:
        raise InputError(f"{table.label} has no column of numbers to forecast. Choose one with columns= (--columns).")

    values = np.column_stack([found.numbers(column) for column in variables])
    stamps = found.stamps(clock) if clock else None
    names = tuple(map(found.name, variables)) if len(variables) > 1 else (found.names[variables[0]] or "x",)
    time_name = found.names[clock[0]] or None if len(clock) == 1 else None
    sources = []
    for rows in _runs(found, marker):
        if stamps is not None and stamps[rows[0]] > stamps[rows[-1]] and (stamps[rows[1:]] <= stamps[rows[:-1]]).all():
            rows = rows[::-1]
            table.notes.append("The newest row comes first, so the order was reversed.")
        times = None if stamps is None else stamps[rows]
        sources.append(
            Source(
                values[rows],
                table.label,
                stamps=times,
                names=names,
                time_name=time_name,
                one_dimensional=len(names) == 1,
                lines=table.lines[rows],
            )
        )
    return sources


def _is_variable(found: Columns, column: int, run: int | None) -> bool:
    if found.kinds[column] != "number":
        return False
    # Row numbers and second clocks are not measurements.
    may_count = names_time(found.names[column]) or (found.named and not found.names[column])
    return not (may_count and len(found.of_kind("number", "date")) > 1 and found.clock_shape(column, run))


def _runs(found: Columns, run: int | None) -> list[np.ndarray[tuple[int], np.dtype[np.intp]]]:
    rows = np.arange(len(found.table.lines))
    starts = found.run_starts(run)
    if run is None or len(starts) < len(rows) / 4:
        return np.split(rows, starts)
    # Runs whose rows alternate.
    groups = list(found.table.cells.groupby(run, sort=False).indices.values())
    if len(groups) > len(rows) / 4:
        raise InputError(
            f"{found.table.label}: column {found.title(run)} changes too often to mark runs. Use --columns."
        )
    return groups


def _refuse_gap_marks(source: Source) -> None:
    """A value such as -999, far from all the others, is not a measurement."""
    for name, values in zip(source.names or (), source.values.T, strict=True):
        marked = np.isin(values, _USUAL_GAP_MARKS)
        others = values[~marked & np.isfinite(values)]
        if not marked.any() or not len(others):
            continue
        far = marked & (np.abs(values - others.mean()) > _FAR * np.ptp(others))
        if far.any():
            row = int(far.argmax())
            raise InputError(
                f'{source.place(row)}: "{name}" is {values[row]:g}, far from its other values. If that marks a gap, '
                f"pass missing={values[row]:g} (--missing={values[row]:g}); if it was measured, missing='NaN'."
            )
