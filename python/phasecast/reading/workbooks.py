"""The table on a workbook's sheet."""

import datetime
import io
import itertools
import warnings
from typing import Any

from phasecast import checks
from phasecast.errors import InputError
from phasecast.reading.archives import check_unpacked_size, library_errors
from phasecast.reading.body import Body
from phasecast.reading.cells import UNCALCULATED
from phasecast.reading.read_options import ReadOptions, in_python_and_shell
from phasecast.reading.shape import Shape
from phasecast.reading.sorted_lines import ENOUGH_LINES, SortedLines
from phasecast.reading.table import FEWEST_ROWS, Line, Table


def read_workbook(label: str, data: bytes, options: ReadOptions) -> Table:
    with library_errors(label, "workbook"), warnings.catch_warnings(action="ignore"):
        check_unpacked_size(label, data)
        values = _values_of_sheet(label, data, options)
    texts = [list(map(_text, row)) for row in values]
    # An empty cell is not a blank line, even on a sheet of one column.
    lines = [Line(number, cells, " ".join(cells) or '""') for number, cells in enumerate(texts, 1)]
    written = [line for line in lines if any(line.cells) and options.may_be_a_row(line.number)]
    if (shape := Shape.of(written[:: len(written) // ENOUGH_LINES + 1])) is None:
        raise InputError(f"{label} holds no {'columns of numbers' if written else 'data'}.")
    body = Body(SortedLines(label, lines, shape, options, ""))
    # What is a number already must not be read again as text, in which 1.234 may mean a thousand and more.
    cells = [
        [
            value if cell and _is_number(value) else cell
            for value, cell in zip(values[line.number - 1], line.cells, strict=True)
        ]
        for line in body.rows
    ]
    return body.table(cells)


def _values_of_sheet(label: str, data: bytes, options: ReadOptions) -> list[list[Any]]:
    from openpyxl import load_workbook

    sheet = _chosen_sheet(label, load_workbook(io.BytesIO(data)).worksheets, options.sheet)
    rows = list(sheet.iter_rows(min_row=1, min_col=1))
    values = [[cell.value for cell in row] for row in rows]
    if formulas := [cell for row in rows for cell in row if cell.data_type == "f"]:
        results = load_workbook(io.BytesIO(data), data_only=True)[sheet.title]
        for cell in formulas:
            result = results[cell.coordinate]
            # A formula whose result is empty text has no value either, but it has a type.
            never_calculated = result.value is None and result.data_type == "n"
            values[cell.row - 1][cell.column - 1] = UNCALCULATED if never_calculated else result.value
    for merged in sheet.merged_cells.ranges:
        # Cells merged downwards are one value for each of their rows. Those merged across are a title.
        for row in values[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = values[merged.min_row - 1][merged.min_col - 1]
    return values


def _chosen_sheet(label: str, sheets: list[Any], wanted: str | int | None) -> Any:
    for sheet in sheets:
        size = sheet.max_row * sheet.max_column
        checks.within_limit(
            f"The number of cells in {label}", size, checks.MAX_SAMPLES, "Delete those that are unused."
        )
    titles = [sheet.title for sheet in sheets]
    if wanted is not None:
        numbered = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
        named = dict(zip(titles, sheets, strict=True))
        found = named[wanted] if wanted in named else numbered.get(str(wanted))
        if found is None:
            raise InputError(f"{label} has no sheet {wanted!r}. Its sheets are {', '.join(titles)}.")
        return found
    tables = [sheet for sheet in sheets if _holds_a_table(sheet)] or [max(sheets, key=lambda sheet: sheet.max_row)]
    if len(tables) > 1:
        raise InputError(
            f"{label} has tables on several sheets ({', '.join(sheet.title for sheet in tables)}). "
            f"Choose one, as with {in_python_and_shell(sheet=tables[0].title)}."
        )
    return tables[0]


def _holds_a_table(sheet: Any) -> bool:
    rows = sheet.iter_rows(values_only=True)
    with_numbers = (row for row in rows if any(_text(value).lstrip("+-")[:1].isdigit() for value in row))
    return len(list(itertools.islice(with_numbers, FEWEST_ROWS))) == FEWEST_ROWS


def _is_number(value: object) -> bool:
    """TRUE and FALSE are labels, as they are in text."""
    return type(value) in (int, float)


def _text(value: object) -> str:
    if _is_number(value):
        return str(value)
    if isinstance(value, datetime.datetime | datetime.time):
        return value.isoformat()
    return "" if value is None else " ".join(str(value).split())
