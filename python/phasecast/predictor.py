"""The interfaces between the methods and everything that uses them.

All arrays are in a `Training`'s standardised variables, and time counts samples.
"""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from phasecast.arraytypes import FloatArray, no_columns
from phasecast.errors import InputError
from phasecast.fields import FieldState
from phasecast.preparation.segment import Segment, lasting
from phasecast.preparation.training import Training

_SOME_NOISE = 2e-3


@dataclass(frozen=True, eq=False)
class Query:
    """Everything that a `Predictor` is told when it is asked for a forecast.

    Parameters
    ----------
    past
        The rows up to now. They may have gaps, at the end too.
    steps
        How many samples to forecast, from one after the last row.
    planned
        The known inputs at those samples, as (steps, inputs). By default there are none.

    Examples
    --------
    >>> import phasecast as pc
    >>> model = pc.fit(pc.systems.lorenz().simulate(300), method="linear")
    >>> model.predictor.forecast(pc.Query(model.training.segments[-1], steps=5)).shape
    (5, 3)
    """

    past: Segment
    steps: int
    planned: FloatArray = dataclasses.field(default_factory=no_columns)

    def __post_init__(self) -> None:
        inputs = self.past.inputs.shape[1]
        if not inputs:
            object.__setattr__(self, "planned", np.empty((self.steps, 0)))
        elif self.planned.shape != (self.steps, inputs):
            raise InputError(f"planned has shape {self.planned.shape}, and must have {(self.steps, inputs)}.")

    def lasting(self, steps: int) -> "Query":
        """The same query for so many steps. Past the end of the plan, the inputs stay as they are there."""
        return Query(self.past, steps, lasting(self.planned, steps) if self.planned.size else self.planned)

    def recent(self, samples: int) -> "Query":
        """The same query, with only this much of the past."""
        return dataclasses.replace(self, past=self.past.last(samples))


class Predictor(Protocol):
    """Learned dynamics, as `Method.fit` returns them. It keeps no state: each query holds the recent past.

    Any class with these members will do, and the three properties may be plain attributes. It may also be a
    `Denoiser` and a `FieldPredictor`. Its arrays are in the standardised variables of its `Training`.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> class RandomWalk:
    ...     shortest_past, memory = 1, 10
    ...     def __init__(self, training):
    ...         self.step_sd = np.diff(training.filled()[-1], axis=0).std(axis=0)
    ...         self.noise_sd = np.zeros(training.variables)
    ...     def forecast(self, query):
    ...         return np.tile(query.past.filled()[-1], (query.steps, 1))
    ...     def members(self, query, count, spread, rng):
    ...         steps = spread * self.step_sd * rng.standard_normal((count, query.steps, len(self.step_sd)))
    ...         return self.forecast(query) + steps.cumsum(axis=1)
    ...     def refit(self, training):
    ...         return RandomWalk(training)
    ...     def describe(self, training):
    ...         return {"method": "a random walk"}
    >>> class Persistence:
    ...     def fit(self, training):
    ...         return RandomWalk(training)
    >>> pc.forecast(np.arange(100.0) % 7, 2, method=Persistence()).values.round(6).tolist()
    [1.0, 1.0]
    """

    @property
    def shortest_past(self) -> int:
        """The fewest samples that a forecast can start from."""

    @property
    def memory(self) -> int:
        """The samples beyond which the past no longer matters."""

    @property
    def noise_sd(self) -> FloatArray:
        """The standard deviation of each variable's measurement noise, which is added to the members."""

    def forecast(self, query: Query) -> FloatArray:
        """One path, as (steps, variables)."""

    def members(self, query: Query, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        """Possible paths without measurement noise, as (count, steps, variables).

        Calibration tries several values of `spread`, which should scale every uncertainty.
        """

    def refit(self, training: Training) -> "Predictor":
        """The same choices learned from other data, perhaps starting from what is known already."""

    def describe(self, training: Training) -> Mapping[str, object]:
        """What was chosen and why, by topic; "method" is one. Each entry is text, or data that print as text."""


@runtime_checkable
class Denoiser(Protocol):
    """A `Predictor` that can also take the noise out of data, as `Model.filter` needs.

    Examples
    --------
    >>> import phasecast as pc
    >>> isinstance(pc.fit(pc.systems.lorenz().simulate(300), method="linear").predictor, pc.Denoiser)
    True
    """

    def denoise(self, segment: Segment) -> FloatArray:
        """The best estimate of the signal at each row, as (rows, variables)."""


@runtime_checkable
class FieldPredictor(Protocol):
    """A `Predictor` whose dynamics may be a vector field. For any other, `Model.density` fits a field of its own.

    Examples
    --------
    >>> import phasecast as pc
    >>> isinstance(pc.fit(pc.systems.lorenz().simulate(300), method="delaunay").predictor, pc.FieldPredictor)
    True
    """

    def field_state(self, past: Segment) -> FieldState | None:
        """The field, and where this past leaves its state; None if these dynamics have no field."""


@runtime_checkable
class Method(Protocol):
    """Settings that can be fitted. Whatever they leave open is chosen from the data.

    Any object with this `fit` can be the `method=` of `pc.fit` and `pc.backtest`; `Predictor` shows one.
    Only models of phasecast's own methods can be saved, but any can be pickled if its classes can.
    One that uses a `Segment`'s inputs and a `Query`'s plan says so with the attribute `takes_inputs = True`.

    Examples
    --------
    >>> import phasecast as pc
    >>> isinstance(pc.Flow(degree=2), pc.Method)
    True
    """

    def fit(self, training: Training) -> Predictor:
        """Learn from the data, or raise an `InputError` that says why they will not do."""


def tells_noise_apart(predictor: Predictor) -> bool:
    """Whether it has found measurement noise, or else takes the measurements as exact."""
    return bool(predictor.noise_sd.max() > _SOME_NOISE)


def denoise(predictor: Predictor, segment: Segment) -> FloatArray:
    if not isinstance(predictor, Denoiser):
        raise InputError(f"{type(predictor).__name__} has no denoise method, so it cannot filter. Use pc.smooth.")
    return predictor.denoise(segment)


def field_state(predictor: Predictor, past: Segment) -> FieldState | None:
    return predictor.field_state(past) if isinstance(predictor, FieldPredictor) else None
