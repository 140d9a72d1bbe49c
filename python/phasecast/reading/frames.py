"""The table in a pandas object."""

from typing import Any

import numpy as np

from phasecast.errors import InputError
from phasecast.reading.read_options import ReadOptions
from phasecast.reading.table import Table


def frame_table(data: Any, label: str, options: ReadOptions) -> Table:
    """Of a Series or a DataFrame. An index that does more than number the rows from 0 becomes the first columns."""
    import pandas as pd

    if not data.size:
        raise InputError(f"{label} is empty.")
    index = data.index
    levels = [] if _only_numbers_rows(index) else [index.get_level_values(level) for level in range(index.nlevels)]
    named = list(data.items()) if data.ndim == 2 else [("x" if data.name is None else data.name, data)]
    columns = [*map(pd.Series, levels), *(column for _, column in named)]
    # Columns that are numbered from 0 have no names of their own.
    numbered = data.ndim == 2 and [name for name, _ in named] == list(range(len(named)))
    names = ["" if level.name is None else str(level.name) for level in levels]
    names += ["" if numbered else str(name) for name, _ in named]
    return Table(label, list(map(_plain, columns)), names, options, is_frame=True, index_levels=len(levels))


def _only_numbers_rows(index: Any) -> bool:
    return bool(index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index))))


def _plain(column: Any) -> Any:
    """With a NumPy type, or with dates in a zone."""
    import pandas as pd

    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        return column
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if column.dtype.kind == "M":
        return pd.Series(pd.DatetimeIndex(column if isinstance(column.dtype, pd.DatetimeTZDtype) else column.tolist()))
    if column.dtype.kind in "biuf":
        return pd.Series(column.to_numpy(dtype=float, na_value=np.nan))
    objects = pd.Series(column.to_numpy(dtype=object, na_value=np.nan), dtype=object)
    if isinstance(objects.iloc[objects.notna().argmax()], str):
        return objects
    inferred = objects.infer_objects()
    return (
        objects if inferred.dtype.kind == "O" and not isinstance(inferred.dtype, pd.PeriodDtype) else _plain(inferred)
    )
