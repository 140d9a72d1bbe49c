"""Values, times and names out of arrays, lists and pandas objects."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast import checks
from phasecast.arraytypes import Data, FloatArray, IntArray
from phasecast.data.calendar import holds_dates
from phasecast.errors import InputError
from phasecast.reading.cells import names_time


@dataclass(frozen=True)
class Source:
    """One run as it was given."""

    values: FloatArray
    label: str
    stamps: Any = None
    names: tuple[str, ...] | None = None
    time_name: str | None = None
    one_dimensional: bool = False
    #: The stamps are a frame's row numbers, which `dt` scales.
    counts_rows: bool = False
    #: For a file, the line that each row came from.
    lines: IntArray | None = None

    def place(self, row: int) -> str:
        return f"{self.label}, row {row}" if self.lines is None else f"{self.label}, line {self.lines[row]}"


def unpack(data: Data, t: Any, label: str) -> Source:
    if hasattr(data, "iloc"):
        return _unpack_pandas(data, t, label)
    if isinstance(t, str):
        raise InputError(f"t={t!r} names a column, but {label} is not a DataFrame. Pass the times themselves.")
    values = checks.real_array(label, data, allow_missing=True)
    return Source(checks.sample_table(values, label), label, t, one_dimensional=values.ndim == 1)


def _unpack_pandas(data: Any, t: Any, label: str) -> Source:
    frame = data if data.ndim == 2 else data.to_frame("x" if data.name is None else data.name)
    time_name, counts_rows = None, False
    if t is None and data.ndim == 2 and not holds_dates(frame.index):
        parts = {str(name).lower(): name for name in frame.columns if str(name).lower() in ("year", "month", "day")}
        if {"year", "month"} <= parts.keys():
            import pandas as pd

            t = pd.to_datetime(
                pd.DataFrame({"day": 1} | {part: frame[name] for part, name in parts.items()}), errors="coerce"
            )
            frame = frame.drop(columns=list(parts.values()))
        else:
            t = _time_column(frame)
    if isinstance(t, str):
        if t not in frame.columns:
            raise InputError(f"{label} has no column {t!r}. Its columns are {', '.join(map(str, frame.columns))}.")
        time_name, t, frame = t, frame[t], frame.drop(columns=t)
    elif t is None and _index_holds_times(frame.index, label):
        t, time_name = frame.index, None if frame.index.name is None else str(frame.index.name)
        counts_rows = t.dtype.kind in "iu" and not names_time(time_name)
    if not frame.size:
        raise InputError(f"{label} is empty.")
    columns = [
        checks.real_array(f"{label}[{name!r}]", column.to_numpy(), allow_missing=True) for name, column in frame.items()
    ]
    values = checks.sample_table(np.column_stack(columns), label)
    return Source(
        values,
        label,
        stamps=t,
        names=tuple(map(str, frame.columns)),
        time_name=time_name,
        one_dimensional=data.ndim == 1,
        counts_rows=counts_rows,
    )


def _time_column(frame: Any) -> str | None:
    """A column of dates, or one that is called time and only increases; never a column of data."""
    for name, column in frame.items():
        increasing = column.dtype.kind in "iufm" and column.is_monotonic_increasing
        if isinstance(name, str) and (holds_dates(column) or (names_time(name) and increasing)):
            return name
    return None


def _index_holds_times(index: Any, label: str) -> bool:
    if index.nlevels > 1:
        raise InputError(f"{label} has a MultiIndex. Give its runs separately, with pc.Recording.from_runs([...]).")
    if index.dtype.kind in "iu":
        return not np.array_equal(index, np.arange(len(index)))
    if index.dtype.kind in "fm" or holds_dates(index):
        return True
    if len(index):
        raise InputError(
            f"The index of {label} holds {index[0]!r}, which is not a time. Convert it with pandas.to_datetime, or "
            "drop it with reset_index(drop=True)."
        )
    return False
