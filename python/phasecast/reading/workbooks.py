"""The table on a workbook's sheet."""

import datetime
import io
import itertools
import warnings
import zipfile
from collections.abc import Iterator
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

_LAST_ROW = 1_048_576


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
    """Rows of one length."""
    from openpyxl import load_workbook
    from openpyxl.cell.read_only import EMPTY_CELL

    def sheets(**mode: bool) -> list[Any]:
        """Streamed, as otherwise a format in a far corner would make a cell of every place before it."""
        found = list(load_workbook(io.BytesIO(data), read_only=True, **mode).worksheets)
        for sheet in found:
            # The size that a sheet states is often wrong.
            sheet.reset_dimensions()
        return found

    place = _chosen_sheet(label, with_results := sheets(data_only=True), options.sheet)
    values: list[list[Any]] = []
    width = 1
    # A formula whose result is empty text has no value either, but it has a type.
    untyped: set[tuple[int, int]] = set()
    for row in _rows(label, with_results[place]):
        if not row:
            values.append([])
            continue
        filled = max((column for column, cell in enumerate(row, 1) if cell.value is not None), default=0)
        empty = (column for column, cell in enumerate(row) if cell.value is None and cell is not EMPTY_CELL)
        untyped |= {(len(values), column) for column in empty if row[column].data_type == "n"}
        values.append([cell.value for cell in row[:filled]])
        width = max(width, filled)
        size = len(values) * width if filled else len(values)
        checks.within_limit(
            f"The number of cells in {label}", size, checks.MAX_SAMPLES, "Delete those that are unused."
        )
    if untyped and _mentions(data, b"</f>", b":f>"):
        for number, row in enumerate(_rows(label, sheets()[place])):
            for column, cell in enumerate(row):
                if cell.data_type == "f" and (number, column) in untyped:
                    _put(values[number], column, UNCALCULATED)
    if _mentions(data, b"mergeCell "):
        # Cells merged downwards are one value for each of their rows. Those merged across are a title.
        for merged in load_workbook(io.BytesIO(data)).worksheets[place].merged_cells.ranges:
            top, *below = values[merged.min_row - 1 : merged.max_row] or [[]]
            if len(top) >= merged.min_col:
                for row in below:
                    _put(row, merged.min_col - 1, top[merged.min_col - 1])
    while values and not values[-1]:
        values.pop()
    width = max(map(len, values), default=0)
    return [row + [None] * (width - len(row)) for row in values]


def _rows(label: str, sheet: Any) -> Iterator[Any]:
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > _LAST_ROW:
            raise InputError(f"{label} is damaged: it has a row beyond the last that a sheet can have.")
        yield row


def _mentions(data: bytes, *tags: bytes) -> bool:
    """Whether any sheet may have such an element. Each costs another pass, which most workbooks can be spared."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = (archive.read(name) for name in archive.namelist() if name.endswith(".xml"))
        return any(tag in part for part in parts for tag in tags)


def _put(row: list[Any], column: int, value: object) -> None:
    row += [None] * (column + 1 - len(row))
    row[column] = value


def _chosen_sheet(label: str, sheets: list[Any], wanted: str | int | None) -> int:
    titles = [sheet.title for sheet in sheets]
    if wanted is not None:
        numbers = [str(number) for number in range(1, len(sheets) + 1)]
        if wanted not in titles and str(wanted) not in numbers:
            raise InputError(f"{label} has no sheet {wanted!r}. Its sheets are {', '.join(titles)}.")
        return titles.index(wanted) if wanted in titles else numbers.index(str(wanted))
    tables = [place for place, sheet in enumerate(sheets) if len(sheets) > 1 and _holds_a_table(label, sheet)] or [0]
    if len(tables) > 1:
        raise InputError(
            f"{label} has tables on several sheets ({', '.join(titles[place] for place in tables)}). "
            f"Choose one, as with {in_python_and_shell(sheet=titles[tables[0]])}."
        )
    return tables[0]


def _holds_a_table(label: str, sheet: Any) -> bool:
    rows = ([cell.value for cell in row] for row in _rows(label, sheet) if row)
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
