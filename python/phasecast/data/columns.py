"""A table's columns as numbers, converted when they are first needed."""

import datetime
import functools
import numbers
import re
from collections import Counter
from typing import Any

import numpy as np

from phasecast.arraytypes import FloatArray, IntArray
from phasecast.errors import InputError
from phasecast.reading import numerals
from phasecast.reading.cells import QUANTITY, UNCALCULATED, WRAPPING, Kind, is_word, kind_of
from phasecast.reading.column_names import names_clock, names_time
from phasecast.reading.dates import in_layout
from phasecast.reading.durations import DOTTED_TIME
from phasecast.reading.read_options import Column
from phasecast.reading.table import Table

# A column's kind is judged from this many of its cells.
_EXAMINED = 100
# A column with more different words than this has labels or remarks, not marks for gaps.
_MOST_MARKS = 5


class Columns:
    def __init__(self, table: Table) -> None:
        self.table, self.options = table, table.options
        self.missing = (*self.options.missing, *(table.layout.gap_marks if table.layout else ()))
        self._numbers: dict[int, FloatArray] = {}
        self._codes: dict[int, IntArray] = {}
        self.kinds = [self._kind(column) for column in range(len(table.columns))]
        self._find_times_in_disguise()
        if table.lines is not None:
            self._name_from_labels()

    def __len__(self) -> int:
        return len(self.kinds)

    def name(self, column: int) -> str:
        """As a variable. No two are the same."""
        names, number = self.table.names, column - self.table.index_levels
        if not names[column]:
            return str(number) if self.table.is_frame else "x" if len(names) == 1 else f"x{number + 1}"
        is_unique = names[self.table.index_levels :].count(names[column]) <= 1 or number < 0
        return names[column] if is_unique else f"{names[column]} ({number + 1})"

    def reference(self, column: int) -> Column:
        """As an option's value."""
        name = self.name(column)
        is_plain = self.table.names[column] and "," not in name and self.find(name) == [column]
        return name if is_plain else column - self.table.index_levels + 1

    def find(self, wanted: object) -> list[int]:
        """A column by its name or its number from 1, or those of a matrix by its name."""
        text, levels = str(wanted).strip(), self.table.index_levels
        if isinstance(wanted, str):
            if named := [column for column in range(len(self)) if self.name(column) in (wanted, text)]:
                return named[-1:]
            if text in self.table.matrices:
                return self.table.matrices[text]
        if text.isascii() and text.isdecimal() and 1 <= int(text[:18]) <= len(self) - levels:
            return [levels + int(text) - 1]
        known = f"{', '.join(map(self.table.title, range(levels, len(self))))}, or " if any(self.table.names) else ""
        raise InputError(
            f"{self.table.label} has no column {wanted!r}. Give {known}a number from 1 to {len(self) - levels}."
        )

    def examples(self, column: int) -> list[Any]:
        """Some cells from all over a column."""
        return list(self.table.columns[column].to_numpy()[:: len(self.table) // _EXAMINED + 1])

    def codes(self, column: int) -> IntArray:
        """A number for each different cell. A label that is given only on its first row holds until the next."""
        import pandas as pd

        if column not in self._codes:
            numbers = self.numbers_or_none(column)
            codes, labels = pd.factorize(self.table.columns[column].to_numpy() if numbers is None else numbers)
            blank = np.isin(codes, [-1, *np.flatnonzero(labels == "")]) if labels.dtype == object else codes < 0
            if blank.any():
                codes = pd.factorize(pd.Series(codes).mask(blank).ffill().bfill())[0]
            self._codes[column] = codes
        return self._codes[column]

    def numbers(self, column: int) -> FloatArray:
        """Not to be changed, as it may be the user's own array."""
        if column not in self._numbers:
            values = self._converted(column)
            marks = [
                mark
                for mark in numerals.to_numbers([own.replace(",", ".") for own in self.missing], ".")[0]
                if mark == mark
            ]
            if marks:
                values = np.where(np.isin(values, marks), np.nan, values)
            if (infinite := np.isinf(values)).any():
                marks = [*self.options.missing, *map(str, np.unique(values[infinite]))]
                raise InputError(
                    f"{self.table.place(int(infinite.argmax()), column)} is infinite. If that marks a gap, pass "
                    f"{self.table.advice(missing=marks)}."
                )
            self._numbers[column] = values
        return self._numbers[column]

    def numbers_or_none(self, column: int) -> FloatArray | None:
        """For guessing a role, where a column that cannot be read may never be needed."""
        try:
            return self.numbers(column) if self.kinds[column] is Kind.NUMBER else None
        except InputError:
            return None

    def _kind(self, column: int) -> Kind:
        import pandas as pd

        cells = self.table.columns[column]
        if cells.dtype.kind in "Mm":
            return Kind.DATE if cells.dtype.kind == "M" else Kind.DURATION
        if cells.dtype.kind in "biufc":
            values = cells.to_numpy()
            return Kind.BLANK if values[0] != values[0] and np.isnan(values).all() else Kind.NUMBER
        known = self._with_kinds(self.examples(column)) or self._with_kinds(pd.unique(cells.astype(str))[:_EXAMINED])
        counts = Counter(kind for _, kind in known)
        words = {str(cell) for cell, kind in known if kind is Kind.TEXT}
        if not known:
            return Kind.BLANK
        for kind in (Kind.DATE, Kind.DURATION):
            if 2 * counts[kind] > len(known):
                return kind
        if counts[Kind.NUMBER] and (len(words) <= _MOST_MARKS or 2 * counts[Kind.NUMBER] > len(known)):
            return Kind.NUMBER
        quantities = [cell for cell, kind in known if kind is Kind.QUANTITY]
        if 2 * len(quantities) > len(known) and _are_measured(quantities):
            return Kind.NUMBER
        # Numbers in a form that is not known must be asked about, not passed over. So must dates.
        if 2 * sum(bool(re.match(r"\W{0,2}\d+[.,]\d|.*\d[.,]\d+\W{0,2}$", word)) for word in words) > len(known):
            return Kind.DATE if names_time(self.table.names[column]) else Kind.NUMBER
        is_unknown_date = names_time(self.table.names[column]) and not any(map(str.isalpha, words)) and len(words) > 1
        return Kind.DATE if is_unknown_date and all(any(map(str.isdigit, word)) for word in words) else Kind.TEXT

    def _find_times_in_disguise(self) -> None:
        """Dates that only `date_format` shows to be so, and times of day such as 18.00.00 beside a date."""
        if (layout := self.options.date_format) and not {Kind.DATE, Kind.DURATION} & set(self.kinds):
            fitting = [
                column
                for column in range(len(self))
                if all(in_layout(cell, layout) for cell in self.examples(column)[:3])
            ]
            for column in sorted(fitting, key=lambda own: not names_clock(self.table.names[own]))[:1]:
                self.kinds[column] = Kind.DATE
        for column in range(1, len(self)):
            is_second_date = self.kinds[column - 1 : column + 1] == [Kind.DATE, Kind.DATE]
            if is_second_date and all(DOTTED_TIME.fullmatch(str(cell)) for cell in self.examples(column)):
                self.kinds[column] = Kind.DURATION

    def _with_kinds(self, cells: Any) -> list[tuple[Any, Kind]]:
        found = (
            (cell, _kind_of_object(cell)) for cell in cells if not (isinstance(cell, str) and cell in self.missing)
        )
        return [(cell, kind) for cell, kind in found if kind is not Kind.BLANK]

    def _name_from_labels(self) -> None:
        """Serial monitors print "ax:1.2" or "ax: 1.2" on every line, in place of a header."""
        names = self.table.names
        for column in range(len(self)):
            if self.kinds[column] is Kind.NUMBER and not names[column] and self.table.columns[column].dtype == object:
                label = numerals.affixes(self.examples(column))[0]
                if not label and column and self.kinds[column - 1] is Kind.TEXT:
                    label, *others = set(map(str, self.examples(column - 1)))
                    label = "" if others else label
                names[column] = label[:-1].strip() if label.endswith((":", "=")) else ""

    @functools.cached_property
    def _decimal_of_others(self) -> str | None:
        texts = (
            cells
            for cells, kind in zip(self.table.columns, self.kinds, strict=True)
            if kind is Kind.NUMBER and cells.dtype == object
        )
        printed = (row[c] for row in self.table.printed for c in range(len(row)) if self.kinds[c] is Kind.NUMBER)
        return numerals.decimal_mark(printed) or next(filter(None, map(numerals.decimal_mark, texts)), None)

    def _points_may_group(self, cells: Any) -> bool:
        """Only beside the semicolons of such a locale, where 1.234 stands by 987 or the dates have points too."""
        if self.table.separator != ";":
            return False
        dates = (self.examples(column)[0] for column in range(len(self)) if self.kinds[column] is Kind.DATE)
        return any(re.match(r"\d+\.", str(date)) for date in dates) or any(
            re.fullmatch(r"[-+]?\d+", str(cell)) for cell in cells
        )

    def _converted(self, column: int) -> FloatArray:
        cells = self.table.columns[column]
        if cells.dtype.kind in "biuf":
            return np.asarray(cells.to_numpy(), dtype=float)
        cells = cells.to_numpy(dtype=object)
        decimal = self.options.decimal or numerals.decimal_mark(cells) or self._decimal_of_others
        if decimal is None and (row := numerals.doubtful_row(cells, self._points_may_group(cells))) is not None:
            mark = "," if "," in cells[row] else "."
            raise InputError(
                f'{self.table.place(row, column)} holds "{cells[row]}", where "{mark}" may mark decimals or thousands. '
                f"Pass {self.table.advice(decimal=mark)} for decimals, or "
                f"{self.table.advice(decimal=numerals.OTHER_MARK[mark])} for thousands."
            )
        examples = self.examples(column)
        around = (
            numerals.affixes(examples)
            if 2 * sum(_kind_of_object(cell) is Kind.QUANTITY for cell in examples)
            > sum(_kind_of_object(cell) is Kind.NUMBER for cell in examples)
            else ("", "")
        )
        values, unread = numerals.to_numbers(cells, decimal or ".", self.missing, around)
        if unread.any():
            rows = np.flatnonzero(unread)
            raise InputError(f"{self.table.place(rows[0], column)} {self._fault(column, cells, rows, decimal or '.')}")
        return values

    def _fault(self, column: int, cells: Any, rows: IntArray, decimal: str) -> str:
        """What is wrong with the first of these rows, and a way out that loses no measurement unsaid."""
        cell, table = cells[rows[0]], self.table
        if isinstance(cell, complex | np.complexfloating):
            return f"is complex: {cell}. Give the real and imaginary parts as two columns."
        if cell == UNCALCULATED:
            return "has a formula with no stored value. Open the workbook in a spreadsheet and save it again."
        holds = f'holds "{cell}", which is not a number'
        other = numerals.OTHER_MARK[decimal]
        if not numerals.to_numbers(cells, other, self.missing)[1].any():
            return f'{holds} if "{decimal}" marks decimals. Pass {table.advice(decimal=other)}.'
        marks = list(
            dict.fromkeys(own for own in map(str, cells[rows]) if is_word(own) and not any(map(str.isdigit, own)))
        )
        if str(cell) in marks and len(marks) <= _MOST_MARKS and isinstance(cell, str):
            return f"{holds}. If it marks a gap, pass {table.advice(missing=[*self.options.missing, *marks])}."
        if 2 * len(rows) > len(cells) and names_clock(table.names[column]):
            return f"{holds}. If it is a date, give its layout with date_format= (--date-format), as for strptime."
        if 2 * len(rows) > len(cells):
            return f"{holds}. Choose the variables without that column, with columns= (--columns)."
        damaged = [row for row in rows if str(cells[row]) not in marks]
        return f"{holds}. {table.way_to_leave_out(np.array(damaged or rows))}"


def _kind_of_object(cell: Any) -> Kind:
    if isinstance(cell, str):
        return kind_of(cell.strip())
    if isinstance(cell, numbers.Number | np.bool_):
        return Kind.NUMBER if cell == cell else Kind.BLANK
    if isinstance(cell, datetime.time | datetime.timedelta):
        return Kind.DURATION
    return Kind.DATE if hasattr(cell, "year") else Kind.BLANK if cell is None else Kind.TEXT


def _are_measured(quantities: list[str]) -> bool:
    """ "1A" and "2B" are labels. "12 V" and "13 V" are not, nor are "1.5 V" and "900.0 mV"."""
    parts = [QUANTITY.fullmatch(cell.strip(WRAPPING)) for cell in quantities]
    found = [part for part in parts if part]
    return len({(part["label"], part["unit"]) for part in found}) == 1 or any("." in part["number"] for part in found)
