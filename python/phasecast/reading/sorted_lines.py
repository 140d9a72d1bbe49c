"""The lines of a file, each compared with the shape of its rows."""

from collections.abc import Sequence

from phasecast.reading import header
from phasecast.reading.read_options import ReadOptions
from phasecast.reading.shape import Fit, Shape
from phasecast.reading.table import Line

#: So many lines at the top, or near a line, are enough to judge by.
ENOUGH_LINES = 100
IN_TABLE = (Fit.ROW, Fit.DOUBTFUL)


class SortedLines:
    """Lines are known by their place in the list. Plain rows may be missing from it, but for the first and last few."""

    def __init__(self, label: str, given: Sequence[Line], shape: Shape, options: ReadOptions, separator: str) -> None:
        """A sheet has no separator."""
        self.label, self.given, self.shape, self.options, self.separator = label, given, shape, options, separator
        #: Without their stray separators.
        self.lines = [
            line._replace(cells=shape.without_strays(line.cells)) if len(line.cells) > shape.width else line
            for line in given
        ]
        self.fits = [Fit.NOTHING if options.skips(line.number) else shape.fit(line) for line in self.lines]

    def __len__(self) -> int:
        return len(self.lines)

    def among(self, start: int, stop: int, *fits: Fit) -> list[Line]:
        return [self.lines[at] for at in range(max(start, 0), stop) if self.fits[at] in fits]

    def written(self, start: int, stop: int) -> list[Line]:
        return self.among(start, stop, *IN_TABLE, Fit.WRONG_WIDTH, Fit.WORDS)

    def names_at(self, at: int, rows: Sequence[Line]) -> list[str] | None:
        return header.names_in(self.lines[at], rows, self.shape, self.separator)
