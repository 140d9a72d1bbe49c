"""A density forecast, and what can be read from it."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from phasecast import checks, execution
from phasecast.arraytypes import FloatArray
from phasecast.errors import InputError
from phasecast.fields import Field
from phasecast.files import replacing
from phasecast.reporting import topics
from phasecast.transfer.boxes import BoxGrid


@dataclass(frozen=True, eq=False)
class Leg:
    """The density just after one multiplication, as points of equal mass that go on to the next samples."""

    points: FloatArray
    mass: float
    #: How long after the multiplication each of those samples comes.
    waits: FloatArray

    def follow(self, field: Field, grid: BoxGrid) -> FloatArray:
        """(points, samples, dimension); NaN for a point that has blown up."""
        times = np.union1d(0, self.waits)
        tolerance = float(np.clip(1e-2 * (grid.width / field.native.scale).min(), 1e-10, 1e-3))
        paths = field.native.integrate(self.points, times, tolerance, execution.native())
        return paths.reshape(len(self.points), len(times), -1)[:, -len(self.waits) :]


@dataclass(frozen=True, eq=False, repr=False)
class Density:
    """Probability over the state at each step. Mass that is lost is reported, never spread over the rest."""

    t: NDArray[Any]
    #: The state's coordinates. Those that are `variables` are what was measured, at the present time.
    names: tuple[str, ...]
    variables: tuple[str, ...]
    grid: BoxGrid
    #: The samples between multiplications.
    step: int
    #: The field's own trajectory from the middle of the starting density, as (steps, dimension).
    trajectory: FloatArray
    #: Of the box masses, in nats: the local unpredictability. It is interpolated between multiplications.
    entropy: FloatArray
    #: The mass so far that has left the grid, and that has fallen below the cut-off.
    escaped: FloatArray
    dropped: FloatArray
    marginals: tuple[FloatArray, ...]
    field: Field
    legs: tuple[Leg, ...]
    time_name: str = "t"
    one_dimensional: bool = False
    notes: tuple[str, ...] = ()

    def axis(self, variable: int | str) -> int:
        """The coordinate that holds a variable, given by its name or its place among the variables."""
        if isinstance(variable, int | np.integer) and -len(self.variables) <= variable < len(self.variables):
            variable = self.variables[variable]
        if variable not in self.names:
            raise InputError(f"The density has no variable {variable!r}. Its coordinates are {', '.join(self.names)}.")
        return self.names.index(variable)

    def marginal(self, variable: int | str = 0) -> FloatArray:
        """The mass in each of a variable's bins, as (steps, bins); see `edges`."""
        return self.marginals[self.axis(variable)]

    def edges(self, variable: int | str = 0) -> FloatArray:
        low, high = self.grid.bounds[self.axis(variable)]
        return np.linspace(low, high, self.marginal(variable).shape[1] + 1)

    def quantile(self, q: float) -> FloatArray:
        """For each step and variable. Lost mass counts as lying half beyond each end of the grid."""
        level = checks.share("q", q)
        columns = []
        for variable in self.variables:
            edges, below = self.edges(variable), np.cumsum(np.pad(self.marginal(variable), ((0, 0), (1, 0))), axis=1)
            columns.append(
                [
                    np.interp(level - (1 - row[-1]) / 2, row, edges) if row[-1] else edges[-(level > 0.5)]
                    for row in below
                ]
            )
        return np.array(columns[0]) if self.one_dimensional else np.transpose(columns)

    def interval(self, level: float = 0.9) -> tuple[FloatArray, FloatArray]:
        tail = (1 - checks.share("level", level)) / 2
        return self.quantile(tail), self.quantile(1 - tail)

    def probability(self, region: Callable[[FloatArray], ArrayLike]) -> FloatArray:
        """The mass inside a region at each step. `region` is given states as (points, steps, variables)."""
        shown = [self.axis(variable) for variable in self.variables]

        def masses() -> Iterator[FloatArray]:
            for leg in self.legs:
                paths = leg.follow(self.field, self.grid)
                inside = checks.event_mask(region, np.nan_to_num(paths[..., shown]))
                yield leg.mass * (inside & (self.grid.box_of(paths) >= 0)).mean(axis=0)

        return np.concatenate(list(masses()))

    def to_frame(self) -> Any:
        import pandas as pd

        levels = {level: self.quantile(level).reshape(len(self.t), -1) for level in (0.05, 0.25, 0.5, 0.75, 0.95)}
        columns = [(f"{name} {q:.0%}", levels[q][:, k]) for k, name in enumerate(self.variables) for q in levels]
        columns += [("entropy", self.entropy), ("escaped", self.escaped), ("dropped", self.dropped)]
        return pd.DataFrame(dict(columns), pd.Index(self.t, name=self.time_name))

    def plot(self, variable: int | str = 0, *, slices: Sequence[int] | None = None) -> Any:
        """Draw the density over time under the trajectory, and its slices after these numbers of steps."""
        from phasecast.plotting.density import plot_density

        return plot_density(self, variable, slices)

    def animate(self, path: str | os.PathLike[str], variable: int | str = 0) -> None:
        """Write the moving slice as a GIF."""
        from phasecast.plotting.density import animate_density

        if Path(path).suffix.lower() != ".gif":
            raise InputError(f"{path} must end in .gif.")
        with replacing(Path(path)) as draft:
            animate_density(self, variable, draft)

    def describe(self) -> dict[str, str]:
        boxes = " × ".join(map(str, self.grid.shape))
        return {
            "density": " ".join(
                [f"{boxes} boxes over {', '.join(self.names)}, moved every {self.step} samples.", *self.notes]
            ),
            "entropy": f"from {self.entropy[0]:.2f} to {self.entropy[-1]:.2f} nats over {len(self.t)} steps",
            "lost mass": f"{self.escaped[-1]:.2%} left the grid and {self.dropped[-1]:.2%} fell below the cut-off",
        }

    def __repr__(self) -> str:
        return topics(self.describe())
