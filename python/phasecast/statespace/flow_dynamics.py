"""Dynamics in continuous time."""

from dataclasses import dataclass

import numpy as np

from phasecast import _core, execution
from phasecast.arraytypes import FloatArray, IntArray
from phasecast.fields import Field, FieldState
from phasecast.preparation.segment import POSITION_TOLERANCE, Segment
from phasecast.ranges import extent_of
from phasecast.statespace.algebra import principal_axes
from phasecast.statespace.basis import Basis
from phasecast.statespace.dynamics import Dynamics, FilterInput

# A path is on the attractor while each measured coordinate is within this share of its range from the middle.
_ON_ATTRACTOR = 0.7
_SURVEY_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False, kw_only=True)
class FlowDynamics(Dynamics):
    """dx/dt = weighted sums of a basis. Its outputs are each coordinate's velocity, and then each sensor.

    Attributes
    ----------
    measured
        How many of the first coordinates have a sensor.
    sensor_basis
        A sensor reads its coordinate plus a weighted sum of these terms, if there are any.
    substeps
        The Runge–Kutta steps in each sample.
    extent, bounds
        The range of each coordinate when the fit began, and that which states are kept within, as (dimension, 2).
    inputs
        How many further coordinates both bases have, which are the known inputs.
    """

    basis: Basis
    measured: int
    sensor_basis: Basis
    substeps: int
    extent: FloatArray
    bounds: FloatArray
    inputs: int = 0

    def _make_native(self) -> _core.FlowModel:
        low, high = self.bounds.T
        return _core.FlowModel(
            self.basis.native(), self.substeps, low, high, self.measured, self.sensor_basis.native(), self.inputs
        )

    @property
    def dimension(self) -> int:
        return self.basis.dimension - self.inputs

    @property
    def shortest_past(self) -> int:
        return 1

    @property
    def hidden(self) -> int:
        return self.dimension - self.measured

    @property
    def interpolates_inputs(self) -> bool:
        return self.inputs > 0

    @property
    def has_nonlinear_sensors(self) -> bool:
        return len(self.sensor_basis) > 0

    @property
    def monomial_weights(self) -> IntArray:
        return np.concatenate([self.layout.places(k, self.basis.monomial_terms) for k in range(self.dimension)])

    def filter_input(self, segment: Segment, noise_variance: FloatArray, burn_in: int) -> FilterInput:
        return FilterInput(
            measurements=segment.values,
            times=segment.positions,
            inputs=segment.inputs,
            start=np.r_[np.nan_to_num(segment.values[0]), np.zeros(self.hidden)],
            start_variance=np.ones(self.dimension),
            burn_in=int(np.searchsorted(segment.positions, segment.positions[0] + burn_in - POSITION_TOLERANCE)),
        )

    def signal_at_rows(self, segment: Segment, signal: FloatArray) -> FloatArray:
        return signal

    def field_state(self, weights: FloatArray, filtered: _core.FilterResult, survey: int) -> FieldState:
        """The fit has moved any hidden coordinates, so their range is taken from a path of `survey` samples."""
        field, extent = Field(self._make_native().field(weights)), self.extent.copy()
        if self.hidden:
            times = np.arange(survey, dtype=float)
            path = field.native.integrate(filtered.state[None], times, _SURVEY_TOLERANCE, execution.native())
            low, high = extent[: self.measured].T
            near = (np.abs(path[:, : self.measured] - (low + high) / 2) < _ON_ATTRACTOR * (high - low)).all(axis=1)
            hidden = np.vstack([filtered.state, path[np.minimum.accumulate(near)]])[:, self.measured :]
            extent[self.measured :] = extent_of(hidden)
        coordinates = [(k if k < self.measured else None, 0) for k in range(self.dimension)]
        deviations, axes = principal_axes(filtered.covariance)
        # The symmetric root, which does not depend on the signs that the axes happen to have.
        root = axes * deviations @ axes.T
        return FieldState(
            field=field, state=filtered.state, coordinates=coordinates, extent=extent, covariance_root=root
        )

    def describe(self) -> str:
        text = f"a polynomial of degree {self.basis.degrees.max()}"
        if self.basis.gaussians:
            text += f" plus {len(self.basis.gaussians)} radial functions"
        if self.hidden:
            text += f", with {self.hidden} hidden variables"
        if self.has_nonlinear_sensors:
            text += ", seen through nonlinear sensors"
        return text
