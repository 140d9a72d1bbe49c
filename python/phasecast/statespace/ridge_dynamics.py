"""Dynamics in discrete time with a state of their own: a linear model, and a few learned ridge functions."""

from dataclasses import dataclass

import numpy as np

from phasecast import _core
from phasecast.arraytypes import FloatArray
from phasecast.preparation.interpolation import interpolate
from phasecast.preparation.segment import Segment
from phasecast.reporting import counted
from phasecast.statespace.dynamics import Dynamics, FilterInput


@dataclass(frozen=True, eq=False, kw_only=True)
class RidgeDynamics(Dynamics):
    """[next state − state; readings] = M [z; r(V z)], where z = [state; inputs; 1].

    Its outputs are the rows of M, and then those of V.

    Attributes
    ----------
    order, inputs, measured
        The sizes of the state, the known inputs and the readings.
    sigmoids, hinges
        How many of the ridge functions r are s / √(1 + s²), and how many after those are √(1 + s²) − 1.
    """

    order: int
    inputs: int
    measured: int
    sigmoids: int
    hinges: int

    def _make_native(self) -> _core.StateSpaceModel:
        return _core.StateSpaceModel(self.order, self.inputs, self.measured, self.sigmoids, self.hinges)

    @property
    def shortest_past(self) -> int:
        return 1

    @property
    def hidden(self) -> int:
        return self.order

    def filter_input(self, segment: Segment, noise_variance: FloatArray, burn_in: int) -> FilterInput:
        return FilterInput(
            measurements=segment.on_grid(),
            times=np.zeros(0),
            inputs=segment.inputs_on_grid(),
            start=np.zeros(self.order),
            start_variance=np.ones(self.order),
            burn_in=burn_in,
        )

    def signal_at_rows(self, segment: Segment, signal: FloatArray) -> FloatArray:
        return interpolate(segment.grid(), signal, segment.positions)

    def describe(self) -> str:
        ridges = self.sigmoids + self.hinges
        return f"a linear model of order {self.order}" + (
            f" plus {counted(ridges, 'ridge function')}" if ridges else ""
        )
