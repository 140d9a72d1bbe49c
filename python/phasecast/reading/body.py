"""From the lines of a text file or a sheet to its table: the rows first, and then the header above them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast.errors import InputError
from phasecast.reading import header, layouts
from phasecast.reading.cells import Kind, is_value, is_word, kind_of
from phasecast.reading.column_names import names_summary, names_time
from phasecast.reading.read_options import NONE, ReadOptions, in_python_and_shell
from phasecast.reading.shape import Fit, Shape, is_comment
from phasecast.reading.table import Line, Table, listed_lines, way_to_skip

#: Layouts are recognised from this many of the first lines.
PREAMBLE_LINES = 100
# Up to this many lines of values may lie apart from the table: cut ones, a count of rows, or values of settings.
_MOST_STRAY_LINES = 2
_IN_TABLE = (Fit.ROW, Fit.DOUBTFUL)


@dataclass
class Body:
    #: Each has one cell for every name.
    rows: list[Line]
    names: list[str]
    above: list[Line]
    among: list[Line]
    below: list[Line]
    #: Lines among the rows that have values, but too few or too many.
    odd: list[Line]
    #: A line over the rows that looks like their header, but has another width.
    unfitting_header: Line | None
    layout: layouts.Layout | None
    timing: layouts.Timing | None
    notes: list[str]

    def table(self, label: str, options: ReadOptions, cells: Sequence[Sequence[Any]], separator: str) -> Table:
        """With these cells for its rows; or a refusal, if lines of values would be lost."""
        import pandas as pd

        outside = [self.below] if any(self.names) else [self.above, self.below]
        strays = [[line for line in lines if all(map(is_value, filter(None, line.cells)))] for lines in outside]
        if odd := self.odd or next((lines for lines in strays if len(lines) > _MOST_STRAY_LINES), []):
            line, lines = odd[0], [line.number for line in odd]
            fault = f" has {len(line.cells)} columns, but the other lines have {len(self.names)}"
            if line.text.count('"') % 2:
                fault = ": a quotation mark is not closed"
            raise InputError(f"{label}, line {line.number}{fault}. {way_to_skip(lines, options)}")
        if self.unfitting_header and not options.columns:
            raise InputError(
                f"{label}, line {self.unfitting_header.number}: the header names {len(self.unfitting_header.cells)} "
                f"columns, but the lines have {len(self.names)}. Pass {in_python_and_shell(header=NONE)} to read them "
                "without names, or choose the variables by number with columns= (--columns)."
            )
        array = np.empty((len(cells), len(self.names)), object)
        array[:] = cells
        return Table(
            label,
            [pd.Series(column, dtype=object) for column in array.T],
            self.names,
            options,
            lines=np.array([line.number for line in self.rows]),
            separator=separator,
            above=self.above,
            among=self.among,
            below=self.below,
            layout=self.layout,
            timing=self.timing,
            notes=self.notes,
        )


def find_body(label: str, lines: Sequence[Line], shape: Shape, options: ReadOptions, separator: str) -> Body:
    """Plain rows may be missing from the lines, but for the first and last few. A sheet has no separator."""
    preamble = "\n".join("|".join(line.cells)[:1000] for line in lines[:PREAMBLE_LINES])
    layout = layouts.recognise(preamble)
    search = _BodySearch(label, list(lines), shape, options, separator)
    named = search.named_header(layout)
    first = search.first_row(0 if named is None else named + 1, header_known=named is not None)
    last = search.last_row(first)
    above, names, unfitting = search.take_header(first, last, named)
    rows, odd = search.rows_between(first if search.fits[first] in _IN_TABLE else first + 1, last, names)
    below = search.written(last + 1, len(lines))
    if layout:
        search.notes.insert(0, layout.note)
    # Only words above the rows are settings, unless a layout has them beside.
    settings = preamble if layout else "\n".join(preamble.split("\n")[:first])
    return Body(
        rows,
        names,
        above,
        search.interruptions,
        below,
        odd,
        unfitting,
        layout,
        layouts.timing_in(settings, layout),
        search.notes,
    )


class _BodySearch:
    """Lines are known here by their place in the list."""

    def __init__(self, label: str, lines: list[Line], shape: Shape, options: ReadOptions, separator: str) -> None:
        self.label, self.shape, self.options, self.separator = label, shape, options, separator
        self.notes: list[str] = []
        self.interruptions: list[Line] = []
        self.lines = [
            line._replace(cells=shape.without_strays(line.cells)) if len(line.cells) > shape.width else line
            for line in lines
        ]
        self.given = lines
        self.left_out = options.skip if isinstance(options.skip, range) else set(options.skip)
        self.fits = [Fit.NOTHING if line.number in self.left_out else shape.fit(line) for line in self.lines]

    def written(self, start: int, stop: int) -> list[Line]:
        return [self.lines[at] for at in range(start, stop) if self.fits[at] not in (Fit.NOTHING, Fit.EMPTY_ROW)]

    def named_header(self, layout: layouts.Layout | None) -> int | None:
        """The header that the user or the layout points to."""
        if isinstance(self.options.header, int):
            numbers = [line.number for line in self.lines]
            if self.options.header not in numbers:
                raise InputError(f"{self.label} has no line {self.options.header} to take as the header.")
            return numbers.index(self.options.header)
        if self.options.header is None and layout and layout.header:
            lines = enumerate(self.given[:PREAMBLE_LINES])
            return next((at for at, line in lines if re.search(layout.header, "|".join(line.cells))), None)
        return None

    def first_row(self, start: int, *, header_known: bool) -> int:
        places = range(start, len(self.lines))
        rows = [at for at in places if self.fits[at] in _IN_TABLE and not self._is_setting(at)]
        sure = [at for at in rows[:PREAMBLE_LINES] if self.fits[at] is Fit.ROW] or rows
        if not sure:
            raise InputError(f"{self.label} holds no rows of numbers{' below its header' if start else ''}.")
        first = sure[0]
        if not header_known and self.options.header is None:
            first = self._past_a_table_of_settings(sure)
        above = first - 1
        while above >= start and self.fits[above] is Fit.DOUBTFUL and self._is_damaged_row(above, first, header_known):
            first, above = above, above - 1
        return first

    def _is_setting(self, at: int) -> bool:
        """A word where the rows have nothing, and its value where they have theirs."""
        kinds = self.shape.kinds
        return kinds[0] is Kind.BLANK and self.shape.valued[0] == 1 and is_word(self.lines[at].cells[0])

    def _past_a_table_of_settings(self, rows: list[int]) -> int:
        """A line or two of values before the real header are not the first rows."""
        sample = [self.lines[at] for at in rows]

        labels = {line.cells[0] for line in sample}

        def names_at(at: int) -> list[str] | None:
            line, fit = self.lines[at], self.fits[at]
            # Beside a label, one word over numbers looks like a row with a mark for a gap.
            has_own_label = fit is Fit.DOUBTFUL and self.shape.kinds[0] is Kind.TEXT and line.cells[0] not in labels
            is_words = fit is Fit.WORDS or has_own_label
            return header.names_in(line, sample, self.shape, self.separator) if is_words else None

        earlier = next(filter(None, map(names_at, reversed(range(rows[0])))), [])
        for before, after in zip(rows[:_MOST_STRAY_LINES], rows[1:], strict=False):
            names = next(filter(None, map(names_at, range(before + 1, after))), earlier)
            may_be_a_message = self.separator == " " and self.fits[before + 1] is Fit.WORDS
            is_better = any(map(names_time, names)) or not (may_be_a_message or any(map(names_time, earlier)))
            if names != earlier and is_better:
                return after
        return rows[0]

    def _is_damaged_row(self, at: int, first: int, header_known: bool) -> bool:
        """Whether a doubtful line just above the rows is one of them."""
        line, shape = self.lines[at], self.shape
        cells = [line.cells[column] for column in shape.valued]
        words = {cell for cell in cells if is_word(cell)}
        if shape.key is not None:
            return kind_of(line.cells[shape.key]) is shape.kinds[shape.key]
        if not words:
            return Kind.QUANTITY not in map(kind_of, cells) or shape.width > 1
        if words <= set(self.options.missing):
            return True
        if not any(map(is_value, cells)):
            return False
        under_a_header = at > 0 and header.names_in(self.lines[at - 1], [self.lines[first]], shape, self.separator)
        if header_known or (under_a_header and not is_comment(self.lines[at - 1])):
            return True
        if self.options.header == NONE or self.fits[max(at - 1, 0)] is Fit.DOUBTFUL and at > 0:
            return False
        raise InputError(
            f"{self.label}, line {line.number} has both words and numbers. If they name the columns, pass "
            f"{in_python_and_shell(header=line.number)}. If the line is a sample with a gap, pass "
            f"{in_python_and_shell(missing=[*self.options.missing, *sorted(words)])}; if it is neither, "
            f"{in_python_and_shell(skip=line.number)}."
        )

    def last_row(self, first: int) -> int:
        last = len(self.lines) - 1
        while last > first and (self.fits[last] not in _IN_TABLE or self._is_footer(first, last)):
            last -= 1
        if self.shape.key is None and Fit.EMPTY_ROW in self.fits[last + 1 :]:
            self.notes.append("Empty rows at the end were skipped. Write NaN in them if they are missing samples.")
        return last

    def _is_footer(self, first: int, at: int) -> bool:
        cells = self.lines[at].cells
        earlier = [
            self.lines[row].cells for row in range(max(first, at - PREAMBLE_LINES), at) if self.fits[row] is Fit.ROW
        ]
        for column, cell in enumerate(cells):
            if names_summary(cell) and not any(row[column : column + 1] == [cell] for row in earlier):
                # Elsewhere, beside a time, such a word is a remark on a sample.
                key = self.shape.key
                timed = key is not None and kind_of(cells[key]) is self.shape.kinds[key]
                return not timed or column == 0 or column in self.shape.valued
        if (
            self.fits[at] is Fit.DOUBTFUL
            and not any(map(is_value, cells))
            and not set(cells) & set(self.options.missing)
        ):
            return self.shape.width > 1 or self.fits[at - 1] is not Fit.ROW or " " in cells[0]
        return at == len(self.lines) - 1 and self._stops_short(cells, earlier)

    def _stops_short(self, cells: list[str], earlier: list[list[str]]) -> bool:
        """Whether a line with no line break after it has lost the last digits that all the others have."""
        column = self.shape.width - 1
        if self.shape.kinds[column] is not Kind.NUMBER or len(cells) <= column or not self.separator:
            return False
        endings = {
            len(found[0]) if (found := re.search(r"[.,]\d+(?:[eE].*)?$", row[column])) else 0
            for row in earlier
            if row[column:]
        }
        own = re.fullmatch(r"[-+]?\d*([.,]\d*(?:[eE].*)?|)", cells[column])
        return len(earlier) >= 10 and len(endings) == 1 and bool(own and cells[column] and len(own[1]) < min(endings))

    def take_header(self, first: int, last: int, named: int | None) -> tuple[list[Line], list[str], Line | None]:
        """The other written lines above the rows, the names, and any line that fails to name them."""
        shape, above = self.shape, self.written(0, first)
        sample = [
            self.lines[at] for at in range(first, min(first + PREAMBLE_LINES, last + 1)) if self.fits[at] in _IN_TABLE
        ]
        found: tuple[Line, list[str]] | None = None
        if named is not None:
            found = self.lines[named], header.given_names(self.given[named], sample, shape, self.separator)
        elif self.options.header is None:
            candidates = [line for line in self.given[:first] if line.number not in self.left_out]
            found = header.find_header(candidates, sample, shape, self.separator)
            if not found and header.numbers_the_columns(sample, shape):
                found = sample[0], [""] * shape.width
                self.fits[first] = Fit.NOTHING
            elif not found and self._numbers_over_an_index(sample):
                found = sample[0], sample[0].cells
                self.fits[first] = Fit.NOTHING
        if found:
            return [line for line in above if line.number != found[0].number], list(found[1]), None
        words = [cell for cell in above[-1].cells if cell] if above and self.options.header is None else []
        looks_like_names = len(words) > 1 and not any(map(is_value, words)) and self.separator not in ("", " ")
        return above, [""] * shape.width, above[-1] if looks_like_names else None

    def _numbers_over_an_index(self, rows: list[Line]) -> bool:
        return self.shape.key == 0 and not rows[0].cells[0] and all(line.cells[0] for line in rows[1:])

    def rows_between(self, first: int, last: int, names: list[str]) -> tuple[list[Line], list[Line]]:
        """The rows, and the lines of the wrong width among them."""
        width, rows, odd = len(names), [], []
        repeated = {line.cells[0] for line in self.lines[:first] if line.cells and is_word(line.cells[0])}
        repeated -= {*self.options.missing} if self.shape.kinds[0] is not Kind.TEXT else repeated
        headers = {tuple(line.cells) for line in self.lines[:first]}
        for at in range(first, last + 1):
            line, fit = self.lines[at], self.fits[at]
            if line.number in self.left_out or fit is Fit.EMPTY_ROW:
                rows.append(line._replace(cells=[""] * width))
            elif fit is Fit.NOTHING:
                continue
            elif fit is Fit.WORDS or line.cells[0] in repeated or (fit is not Fit.ROW and tuple(line.cells) in headers):
                self._refuse_another_table(at, names, rows)
                self.interruptions.append(line)
            elif fit is Fit.WRONG_WIDTH and not self.shape.width < len(line.cells) <= width:
                odd.append(line)
            else:
                rows.append(
                    line if len(line.cells) == width else line._replace(cells=(line.cells + [""] * width)[:width])
                )
        self._note_what_was_mended(first, last, width)
        return _without_settings_beside(rows, names, self.shape), odd

    def _refuse_another_table(self, at: int, names: list[str], rows: list[Line]) -> None:
        line = self.lines[at]
        after_a_blank = not any(self.lines[at - 1].cells) and self.lines[at - 1].number == line.number - 1
        before_a_row = self.fits[at + 1] is Fit.ROW or self.lines[at + 1].number > line.number + 1
        if not (after_a_blank and before_a_row and any(names) and self.shape.width > 1):
            return
        own = header.names_in(line, rows[:1], self.shape, self.separator)
        if own and own != names and (self.separator != " " or set(own) & set(names)):
            raise InputError(
                f"{self.label} has a second table, with other names, from line {line.number}. Pass "
                f"{in_python_and_shell(header=line.number)} to read that one, or save the first alone."
            )

    def _note_what_was_mended(self, first: int, last: int, width: int) -> None:
        inside = [at for at in range(first, last + 1) if self.fits[at] in _IN_TABLE]
        if longer := [self.given[at].number for at in inside if len(self.given[at].cells) > width]:
            self.notes.append(f"Left out stray separators or remarks on {listed_lines(longer)}.")
        if width == 1 and any(not self.lines[at].text.strip() for at in range(first, last)):
            self.notes.append("Blank lines were skipped. Write NaN where a sample is missing.")


def _without_settings_beside(rows: list[Line], names: list[str], shape: Shape) -> list[Line]:
    """Some oscilloscopes list their settings in columns beside the first rows."""
    settings = set()
    for column in range(shape.width - 1):
        key, value = [*rows[0].cells[column : column + 2]] if rows else ("", "")
        if (
            shape.kinds[column : column + 2] == (Kind.BLANK, Kind.BLANK)
            and is_word(key)
            and value
            and column < shape.valued[-1]
        ):
            settings |= {column, column + 1} | ({column + 2} - set(shape.valued))
    if not settings:
        return rows
    names[:] = ["" if column in settings else name for column, name in enumerate(names)]
    return [line._replace(cells=["" if c in settings else cell for c, cell in enumerate(line.cells)]) for line in rows]
