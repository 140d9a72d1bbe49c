"""The ways to give a density's start, and the boxes that each one fills."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from phasecast import checks
from phasecast.arraytypes import FloatArray
from phasecast.errors import InputError
from phasecast.transfer.boxes import BoxGrid

#: A state; states that sample a density; or a density as a function of (states, dimension).
Start = ArrayLike | Callable[[FloatArray], ArrayLike]

# As many as follow a density between its multiplications, so that the start adds no more sampling error.
_CLOUD_POINTS = 4096
# A function is evaluated at the centre of every box: at most this many, and this many at a time.
_MOST_BOXES, _BOXES_AT_ONCE = 2**24, 2**18


@dataclass(frozen=True, eq=False)
class UncertainState:
    """A Gaussian, given that the state lies within `limits`; or with no covariance, a single state.

    After a long gap a filter's Gaussian is far wider than the attractor, where alone the state can be.

    Attributes
    ----------
    covariance_root
        The error is standard normal multiples of these rows.
    limits
        A row (low, high) for each coordinate.
    """

    mean: FloatArray
    covariance_root: FloatArray | None
    limits: FloatArray

    def points(self) -> FloatArray:
        if self.covariance_root is None:
            return self.mean[None]
        normals = np.random.default_rng(0).standard_normal((_CLOUD_POINTS // 2, len(self.covariance_root)))
        errors = normals @ self.covariance_root
        cloud = self.mean + np.concatenate([errors, -errors])
        low, high = self.limits.T
        # With the mean itself, so that some point is always left.
        return np.vstack([self.mean, cloud[((low < cloud) & (cloud < high)).all(axis=1)]])


@dataclass(frozen=True, eq=False, kw_only=True)
class BoxMasses:
    """The boxes that hold mass at the start, the mass outside the grid, and the state that stands for it all."""

    boxes: NDArray[np.int64]
    masses: FloatArray
    outside: float
    centre: FloatArray

    @classmethod
    def of(cls, start: Start | UncertainState, grid: BoxGrid) -> "BoxMasses":
        centre, outside = None, 0.0
        if callable(start):
            weights = _at_centres(start, grid)
            boxes, masses = np.flatnonzero(weights), weights[weights > 0]
        else:
            if isinstance(start, UncertainState):
                states, centre = start.points(), start.mean
            else:
                states = as_states(start, len(grid.shape))
                centre = states[0] if np.ndim(start) == 1 else None
            reached, counts = np.unique(grid.box_of(states), return_counts=True)
            inside = reached >= 0
            if not inside.any():
                raise InputError("The start lies outside the bounds.")
            boxes, masses = reached[inside], counts[inside] / len(states)
            outside = float(counts[~inside].sum() / len(states))
        if centre is None:
            centre = np.average(grid.centres(boxes), axis=0, weights=masses)
        return cls(boxes=boxes, masses=masses, outside=outside, centre=centre)


def as_states(start: ArrayLike, dimension: int) -> FloatArray:
    states = np.atleast_2d(checks.real_array("start", start))
    if states.ndim != 2 or states.shape[1] != dimension or not len(states):
        raise InputError(f"start has shape {np.shape(start)}, but a state has {dimension} coordinates.")
    return states


def _at_centres(density: Callable[[FloatArray], ArrayLike], grid: BoxGrid) -> FloatArray:
    checks.within_limit("With a function as the start, boxes", grid.size, _MOST_BOXES, "Lower boxes, or give states.")
    chunks = itertools.pairwise([*range(0, grid.size, _BOXES_AT_ONCE), grid.size])
    weights = np.concatenate(
        [checks.real_array("start(x)", density(grid.centres(np.arange(*ends)))).ravel() for ends in chunks]
    )
    if len(weights) != grid.size or weights.min() < 0 or not weights.any():
        raise InputError("start(x) must give one density for each state, none negative and not all zero.")
    return weights / weights.sum()
