"""The interfaces between the methods and everything that uses them.

All arrays are in a `Training`'s standardised coordinates, and time counts samples.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.data.stretch import Stretch
from phasecast.data.training import Training
from phasecast.fields import Field


@dataclass(frozen=True, eq=False)
class FlowState:
    """Where a predictor with a vector field starts."""

    field: Field
    state: FloatArray
    #: How many samples before the last row the state lies.
    age: float
    #: Each coordinate's variable and lag; or None and a count, for one that was not measured.
    coordinates: Sequence[tuple[int | None, int]]
    #: The range of each coordinate in training, as (dimension, 2).
    bounds: FloatArray
    #: The length of the field's unit of time.
    samples_per_unit: int = 1


class Predictor(Protocol):
    """Learned dynamics. It keeps no state: each call is given the recent past."""

    @property
    def shortest_past(self) -> int:
        """The fewest samples that a forecast can start from."""

    @property
    def memory(self) -> int:
        """The samples beyond which the past no longer matters."""

    @property
    def noise(self) -> FloatArray:
        """The standard deviation of each variable's measurement noise."""

    def forecast(self, past: Stretch, steps: int) -> FloatArray:
        """(steps, variables), from one sample after the last row."""

    def members(self, past: Stretch, steps: int, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        """(count, steps, variables) possible paths, with every uncertainty scaled by `spread`."""

    def denoise(self, stretch: Stretch) -> FloatArray:
        """The best estimate of the signal at each row."""

    def flow_state(self, past: Stretch) -> FlowState | None:
        """None if the dynamics are not a vector field."""

    def refit(self, training: Training) -> "Predictor":
        """The same choices learned from other data, starting from what is known already."""

    def describe(self, training: Training) -> dict[str, str]:
        """What was chosen and why, by topic."""


@runtime_checkable
class Method(Protocol):
    """Frozen settings. Whatever they leave open is chosen from the data."""

    def fit(self, training: Training) -> Predictor: ...
