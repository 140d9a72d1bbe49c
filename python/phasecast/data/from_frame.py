"""The runs in a pandas object that was given without the options of `pc.read`."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from phasecast import checks
from phasecast.data.columns import Columns
from phasecast.data.from_table import sources_in
from phasecast.data.source import Source
from phasecast.data.stamps import clock_of, parts_given
from phasecast.errors import InputError
from phasecast.reading.column_names import names_clock
from phasecast.reading.frames import frame_table
from phasecast.reading.read_options import NONE, ReadOptions
from phasecast.reading.table import Table


def sources_in_frame(
    frame: Any,
    t: Any,
    label: str,
    dt: float | None,
    variables: Sequence[str] | None,
    time_name: str,
    inputs: Sequence[str],
) -> list[Source]:
    checks.within_limit(f"The number of values in {label}", frame.size, checks.MAX_VALUES, "Use a part of it.")
    if frame.ndim == 2:
        checks.check_orientation(frame.shape, label)
    labels = [str(name) for name in frame.columns] if frame.ndim == 2 else []
    options = ReadOptions() if t is None else ReadOptions(time=(NONE,), run=(NONE,))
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
    options = dataclasses.replace(options, inputs=tuple(name for name in inputs if name in labels))
    sources = sources_in(frame_table(frame, label, options), dt=dt, guess=variables is None)
    return [dataclasses.replace(source, one_dimensional=frame.ndim == 1) for source in sources]


def stamps_in_text(cells: Any) -> Any:
    """Read as those of a column are."""
    import pandas as pd

    found = Columns(Table("t", [pd.Series(np.asarray(cells), dtype=object)], ["t"], ReadOptions(), is_frame=True))
    try:
        return clock_of(found, parts_given(found, [0])).stamps
    except InputError as error:
        fault = str(error).replace("t['t']", "t", 1).partition(". ")[0]
        raise InputError(f"{fault}. Convert the times with pandas.to_datetime.") from None
