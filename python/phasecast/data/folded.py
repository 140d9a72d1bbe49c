"""One series that is folded into many columns: a year to a row, or so many values to a line."""

import re
from typing import Any

import numpy as np

from phasecast import checks
from phasecast.arraytypes import IntArray
from phasecast.data.columns import Columns
from phasecast.errors import InputError
from phasecast.reading.cells import Kind, is_word, kind_of
from phasecast.reading.read_options import in_python_and_shell
from phasecast.reading.table import Line, Table

YEAR_ROWS, WRAPPED = "year-rows", "wrapped"
# Fewer columns are more likely so many variables, whose last line was cut.
_FEWEST_WRAPPED = 4
# In one series, no two neighbouring columns differ by this many times what such columns usually do.
_ALIKE = 3


def unfolded(found: Columns) -> Table | None:
    """As a table with one variable, if the options or the file say so. A file that merely could be is refused."""
    options = found.options
    undecided = not options.time and not options.columns
    if options.time == (YEAR_ROWS,) or (undecided and _says_year_rows(found)):
        return _months(found)
    if options.time == (WRAPPED,):
        return _wrapped(found)
    if undecided:
        _question_wrapping(found)
    return None


def _says_year_rows(found: Columns) -> bool:
    table, first = found.table, found.table.index_levels
    year = 0 if first else _year_column(found)
    if len(found) < year + 13 or (years := found.numbers_or_none(year)) is None:
        return False
    if not (1000 <= years[0] <= 2200 and (np.abs(np.diff(years)) == 1).all()):
        return False
    if re.match(r"jan\w* feb\w* m|0?1 0?2 0?3 .* 12\b", " ".join(table.names[year + 1 :]), re.IGNORECASE):
        return True
    if table.above and table.above[-1].cells == [f"{years[0]:.0f}", f"{years[-1]:.0f}"]:
        return True
    if len(found) in (13, 14) and not any(table.names[1:]) and not table.is_frame:
        raise InputError(
            f"{table.label} has a year and {len(found) - 1} values on each line. If they are months, pass "
            f"{in_python_and_shell(time=YEAR_ROWS)}; if they are variables, {in_python_and_shell(time=1)}."
        )
    return False


def _year_column(found: Columns) -> int:
    """The one before January, if that is named."""
    januaries = [column for column, name in enumerate(found.table.names) if re.fullmatch(r"jan(uary?)?", name.lower())]
    return max(januaries[0] - 1, 0) if januaries else 0


def _months(found: Columns) -> Table:
    import pandas as pd

    table, year = found.table, _year_column(found)
    if len(found) < year + 13:
        raise InputError(f"{table.label} has {len(found)} columns, too few for a year and its 12 months.")
    cells, lines = _with_last_line(table, range(year, year + 13), fewest=2)
    years = Columns(table.with_columns([pd.Series(cells[:, 0])], [""], lines)).numbers(0)
    if years[0] > years[-1]:
        years, cells, lines = years[::-1], cells[::-1], None if lines is None else lines[::-1]
    columns = [np.repeat(years, 12), np.tile(np.arange(1, 13), len(cells)), cells[:, 1:].ravel()]
    # NOAA's files give the mark for a missing value on the line after the table.
    footer = table.below[0].cells if table.below else []
    marks = footer if len(footer) == 1 and kind_of(footer[0]) is Kind.NUMBER else []
    long = table.with_columns(
        list(map(pd.Series, columns)),
        ["year", "month", "x"],
        None if lines is None else np.repeat(lines, 12),
        time=("year", "month"),
        columns=("x",),
        missing=(*found.options.missing, *marks),
    )
    long.notes.append("Read as one monthly series, stored as a year per row.")
    return long


def _wrapped(found: Columns) -> Table:
    import pandas as pd

    table = found.table
    cells, lines = _with_last_line(table, range(table.index_levels, len(found)))
    lines = None if lines is None else np.repeat(lines, cells.shape[1])
    return table.with_columns([pd.Series(cells.ravel())], ["x"], lines, time=(), columns=())


def _with_last_line(table: Table, columns: range, fewest: int = 1) -> tuple[Any, IntArray | None]:
    """The cells, and their lines. A last line that stops short is part of such a table, and was not cut."""
    cells = np.column_stack([table.columns[column].to_numpy(dtype=object) for column in columns])
    if (last := _short_last_line(table)) is None or table.lines is None or len(last.cells) < fewest:
        return cells, table.lines
    table.below.remove(last)
    padded = (last.cells + [""] * columns.stop)[columns.start : columns.stop]
    return np.vstack([cells, np.array(padded, dtype=object)]), np.append(table.lines, last.number)


def _short_last_line(table: Table) -> Line | None:
    if not table.below or table.lines is None:
        return None
    line = table.below[0]
    follows_on = line.number == table.lines[-1] + 1 and len(line.cells) < len(table.columns)
    return line if follows_on and not any(map(is_word, line.cells)) else None


def _question_wrapping(found: Columns) -> None:
    table = found.table
    if len(table) == 1 and len(found) > checks.MAX_VARIABLES:
        raise InputError(
            f"{table.label} has one row of {len(found):,} values. If they are one series, "
            f"pass {table.advice(time=WRAPPED)}."
        )
    if (last := _short_last_line(table)) is None or any(table.names) or len(found) < _FEWEST_WRAPPED:
        return
    columns = [found.numbers_or_none(column) for column in range(len(found))]
    if any(column is None for column in columns):
        return
    values = np.nan_to_num(np.array(columns, dtype=float))
    with np.errstate(all="ignore"):
        # From the end of one line to the start of the next is a step like any other.
        steps, turns = np.abs(np.diff(values, axis=0)).mean(axis=1), np.abs(values[0, 1:] - values[-1, :-1])
        alike = len(turns) and max(steps.max(), turns.mean()) < _ALIKE * np.median(steps)
    if alike:
        raise InputError(
            f"{table.label}, line {last.number} is shorter than the others. If they hold one series, "
            f"{len(found)} values to a line, pass {in_python_and_shell(time=WRAPPED)}. If it was cut, pass "
            f"{in_python_and_shell(skip=sorted({*found.options.skip, last.number}))}."
        )
