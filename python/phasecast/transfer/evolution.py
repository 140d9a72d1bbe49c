"""Algorithm 4 of McGowan et al., building only the rows that the density reaches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from phasecast import _core, checks, execution
from phasecast.arraytypes import FloatArray
from phasecast.errors import InputError
from phasecast.fields import Field
from phasecast.preparation.cycle import typical_period
from phasecast.ranges import extent_of, widened
from phasecast.transfer.boxes import MAX_MEMORY, AnyField, BoxGrid, as_field, check_memory, ulam_settings
from phasecast.transfer.density import Density, Leg
from phasecast.transfer.starts import BoxMasses, Start, UncertainState, as_states

# The points that follow the density between multiplications, and the most bins of a marginal.
_POINTS, _MOST_BINS = 4096, 512
# Tuned on Lorenz's system: two Lyapunov times ahead, half a cycle left twice the error.
_STEP_CYCLES = 0.75
# The default bounds lie this share of the attractor's extent beyond it. Wider ones make every box coarser.
_MARGIN = 0.1
# The samples of the trajectory that shows an attractor's size and pace, and the tolerance of any single trajectory.
_SURVEY_SAMPLES, _TRAJECTORY_TOLERANCE = 20_000, 1e-6
# Rows that have been built are kept for later steps, up to max_memory over this.
_BYTES_PER_KEPT_ENTRY = 128


@dataclass(frozen=True, kw_only=True)
class DensitySettings:
    """The options of `pc.density` and `Model.density`, which take them as keywords.

    Parameters
    ----------
    boxes
        The number of boxes, in all or along each axis.
    samples
        The points that are followed from each box.
    step
        The samples between multiplications. Each smears mass over a whole box, so the default is not the one sample
        of McGowan et al., but three quarters of a cycle.
    bounds
        A pair (low, high) for each coordinate; by default a little more than the attractor's extent.
    cutoff
        A box with less mass than this is dropped. Lower it with `step`.
    tolerance
        The integration tolerance, as a share of a box's width.
    max_memory
        In bytes. Work that could need more is refused before it starts.

    Examples
    --------
    >>> import phasecast as pc
    >>> pc.density(pc.systems.lorenz(), [1, 1, 20], 10, dt=0.01, boxes=(20, 20, 10), step=5).grid.shape
    (20, 20, 10)
    """

    boxes: int | Sequence[int] = 2**20
    samples: int = 25
    step: int | None = None
    bounds: ArrayLike | None = None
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
    """Evolve a density through a vector field, in 1 to 6 dimensions.

    Parameters
    ----------
    field
        One of phasecast's fields, or a function from (states, dimension) to velocities of that shape.
    start
        A state, whose box then has all the mass; or many states; or a function that gives the density at
        (states, dimension).
    steps, dt
        How many samples to forecast, and the length of each.
    threads, progress
        How many threads to use, by default all; and whether a long call shows a bar.
    **options
        Those of `DensitySettings`. With a function as the field or the start, `bounds` is needed.

    Returns
    -------
    Density

    References
    ----------
    McGowan et al., section 2.4 and Algorithm 4.

    Examples
    --------
    A density shrinks towards zero under dx/dt = −x:

    >>> import phasecast as pc
    >>> cloud = pc.density(lambda x: -x, [1.0], 10, dt=0.1, bounds=(0, 2), boxes=4096)
    >>> round(float(cloud.quantile(0.5)[-1]), 2)
    0.37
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
            states = BoxMasses.of(start, grid).centre[None] if callable(start) else as_states(start, field.dimension)
            path = _trajectory(field, states[0], dt * np.arange(_SURVEY_SAMPLES, dtype=float))
            path = path[np.isfinite(path).all(axis=1)]
            extent, cycle = extent_of(np.vstack([path, states])), typical_period([path / (1e-300 + np.abs(path).max())])
        return evolve(field, start, checks.whole("steps", steps), settings, dt=dt, age=0.0, extent=extent, cycle=cycle)


def evolve(
    field: Field,
    start: Start | UncertainState,
    steps: int,
    settings: DensitySettings,
    *,
    dt: float,
    age: float,
    extent: FloatArray,
    cycle: float,
) -> Density:
    """The density for `steps` samples from time zero, given `start` at `age` samples before that."""
    grid = BoxGrid.of(default_bounds(extent) if settings.bounds is None else settings.bounds, settings.boxes)
    as_field(field, grid.bounds)
    step = max(round(_STEP_CYCLES * cycle), 1) if settings.step is None else checks.whole("step", settings.step)
    bins = [min(count, _MOST_BINS) for count in grid.shape]
    stored = steps * sum(bins) + steps / step * _POINTS * len(bins) + min(step, steps) * _POINTS * len(bins)
    checks.within_limit("The number of values to keep", stored, checks.MAX_VALUES, "Lower steps, or change step.")
    # No more than 1 / cutoff boxes can hold mass at once.
    rows = min(grid.size, 1 / checks.share("cutoff", settings.cutoff) if settings.cutoff else grid.size)
    native = ulam_settings(step * dt, settings.samples, settings.tolerance)
    check_memory(rows, settings.samples, settings.max_memory, "Lower boxes or samples, or raise cutoff.")
    first = BoxMasses.of(start, grid)
    evolution = _core.DensityEvolution(
        field.native,
        grid.native(),
        native,
        first.boxes,
        first.masses,
        settings.cutoff,
        int(settings.max_memory / _BYTES_PER_KEPT_ENTRY),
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
            points = grid.centres(boxes[drawn]) + offsets * grid.width if len(boxes) else first.centre[None]
            legs.append(Leg(points, masses.sum(), waits))
            marginals.append(_marginals(legs[-1], field, grid, bins, boxes, masses))
            left_since = masses.sum() - marginals[-1][0].sum(axis=1)
            totals.extend((first.outside + evolution.escaped + max(left, 0), evolution.dropped) for left in left_since)

    # The entropy is interpolated, so it needs the multiplication after the last sample too.
    multiplications = math.ceil((leads[-1] - 1e-6) / step)
    with execution.task("Density"):
        execution.in_turn(take, range(multiplications + 1))
    escaped, dropped = np.transpose(totals)
    return Density(
        t=dt * np.arange(1, steps + 1),
        names=field.names,
        variables=field.names,
        grid=grid,
        step=step,
        trajectory=_trajectory(field, first.centre, np.r_[0, leads] * dt)[1:],
        entropy=np.interp(leads / step, np.arange(len(entropy)), entropy),
        escaped=escaped,
        dropped=dropped,
        marginals=tuple(map(np.concatenate, zip(*marginals, strict=True))),
        field=field,
        legs=tuple(legs),
        one_dimensional=len(bins) == 1,
    )


def _trajectory(field: Field, state: FloatArray, times: FloatArray) -> FloatArray:
    """NaN from where it blows up."""
    return field.native.integrate(state[None], times, _TRAJECTORY_TOLERANCE, execution.native())


def default_bounds(extent: FloatArray) -> FloatArray:
    """For an attractor of this extent. A coordinate that never moves gets one unit on each side."""
    return np.where(extent[:, :1] < extent[:, 1:], widened(extent, _MARGIN), extent + np.array([-1, 1]))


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
