"""One run as it was given, before it has a place on a common clock."""

from dataclasses import dataclass
from typing import Any

from phasecast.arraytypes import FloatArray, IntArray


@dataclass(frozen=True)
class Source:
    values: FloatArray
    label: str
    stamps: Any = None
    names: tuple[str, ...] | None = None
    time_name: str | None = None
    one_dimensional: bool = False
    #: The stamps only number the rows, so that `dt` scales them.
    counts_rows: bool = False
    #: The last digit of the stamps as they were printed, if that is known.
    printed: float | None = None
    #: For a table, the row that each came from; None if they are all there, and in order.
    rows: IntArray | None = None
    #: For a file, the line behind each row of its table.
    lines: IntArray | None = None
    #: The columns that are known inputs, counted from 0.
    inputs: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()

    def place(self, row: int) -> str:
        row = row if self.rows is None else int(self.rows[row])
        return f"{self.label}, row {row}" if self.lines is None else f"{self.label}, line {self.lines[row]}"
