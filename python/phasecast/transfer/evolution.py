"""Algorithm 4 of McGowan et al., building only the rows that the density reaches."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from phasecast import _core, checks, execution
from phasecast.arraytypes import FloatArray
from phasecast.data.cycle import cycle_length
from phasecast.errors import InputError
from phasecast.fields import Field
from phasecast.transfer.boxes import MAX_MEMORY, AnyField, BoxGrid, as_field, checked_settings
from phasecast.transfer.density import Density, Leg

#: A state; states that sample a density; or a density as a function of (states, dimension).
Start = ArrayLike | Callable[[FloatArray], ArrayLike]

_POINTS = 4096
_MOST_BINS = 512


@dataclass(frozen=True, kw_only=True)
class DensitySettings:
    """The options of `pc.density` and `model.density`."""

    #: The number of boxes, in all or along each axis, and of points in each.
    boxes: int | Sequence[int] = 2**20
    samples: int = 25
    #: The samples between multiplications. Each smears mass over a whole box, so the default is not
    #: the paper's one sample but three quarters of a cycle.
    step: int | None = None
    #: A pair (low, high) for each coordinate; by default a little more than the attractor's extent.
    bounds: ArrayLike | None = None
    #: A box with less mass than this is dropped.
    cutoff: float = 5e-7
    tolerance: float = 1e-3
    max_memory: float = MAX_MEMORY


def density(
    field: AnyField,
    start: Start,
    steps: int,
    *,
    dt: float,
    threads: int | None = None,
    progress: bool = False,
    **options: object,
) -> Density:
    """Evolve a density through a field for `steps` samples of length `dt`.

    `start` is a state, whose box then has all the mass; or many states; or a function that gives the
    density at (states, dimension). The other options are those of `DensitySettings`.
    """
    settings, dt = DensitySettings(**options), checks.positive("dt", dt)  # type: ignore[arg-type]
    with execution.running(threads, progress):
        if settings.bounds is None and (callable(start) or not isinstance(field, Field)):
            raise InputError("With a function as the field or as the start, give bounds=.")
        if settings.bounds is not None:
            grid = BoxGrid.of(settings.bounds, settings.boxes)
            field = as_field(field, grid.bounds)
        assert isinstance(field, Field)
        extent, cycle = np.zeros(0), 0.0
        if settings.bounds is None or settings.step is None:
            # One long trajectory shows the attractor's size and pace.
            origin = _middle(grid, *_masses(start, grid)[:2]) if callable(start) else _states(start, field.dimension)[0]
            path = field.native.integrate(origin[None], dt * np.arange(20_000.0), 1e-6, execution.native())
            path = path[np.isfinite(path).all(axis=1)]
            seen = path if callable(start) else np.vstack([path, _states(start, field.dimension)])
            extent, cycle = (
                np.column_stack([seen.min(axis=0), seen.max(axis=0)]),
                cycle_length([path / (1e-300 + np.abs(path).max())]),
            )
        return evolve(field, start, checks.whole("steps", steps), dt, 0.0, extent, cycle, settings)


def evolve(
    field: Field,
    start: Start,
    steps: int,
    dt: float,
    age: float,
    extent: FloatArray,
    cycle: float,
    settings: DensitySettings,
) -> Density:
    """The density for `steps` samples from time zero, given `start` at `age` samples before that."""
    grid = BoxGrid.of(_with_margin(extent) if settings.bounds is None else settings.bounds, settings.boxes)
    as_field(field, grid.bounds)
    step = max(round(0.75 * cycle), 1) if settings.step is None else checks.whole("step", settings.step)
    bins = [min(count, _MOST_BINS) for count in grid.shape]
    stored = steps * sum(bins) + steps / step * _POINTS * len(bins) + min(step, steps) * _POINTS * len(bins)
    checks.within_limit("The number of values to keep", stored, checks.MAX_VALUES, "Lower steps, or change step.")
    # No more than 1 / cutoff boxes can hold mass at once.
    rows = min(grid.size, 1 / checks.share("cutoff", settings.cutoff) if settings.cutoff else grid.size)
    way_out = "Lower boxes or samples, or raise cutoff."
    native = checked_settings(step * dt, settings.samples, settings.tolerance, rows, settings.max_memory, way_out)
    boxes, masses, outside = _masses(start, grid)
    origin = (
        _states(start, len(bins))[0] if not callable(start) and np.ndim(start) == 1 else _middle(grid, boxes, masses)
    )
    evolution = _core.DensityEvolution(
        field.native, grid.native(), native, boxes, masses, settings.cutoff, int(settings.max_memory / 128)
    )

    leads = age + np.arange(1, steps + 1)
    leg_of = (leads / step + 1e-9).astype(int)
    offsets = np.random.default_rng(0).permutation(_core.sample_offsets(_POINTS, len(bins))) - 0.5
    legs, marginals, entropy = [], [], []
    totals: list[tuple[float, float]] = []

    def take(number: int) -> None:
        if number:
            evolution.advance(execution.native())
        boxes, masses = evolution.boxes, evolution.masses
        shares = masses / masses.sum() if len(masses) else masses
        entropy.append(-(shares * np.log(shares)).sum())
        waits = np.maximum(leads[leg_of == number] - number * step, 0) * dt
        if len(waits):
            drawn = np.searchsorted(np.cumsum(shares), (np.arange(_POINTS) + 0.5) / _POINTS)
            points = grid.centres(boxes[drawn]) + offsets * grid.width if len(boxes) else origin[None]
            legs.append(Leg(points, masses.sum(), waits))
            marginals.append(_marginals(legs[-1], field, grid, bins, boxes, masses))
            left_since = masses.sum() - marginals[-1][0].sum(axis=1)
            totals.extend((outside + evolution.escaped + max(left, 0), evolution.dropped) for left in left_since)

    with execution.task("Density"):
        execution.in_turn(take, range(leg_of[-1] + 1 + (leads[-1] > leg_of[-1] * step + 1e-6)))
    trajectory = field.native.integrate(origin[None], np.r_[0, leads] * dt, 1e-6, execution.native())[1:]
    escaped, dropped = np.transpose(totals)
    return Density(
        dt * np.arange(1, steps + 1), field.names, field.names, grid, step, trajectory,
        np.interp(leads / step, np.arange(len(entropy)), entropy), escaped, dropped,
        tuple(map(np.concatenate, zip(*marginals, strict=True))), field, tuple(legs), one_dimensional=len(bins) == 1,
    )  # fmt: skip


def _with_margin(extent: FloatArray) -> FloatArray:
    size = np.ptp(extent, axis=1, keepdims=True)
    return extent + np.where(size > 0, 0.1 * size, 1.0) * [-1, 1]


def _states(start: ArrayLike, dimension: int) -> FloatArray:
    states = np.atleast_2d(checks.real_array("start", start))
    if states.ndim != 2 or states.shape[1] != dimension or not len(states):
        raise InputError(f"start has shape {np.shape(start)}, but a state has {dimension} coordinates.")
    return states


def _masses(start: Start, grid: BoxGrid) -> tuple[NDArray[np.int64], FloatArray, float]:
    """The boxes that hold mass at the start, their masses, and the mass outside the grid."""
    if callable(start):
        checks.within_limit("With a function as the start, boxes", grid.size, 2**24, "Lower boxes, or give states.")
        chunks = itertools.pairwise([*range(0, grid.size, 2**18), grid.size])
        weights = np.concatenate(
            [checks.real_array("start(x)", start(grid.centres(np.arange(*ends)))).ravel() for ends in chunks]
        )
        if len(weights) != grid.size or weights.min() < 0 or not weights.any():
            raise InputError("start(x) must give one density for each state, none negative and not all zero.")
        weights /= weights.sum()
        return np.flatnonzero(weights), weights[weights > 0], 0.0
    boxes, counts = np.unique(grid.box_of(_states(start, len(grid.shape))), return_counts=True)
    if boxes[-1] < 0:
        raise InputError("The start lies outside the bounds.")
    return boxes[boxes >= 0], counts[boxes >= 0] / counts.sum(), float(counts[boxes < 0].sum() / counts.sum())


def _middle(grid: BoxGrid, boxes: NDArray[np.int64], masses: FloatArray) -> FloatArray:
    return np.average(grid.centres(boxes), axis=0, weights=masses)


def _marginals(
    leg: Leg, field: Field, grid: BoxGrid, bins: list[int], boxes: NDArray[np.int64], masses: FloatArray
) -> list[FloatArray]:
    """For each axis, (samples, bins): from the boxes at a multiplication, and from the leg's points between."""
    along = (leg.follow(field, grid) - grid.bounds[:, 0]) / np.ptp(grid.bounds, axis=1)
    inside = ((along >= 0) & (along < 1)).all(axis=2)
    sample, along = np.nonzero(inside)[1], along[inside]
    marginals: list[Any] = []
    for axis, (count, cells) in enumerate(zip(bins, np.unravel_index(boxes, grid.shape), strict=True)):
        counts = np.bincount(sample * count + (along[:, axis] * count).astype(int), minlength=len(leg.waits) * count)
        marginals.append(counts.reshape(-1, count) * (leg.mass / len(leg.points)))
        if leg.waits[0] == 0:
            marginals[-1][0] = np.bincount(cells * count // grid.shape[axis], masses, count)
    return marginals
