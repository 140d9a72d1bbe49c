"""Numbers out of a column of text."""

import re
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from phasecast.arraytypes import BoolArray, FloatArray
from phasecast.reading.cells import QUANTITY, WRAPPING, is_blank

OTHER_MARK = {".": ",", ",": "."}
_GROUPS = r"[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+"
_MAY_BE_THOUSANDS = {mark: re.compile(rf"\D*{_GROUPS.format(marks=mark)}\D*") for mark in ".,"}
_GROUPED = {
    decimal: re.compile(r"(?<![\d.,])" + _GROUPS.format(marks=other + r"'’\s") + r"(?!\d)")
    for decimal, other in OTHER_MARK.items()
}
_LAST_MARK = re.compile(r"([.,])\d[^.,]*$")
_FORTRAN_EXPONENT = re.compile(r"(?<=\d)(?:[dD](?=[-+]?\d+$)|(?=[-+]\d{3}$))")


def decimal_mark(cells: Iterable[Any]) -> str | None:
    """That of the first cell that can be read in only one way."""
    for cell in cells:
        if isinstance(cell, str) and (last := _LAST_MARK.search(cell)):
            if not _MAY_BE_THOUSANDS[last[1]].fullmatch(cell):
                return last[1]
            if cell.count(last[1]) > 1:
                return OTHER_MARK[last[1]]
    return None


def doubtful_row(cells: Any, points_may_group: bool) -> int | None:
    """In a column with no `decimal_mark`: the first cell whose mark may as well group thousands."""
    marks = (_LAST_MARK.search(cell) if isinstance(cell, str) else None for cell in cells)
    return next((row for row, last in enumerate(marks) if last and (last[1] == "," or points_may_group)), None)


def affixes(cells: Iterable[Any]) -> tuple[str, str]:
    """The label and the unit of the first number that has either."""
    for cell in cells:
        found = QUANTITY.fullmatch(cell.strip(WRAPPING)) if isinstance(cell, str) else None
        if found and (found["label"] or found["unit"]):
            return (found["label"] or "").strip(), (found["unit"] or "").strip()
    return "", ""


def to_numbers(
    cells: Any, decimal: str, missing: Collection[str] = (), around: tuple[str, str] = ("", "")
) -> tuple[FloatArray, BoolArray]:
    """The values of an array of objects, and which cells are neither a number nor a gap."""
    if decimal == ".":
        try:
            return np.array(cells, dtype=float), np.zeros(len(cells), bool)
        except (ValueError, TypeError, OverflowError):
            pass
    found = [_number(cell, decimal, missing, around) for cell in cells]
    return np.array(found, dtype=float), np.array([number is None for number in found], dtype=bool)


def _number(cell: Any, decimal: str, missing: Collection[str], around: tuple[str, str]) -> float | None:
    if not isinstance(cell, str):
        return _float(cell)
    if OTHER_MARK[decimal] not in cell and (plain := _float(cell.replace(",", "."))) is not None:
        return plain
    text = cell.strip(WRAPPING).removeprefix(around[0]).removesuffix(around[1]).strip()
    if is_blank(text) or text in missing or cell.strip() in missing:
        return np.nan
    text = _GROUPED[decimal].sub(lambda grouped: re.sub(r"\D", "", grouped[0]), text)
    if OTHER_MARK[decimal] in text:
        return None
    text = re.sub(r"^([-+]) ", r"\1", text.replace("−", "-")).replace(",", ".").replace("∞", "inf")
    return _float(_FORTRAN_EXPONENT.sub("e", text) if "." in text else text)


def _float(cell: Any) -> float | None:
    try:
        return None if isinstance(cell, complex | np.complexfloating) else float(cell)
    except (ValueError, TypeError, OverflowError):
        return None
