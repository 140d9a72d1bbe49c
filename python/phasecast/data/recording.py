"""The checked form of every input."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phasecast import checks
from phasecast.arraytypes import Data, FloatArray
from phasecast.data.calendar import Calendar, holds_dates
from phasecast.data.in_memory import unpack
from phasecast.data.source import Source
from phasecast.data.timeline import Timeline
from phasecast.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """One or more separate runs of the same variables. Make one with `pc.read` or `from_runs`.

    Attributes
    ----------
    runs
        One read-only array for each run, as (samples, variables). NaN marks a missing value.
    times
        For each run, the time of each row; for dates, in the calendar's unit.
    positions
        The same in samples from the run's start: whole numbers, unless the stamps are uneven.
    dt
        The sampling interval, and so the length of a forecast step.
    names, time_name
        Of the variables, and of the time.
    calendar
        Turns the times into dates, if the data had dates.
    one_dimensional
        Whether the data had no axis for the variables, so that results have none either.
    timed
        Whether the times were given, by stamps or by `dt`, rather than counted.
    notes
        What was decided while reading.
    row_time
        The time that one of a frame's row numbers stands for.
    inputs
        The names of those variables that are known inputs: they are given for the future, and not forecast.

    Examples
    --------
    >>> import phasecast as pc
    >>> pc.Recording.from_runs([[1, 2, 3], [4, 5]], dt=0.5, names=["level"])
    5 samples of level in 2 runs, every 0.5
    """

    runs: tuple[FloatArray, ...]
    times: tuple[FloatArray, ...]
    positions: tuple[FloatArray, ...]
    dt: float
    names: tuple[str, ...]
    time_name: str = "t"
    calendar: Calendar | None = None
    one_dimensional: bool = False
    timed: bool = False
    notes: tuple[str, ...] = ()
    row_time: float = 1.0
    inputs: tuple[str, ...] = ()

    @classmethod
    def from_runs(
        cls,
        runs: Sequence[Data],
        *,
        dt: float | None = None,
        t: Sequence[Any] | None = None,
        names: Sequence[str] | None = None,
    ) -> "Recording":
        """Gather separate runs of the same variables, which are never joined.

        Parameters
        ----------
        runs
            Each is an array, a list, a Series or a frame, with time along the rows. A long table gives several.
        dt
            The sampling interval.
        t
            The times of each run. The last run sets the interval.
        names
            Of the variables; by default the frames' own, or x1, x2 and so on.

        Returns
        -------
        Recording

        Examples
        --------
        >>> import phasecast as pc
        >>> recording = pc.Recording.from_runs([[1, 2, 3], [4, 5]], t=[[0, 2, 4], [10, 12]])
        >>> recording.dt, [run.shape for run in recording.runs]
        (2.0, [(3, 1), (2, 1)])
        """
        if not len(runs):
            raise InputError("There are no runs.")
        if t is not None and len(t) != len(runs):
            raise InputError(f"t needs one array of times for each run: it has {len(t)}, for {len(runs)} runs.")
        unpacked = (unpack(run, None if t is None else t[i], f"runs[{i}]", dt=dt) for i, run in enumerate(runs))
        return assemble([source for sources in unpacked for source in sources], dt, names)

    @property
    def samples(self) -> int:
        """The number of rows in all the runs."""
        return sum(map(len, self.runs))

    @property
    def time_unit(self) -> str:
        """In words, such as "days" or "samples"."""
        return f"{self.calendar.unit}s" if self.calendar else "time units" if self.timed else "samples"

    def shaped(self, values: FloatArray) -> FloatArray:
        """Drop the variable axis if the data had none."""
        return values[..., 0] if self.one_dimensional else values

    def times_ahead(self, steps: int) -> FloatArray:
        """The times of this many samples after the last row."""
        return self.times[-1][-1] + self.dt * np.arange(1, steps + 1)

    def stamps(self, times: FloatArray) -> NDArray[Any]:
        """Times as the data gave them: numbers or dates."""
        return self.calendar.dates(times) if self.calendar else times

    def index(self, times: FloatArray) -> Any:
        """Times as a pandas index, in the data's time zone."""
        import pandas as pd

        return pd.Index(self.calendar.index(times) if self.calendar else times, name=self.time_name)

    def column(self, variable: int | str) -> int:
        """The place of a variable, given by its name or its number from 0."""
        if variable in self.names:
            return self.names.index(variable)
        if isinstance(variable, int | np.integer) and -len(self.names) <= variable < len(self.names):
            return int(variable) % len(self.names)
        raise InputError(f"There is no variable {variable!r}. The variables are {', '.join(self.names)}.")

    def only(self, variable: int | str) -> "Recording":
        """With one variable alone."""
        column = self.column(variable)
        runs = tuple(run[:, column, None] for run in self.runs)
        return dataclasses.replace(self, runs=runs, names=(self.names[column],), one_dimensional=True, inputs=())

    def driven_by(self, inputs: Iterable[int | str] | int | str) -> "Recording":
        """With these variables, by name or by number from 0, as its known inputs."""
        names = tuple(self.names[self.column(variable)] for variable in listed_inputs(inputs))
        if len(set(names)) < len(names):
            raise InputError(f"inputs names a variable twice: {', '.join(names)}.")
        if len(names) == len(self.names):
            raise InputError(f"Every variable is an input ({', '.join(names)}), so there is nothing to forecast.")
        return dataclasses.replace(self, inputs=names)

    @property
    def output_names(self) -> tuple[str, ...]:
        """Of the variables that are not inputs."""
        return tuple(name for name in self.names if name not in self.inputs)

    @property
    def outputs(self) -> "Recording":
        """Without the inputs."""
        return self.with_only(self.output_names) if self.inputs else self

    def with_only(self, names: Sequence[str]) -> "Recording":
        """These variables, none of them as an input."""
        columns = list(map(self.column, names))
        runs = tuple(run.take(columns, axis=1) for run in self.runs)
        return dataclasses.replace(self, runs=runs, names=tuple(names), inputs=())

    def summary(self) -> str:
        """What it holds, and its notes."""
        return " ".join([f"{self}.", *self.notes])

    def part(self, run: int, rows: slice = slice(None)) -> "Recording":
        """Some rows of one run."""
        if not isinstance(run, int | np.integer) or not -len(self.runs) <= run < len(self.runs):
            raise InputError(f"There is no run {run!r}: there are {len(self.runs)}, counted from 0.")
        return dataclasses.replace(
            self, runs=(self.runs[run][rows],), times=(self.times[run][rows],), positions=(self.positions[run][rows],)
        )

    def followed_by(self, later: "Recording", *, keep: int | None = None) -> "Recording":
        """The first `keep` runs of this recording, and then those of another."""
        return dataclasses.replace(
            self,
            runs=self.runs[:keep] + later.runs,
            times=self.times[:keep] + later.times,
            positions=self.positions[:keep] + later.positions,
        )

    def __repr__(self) -> str:
        runs = f" in {len(self.runs)} runs" if len(self.runs) > 1 else ""
        unit = ""
        if self.calendar:
            unit = f" {self.calendar.unit if self.dt == 1 else self.time_unit}"
        driven = f" driven by {', '.join(self.inputs)}" if self.inputs else ""
        interval = f", every {self.dt:.6g}{unit}" if self.timed else ""
        return f"{self.samples:,} samples of {', '.join(self.output_names)}{driven}{runs}{interval}"


