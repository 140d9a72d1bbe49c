"""Monthly series stored as a year per row, as climate indices are."""

import re

import numpy as np

from phasecast.data.columns import Columns
from phasecast.data.sources import Source
from phasecast.errors import InputError
from phasecast.reading import cells

LAYOUT = "year-rows"


def holds_year_rows(columns: Columns) -> bool:
    """Whether the file says that it has this layout. One that merely could is refused."""
    if columns.kinds[:13] != ["number"] * 13:
        return False
    years = columns.numbers(0)
    if not (1000 <= years[0] <= 2200 and (np.diff(years) == 1).all()):
        return False
    table = columns.table
    if re.match(r"jan\w* feb\w* m", " ".join(columns.names[1:]), re.IGNORECASE):
        return True
    if table.above and table.above[-1][1] == [f"{years[0]:.0f}", f"{years[-1]:.0f}"]:
        return True
    if len(columns.kinds) == 13 and not columns.named:
        raise InputError(
            f"{table.label} has a year and 12 values on each line. If they are months, pass time='{LAYOUT}' "
            f"(--time {LAYOUT}); if they are 12 variables, time=1."
        )
    return False


def year_rows(columns: Columns) -> Source:
    table = columns.table
    if len(columns.kinds) < 13:
        raise InputError(f"{table.label} has {len(columns.kinds)} columns, too few for a year and its 12 months.")
    values = np.column_stack([columns.numbers(month) for month in range(1, 13)]).ravel()
    footer = table.below[0][1] if table.below else []
    if len(footer) == 1 and cells.is_number(footer[0]):
        # NOAA's files give the mark for a missing value on the line after the table.
        values[values == float(footer[0])] = np.nan
    months = ((columns.numbers(0)[:, None] - 1970) * 12 + np.arange(12)).ravel().astype(np.int64).astype("M8[M]")
    # Months that only fill up the first and last lines are not part of the record.
    known = np.isfinite(values)
    rows = slice(int(known.argmax()), len(values) - int(known[::-1].argmax()))
    lines = np.repeat(table.lines, 12)
    return Source(
        values[rows, None],
        table.label,
        stamps=months[rows].astype("M8[s]"),
        names=("x",),
        time_name="date",
        one_dimensional=True,
        lines=lines[rows],
    )
