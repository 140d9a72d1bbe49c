"""Vector fields, and integration along them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from phasecast import _core, checks, execution
from phasecast.arraytypes import FloatArray, IntArray
from phasecast.errors import InputError


class Field:
    """An autonomous vector field that runs in C++. It never changes, so threads may share it.

    `pc.systems`, `DelaunayField`, `LocalLinearField` and `Model.field` give one. Call it for the velocity.

    Attributes
    ----------
    names
        Of the coordinates.
    notes
        For a model's field, anything that sets it apart from the model's forecast.
    native
        The C++ object.

    Examples
    --------
    >>> import phasecast as pc
    >>> field = pc.systems.lorenz()
    >>> field.dimension, field([1, 2, 3]).round(6).tolist()
    (3, [10.0, 23.0, -6.0])
    """

    def __init__(self, native: _core.Field, names: Sequence[str] | None = None) -> None:
        self.native = native
        self.names = tuple(names or (f"x{axis + 1}" for axis in range(self.dimension)))
        self.notes: tuple[str, ...] = ()

    @property
    def dimension(self) -> int:
        """The number of coordinates."""
        return len(self.native.centre)

    def __call__(self, x: ArrayLike, *, threads: int | None = None) -> FloatArray:
        """The velocity at each state.

        Parameters
        ----------
        x
            States. The last axis runs over the coordinates.
        threads
            How many to use; by default all.

        Returns
        -------
        array
            Shaped like `x`.

        Examples
        --------
        >>> import numpy as np, phasecast as pc
        >>> pc.systems.lorenz()(np.ones((5, 3))).shape
        (5, 3)
        """
        states = self._states("x", x)
        with execution.running(threads):
            return self.native.evaluate(states.reshape(-1, self.dimension), execution.native()).reshape(states.shape)

    def integrate(
        self, x0: ArrayLike, t: ArrayLike, *, tolerance: float = 1e-6, threads: int | None = None
    ) -> FloatArray:
        """Follow the field from one state, or from many in parallel, by Dormand and Prince's method.

        Parameters
        ----------
        x0
            The states at `t[0]`. The last axis runs over the coordinates.
        t
            Increasing times.
        tolerance
            Relative and absolute, in standardised coordinates.
        threads
            How many to use; by default all.

        Returns
        -------
        array
            (times, dimension) for one state, and (states, times, dimension) for several.

        Raises
        ------
        InputError
            If a trajectory blows up.

        Examples
        --------
        >>> import phasecast as pc
        >>> pc.systems.lorenz().integrate([0, 0, 1], [0, 3 / 8])[-1].round(3).tolist()
        [0.0, 0.0, 0.368]
        """
        starts, times = self._states("x0", x0), checks.real_array("t", t)
        if times.ndim != 1:
            raise InputError("t must be a 1-D array of times, the first being that of x0.")
        checks.within_limit("states × times × dimension", starts.size * len(times), checks.MAX_VALUES, "Use fewer.")
        with execution.running(threads):
            flat = starts.reshape(-1, self.dimension)
            paths = self.native.integrate(flat, times, checks.positive("tolerance", tolerance), execution.native())
        paths = paths.reshape(len(flat), len(times), self.dimension)
        if np.isnan(paths[:, -1]).any():
            start, time = np.argwhere(np.isnan(paths[..., 0]))[0]
            raise InputError(f"The trajectory from {flat[start]} blows up before t = {times[time]:g}.")
        return paths.reshape(*starts.shape[:-1], len(times), self.dimension)

    def _states(self, name: str, given: ArrayLike) -> FloatArray:
        states = checks.real_array(name, given)
        if states.shape[-1:] != (self.dimension,):
            raise InputError(f"{name} has shape {states.shape}, but the field has {self.dimension} coordinates.")
        return states


@dataclass(frozen=True, eq=False, kw_only=True)
class FieldState:
    """A predictor's vector field, and the state on it that a forecast starts from.

    Parameters
    ----------
    field
        The dynamics.
    state
        The best estimate of the state.
    coordinates
        For each coordinate, its variable and how many samples that is delayed by; (None, 0) if it was not measured.
    extent
        The range of each coordinate on the attractor, as (dimension, 2).
    covariance_root
        If the predictor knows the state's error: it is standard normal multiples of these rows.
    age
        How many samples before the last row the state lies.
    samples_per_unit
        The length of the field's unit of time.

    Examples
    --------
    >>> import phasecast as pc
    >>> method = pc.Delaunay(embedding=pc.Embedding(dimension=3, delay=10))
    >>> model = pc.fit(pc.systems.lorenz().simulate(500)[:, 0], method=method)
    >>> model.predictor.field_state(model.training.segments[-1]).coordinates
    [(0, 0), (0, 10), (0, 20)]
    """

    field: Field
    state: FloatArray
    coordinates: Sequence[tuple[int | None, int]]
    extent: FloatArray
    covariance_root: FloatArray | None = None
    age: float = 0.0
    samples_per_unit: float = 1.0


class DelaunayField(Field):
    """A `Field` of velocities interpolated linearly on a Delaunay triangulation, in 2 to 6 dimensions.

    The points are standardised, and equal points share their mean velocity. 2^d auxiliary points of zero velocity
    enclose them at twice their extent; beyond those the field is zero.

    Parameters
    ----------
    points, velocities
        Both as (points, dimension).
    max_simplices
        If the points need more, an evenly spread subset is used; see `thinned`. The default is 4 million in two and
        three dimensions, and fewer in more.

    References
    ----------
    McGowan et al., section 2.1.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    >>> pc.DelaunayField(corners, 2 * corners)([0.25, 0.5]).round(6).tolist()
    [0.5, 1.0]
    """

    native: _core.DelaunayField

    def __init__(self, points: ArrayLike, velocities: ArrayLike, *, max_simplices: int | None = None) -> None:
        budget = 0 if max_simplices is None else min(checks.whole("max_simplices", max_simplices), 2**62)
        self._given = *_samples(points, velocities), max_simplices
        super().__init__(_core.DelaunayField(*self._given[:2], budget, execution.native()))

    @property
    def centre(self) -> FloatArray:
        """The triangulation is that of (vertices − centre) / scale."""
        return self.native.centre

    @property
    def scale(self) -> FloatArray:
        """Of each coordinate; see `centre`."""
        return self.native.scale

    @property
    def vertices(self) -> FloatArray:
        """In the data's units, with the auxiliary points last."""
        return self.centre + self.scale * self.native.vertices

    @property
    def velocities(self) -> FloatArray:
        """At each of the `vertices`."""
        return self.native.velocities

    @property
    def simplices(self) -> IntArray:
        """A row of indices into `vertices` for each simplex."""
        return self.native.simplices

    @property
    def thinned(self) -> int:
        """How many distinct points were left out to keep within the budget."""
        return self.native.thinned

    def __repr__(self) -> str:
        thinned = f", after {self.thinned:,} points were thinned out for the simplex budget" if self.thinned else ""
        return f"{len(self.simplices):,} simplices on {len(self.velocities):,} vertices in {self.dimension}-D{thinned}"

    def __getstate__(self) -> Any:
        return self._given

    def __setstate__(self, given: Any) -> None:
        DelaunayField.__init__(self, *given[:2], max_simplices=given[2])


