"""Numbers that a logger or an agency writes in place of a measurement."""

import numpy as np

from phasecast.arraytypes import BoolArray, FloatArray
from phasecast.data.columns import Columns
from phasecast.errors import InputError
from phasecast.reporting import counted

_NINES = np.array([float(f"{'9' * digits}.{'9' * decimals}") for digits in range(1, 10) for decimals in range(5)])
_USUAL = np.array([*-_NINES[1:], *_NINES[_NINES > 999], -6999, -7999, -8888, -888, -777, -7777])
# These may well be measured: the ends of a converter's range, and small codes.
_RANGE_ENDS = (32767, -32767, -32768, 65535, 2**31 - 1, -(2**31), 2**32 - 1)
_LESS_USUAL = np.array([*_NINES[(_NINES >= 99) & (_NINES <= 999)], 6999, 7999, -127, *_RANGE_ENDS])
# Such a value is suspect if it lies this many of the other values' ranges from their mean.
_FAR, _MUCH_FURTHER = 1.5, 5
# An overload code such as 9.9e37 is beyond the first size, and the second times that of every measurement.
_HUGE, _BEYOND_DOUBT = 1e15, 1e9
_FEWEST_LEVELS = 4


def without_fill_values(found: Columns, column: int, *, ask: bool) -> FloatArray:
    """With gaps for them, and a note. With `ask`, one that might be measured is a question instead."""
    table, values = found.table, found.numbers(column)
    known = table.layout.fill_values if table.layout else ()
    # Any such value is the least or the greatest.
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    is_suspect = np.isin(ends, np.concatenate([_USUAL, _LESS_USUAL, known])) | (np.abs(ends) >= _HUGE)
    if not is_suspect.any() or "nan" in map(str.lower, found.options.missing):
        return values
    sizes = np.abs(values)
    ordinary = sizes[sizes < _HUGE]
    certain = sizes >= _HUGE
    if not len(ordinary) or sizes[certain].min(initial=np.inf) / _BEYOND_DOUBT < ordinary.max() or not ordinary.any():
        certain[:] = False
    listed = np.isin(values, known)
    certain |= listed if listed.all() else _far(np.where(certain, np.nan, values), listed, _FAR)
    rest = np.where(certain, np.nan, values)
    usual, less_usual = np.isin(rest, _USUAL), np.isin(rest, _LESS_USUAL)
    far = _far(rest, usual | less_usual, _FAR) & usual
    # However wide the range of a flow, a code below zero stands out.
    far |= usual & (rest <= -99) & (rest / _MUCH_FURTHER < np.fmin.reduce(np.where(usual, np.nan, rest)))
    if len(np.unique(rest[~less_usual])) >= _FEWEST_LEVELS:
        far |= _far(rest, usual | less_usual, _MUCH_FURTHER)
    # One who has named some marks for gaps expects gaps.
    if ask and far.any() and not found.options.missing:
        row, marks = int(far.argmax()), [int(own) if own % 1 == 0 else float(own) for own in np.unique(values[far])]
        raise InputError(
            f"{table.place(row, column)} is {values[row]:.12g}, far from its other values. If that marks a gap, pass "
            f"{table.advice(missing=marks if len(marks) > 1 else marks[0])}; if it was measured, "
            f"{table.advice(missing='NaN')}."
        )
    if (gaps := certain | far).any():
        count = int(gaps.sum())
        table.notes.append(
            f'"{found.name(column)}" has {counted(count, "fill value")}, such as {values[gaps.argmax()]:.12g}, '
            f"taken as {'a gap' if count == 1 else 'gaps'}."
        )
    return np.where(gaps, np.nan, values)


def _far(values: FloatArray, marked: BoolArray, ranges: float) -> BoolArray:
    others = values[~marked & np.isfinite(values)]
    if not len(others):
        return np.zeros(len(values), bool)
    with np.errstate(all="ignore"):
        # A code lies further from zero than what is measured, unlike a pressure of 999.9 among others of 1013.
        return marked & (np.sign(values) * (values - others.mean()) > ranges * np.ptp(others))
