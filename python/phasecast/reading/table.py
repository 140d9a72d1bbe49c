"""The columns of a file or a frame, before any has a role."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from phasecast.arraytypes import IntArray
from phasecast.reading.layouts import Layout, Timing
from phasecast.reading.read_options import ReadOptions, in_python, in_python_and_shell

#: Beside others, a sheet or an array with fewer rows holds notes or settings.
FEWEST_ROWS = 4
#: A column is judged from this many of its cells.
EXAMPLES = 100
# A message lists at most this many lines.
_MOST_LISTED = 8
_MOST_ADVISED = 50


class Line(NamedTuple):
    number: int
    cells: list[str]
    text: str


@dataclass
class Table:
    label: str
    #: pandas Series of one length. In one of objects, what is not text is a number already.
    columns: list[Any]
    #: Empty for a column that has none.
    names: list[str]
    options: ReadOptions
    #: The line behind each row, for text and workbooks.
    lines: IntArray | None = None
    is_frame: bool = False
    #: The first columns of a frame that are the levels of its index.
    index_levels: int = 0
    #: The columns of each matrix in a container.
    matrices: dict[str, list[int]] = field(default_factory=dict)
    separator: str = ""
    #: Some rows as they were written, which show how many digits were printed.
    printed: list[list[str]] = field(default_factory=list)
    #: The lines that were skipped, but for the header and comments.
    above: list[Line] = field(default_factory=list)
    among: list[Line] = field(default_factory=list)
    below: list[Line] = field(default_factory=list)
    layout: Layout | None = None
    timing: Timing | None = None
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def gap_marks(self) -> tuple[str, ...]:
        """Besides the usual ones."""
        return (*self.options.missing, *(self.layout.gap_marks if self.layout else ()))

    def examples(self, column: int) -> list[Any]:
        """Some cells from all over a column."""
        return list(self.columns[column].to_numpy()[:: len(self) // EXAMPLES + 1])

    def row_place(self, row: int) -> str:
        return f"{self.label}, row {row}" if self.lines is None else f"{self.label}, line {self.lines[row]}"

    def place(self, row: int, column: int) -> str:
        if not self.is_frame:
            return f"{self.row_place(row)}: column {self.title(column)}"
        part = ".index" if column < self.index_levels else f"[{self.names[column] or column - self.index_levels!r}]"
        return f"{self.label}{part}[{row}]"

    def title(self, column: int) -> str:
        if self.names[column]:
            return f'"{self.names[column]}"'
        return "index" if column < self.index_levels else str(column - self.index_levels + 1)

    def titles(self, columns: list[int]) -> str:
        return f"column{'s' if len(columns) > 1 else ''} {', '.join(map(self.title, columns))}"

    def advice(self, **options: object) -> str:
        """The words that follow "pass" in a message."""
        return f"{in_python(**options)} to pc.read(frame)" if self.is_frame else in_python_and_shell(**options)

    def way_to_leave_out(self, rows: IntArray) -> str:
        return "Mend or drop that row." if self.lines is None else way_to_skip(self.lines[rows].tolist(), self.options)

    def with_columns(self, cells: list[Any], names: list[str], lines: IntArray | None, **options: Any) -> "Table":
        """The same source with other columns, and with these options changed."""
        changed = dataclasses.replace(self.options, **options)
        return dataclasses.replace(
            self, columns=cells, names=names, lines=lines, options=changed, printed=[], index_levels=0
        )


def way_to_skip(lines: list[int], options: ReadOptions) -> str:
    if len(lines) + len(options.skip) > _MOST_ADVISED:
        return f"Mend the {len(lines):,} such lines." if len(lines) > 1 else "Mend that line."
    advice = in_python_and_shell(skip=sorted({*options.skip, *lines}))
    if len(lines) > 1:
        return f"Mend the {len(lines)} such lines, or pass {advice} to leave them out."
    return f"Mend that line, or pass {advice} to leave it out."


def listed_lines(lines: list[int]) -> str:
    more = f" and {len(lines) - _MOST_LISTED:,} more" if len(lines) > _MOST_LISTED else ""
    return f"line{'s' if len(lines) > 1 else ''} {', '.join(map(str, lines[:_MOST_LISTED]))}{more}"
