"""A density forecast, and what can be read from it."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from phasecast import checks, execution
from phasecast.arraytypes import FloatArray
from phasecast.errors import InputError
from phasecast.fields import Field
from phasecast.files import replacing
from phasecast.reporting import topics
from phasecast.transfer.boxes import BoxGrid

if TYPE_CHECKING:
    from phasecast.plotting.marginals import MarginalPicture

# A leg's points are followed to this share of a box's width, within these relative tolerances.
_BOX_SHARE, _TOLERANCES = 1e-2, (1e-10, 1e-3)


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
        tolerance = float(np.clip(_BOX_SHARE * (grid.width / field.native.scale).min(), *_TOLERANCES))
        paths = field.native.integrate(self.points, times, tolerance, execution.native())
        return paths.reshape(len(self.points), len(times), -1)[:, -len(self.waits) :]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Density:
    """Probability over the state at each step, from `pc.density` or `Model.density`.

    Mass that is lost is reported, never spread over the rest.

    Attributes
    ----------
    t, time_name
        The time of each step, and its name.
    names, variables
        The state's coordinates; and those of them that were measured, at the present time.
    grid
        The boxes, with their `bounds` and `shape`.
    step
        The samples between multiplications.
    trajectory
        The field's own, from the middle of the starting density, as (steps, dimension).
    entropy
        Of the box masses, in nats: the local unpredictability. It is interpolated between multiplications.
    escaped, dropped
        The mass so far that has left the grid, and that has fallen below the cut-off.
    marginals
        For each coordinate; see `marginal`.
    field, legs
        The field, and the points that carry the density on from each multiplication.
    one_dimensional
        Whether the data had no axis for the variables, so that quantiles have none either.
    notes
        What was decided on the way.

    References
    ----------
    McGowan et al., section 2.4.

    Examples
    --------
    >>> import phasecast as pc
    >>> cloud = pc.density(pc.systems.lorenz(), [1, 1, 20], 10, dt=0.01, boxes=2**15)
    >>> (cloud.marginal("x").sum(axis=1) + cloud.escaped + cloud.dropped).round(6).tolist()
    [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0]
    """

    t: NDArray[Any]
    names: tuple[str, ...]
    variables: tuple[str, ...]
    grid: BoxGrid
    step: int
    trajectory: FloatArray
    entropy: FloatArray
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
        """The mass in each bin of one variable.

        Parameters
        ----------
        variable
            Its name, or its place among `variables`.

        Returns
        -------
        array
            As (steps, bins); see `edges`.

        Examples
        --------
        >>> import phasecast as pc
        >>> cloud = pc.density(pc.systems.lorenz(), [1, 1, 20], 10, dt=0.01, boxes=2**15)
        >>> cloud.marginal("z").shape
        (10, 32)
        """
        return self.marginals[self.axis(variable)]

    def edges(self, variable: int | str = 0) -> FloatArray:
        """The edges of the bins of one variable's marginal.

        Parameters
        ----------
        variable
            Its name, or its place among `variables`.

        Returns
        -------
        array
            One more than there are bins.

        Examples
        --------
        >>> import phasecast as pc
        >>> cloud = pc.density(pc.systems.lorenz(), [1, 1, 20], 10, dt=0.01, boxes=2**15)
        >>> cloud.edges("z").shape
        (33,)
        """
        low, high = self.grid.bounds[self.axis(variable)]
        return np.linspace(low, high, self.marginal(variable).shape[1] + 1)

    def quantile(self, q: float) -> FloatArray:
        """The value that each variable falls below with probability q. Lost mass counts as half beyond each end.

        Parameters
        ----------
        q
            Between 0 and 1.

        Returns
        -------
        array
            As (steps, variables), or (steps,) for 1-D data.

        Examples
        --------
        >>> import phasecast as pc
        >>> cloud = pc.density(pc.systems.lorenz(), [1, 1, 20], 10, dt=0.01, boxes=2**15)
        >>> cloud.quantile(0.5).shape
        (10, 3)
        """
        level = checks.share("q", q)
        columns = np.array([self._quantile_of(variable, level) for variable in self.variables])
        return columns[0] if self.one_dimensional else columns.T

    def _quantile_of(self, variable: str, level: float) -> list[float]:
        edges, quantiles = self.edges(variable), []
        for below in np.cumsum(np.pad(self.marginal(variable), ((0, 0), (1, 0))), axis=1):
            if kept := below[-1]:
                quantiles.append(np.interp(level - (1 - kept) / 2, below, edges))
            else:
                quantiles.append(edges[-1] if level > 0.5 else edges[0])
        return quantiles

    def interval(self, level: float = 0.9) -> tuple[FloatArray, FloatArray]:
        """The central band that holds a given share of the mass.

        Parameters
        ----------
        level
            That share.

        Returns
        -------
        low, high
            Each shaped like a `quantile`.

        Examples
        --------
        >>> import phasecast as pc
        >>> cloud = pc.density(pc.systems.lorenz(), [1, 1, 20], 10, dt=0.01, boxes=2**15)
        >>> low, high = cloud.interval(0.9)
        >>> bool((low < high).all())
        True
        """
        tail = (1 - checks.share("level", level)) / 2
        return self.quantile(tail), self.quantile(1 - tail)

    def probability(self, region: Callable[[FloatArray], ArrayLike]) -> FloatArray:
        """The mass inside a region at each step.

        Parameters
        ----------
        region
            Given states as (points, steps, variables), it returns booleans of shape (points, steps).

        Returns
        -------
        array
            Of shape (steps,).

        Examples
        --------
        >>> import phasecast as pc
        >>> cloud = pc.density(pc.systems.lorenz(), [1, 1, 20], 10, dt=0.01, boxes=2**15)
        >>> float(cloud.probability(lambda x: x[..., 2] > 10)[-1])
        1.0
        """
        shown = [self.axis(variable) for variable in self.variables]

        def masses() -> Iterator[FloatArray]:
            for leg in self.legs:
                paths = leg.follow(self.field, self.grid)
                inside = checks.event_mask(region, np.nan_to_num(paths[..., shown]))
                yield leg.mass * (inside & (self.grid.box_of(paths) >= 0)).mean(axis=0)

        return np.concatenate(list(masses()))

    def to_frame(self) -> Any:
        """Five quantiles of each variable, the entropy and the lost mass, as a table.

        Returns
        -------
        pandas.DataFrame
            Indexed by time.

        Examples
        --------
        >>> import phasecast as pc
        >>> cloud = pc.density(pc.systems.lorenz(), [1, 1, 20], 10, dt=0.01, boxes=2**15)
        >>> list(cloud.to_frame())[-4:]
        ['z 95%', 'entropy', 'escaped', 'dropped']
        """
        import pandas as pd

        levels = {level: self.quantile(level).reshape(len(self.t), -1) for level in (0.05, 0.25, 0.5, 0.75, 0.95)}
        columns = [(f"{name} {q:.0%}", levels[q][:, k]) for k, name in enumerate(self.variables) for q in levels]
        columns += [("entropy", self.entropy), ("escaped", self.escaped), ("dropped", self.dropped)]
        return pd.DataFrame(dict(columns), pd.Index(self.t, name=self.time_name))

    def plot(self, variable: int | str = 0, *, slices: Sequence[int] | None = None) -> Any:
        """Draw one variable's density over time under the trajectory, and some slices of it.

        Parameters
        ----------
        variable
            Its name, or its place among `variables`.
        slices
            The steps to slice at; by default after each of the first three quarters.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import phasecast as pc
        >>> cloud = pc.density(pc.systems.lorenz(), [1, 1, 20], 10, dt=0.01, boxes=2**15)
        >>> cloud.plot("z", slices=[1, 10]).savefig("density.png")
        """
        from phasecast.plotting.marginals import plot_density

        steps = len(self.t)
        quarters = sorted({max(steps * quarter // 4, 1) for quarter in (1, 2, 3)})
        chosen = quarters if slices is None else checks.wholes("slices", slices)
        if max(chosen) > steps:
            raise InputError(f"slices count steps, and there are only {steps}.")
        return plot_density(self.picture(variable), chosen, title=self.describe()["lost mass"])

    def animate(self, path: str | os.PathLike[str], variable: int | str = 0) -> None:
        """Write one variable's moving slice as a GIF.

        Parameters
        ----------
        path
            It must end in .gif.
        variable
            Its name, or its place among `variables`.

        Examples
        --------
        >>> import phasecast as pc
        >>> cloud = pc.density(pc.systems.lorenz(), [1, 1, 20], 10, dt=0.01, boxes=2**15)
        >>> cloud.animate("density.gif")
        """
        from phasecast.plotting.marginals import animate_density

        if Path(path).suffix.lower() != ".gif":
            raise InputError(f"{path} must end in .gif.")
        with replacing(Path(path)) as draft:
            animate_density(self.picture(variable), draft)

    def picture(self, variable: int | str = 0) -> "MarginalPicture":
        """The plain arrays that a plot of one variable needs."""
        from phasecast.plotting.marginals import MarginalPicture

        axis = self.axis(variable)
        return MarginalPicture(
            name=self.names[axis],
            time_name=self.time_name,
            t=self.t,
            edges=self.edges(variable),
            mass=self.marginal(variable),
            trajectory=self.trajectory[:, axis],
        )

    def describe(self) -> dict[str, str]:
        """The print's text by topic: the grid, the entropy and the lost mass."""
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
