"""The forms that learned dynamics can take, apart from their weights."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from phasecast import _core, execution
from phasecast.arraytypes import FloatArray
from phasecast.data.stretch import Stretch, interpolate

SENSOR_TERMS = 8


@dataclass(frozen=True, eq=False)
class Gaussians:
    centres: FloatArray
    #: For each centre and coordinate; infinite where a function ignores the coordinate.
    widths: FloatArray

    @classmethod
    def covering(cls, points: FloatArray, count: int, width: float) -> "Gaussians":
        """Each centre is the point farthest from those before it."""
        points = points[:: -(-len(points) // 2500)]
        squares = np.einsum("ij,ij->i", points, points)
        chosen: list[int] = []
        distance, latest = np.full(len(points), np.inf), 0
        while len(chosen) < count and distance[latest] > 1e-6 * width**2:
            chosen.append(latest)
            np.minimum(distance, squares - 2 * (points @ points[latest]) + squares[latest], out=distance)
            latest = int(distance.argmax())
        return cls(points[chosen], np.full((len(chosen), points.shape[1]), width))

    @classmethod
    def along_axes(cls, points: FloatArray, counts: Sequence[int]) -> "Gaussians":
        """Bumps that each depend on one coordinate: for each count, that many, closer where the points crowd."""
        centres, widths = [], []
        for count, (axis, values) in itertools.product(counts, enumerate(points.T)):
            shares = np.linspace(0, 1, count)
            knots = (np.quantile(values, shares) + values.min() + shares * np.ptp(values)) / 2
            along = np.arange(points.shape[1]) == axis
            centres.append(knots[:, None] * along)
            widths.append(np.where(along, np.gradient(knots)[:, None] + 1e-6, np.inf))
        none = np.zeros((0, points.shape[1]))
        return cls(np.vstack([none, *centres]), np.vstack([none, *widths]))

    def __add__(self, other: "Gaussians") -> "Gaussians":
        return Gaussians(np.vstack([self.centres, other.centres]), np.vstack([self.widths, other.widths]))

    def __len__(self) -> int:
        return len(self.widths)

    def __call__(self, points: FloatArray) -> FloatArray:
        sharpness = self.widths**-2.0
        squares = (
            points**2 @ sharpness.T
            - 2 * points @ (sharpness * self.centres).T
            + (sharpness * self.centres**2).sum(axis=1)
        )
        return np.exp(np.maximum(-0.5 * squares, -60))

    def whitener(self) -> FloatArray:
        """Turns a ridge on the unknowns into a Gaussian-process prior on the function."""
        return solve(self(self.centres), np.full(len(self), 1e-9), np.zeros(len(self))).root.T.copy()

    def native(self) -> _core.Gaussians:
        return _core.Gaussians(self.centres, self.widths)


def solve(curvature: FloatArray, precision: FloatArray, descent: FloatArray) -> _core.Posterior:
    """Solves (curvature + diag(precision)) step = descent, adding to the diagonal if rounding needs it."""
    for jitter in (0.0, 1e-14, 1e-11, 1e-8, 1e-4):
        if found := _core.posterior(curvature, precision + jitter * curvature.diagonal(), descent, execution.native()):
            return found
    raise FloatingPointError("The equations of the fit are not finite.")


@dataclass(frozen=True, eq=False)
class Feed:
    """A stretch as a filter takes it."""

    measurements: FloatArray
    times: FloatArray
    start: FloatArray
    start_variance: FloatArray
    #: The first rows, which only settle the state.
    settling: int


@dataclass(frozen=True, eq=False)
class FlowDynamics:
    """dx/dt = monomials + Gaussians. The first coordinates are measured, perhaps through bent sensors."""

    powers: NDArray[np.int32]
    gaussians: Gaussians
    substeps: int
    #: The range of each coordinate in training, as (dimension, 2).
    extent: FloatArray
    measured: int
    bent_sensors: bool

    @property
    def dimension(self) -> int:
        return len(self.extent)

    @property
    def features(self) -> int:
        return len(self.powers) + len(self.gaussians)

    @property
    def weight_count(self) -> int:
        return self.dimension * (self.features + self.bent_sensors * self.measured * SENSOR_TERMS)

    @property
    def window(self) -> int:
        return 1

    def native(self) -> _core.FlowModel:
        # Wide, as a polynomial can be right far outside the data, and hidden coordinates move as they are fitted.
        low, high = self.extent.T + 3 * np.ptp(self.extent, axis=1) * [[-1], [1]]
        return _core.FlowModel(
            self.powers, self.gaussians.native(), self.substeps, low, high, self.measured, self.bent_sensors
        )

    def feed(self, stretch: Stretch, noise: FloatArray, settling: int) -> Feed:
        start = np.zeros(self.dimension)
        start[: self.measured] = np.nan_to_num(stretch.values[0])
        rows = int(np.searchsorted(stretch.positions, stretch.positions[0] + settling - 1e-6))
        return Feed(stretch.values, stretch.positions, start, np.ones(self.dimension), rows)

    def at_rows(self, stretch: Stretch, signal: FloatArray) -> FloatArray:
        """A filter's signal, at each of the stretch's rows."""
        return signal

    def describe(self, unknowns: int) -> str:
        parts = [f"a polynomial of degree {self.powers.sum(axis=1).max()}"]
        parts += [f" plus {len(self.gaussians)} radial functions"] * bool(len(self.gaussians))
        parts += [f", with {self.dimension - self.measured} hidden variables"] * (self.dimension > self.measured)
        return "".join([*parts, ", seen through nonlinear sensors" * self.bent_sensors, f" ({unknowns} weights)"])


@dataclass(frozen=True, eq=False)
class MapDynamics:
    """Each variable's next value = linear + Gaussians of a projection of the window of values before it."""

    projections: tuple[FloatArray, ...]
    gaussians: tuple[Gaussians, ...]
    extent: FloatArray

    @property
    def measured(self) -> int:
        return len(self.projections)

    @property
    def weight_count(self) -> int:
        return sum(len(p) + 1 + len(g) for p, g in zip(self.projections, self.gaussians, strict=True))

    @property
    def window(self) -> int:
        """In samples."""
        return int(self.projections[0].shape[1]) // self.measured

    def native(self) -> _core.MapModel:
        outputs = [_core.MapOutput(p, g.native()) for p, g in zip(self.projections, self.gaussians, strict=True)]
        return _core.MapModel(outputs, *(self.extent.T + 0.5 * np.ptp(self.extent, axis=1) * [[-1], [1]]))

    def feed(self, stretch: Stretch, noise: FloatArray, settling: int) -> Feed:
        values = stretch.on_grid()
        first = values[: self.window]
        missing = np.isnan(first)
        start = stretch.filled()[: self.window] if missing.any() else first
        return Feed(
            values[self.window :],
            np.zeros(0),
            start.ravel(),
            (noise + 0.1 * missing).ravel(),
            max(settling - self.window, 0),
        )

    def at_rows(self, stretch: Stretch, signal: FloatArray) -> FloatArray:
        on_grid = np.concatenate([stretch.filled()[: self.window], signal])
        return interpolate(stretch.grid(), on_grid, stretch.positions)

    def describe(self, unknowns: int) -> str:
        if not len(self.gaussians[0]):
            return f"an autoregression on the last {self.window} sample{'s' * (self.window > 1)}"
        components = f"{len(self.projections[0])} components of the last {self.window} samples"
        return f"{len(self.gaussians[0])} radial functions of {components} ({unknowns} weights)"


Dynamics = FlowDynamics | MapDynamics
