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
_SAME_TIME = 0.25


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
    sources = sources_like(_as_table(planned, origin.inputs), None, like, label="planned")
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


def _as_table(planned: Data, names: tuple[str, ...]) -> Data:
    if isinstance(planned, Mapping) and as_pandas(planned, "planned") is None:
        import pandas as pd

        columns = {name: np.atleast_1d(values) for name, values in planned.items()}
        if len({len(values) for values in columns.values()}) > 1:
            raise InputError("The columns of the plan differ in length.")
        return pd.DataFrame(columns)
    if isinstance(planned, Recording) or as_pandas(planned, "planned") is not None:
        return planned
    values = checks.real_array("planned", planned, allow_missing=True)
    is_one_row = values.ndim == 0 or (len(names) > 1 and values.shape == (len(names),))
    return values.reshape(1, -1) if is_one_row else values


def _first_row(plan: Recording, source: Source, origin: Recording) -> int:
    """Dates say which row is the first step's. Numbers may count from anywhere, so they can only raise a doubt."""
    dated = plan.calendar is not None and origin.calendar is not None
    if not dated and (
        source.stamps is None or source.counts_rows or plan.calendar or origin.calendar or not origin.timed
    ):
        return 0
    wanted = origin.times_ahead(1)
    row = int(np.abs(plan.times[0] - wanted).argmin())
    found = abs(plan.times[0][row] - wanted[0]) < _SAME_TIME * origin.dt
    starts = f"The plan begins at {plan.stamps(plan.times[0][:1])[0]}, and the forecast at {origin.stamps(wanted)[0]}."
    if dated and not found:
        raise InputError(f"{starts} It needs a row for that date, or no dates.")
    if not dated and found and row:
        raise InputError(f"{starts} Leave out the plan's earlier rows; or its times, if they count from its own start.")
    return row if dated else 0
