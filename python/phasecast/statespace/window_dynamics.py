"""Dynamics in discrete time, whose state is a window of the latest values.

The window holds its values oldest first, with the variables of each sample in order. Each variable in turn is
predicted from the values just before its own, which include the earlier variables of the same sample. Known
inputs count from the window's first sample to the present one.
"""

import abc
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phasecast import _core
from phasecast.arraytypes import FloatArray, no_columns
from phasecast.preparation.interpolation import interpolate
from phasecast.preparation.segment import Segment
from phasecast.reporting import counted
from phasecast.statespace.basis import Basis
from phasecast.statespace.dynamics import Dynamics, FilterInput

# The doubt about a value of the first window that had to be interpolated, relative to the data's variance.
_INTERPOLATED_VARIANCE = 0.1


class WindowDynamics(Dynamics):
    @property
    @abc.abstractmethod
    def window(self) -> int:
        """In samples."""

    @property
    def shortest_past(self) -> int:
        return self.window

    def filter_input(self, segment: Segment, noise_variance: FloatArray, burn_in: int) -> FilterInput:
        values = segment.on_grid()
        missing = np.isnan(values[: self.window])
        start = (segment.filled() if missing.any() else values)[: self.window]
        return FilterInput(
            measurements=values[self.window :],
            times=np.zeros(0),
            inputs=segment.inputs_on_grid(),
            start=start.ravel(),
            start_variance=np.where(missing, noise_variance + _INTERPOLATED_VARIANCE, noise_variance).ravel(),
            burn_in=max(burn_in - self.window, 0),
        )

    def signal_at_rows(self, segment: Segment, signal: FloatArray) -> FloatArray:
        on_grid = np.concatenate([segment.filled()[: self.window], signal])
        return interpolate(segment.grid(), on_grid, segment.positions)


@dataclass(frozen=True, eq=False)
class MapOutput:
    """One variable's next value = a weighted sum of the basis at projection @ window + input_projection @ inputs."""

    projection: FloatArray
    basis: Basis
    input_projection: FloatArray = field(default_factory=no_columns)


@dataclass(frozen=True, eq=False)
class MapDynamics(WindowDynamics):
    """An output for each variable, whose values are kept within its row (low, high) of `bounds`."""

    outputs: tuple[MapOutput, ...]
    bounds: FloatArray

    def _make_native(self) -> _core.MapModel:
        outputs = [
            _core.MapOutput(output.projection, output.basis.native(), output.input_projection)
            for output in self.outputs
        ]
        low, high = self.bounds.T
        return _core.MapModel(outputs, low, high, self.outputs[0].input_projection.shape[1] // (self.window + 1))

    @property
    def window(self) -> int:
        return int(self.outputs[0].projection.shape[1]) // len(self.outputs)

    def describe(self) -> str:
        basis = self.outputs[0].basis
        return (
            f"{len(basis.gaussians)} radial functions of {basis.dimension} components of the last {self.window} samples"
        )


@dataclass(frozen=True, eq=False)
class AutoregressiveDynamics(WindowDynamics):
    """Each variable's next value = its row of coefficients @ window + the same for the inputs + an intercept.

    The intercept is its one weight.
    """

    coefficients: FloatArray
    bounds: FloatArray
    input_coefficients: FloatArray = field(default_factory=no_columns)

    def _make_native(self) -> _core.AutoregressiveModel:
        (low, high), inputs = self.bounds.T, self.input_coefficients.shape[1] // (self.window + 1)
        return _core.AutoregressiveModel(self.coefficients, low, high, inputs, self.input_coefficients)

    @property
    def window(self) -> int:
        return int(self.coefficients.shape[1]) // len(self.coefficients)

    def describe(self) -> str:
        inputs = ", and on their inputs" if self.input_coefficients.size else ""
        return f"an autoregression on the last {counted(self.window, 'sample')}{inputs}"


def windows_before(runs: list[FloatArray], size: int, variable: int, targets: int = 1) -> tuple[FloatArray, FloatArray]:
    """For each sample, the window of `size` values before one variable's; and `targets` values from that one on."""
    variables = runs[0].shape[1]
    rows = [
        sliding_window_view(run.ravel()[variable:], size + targets)[::variables]
        for run in runs
        if run.size >= variable + size + targets
    ]
    table = np.concatenate(rows)
    return table[:, :size], table[:, size:]


def input_windows(inputs: list[FloatArray], window: int) -> FloatArray:
    """For each sample that has a window before it, the inputs of the window and its own."""
    rows = [sliding_window_view(run, window + 1, axis=0).swapaxes(1, 2) for run in inputs if len(run) > window]
    return np.concatenate([own.reshape(len(own), own[0].size) for own in rows])
