"""The runs in an array, a list or a frame.

The reader is imported only where it is needed, as those who pass arrays should not wait for it.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from phasecast import checks
from phasecast.arraytypes import Data
from phasecast.data.source import Source
from phasecast.errors import InputError
from phasecast.reading.frame_libraries import as_pandas


def unpack(
    data: Data,
    t: Any,
    label: str,
    *,
    dt: float | None = None,
    variables: Sequence[str] | None = None,
    time_name: str = "",
    inputs: Sequence[str] = (),
) -> list[Source]:
    """One run, or those of a long table.

    `variables` and `time_name` are those of a record that the data continue. `inputs` are variables whatever they look
    like.
    """
    if (frame := as_pandas(data, label)) is not None:
        from phasecast.data.from_frame import sources_in_frame

        sources = sources_in_frame(frame, t, label, dt, variables, time_name, inputs)
        return sources if t is None or isinstance(t, str) else [dataclasses.replace(sources[0], stamps=_stamps(t))]
    if isinstance(t, str):
        raise InputError(f"t={t!r} names a column, but {label} is not a DataFrame. Pass the times themselves.")
    values = checks.real_array(label, data, allow_missing=True)
    return [Source(checks.sample_table(values, label), label, _stamps(t), one_dimensional=values.ndim == 1)]


def _stamps(t: Any) -> Any:
    if t is None or np.ndim(t) != 1:
        return t
    stamps = t if (labelled := as_pandas(t, "t")) is None else labelled
    if not isinstance(next(iter(stamps), None), str):
        return stamps
    from phasecast.data.from_frame import stamps_in_text

    return stamps_in_text(stamps)
