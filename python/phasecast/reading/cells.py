"""Numbers and dates out of a column of text."""

import re
import warnings
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.errors import InputError

#: Says where a row of the column is, for a message.
Place = Callable[[int], str]

_BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "missing"})
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_NUMBER = re.compile(r"[-+−]?(?:[.,]?\d[\d.,'\s]*(?:[ed][-+]?\d+)?|inf(?:inity)?)", re.IGNORECASE)
_DATE = re.compile(
    rf"(?:\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}|\d{{4}}[-/]\d\d?|\d\d?/\d{{4}}|\d{{4}}-?Q[1-4]"
    rf"|(?:\d\d?[-\s])?{_MONTH}[-\s](?:\d\d?,?\s)?\d{{2,4}})(?:,?[T\s]\d\d?:.*)?",
    re.IGNORECASE,
)
_TIME_OF_DAY = re.compile(r"\d+:\d\d(?::\d\d(?:[.,]\d+)?)?")
_GROUPED = {mark: rf"[-+]?[1-9]\d{{0,2}}(?:{re.escape(mark)}\d{{3}})+" for mark in ".,"}
_TIME_NAME = re.compile(
    r"(t|time|times|timestamp|date|datetime|year|yr|month|week|day|hour|minute|second|sec|epoch|step|sample|index)s?"
    r"([\s_(\[/,].*)?",
    re.IGNORECASE,
)


def names_time(name: object) -> bool:
    return bool(_TIME_NAME.fullmatch(str(name).strip()))


def is_blank(cell: str) -> bool:
    return cell.lower() in _BLANKS


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and not _DATE.fullmatch(cell)


def is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _DATE.fullmatch(cell) or _TIME_OF_DAY.fullmatch(cell))


def kind_of(column: Any) -> str:
    """What most of a column holds: "number", "date", "time of day", "text" or "nothing"."""
    if column.dtype.kind in "iuf":
        return "number"
    cells = column.astype(str).str.strip()
    sample = cells[~cells.str.lower().isin(_BLANKS)].iloc[:: max(len(cells) // 200, 1)]
    if sample.empty:
        return "nothing"
    for kind, pattern in (("date", _DATE), ("time of day", _TIME_OF_DAY)):
        if sample.map(lambda cell, pattern=pattern: bool(pattern.fullmatch(cell))).mean() > 0.5:
            return kind
    # Units or marks beside the digits do not make a column a label: reading it must fail, not skip it.
    return "number" if sample.str.contains(r"^\W{0,2}\d").any() else "text"


def decimal_mark(columns: list[tuple[Any, Place]], separator: str) -> str:
    """The decimal mark of a file's columns of numbers, if their text settles it."""
    doubt = None
    for column, place in columns:
        if column.dtype.kind in "iuf":
            if column.dtype.kind == "f":
                return "."
            continue
        cells = column.astype(str).str.strip()
        for mark, other in (",.", ".,"):
            marked = cells.str.contains(rf"\d*{re.escape(mark)}\d[^{other}]*$").to_numpy(bool)
            if (marked & ~cells.str.fullmatch(_GROUPED[mark]).to_numpy(bool)).any():
                return mark
            whole_too = bool(cells.str.fullmatch(r"[-+]?\d+").any())
            if marked.any() and (mark == "," or (separator == ";" and whole_too)):
                doubt = doubt or (place(int(marked.argmax())), cells.iloc[marked.argmax()], mark, other)
    if doubt:
        where, cell, mark, other = doubt
        raise InputError(
            f'{where} holds "{cell}", where "{mark}" may mark decimals or thousands. '
            f"Pass decimal='{mark}' (--decimal {mark}) for decimals, or decimal='{other}' for thousands."
        )
    return "."


def to_numbers(column: Any, decimal: str, missing: Collection[str], place: Place) -> FloatArray:
    if column.dtype.kind in "iuf":
        values = np.array(column, dtype=float)
    else:
        given = column.astype(str).str.strip()
        grouping = re.escape("," if decimal == "." else ".")
        text = given.mask(given.str.lower().isin(_BLANKS) | given.isin(missing), "nan")
        text = text.str.replace(rf"(?<=\d)[{grouping}'\s\xa0\u202f](?=\d{{3}}(?!\d))", "", regex=True)
        if decimal == ",":
            text = text.str.replace(".", "?").str.replace(",", ".")
        text = text.str.replace("−", "-").str.replace(r"(?<=\d)[dD](?=[-+]?\d)", "e", regex=True)
        try:
            values = text.to_numpy(object).astype(float)
        except ValueError:
            row = next(row for row, cell in enumerate(text) if _float(cell) is None)
            cell = given.iloc[row]
            raise InputError(
                f'{place(row)} holds "{cell}", which is not a number. '
                f"If it marks a gap, pass missing='{cell}' (--missing '{cell}')."
            ) from None
    for mark in missing:
        values[values == _float(mark.replace(decimal, "."))] = np.nan
    if (infinite := np.isinf(values)).any():
        raise InputError(f"{place(int(infinite.argmax()))} is infinite. If that marks a gap, pass --missing inf.")
    return values


def to_dates(column: Any, date_format: str | None, place: Place) -> Any:
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    text = column.astype(str).str.strip()
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(text.iloc[row], dayfirst=first) for first in (False, True) for row in (0, -1)]
    short_years = [mark.join(parts) for mark in "/.-" for parts in (("%m", "%d", "%y"), ("%d", "%m", "%y"))]
    layouts = [layout for layout in dict.fromkeys([*guesses, *short_years, "%b-%y", "%d-%b-%y"]) if layout]
    if date_format or re.match(r"\d{4}\D", text.iloc[0]):
        layouts = [date_format or ("mixed" if "Q" in text.iloc[0].upper() else "ISO8601")]
    in_utc = text.str.extract(r":\d\d(?:\.\d+)?\s?([-+]\d\d:?\d\d)$")[0].nunique() > 1
    try:
        readings = {layout: pd.to_datetime(text, format=layout, errors="coerce", utc=in_utc) for layout in layouts}
    except ValueError as error:
        raise InputError(f"{place(0)}: the dates cannot be read: {error}") from None
    whole = {layout: dates for layout, dates in readings.items() if not dates.hasnans}
    if not whole:
        row = int(min(readings.values(), key=lambda dates: dates.isna().sum()).isna().argmax())
        raise InputError(
            f'{place(row)} holds "{text.iloc[row]}", which is not a date like the others. '
            "Mend it, or give the layout with date_format= (--date-format)."
        )
    ordered = {layout: d for layout, d in whole.items() if d.is_monotonic_increasing or d.is_monotonic_decreasing}
    (layout, dates), *others = (ordered or whole).items()
    for other, other_dates in others:
        if (differs := (dates != other_dates).to_numpy()).any():
            row = int(differs.argmax())
            raise InputError(
                f'{place(row)} holds "{text.iloc[row]}", which may have the day or the month first. '
                f"Pass date_format='{layout}' or '{other}' (--date-format)."
            )
    return pd.DatetimeIndex(dates)


def to_durations(column: Any, place: Place) -> Any:
    import pandas as pd

    text = column.astype(str).str.strip().str.replace(",", ".")
    durations = pd.to_timedelta(text.mask(text.str.count(":") == 1, text + ":00"), errors="coerce")
    if durations.hasnans:
        row = int(durations.isna().argmax())
        raise InputError(f'{place(row)} holds "{text.iloc[row]}", which is not a time of day like the others.')
    return pd.TimedeltaIndex(durations)


def _float(cell: str) -> float | None:
    try:
        return float(cell)
    except ValueError:
        return None
