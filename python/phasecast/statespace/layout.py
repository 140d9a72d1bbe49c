"""Where each weight of some dynamics lies, and how the weights follow from the unknowns of a fit."""

from dataclasses import dataclass

import numpy as np

from phasecast import _core
from phasecast.arraytypes import FloatArray, IntArray

#: Runs of weights, by where each begins, that are a square matrix times their unknowns.
Mixing = tuple[tuple[int, FloatArray], ...]


@dataclass(frozen=True)
class WeightLayout:
    """One vector holds the weights of each output in turn, one for each term of its basis.

    The C++ model that reads the vector defines it, in cpp/src/filtering/weight_layout.cpp. Nothing else works it out.
    """

    starts: tuple[int, ...]

    @classmethod
    def of(cls, native: _core.WeightLayout) -> "WeightLayout":
        return cls(tuple(native.first(output) for output in range(native.outputs + 1)))

    @property
    def size(self) -> int:
        return self.starts[-1]

    def places(self, output: int, terms: IntArray) -> IntArray:
        """Where in the vector these terms of one output lie."""
        return self.starts[output] + terms


@dataclass(frozen=True, eq=False)
class Parametrisation:
    """The linear map from a fit's unknowns to the weights.

    Attributes
    ----------
    free
        The place of each unknown's weight, in increasing order. All other weights are zero.
    """

    layout: WeightLayout
    free: IntArray
    mixing: Mixing = ()

    @classmethod
    def identity(cls, layout: WeightLayout) -> "Parametrisation":
        return cls(layout, np.arange(layout.size))

    def weights(self, unknowns: FloatArray) -> FloatArray:
        """The last axis of both runs over the entries."""
        weights = np.zeros((*unknowns.shape[:-1], self.layout.size))
        weights[..., self.free] = unknowns
        for first, matrix in self.mixing:
            mixed = slice(first, first + len(matrix))
            weights[..., mixed] = weights[..., mixed] @ matrix.T
        return weights

    def sensitivity(self, pool: int) -> _core.Sensitivity:
        """Asks a filter for derivatives with respect to the unknowns.

        The curvature averages `pool` successive rows, which differ little. Zero leaves it out.
        """
        mixing = [(int(np.searchsorted(self.free, first)), matrix) for first, matrix in self.mixing]
        return _core.Sensitivity(self.free.tolist(), mixing, pool)
