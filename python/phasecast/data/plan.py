"""The future of a record's known inputs, as a user gives it."""

from collections.abc import Mapping

import numpy as np

from phasecast import checks
from phasecast.arraytypes import Data, FloatArray
from phasecast.data.continuation import conformed, sources_like
from phasecast.data.recording import Recording
from phasecast.data.source import Source
from phasecast.errors import InputError
from phasecast.reading.frame_libraries import as_pandas
from phasecast.reporting import counted

# In samples. Printed times are rounded.
_SAME_TIME, _NEAR_MISS = 0.25, 2.5


def plan_for(origin: Recording, planned: Data, steps: int | None) -> FloatArray:
    """The inputs at each step after a run, as (steps, inputs). With no number of steps, it is all of the plan."""
    names = ", ".join(origin.inputs)
    if not origin.inputs:
        if planned is not None:
            raise InputError("The model has no inputs, so it takes no plan. Name them with inputs= (--inputs).")
        return np.empty((steps or 0, 0))
    if planned is None:
        raise InputError(f"The model is driven by {names}. Pass planned= (--planned), with a row for each step.")
    like = origin.part(0, slice(-1, None)).with_only(origin.inputs)
    sources = sources_like(_as_table(planned, origin.inputs, steps or 1), None, like, label="planned")
    if len(sources) > 1:
        raise InputError(f"The plan must be one run, and has {len(sources)}.")
    plan = conformed(sources, like, "The model's inputs are {expected}, but the plan has {given}.")
    first = _first_row(plan, sources[0], origin)
    values, positions = (own[0][first:][:steps] for own in (plan.runs, plan.positions))
    if (uneven := np.abs(positions - positions[0] - np.arange(len(positions))) > _SAME_TIME).any():
        row = first + int(uneven.argmax())
        before, after = plan.stamps(plan.times[0][row - 1 : row + 1])
        raise InputError(f"The plan goes from {before} to {after}, but needs a row for each step of {origin.dt:g}.")
    if steps and len(values) < steps:
        raise InputError(f"The plan has {counted(len(values), 'row')} to go, too few for {steps:,} steps.")
    if np.isnan(values).any():
        step, column = np.argwhere(np.isnan(values))[0]
        raise InputError(f'The plan has no value of "{origin.inputs[column]}" at step {step + 1:,}. Fill its gaps.')
    return values


def _as_table(planned: Data, names: tuple[str, ...], steps: int) -> Data:
    """A single number is held for every step."""
    if isinstance(planned, Mapping) and as_pandas(planned, "planned") is None:
        import pandas as pd

        rows = max((len(values) for values in planned.values() if np.ndim(values)), default=steps)
        columns = {name: np.asarray(own) if np.ndim(own) else np.full(rows, own) for name, own in planned.items()}
        if len({len(values) for values in columns.values()}) > 1:
            raise InputError("The columns of the plan differ in length.")
        return pd.DataFrame(columns)
    if isinstance(planned, Recording) or as_pandas(planned, "planned") is not None:
        return planned
    values = checks.real_array("planned", planned, allow_missing=True)
    if values.ndim == 0:
        return np.full((steps, 1), values)
    return values.reshape(1, -1) if len(names) > 1 and values.shape == (len(names),) else values


def _first_row(plan: Recording, source: Source, origin: Recording) -> int:
    """Dates say which row is the first step's. Numbers may count from the plan's start, so can only raise a doubt."""
    if source.stamps is None or (plan.calendar is None) != (origin.calendar is None):
        return 0
    wanted = origin.times_ahead(1)
    ahead = (plan.times[0] - wanted) / origin.dt
    row = int(np.abs(ahead).argmin())
    found = abs(ahead[row]) < _SAME_TIME
    starts = f"The plan begins at {plan.stamps(plan.times[0][:1])[0]}, and the forecast at {origin.stamps(wanted)[0]}"
    if np.isnan(origin.outputs.runs[-1][-1]).all():
        starts += ", after the record's last rows, though they have no outputs"
    if plan.calendar:
        if not found:
            raise InputError(f"{starts}. It needs a row for that date, or no dates.")
        return row
    from_its_start = -_SAME_TIME < plan.times[0][0] / origin.dt < 1 + _SAME_TIME
    if source.counts_rows or not origin.timed:
        # A frame's rows keep the numbers of whatever it was cut from, so only a near miss shows a mistake.
        is_doubtful = not from_its_start and _SAME_TIME < abs(ahead[0]) < _NEAR_MISS
    else:
        is_doubtful = (row > 0 and found) if from_its_start else abs(ahead[0]) > _SAME_TIME
    if is_doubtful:
        raise InputError(
            f"{starts}. Begin the plan there; or if its first row is the first step, pass it without its times."
        )
    return 0
