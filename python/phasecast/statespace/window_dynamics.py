"""Dynamics in discrete time, whose state is a window of the latest values.

The window holds its values oldest first, with the variables of each sample in order. Each variable in turn is
predicted from the values just before its own, which include the earlier variables of the same sample.
"""

import abc
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phasecast import _core
from phasecast.arraytypes import FloatArray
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
            start=start.ravel(),
            start_variance=np.where(missing, noise_variance + _INTERPOLATED_VARIANCE, noise_variance).ravel(),
            burn_in=max(burn_in - self.window, 0),
        )

    def signal_at_rows(self, segment: Segment, signal: FloatArray) -> FloatArray:
        on_grid = np.concatenate([segment.filled()[: self.window], signal])
        return interpolate(segment.grid(), on_grid, segment.positions)


@dataclass(frozen=True, eq=False)
class MapOutput:
    """One variable's next value = a weighted sum of the basis at projection @ window."""

    projection: FloatArray
    basis: Basis


@dataclass(frozen=True, eq=False)
class MapDynamics(WindowDynamics):
    """An output for each variable, whose values are kept within its row (low, high) of `bounds`."""

    outputs: tuple[MapOutput, ...]
    bounds: FloatArray

    def _make_native(self) -> _core.MapModel:
        outputs = [_core.MapOutput(output.projection, output.basis.native()) for output in self.outputs]
        return _core.MapModel(outputs, *self.bounds.T)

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
    """Each variable's next value = its row of coefficients @ window + an intercept, which is its one weight."""

    coefficients: FloatArray
    bounds: FloatArray

    def _make_native(self) -> _core.AutoregressiveModel:
        return _core.AutoregressiveModel(self.coefficients, *self.bounds.T)

    @property
    def window(self) -> int:
        return int(self.coefficients.shape[1]) // len(self.coefficients)

    def describe(self) -> str:
        return f"an autoregression on the last {counted(self.window, 'sample')}"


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
