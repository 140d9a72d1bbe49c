"""The bulk of a long file, which pandas reads far faster than we could."""

import io
import re
from typing import Any

from phasecast.reading.cells import GAP_MARKS, Kind
from phasecast.reading.shape import COMMENT_MARKS, Shape

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?")


def iso_columns(cells: list[str]) -> list[int]:
    """Those of a row that pandas can turn into dates as it reads, with no doubt about layout or zone."""
    return [column for column, cell in enumerate(cells) if _ISO_DATE.fullmatch(cell)]


def read_plain_rows(text: str, shape: Shape, separator: str, decimal: str | None, dates: list[int]) -> Any:
    """A frame with a row for each line; None unless every line is a whole row with numbers where they belong."""
    import pandas as pd

    if "\0" in text or any(mark[0] in text and re.search(rf'(?m)^[ "]*{mark}', text) for mark in COMMENT_MARKS):
        return None
    numeric = [column for column, kind in enumerate(shape.kinds) if kind is Kind.NUMBER]
    # From 3.1 on, pandas always parses numbers exactly.
    exact = {"float_precision": "round_trip"} if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1) else {}
    try:
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            engine="c",
            sep=r"\s+" if separator == " " else separator,
            decimal=decimal or ".",
            header=None,
            dtype={column: object for column in range(shape.width) if column not in numeric + dates},
            parse_dates=dates,
            date_format="ISO8601",
            na_values=GAP_MARKS,
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            **exact,
        )
    except (ValueError, IndexError, OverflowError):
        return None
    # While the decimal mark is in doubt, only whole numbers are plain.
    allowed = dict.fromkeys(numeric, "if" if decimal else "i") | dict.fromkeys(dates, "M")
    dtypes = frame.dtypes.tolist()
    if len(dtypes) != shape.width or any(dtypes[column].kind not in kinds for column, kinds in allowed.items()):
        return None
    if '"' in text and len(frame) != text.count("\n"):
        return None
    # pandas fills up a short line with NaN.
    if frame[shape.width - 1].hasnans and not _all_as_wide(text, separator, len(frame), shape.width):
        return None
    return frame


def _all_as_wide(text: str, separator: str, rows: int, width: int) -> bool:
    if separator == " " or width == 1:
        return len(text.split()) == rows * width
    return text.count(separator) == rows * (width - 1)
