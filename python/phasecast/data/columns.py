"""A table's columns as numbers, converted when they are first needed."""

import functools
import re
from typing import Any

import numpy as np

from phasecast.arraytypes import FloatArray, IntArray
from phasecast.errors import InputError
from phasecast.reading import numerals
from phasecast.reading.cells import UNCALCULATED, Kind, is_word
from phasecast.reading.column_kinds import MOST_MARKS, kinds_of_columns, usual_affixes
from phasecast.reading.column_names import names_clock
from phasecast.reading.read_options import Column
from phasecast.reading.table import Table


class Columns:
    def __init__(self, table: Table) -> None:
        self.table, self.options = table, table.options
        self.missing = table.gap_marks
        self._numbers: dict[int, FloatArray] = {}
        self._codes: dict[int, IntArray] = {}
        self.kinds = kinds_of_columns(table)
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
            if self.missing:
                numeric_marks, _ = numerals.to_numbers([mark.replace(",", ".") for mark in self.missing], ".")
                values = np.where(np.isin(values, numeric_marks), np.nan, values)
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

    def _name_from_labels(self) -> None:
        """Serial monitors print "ax:1.2" or "ax: 1.2" on every line, in place of a header."""
        names = self.table.names
        for column in range(len(self)):
            if self.kinds[column] is Kind.NUMBER and not names[column] and self.table.columns[column].dtype == object:
                label = usual_affixes(self.table, column)[0]
                if not label and column and self.kinds[column - 1] is Kind.TEXT:
                    label, *others = set(map(str, self.table.examples(column - 1)))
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
        dates = (self.table.examples(column)[0] for column in range(len(self)) if self.kinds[column] is Kind.DATE)
        has_dotted_dates = any(re.match(r"\d+\.", str(date)) for date in dates)
        return has_dotted_dates or any(re.fullmatch(r"[-+]?\d+", str(cell)) for cell in cells)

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
        values, unread = numerals.to_numbers(cells, decimal or ".", self.missing, usual_affixes(self.table, column))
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
        if str(cell) in marks and len(marks) <= MOST_MARKS and isinstance(cell, str):
            return f"{holds}. If it marks a gap, pass {table.advice(missing=[*self.options.missing, *marks])}."
        if 2 * len(rows) > len(cells) and names_clock(table.names[column]):
            return f"{holds}. If it is a date, give its layout with date_format= (--date-format), as for strptime."
        if 2 * len(rows) > len(cells):
            return f"{holds}. Choose the variables without that column, with columns= (--columns)."
        damaged = [row for row in rows if str(cells[row]) not in marks]
        return f"{holds}. {table.way_to_leave_out(np.array(damaged or rows))}"
