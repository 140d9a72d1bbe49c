"""What a whole column holds."""

import datetime
import numbers
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from phasecast.reading.cells import QUANTITY, WRAPPING, Kind, kind_of
from phasecast.reading.column_names import names_clock, names_time
from phasecast.reading.dates import in_layout
from phasecast.reading.durations import DOTTED_TIME
from phasecast.reading.numerals import affixes
from phasecast.reading.table import EXAMPLES, Table

#: A column with more different words than this has labels or remarks, not marks for gaps.
MOST_MARKS = 5
_HAS_A_DECIMAL = re.compile(r"\W{0,2}\d+[.,]\d|.*\d[.,]\d+\W{0,2}$")


def kinds_of_columns(table: Table) -> list[Kind]:
    """None is a `QUANTITY`: such a column holds numbers or labels."""
    columns = range(len(table.columns))
    kinds = [_kind(table, column) for column in columns]
    if (layout := table.options.date_format) and not {Kind.DATE, Kind.DURATION} & set(kinds):
        fitting = [own for own in columns if all(in_layout(cell, layout) for cell in table.examples(own)[:3])]
        if fitting:
            kinds[max(fitting, key=lambda own: names_clock(table.names[own]))] = Kind.DATE
    for column in columns[1:]:
        # 18.00.00 looks like a date, but beside one it is the time.
        is_second_date = kinds[column - 1] is kinds[column] is Kind.DATE
        if is_second_date and all(DOTTED_TIME.fullmatch(str(cell)) for cell in table.examples(column)):
            kinds[column] = Kind.DURATION
    return kinds


def usual_affixes(table: Table, column: int) -> tuple[str, str]:
    """The label and the unit of a column's numbers, if more than a few have them."""
    examples = table.examples(column)
    counts = Counter(map(_kind_of_object, examples))
    return affixes(examples) if 2 * counts[Kind.QUANTITY] > counts[Kind.NUMBER] else ("", "")


def _kind(table: Table, column: int) -> Kind:
    cells = table.columns[column]
    if cells.dtype.kind in "Mm":
        return Kind.DATE if cells.dtype.kind == "M" else Kind.DURATION
    if cells.dtype.kind in "biufc":
        values = cells.to_numpy()
        return Kind.BLANK if np.isnan(values[0]) and np.isnan(values).all() else Kind.NUMBER
    known = _filled(table.examples(column), table) or _filled(cells.astype(str).unique()[:EXAMPLES], table)
    if not known:
        return Kind.BLANK
    counts = Counter(kind for _, kind in known)
    words = {str(cell) for cell, kind in known if kind is Kind.TEXT}

    def are_most(count: int) -> bool:
        return 2 * count > len(known)

    for kind in (Kind.DATE, Kind.DURATION, Kind.NUMBER):
        if are_most(counts[kind]):
            return kind
    if counts[Kind.NUMBER] and len(words) <= MOST_MARKS:
        return Kind.NUMBER
    if are_most(counts[Kind.QUANTITY]) and _are_measured([cell for cell, kind in known if kind is Kind.QUANTITY]):
        return Kind.NUMBER
    # Dates and numbers in a form that is not known must be asked about, not passed over.
    if names_time(table.names[column]) and len(words) > 1 and all(re.search(r"\d", word) for word in words):
        return Kind.DATE
    return Kind.NUMBER if are_most(sum(bool(_HAS_A_DECIMAL.match(word)) for word in words)) else Kind.TEXT


def _filled(cells: Iterable[Any], table: Table) -> list[tuple[Any, Kind]]:
    marks = table.gap_marks
    found = ((cell, _kind_of_object(cell)) for cell in cells if not (isinstance(cell, str) and cell in marks))
    return [(cell, kind) for cell, kind in found if kind is not Kind.BLANK]


def _kind_of_object(cell: Any) -> Kind:
    if isinstance(cell, str):
        return kind_of(cell.strip())
    if isinstance(cell, numbers.Number | np.bool_):
        return Kind.NUMBER if cell == cell else Kind.BLANK
    if isinstance(cell, datetime.time | datetime.timedelta):
        return Kind.DURATION
    return Kind.DATE if hasattr(cell, "year") else Kind.BLANK if cell is None else Kind.TEXT


def _are_measured(quantities: list[str]) -> bool:
    """Unlike the labels 1A and 2B, as 12 V and 13 V are, or 1.5 V and 900.0 mV."""
    parts = [QUANTITY.fullmatch(cell.strip(WRAPPING)) for cell in quantities]
    found = [part for part in parts if part]
    return len({(part["label"], part["unit"]) for part in found}) == 1 or any("." in part["number"] for part in found)