def as_recording(
    data: Data, *, dt: float | None = None, t: Any = None, inputs: Iterable[int | str] | int | str | None = None
) -> Recording:
    listed = () if inputs is None else listed_inputs(inputs)
    if not isinstance(data, Recording):
        data = assemble(
            unpack(data, t, "data", dt=dt, inputs=[own for own in listed if isinstance(own, str)]), dt, None
        )
    elif t is not None or (dt is not None and dt != data.dt):
        raise InputError("A Recording has its own times. Give dt= or t= when you make it, not here.")
    return data if inputs is None else data.driven_by(listed)


def listed_inputs(inputs: Iterable[int | str] | int | str) -> tuple[int | str, ...]:
    listed = tuple(inputs) if isinstance(inputs, Iterable) and not isinstance(inputs, str) else (inputs,)
    if getattr(inputs, "ndim", 1) > 1 or not all(isinstance(own, str | int | np.integer) for own in listed):
        raise InputError("inputs takes the names of columns of the data, such as inputs=['u'], and not their values.")
    return listed


def assemble(
    sources: Sequence[Source], dt: float | None, names: Sequence[str] | None, calendar: Calendar | None = None
) -> Recording:
    if dt is not None and np.ndim(dt) > 0:
        raise InputError("dt is one number, the sampling interval. Pass an array of times as t=.")
    dt = None if dt is None else checks.positive("dt", dt)
    first = sources[0]
    checks.within_limit(
        "The number of samples", sum(len(source.values) for source in sources), checks.MAX_SAMPLES, "Use a part."
    )
    for source in sources:
        if (source.values.shape[1], source.names) != (first.values.shape[1], first.names):
            raise InputError(f"{source.label} has other variables than {first.label}.")
        if (source.stamps is None) != (first.stamps is None):
            raise InputError(f"Only one of {first.label} and {source.label} has times.")
        source.values.flags.writeable = False
    if calendar is None and first.stamps is not None and holds_dates(sources[-1].stamps):
        calendar = Calendar.of([source.stamps for source in sources if holds_dates(source.stamps)])
    timeline = Timeline.of(sources, dt, calendar)
    return Recording(
        runs=tuple(source.values for source in sources),
        times=tuple(timeline.times),
        positions=tuple(timeline.positions),
        dt=timeline.interval,
        names=_names(first, names),
        time_name=first.time_name or ("date" if calendar else "t"),
        calendar=calendar,
        one_dimensional=first.one_dimensional,
        timed=dt is not None or first.stamps is not None,
        notes=tuple(dict.fromkeys([*(note for source in sources for note in source.notes), *timeline.notes])),
        row_time=1.0 if first.counts_rows and dt is None else timeline.interval,
    ).driven_by(first.inputs)


def _names(source: Source, given: Sequence[str] | None) -> tuple[str, ...]:
    count = source.values.shape[1]
    default = source.names or (["x"] if count == 1 else [f"x{number + 1}" for number in range(count)])
    names = tuple(map(str, default if given is None else given))
    if len(names) != count or len(set(names)) != count:
        raise InputError(f"The {count} variables need {count} different names, not {', '.join(names)}.")
    return names
