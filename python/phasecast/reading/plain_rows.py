"""The lines of a text, of which the C++ core reads all that are plainly rows."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from phasecast import _core, checks, execution
from phasecast.arraytypes import BoolArray, IntArray
from phasecast.reading.cells import Kind
from phasecast.reading.dates import in_layout
from phasecast.reading.numerals import to_numbers
from phasecast.reading.shape import Shape
from phasecast.reading.table import Table

_ISO_DATE = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?P<offset>Z|[-+](?:[01]\d|2[0-3]):[0-5]\d)?)?"
)
# Some programs leave a blank line after each row.
_MOST_LINES = 2 * checks.MAX_SAMPLES


class TextLines:
    """Lines are counted from 1."""

    def __init__(self, utf8: bytes) -> None:
        self.utf8, self.starts = utf8, _core.line_starts(utf8, _MOST_LINES)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def at(self, numbers: IntArray) -> dict[int, str]:
        starts = self.starts[numbers - 1]
        texts = _core.texts_at(self.utf8, starts, self.starts[numbers] - 1 - starts)
        return {number: text.strip("\r\ufeff") for number, text in zip(numbers.tolist(), texts, strict=True)}


class PlainRows:
    """Those lines that have the table's shape, and in each cell what needs no thought."""

    def __init__(
        self,
        lines: TextLines,
        shape: Shape,
        separator: str,
        decimal: str | None,
        examples: Sequence[Sequence[str]],
        date_format: str | None,
    ) -> None:
        checks.within_limit("The number of cells", len(lines) * shape.width, 2 * checks.MAX_VALUES, "Cut the file.")
        by_kind = {Kind.NUMBER: _core.Cell.number, Kind.BLANK: _core.Cell.number, Kind.TEXT: _core.Cell.label}
        self._kinds = [by_kind.get(kind, _core.Cell.other_value) for kind in shape.kinds]
        offsets = {column: _offset_of(cells) for column, cells in enumerate(zip(*examples, strict=True))}
        self._offset = next((offset for offset in offsets.values() if offset is not None), "")
        for column, offset in offsets.items():
            if date_format and in_layout(examples[-1][column], date_format):
                # As a number, 1990.10 would lose its last digit.
                self._kinds[column] = _core.Cell.other_value
            elif not date_format and offset == self._offset:
                self._kinds[column] = _core.Cell.iso_date
        self._utf8, self._decimal = lines.utf8, decimal
        self._cells = np.empty((shape.width, len(lines)), np.int64)
        # The core takes one byte for a separator. It finds no line break within a line, and so leaves all to us.
        row = _core.RowFormat(self._kinds, separator if separator.isascii() else "\n", decimal or "\0", self._offset)
        #: For each line.
        self.taken: BoolArray = _core.read_plain_rows(lines.utf8, lines.starts, row, self._cells, execution.native())

    def add_to(self, table: Table) -> None:
        """Put the rows that are taken among those of the table, which are text."""
        import pandas as pd

        assert table.lines is not None
        is_row = self.taken.copy()
        is_row[table.lines - 1] = True
        first, stop = int(is_row.argmax()), len(is_row) - int(is_row[::-1].argmax())
        is_unbroken = is_row[first:stop].all()
        rows = slice(first, stop) if is_unbroken else np.flatnonzero(is_row)
        lines = np.arange(first + 1, stop + 1, dtype=np.int32) if isinstance(rows, slice) else rows + 1
        places = np.searchsorted(lines, table.lines.astype(lines.dtype))
        for column, own in enumerate(table.columns):
            cells = self._joined(column, rows, places, own.to_numpy(), len(lines))
            joined = pd.Series(cells, dtype=cells.dtype, copy=False)
            is_zoned = cells.dtype.kind == "M" and self._offset
            table.columns[column] = joined.dt.tz_localize(self._offset.replace("Z", "UTC")) if is_zoned else joined
        table.lines = lines

    def _joined(self, column: int, rows: slice | IntArray, places: IntArray, own: Any, count: int) -> Any:
        """Numbers or dates, unless the cells that came as text need a closer look."""
        import pandas as pd

        kind = self._kinds[column] if column < len(self._kinds) else None
        if kind is None:
            cells = np.full(count, "", object)
        elif kind == _core.Cell.number:
            cells, (numbers, unread) = self._cells[column, rows].view(float), to_numbers(own, self._decimal or ".")
            doubtful_marks = {".": ",", ",": ".", None: ".,"}[self._decimal]
            unread |= [any(mark in cell for mark in doubtful_marks) for cell in own]
            cells, own = (cells.astype(object), np.where(unread, own, numbers)) if unread.any() else (cells, numbers)
        elif kind == _core.Cell.iso_date:
            cells = self._cells[column, rows].view("M8[us]")
            cells[places] = np.datetime64("NaT", "us")
            bare = [cell.removesuffix(self._offset) if _offset_of([cell]) == self._offset else "" for cell in own]
            dates = pd.to_datetime(bare, format="ISO8601", errors="coerce")
            if np.array_equal(dates.isna(), own == ""):
                own = dates.to_numpy()
            else:
                cells = np.datetime_as_string(cells).astype(object) + self._offset
        else:
            spans = self._cells[column, rows]
            spans[places] = 0
            cells = np.fromiter(_core.texts_at(self._utf8, spans >> 32, spans & 0xFFFFFFFF), object, count)
        cells[places] = own
        return cells


def _offset_of(cells: Sequence[str]) -> str | None:
    """That of ISO dates which all have the same, or empty if none has one. None for any other cells."""
    offsets = {(found["offset"] or "") if (found := _ISO_DATE.fullmatch(cell)) else None for cell in cells}
    return offsets.pop() if len(offsets) == 1 else None
