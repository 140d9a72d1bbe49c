"""Further data for a model: the same variables and clock as the record that it learned from."""

import dataclasses
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from phasecast import checks
from phasecast.arraytypes import Data, FloatArray
from phasecast.data.calendar import holds_dates
from phasecast.data.in_memory import unpack
from phasecast.data.recording import Recording, assemble
from phasecast.data.source import Source
from phasecast.errors import InputError
from phasecast.reading.frame_libraries import as_pandas

# New stamps that are all within this many samples of the grid are off it only through rounding.
_ON_THE_GRID = 0.15
_OTHER_VARIABLES = "The model learned from {expected}, but the data have {given}."


def conform(data: Data, like: Recording, t: Any = None) -> Recording:
    """The data with the columns, interval and names of `like`."""
    return conformed(sources_like(data, t, like), like)


def row_by_row(data: Data, like: Recording, function: Callable[[Recording], FloatArray]) -> Any:
    """Apply a function that gives values for each row of the conformed data. The result has the data's own form."""
    frame = as_pandas(data, "data")
    given = data if frame is None else frame
    sources = sources_like(given, None, like)
    recording = conformed(sources, like)
    values = function(recording)
    if any(source.rows is not None for source in sources):
        # The rows of a long table go back to their places, and those that were skipped stay empty.
        rows, found = np.concatenate([source.rows for source in sources]), values
        values = np.full((len(given), found.shape[1]), np.nan)
        values[rows] = found
    if frame is data:
        return _labelled_like(frame, recording, values)
    flat = recording.one_dimensional if isinstance(data, Recording) else np.ndim(given) == 1
    return values[:, 0] if flat and values.shape[1] == 1 else values


def extended(run: Recording, new_rows: Data, t: Any = None) -> Recording:
    """One run with further rows, which follow on at its interval unless they have times."""
    variables = len(run.names)
    if (frame := as_pandas(new_rows, "new_rows")) is not None:
        new_rows = frame
    if (
        getattr(new_rows, "ndim", 0) == 1
        and hasattr(new_rows, "iloc")
        and (variables > 1 or run.names[0] in list(new_rows.index))
    ):
        new_rows = new_rows.to_frame().T.infer_objects()
    elif not isinstance(new_rows, Recording) and not hasattr(new_rows, "iloc"):
        new_rows = checks.real_array("new_rows", new_rows, allow_missing=True)
        if new_rows.ndim == 0 or (variables > 1 and new_rows.ndim == 1):
            new_rows = new_rows.reshape(1, -1)
    if isinstance(t, str) and run.calendar and not hasattr(new_rows, "columns"):
        t = [t]
    sources = sources_like(new_rows, t if t is None or isinstance(t, str) or np.ndim(t) else np.array([t]), run)
    if len(sources) > 1:
        raise InputError("The new rows must be one run. To forecast from a separate one, use history=.")
    if sources[0].stamps is not None and holds_dates(sources[0].stamps) != (run.calendar is not None):
        raise InputError(
            f"The model's times are {'dates' if run.calendar else 'numbers'}. Give the new rows the same, or no times."
        )
    new, now = conformed(sources, run), run.times[0][-1]
    if sources[0].stamps is None:
        ahead, times = new.positions[0] + 1, run.times_ahead(new.samples)
    else:
        times = new.times[0]
        if not run.calendar and np.asarray(sources[0].stamps).dtype.kind == "m" and times[0] <= now:
            times = times + _days_passed(times[0], now, run.dt)
        ahead = (times - now) / run.dt
        if ahead[0] <= 0:
            first, last = new.stamps(times[:1])[0], run.stamps(run.times[0][-1:])[0]
            advice = " If their index only numbers them, pass .to_numpy()." if sources[0].counts_rows else ""
            raise InputError(
                f"The new rows begin at {first}, but the model already has the samples up to {last}.{advice}"
            )
        if np.abs(ahead - np.rint(ahead)).max() < _ON_THE_GRID and (np.diff(np.rint(ahead), prepend=0) > 0).all():
            ahead = np.rint(ahead)
    added = dataclasses.replace(new, times=(times,), positions=(run.positions[0][-1] + ahead,))
    return joined(run, added)


def _days_passed(time_of_day: float, now: float, dt: float) -> float:
    """In seconds; none unless that puts the time just after the record's end."""
    from phasecast.reading.durations import DAY, longest_step

    days = DAY * ((now - time_of_day) // DAY + 1)
    return float(days) if time_of_day < DAY and time_of_day + days - now <= longest_step(DAY, dt) else 0.0


def joined(run: Recording, later: Recording) -> Recording:
    """One run, and then whatever another piece of the same run has after its end."""
    new = slice(int(np.searchsorted(later.positions[0], run.positions[0][-1], side="right")), None)
    rows: dict[str, Any] = {
        name: (np.concatenate([getattr(run, name)[0], getattr(later, name)[0][new]]),)
        for name in ("runs", "times", "positions")
    }
    return dataclasses.replace(run, **rows)


def conformed(sources: list[Source], like: Recording, mismatch: str = _OTHER_VARIABLES) -> Recording:
    sources = [_with_columns(source, like, mismatch) for source in sources]
    if sources[0].stamps is None:
        recording = dataclasses.replace(assemble(sources, like.dt, like.names), timed=like.timed)
    elif holds_dates(sources[0].stamps) == (like.calendar is not None) and (like.timed or sources[0].counts_rows):
        timed = [
            dataclasses.replace(s, stamps=s.stamps * like.row_time, counts_rows=False) if s.counts_rows else s
            for s in sources
        ]
        recording = assemble(timed, like.dt, like.names, like.calendar)
    else:
        # The two clocks cannot be compared, so the data are taken to be sampled as the model's were.
        recording = assemble(sources, None, like.names)
    return dataclasses.replace(recording, one_dimensional=like.one_dimensional, inputs=like.inputs)


def sources_like(data: Data, t: Any, like: Recording, label: str = "data") -> list[Source]:
    if not isinstance(data, Recording):
        return unpack(data, t, label, variables=like.names, time_name=like.time_name if like.timed else "")
    return [
        Source(run, label, (data.index(times) if data.calendar else times) if data.timed else None, data.names)
        for run, times in zip(data.runs, data.times, strict=True)
    ]


def _with_columns(source: Source, like: Recording, mismatch: str) -> Source:
    values, names = source.values, source.names
    if names and set(like.names) <= set(names):
        values = values[:, [names.index(name) for name in like.names]]
    elif values.shape[1] != len(like.names) or (names and _named(names) and _named(like.names)):
        given = ", ".join(names) if names else f"{values.shape[1]} variables"
        raise InputError(mismatch.format(expected=", ".join(like.names), given=given))
    return dataclasses.replace(source, values=np.ascontiguousarray(values), names=None)


def _named(names: tuple[str, ...]) -> bool:
    return not all(re.fullmatch(r"x?\d*", name) for name in names)


def _labelled_like(data: Data, recording: Recording, values: FloatArray) -> Any:
    import pandas as pd

    if data.ndim == 1:
        return pd.Series(values[:, 0], data.index, name=data.name)
    labels = [str(label) for label in data.columns]
    if set(recording.names) <= set(labels):
        filtered = data.copy()
        for name, column in zip(recording.names, values.T, strict=True):
            filtered.isetitem(labels.index(name), column)
        return filtered
    return pd.DataFrame(values, data.index, data.columns if len(labels) == values.shape[1] else list(recording.names))
