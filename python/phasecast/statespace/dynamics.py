"""What the filter and the fit need of any form of dynamics, apart from its weights."""

import abc
import functools
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from phasecast import _core
from phasecast.arraytypes import FloatArray, IntArray, no_columns
from phasecast.preparation.segment import Segment
from phasecast.statespace.layout import WeightLayout

NativeModel = _core.FlowModel | _core.MapModel | _core.AutoregressiveModel | _core.StateSpaceModel


@dataclass(frozen=True, eq=False, kw_only=True)
class FilterInput:
    """A segment as a filter takes it.

    Attributes
    ----------
    measurements, times
        The rows to take in, and their times if these may be uneven.
    inputs
        The known inputs at those rows; for a window, after those of its first samples.
    start, start_variance
        The state to begin from, and the variance of each of its entries.
    burn_in
        How many first rows only find the state, and are not scored.
    free_run_variance
        If given, the measurements after the burn-in correct nothing, and their errors are scored with these variances.
    keep_gains, gains
        Whether the result is to keep its gains; and those of an earlier result, to use in place of the filter's own.
    """

    measurements: FloatArray
    times: FloatArray
    inputs: FloatArray
    start: FloatArray
    start_variance: FloatArray
    burn_in: int
    free_run_variance: FloatArray = field(default_factory=lambda: np.zeros(0))
    keep_gains: bool = False
    gains: FloatArray = field(default_factory=no_columns)


class Dynamics(abc.ABC):
    @abc.abstractmethod
    def _make_native(self) -> NativeModel: ...

    @functools.cached_property
    def native(self) -> NativeModel:
        return self._make_native()

    @functools.cached_property
    def layout(self) -> WeightLayout:
        return WeightLayout.of(self.native.layout())

    def __getstate__(self) -> dict[str, Any]:
        # The C++ model does not pickle, and is made again when it is needed.
        return {name: value for name, value in vars(self).items() if name != "native"}

    @property
    @abc.abstractmethod
    def shortest_past(self) -> int: ...

    @property
    def hidden(self) -> int:
        """The number of coordinates that were not measured."""
        return 0

    @property
    def interpolates_inputs(self) -> bool:
        return False

    @property
    def monomial_weights(self) -> IntArray:
        """The places of the weights that a fit may prune one by one, and a later fit offer again."""
        return np.zeros(0, int)

    @abc.abstractmethod
    def filter_input(self, segment: Segment, noise_variance: FloatArray, burn_in: int) -> FilterInput:
        """`burn_in` counts samples from the segment's start."""

    @abc.abstractmethod
    def signal_at_rows(self, segment: Segment, signal: FloatArray) -> FloatArray:
        """From the filter's signal at the rows of its input."""

    @abc.abstractmethod
    def describe(self) -> str: ...
