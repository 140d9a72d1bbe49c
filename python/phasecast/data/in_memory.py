"""The runs in an array, a list or a frame."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from phasecast import checks
from phasecast.arraytypes import Data
from phasecast.data.columns import Columns
from phasecast.data.from_table import sources_in
from phasecast.data.source import Source
from phasecast.data.stamps import clock_of, parts_given
from phasecast.errors import InputError
from phasecast.reading.column_names import names_clock
from phasecast.reading.frames import as_pandas, frame_table
from phasecast.reading.read_options import NONE, ReadOptions
from phasecast.reading.table import Table


def unpack(
    data: Data,
    t: Any,
    label: str,
    *,
    dt: float | None = None,
    variables: Sequence[str] | None = None,
    time_name: str = "",
) -> list[Source]:
    """One run, or those of a long table.

    `variables` and `time_name` are those of a record that the data continue.
    """
    if (frame := as_pandas(data, label)) is not None:
        return _from_frame(frame, t, label, dt, variables, time_name)
    if isinstance(t, str):
        raise InputError(f"t={t!r} names a column, but {label} is not a DataFrame. Pass the times themselves.")
    values = checks.real_array(label, data, allow_missing=True)
    return [Source(checks.sample_table(values, label), label, as_stamps(t), one_dimensional=values.ndim == 1)]


def as_stamps(t: Any) -> Any:
    """Times that are text are read as those in a file are. Any others stay as they are."""
    if t is None or np.ndim(t) != 1:
        return t
    given = as_pandas(t, "t")
    if not isinstance(next(iter(t if given is None else given), None), str):
        return t if given is None else given
    import pandas as pd

    table = Table("t", [pd.Series(np.asarray(t), dtype=object)], ["t"], ReadOptions(), is_frame=True)
    found = Columns(table)
    return clock_of(found, parts_given(found, [0])).stamps


def _from_frame(
    frame: Any, t: Any, label: str, dt: float | None, variables: Sequence[str] | None, time_name: str
) -> list[Source]:
    checks.within_limit(f"The number of values in {label}", frame.size, checks.MAX_VALUES, "Use a part of it.")
    if frame.ndim == 2:
        checks.check_orientation(frame.shape, label)
    labels = [str(name) for name in frame.columns] if frame.ndim == 2 else []
    has_times = t is not None and not isinstance(t, str)
    options = ReadOptions(time=(NONE,), run=(NONE,)) if has_times else ReadOptions()
    if isinstance(t, str):
        if t not in labels and t not in frame.index.names:
            raise InputError(f"{label} has no column {t!r}. Its columns are {', '.join(labels)}.")
        options = ReadOptions(time=(t,))
    elif t is None and time_name in labels and time_name not in (variables or ()) and not names_clock(time_name):
        # The record's clock was known by its spacing, which a few rows do not show.
        options = ReadOptions(time=(time_name,))
    if frame.ndim == 1:
        options = dataclasses.replace(options, columns=(1,))
    elif variables and set(variables) <= set(labels):
        options = dataclasses.replace(options, columns=tuple(variables))
    sources = sources_in(frame_table(frame, label, options), dt=dt, guess=variables is None)
    sources = [dataclasses.replace(source, one_dimensional=frame.ndim == 1) for source in sources]
    return [dataclasses.replace(sources[0], stamps=as_stamps(t))] if has_times else sources
