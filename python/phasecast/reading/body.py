"""From the lines of a text file or a sheet to its table: the rows first, and then the header above them."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from phasecast.errors import InputError
from phasecast.reading import header, layouts
from phasecast.reading.cells import Kind, is_value, is_word
from phasecast.reading.edges import MOST_STRAY_LINES, first_row, last_row
from phasecast.reading.read_options import NONE, in_python_and_shell
from phasecast.reading.shape import Fit
from phasecast.reading.sorted_lines import ENOUGH_LINES, IN_TABLE, SortedLines
from phasecast.reading.table import Line, Table, listed_lines, way_to_skip

# A setting is sought within this many characters of a line.
_LONGEST_SETTING = 1000


class Body:
    """The rows of a table, their names, and the lines that are skipped."""

    def __init__(self, found: SortedLines) -> None:
        self._found = found
        self._preamble = ["|".join(line.cells)[:_LONGEST_SETTING] for line in found.given[:ENOUGH_LINES]]
        self.layout = layouts.recognise("\n".join(self._preamble))
        known = self._known_header()
        self._first = first_row(found, known)
        self._last = last_row(found, self._first)
        self.header, self.names = self._header(known)
        self._take_in_wider_rows()
        #: Each has one cell for every name.
        self.rows: list[Line] = []
        #: Lines among the rows that have values, but too few or too many.
        self.odd: list[Line] = []
        self._interruptions: list[Line] = []
        self._gather_rows()
        self._clear_settings_beside()

    def table(self, cells: Sequence[Sequence[Any]]) -> Table:
        """With these cells for its rows; or a refusal, if values or names would be lost."""
        import pandas as pd

        found = self._found
        above = [line for line in found.written(0, self._first) if line.number != self.header]
        below = found.written(self._last + 1, len(found))
        self._refuse_lost_values([[line for line in above if line.number > (self.header or 0)], below])
        self._refuse_lost_names(above)
        array = np.empty((len(cells), len(self.names)), object)
        array[:] = cells
        # Only what is above the rows is a setting, unless a layout has them beside.
        settings = "\n".join(self._preamble[: None if self.layout else self._first])
        return Table(
            found.label,
            [pd.Series(column, dtype=object) for column in array.T],
            self.names,
            found.options,
            lines=np.array([line.number for line in self.rows]),
            separator=found.separator,
            above=above,
            among=self._interruptions,
            below=below,
            layout=self.layout,
            timing=layouts.timing_in(settings, self.layout),
            notes=self._notes(),
        )

    def _known_header(self) -> int | None:
        """The place of the line that the user or the layout points to."""
        given = self._found.options.header
        if isinstance(given, int):
            numbers = [line.number for line in self._found.lines]
            if given not in numbers:
                raise InputError(f"{self._found.label} has no line {given} to take as the header.")
            return numbers.index(given)
        if given is None and self.layout and self.layout.header:
            return next((at for at, line in enumerate(self._preamble) if re.search(self.layout.header, line)), None)
        return None

    def _header(self, known: int | None) -> tuple[int | None, list[str]]:
        """Its line number, and the names."""
        found, shape, separator = self._found, self._found.shape, self._found.separator
        rows = found.among(self._first, min(self._first + ENOUGH_LINES, self._last + 1), *IN_TABLE)
        nearby = found.among(self._first - MOST_STRAY_LINES, len(found), Fit.WRONG_WIDTH)
        wider = [line for line in nearby if len(line.cells) > shape.width][:ENOUGH_LINES]
        if known is not None:
            return found.given[known].number, header.given_names(found.given[known], rows + wider, shape, separator)
        if found.options.header != NONE:
            above = [line for line in found.given[: self._first] if not found.options.skips(line.number)]
            if chosen := header.find_header(above, rows + wider, shape, separator):
                return chosen[0].number, chosen[1]
            if names := header.numbers_as_names(rows, shape):
                self._first += 1
                return rows[0].number, names
        return None, [""] * shape.width

    def _is_wider_row(self, at: int) -> bool:
        """Whether a line fills columns that the header names, but that most rows leave off."""
        found = self._found
        is_below_header = 0 <= at < len(found) and found.lines[at].number > (self.header or 0)
        return (
            is_below_header
            and found.fits[at] is Fit.WRONG_WIDTH
            and found.shape.width < len(found.lines[at].cells) <= len(self.names)
        )

    def _take_in_wider_rows(self) -> None:
        while self._is_wider_row(self._first - 1):
            self._first -= 1
        while self._is_wider_row(self._last + 1):
            self._last += 1

    def _gather_rows(self) -> None:
        found, width = self._found, len(self.names)
        # A logger that starts again writes its preamble again.
        preamble = [line.cells for line in found.lines[: self._first] if line.cells]
        whole_lines = set(map(tuple, preamble))
        first_words = {cells[0] for cells in preamble if is_word(cells[0]) and found.shape.kinds[0] is not Kind.TEXT}
        for at in range(self._first, self._last + 1):
            line, fit = found.lines[at], found.fits[at]
            if fit is Fit.NOTHING and not found.options.skips(line.number):
                continue
            if fit in (Fit.NOTHING, Fit.EMPTY_ROW):
                self.rows.append(line._replace(cells=[""] * width))
            elif (
                fit is Fit.WORDS
                or line.cells[0] in first_words
                or (fit is not Fit.ROW and tuple(line.cells) in whole_lines)
            ):
                self._refuse_another_table(at)
                self._interruptions.append(line)
            elif fit is Fit.WRONG_WIDTH and not self._is_wider_row(at):
                self.odd.append(line)
            elif len(line.cells) == width:
                self.rows.append(line)
            else:
                self.rows.append(line._replace(cells=(line.cells + [""] * width)[:width]))
        if not self.rows:
            raise InputError(f"{found.label} holds no rows of numbers.")

    def _clear_settings_beside(self) -> None:
        """Some oscilloscopes list their settings in columns beside the first rows: a word, a value and a unit."""
        shape, top, settings = self._found.shape, self.rows[0].cells, set()
        for column in range(shape.valued[-1]):
            are_mostly_empty = shape.kinds[column : column + 2] == (Kind.BLANK, Kind.BLANK)
            if are_mostly_empty and is_word(top[column]) and top[column + 1]:
                settings |= {column, column + 1, column + 2} - set(shape.valued)
        for column in settings:
            for cells in (self.names, *(line.cells for line in self.rows)):
                cells[column] = ""

    def _refuse_another_table(self, at: int) -> None:
        found = self._found
        if not (self.header and found.shape.width > 1 and at < self._last):
            return
        before, line, after = found.lines[at - 1 : at + 2]
        is_set_apart = before.number == line.number - 1 and not any(before.cells)
        has_rows = after.number > line.number + 1 or found.fits[at + 1] is Fit.ROW
        names = found.names_at(at, self.rows[:1]) if is_set_apart and has_rows else None
        if names and names != self.names and (found.separator != " " or set(names) & set(self.names)):
            raise InputError(
                f"{found.label} has a second table, with other names, from line {line.number}. Pass "
                f"{in_python_and_shell(header=line.number)} to read that one, or save the first alone."
            )

    def _refuse_lost_values(self, outside: list[list[Line]]) -> None:
        strays = ([line for line in lines if all(map(is_value, filter(None, line.cells)))] for lines in outside)
        if not (odd := self.odd or next((lines for lines in strays if len(lines) > MOST_STRAY_LINES), [])):
            return
        fault = f" has {len(odd[0].cells)} columns, but the other lines have {len(self.names)}"
        if odd[0].text.count('"') % 2:
            fault = ": a quotation mark is not closed"
        way_out = way_to_skip([line.number for line in odd], self._found.options)
        raise InputError(f"{self._found.label}, line {odd[0].number}{fault}. {way_out}")

    def _refuse_lost_names(self, above: list[Line]) -> None:
        found = self._found
        if self.header or not above or found.options.header or found.options.columns or found.separator in ("", " "):
            return
        words = list(filter(None, above[-1].cells))
        if len(words) > 1 and not any(map(is_value, words)):
            raise InputError(
                f"{found.label}, line {above[-1].number}: the header names {len(words)} columns, but the lines have "
                f"{len(self.names)}. Pass {in_python_and_shell(header=NONE)} to read them without names, or choose "
                "the variables by number with columns= (--columns)."
            )

    def _notes(self) -> list[str]:
        found, inside = self._found, range(self._first, self._last + 1)
        notes = [self.layout.note] if self.layout else []
        rows = [found.given[at] for at in inside if found.fits[at] in IN_TABLE]
        if longer := [line.number for line in rows if len(line.cells) > len(self.names)]:
            notes.append(f"Left out stray separators or remarks on {listed_lines(longer)}.")
        if len(self.names) == 1 and any(not found.lines[at].text.strip() for at in inside):
            notes.append("Blank lines were skipped. Write NaN where a sample is missing.")
        if found.shape.key is None and Fit.EMPTY_ROW in found.fits[self._last + 1 :]:
            notes.append("Empty rows at the end were skipped. Write NaN in them if they are missing samples.")
        return notes
