"""Further data for a model: the same variables and clock as the record that it learned from."""

import dataclasses
from typing import Any

import numpy as np

from phasecast.arraytypes import Data
from phasecast.data.recording import Recording, assemble
from phasecast.data.sources import Source, unpack
from phasecast.errors import InputError


def conform(data: Data, like: Recording, t: Any = None) -> Recording:
    """The data with the columns, interval and names of `like`."""
    sources = [_with_columns(source, like) for source in _sources(data, t)]
    recording = assemble(sources, like.dt, like.names, like.calendar if sources[0].stamps is not None else None)
    return dataclasses.replace(recording, one_dimensional=like.one_dimensional, timed=like.timed)


def _sources(data: Data, t: Any) -> list[Source]:
    if not isinstance(data, Recording):
        return [unpack(data, t, "data")]
    return [
        Source(run, "data", (data.index(times) if data.calendar else times) if data.timed else None, data.names)
        for run, times in zip(data.runs, data.times, strict=True)
    ]


def _with_columns(source: Source, like: Recording) -> Source:
    values, names = source.values, source.names
    if names and set(like.names) <= set(names):
        values = values[:, [names.index(name) for name in like.names]]
    elif values.shape[1] != len(like.names) or (names and len(names) > 1 and _named(names) and _named(like.names)):
        given = ", ".join(names) if names else f"{values.shape[1]} variables"
        raise InputError(f"The model learned from {', '.join(like.names)}, but the data have {given}.")
    return dataclasses.replace(source, values=np.ascontiguousarray(values), names=None)


def _named(names: tuple[str, ...]) -> bool:
    return not all(name.removeprefix("x").isdecimal() for name in names)
