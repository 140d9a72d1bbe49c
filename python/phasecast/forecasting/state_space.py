"""A predictor's vector field and starting state, in the data's own units, order and time."""

from dataclasses import dataclass

import numpy as np

from phasecast import _core, checks
from phasecast.arraytypes import FloatArray
from phasecast.data.training import Training
from phasecast.fields import Field
from phasecast.methods.delaunay import Delaunay
from phasecast.methods.flow import Flow
from phasecast.transfer.boxes import MAX_DIMENSION
from phasecast.validation.protocol import FlowState, Predictor


@dataclass(frozen=True, eq=False)
class StateSpace:
    field: Field
    names: tuple[str, ...]
    #: Those of the names that are measured variables at the present time.
    variables: tuple[str, ...]
    state: FloatArray
    age: float
    extent: FloatArray

    @classmethod
    def of(cls, flow: FlowState, training: Training) -> "StateSpace":
        scaling, hidden = training.scaling, len(training.scaling.names)
        described = [
            (hidden if variable is None else scaling.columns[variable], lag) for variable, lag in flow.coordinates
        ]
        order = sorted(range(len(described)), key=described.__getitem__)
        described.sort()
        offset, unit = (
            np.append(values, fill)[[c for c, _ in described]]
            for values, fill in ((scaling.mean, 0), (scaling.scale, 1))
        )
        names = [
            f"hidden {lag + 1}" if c == hidden else scaling.names[c] + (f"(t − {lag})" if lag else "")
            for c, lag in described
        ]
        field = Field(
            _core.RescaledField(flow.field.native, order, offset, unit, training.dt * flow.samples_per_unit), names
        )
        variables = tuple(name for name in names if name in scaling.names)
        extent = (
            offset[:, None]
            + unit[:, None]
            * np.column_stack([np.minimum(flow.bounds[:, 0], flow.state), np.maximum(flow.bounds[:, 1], flow.state)])[
                order
            ]
        )
        return cls(field, field.names, variables, offset + unit * flow.state[order], flow.age, extent)


def with_a_field(training: Training) -> Predictor:
    """A predictor whose dynamics are a vector field in the measured variables."""
    checks.within_limit("For a density, the number of variables", training.variables, MAX_DIMENSION, "Choose fewer.")
    return (Flow(sensors=False) if training.variables >= 3 else Delaunay(lookback=1)).fit(training)