class LocalLinearField(Field):
    """A `Field` of velocities from a weighted linear fit to the nearest points, in any dimension.

    It is continuous, and fades to zero at twice the points' extent.

    Parameters
    ----------
    points, velocities
        Both as (points, dimension).
    neighbours
        The points in each fit.
    ridge
        Damps the fitted slopes, relative to the squared radius of the neighbourhood.

    References
    ----------
    McGowan et al., whose field for many dimensions it is.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> points = np.random.default_rng(0).standard_normal((200, 2))
    >>> pc.LocalLinearField(points, 2 * points)([0.25, 0.5]).round(6).tolist()
    [0.5, 1.0]
    """

    def __init__(self, points: ArrayLike, velocities: ArrayLike, *, neighbours: int = 30, ridge: float = 1e-10) -> None:
        count = min(checks.whole("neighbours", neighbours), checks.MAX_SAMPLES)
        self._given = *_samples(points, velocities), count, checks.positive("ridge", ridge)
        super().__init__(_core.LocalLinearField(*self._given))

    def __repr__(self) -> str:
        points, _, neighbours, _ = self._given
        return f"linear fits to the nearest {neighbours} of {len(points):,} points in {self.dimension}-D"

    def __getstate__(self) -> Any:
        return self._given

    def __setstate__(self, given: Any) -> None:
        LocalLinearField.__init__(self, *given[:2], neighbours=given[2], ridge=given[3])


def function_field(function: Callable[[FloatArray], ArrayLike], centre: FloatArray, scale: FloatArray) -> Field:
    """A vectorised Python function, from (states, dimension) to velocities of the same shape."""

    def velocities(states: FloatArray) -> FloatArray:
        result = np.asarray(function(states), dtype=float)
        if result.shape != states.shape:
            raise InputError(f"Given states of shape {states.shape}, the field's function returned {result.shape}.")
        return result

    return Field(_core.FunctionField(velocities, centre, scale))


def _samples(points: ArrayLike, velocities: ArrayLike) -> tuple[FloatArray, FloatArray]:
    x, u = checks.real_array("points", points), checks.real_array("velocities", velocities)
    if x.ndim != 2 or x.shape != u.shape:
        raise InputError(f"points and velocities must both be (points, dimension), not {x.shape} and {u.shape}.")
    return x, u
