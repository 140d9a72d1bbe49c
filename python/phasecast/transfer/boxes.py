"""The grid of boxes, and the checks that the matrix and the density share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from phasecast import _core, checks
from phasecast.arraytypes import FloatArray
from phasecast.errors import InputError, LimitError
from phasecast.fields import Field, function_field

#: One of our fields, or a vectorised function from (states, dimension) to velocities of the same shape.
AnyField = Field | Callable[[FloatArray], ArrayLike]

MAX_MEMORY = 4e9
MAX_DIMENSION = 6
_MOST_BOXES, _MOST_SAMPLES = 2**48, 1_000_000
_BYTES_PER_POINT = 32


@dataclass(frozen=True, eq=False)
class BoxGrid:
    """Equal boxes, numbered as NumPy flattens an array of this shape."""

    #: The low and high end of each axis, as (dimension, 2).
    bounds: FloatArray
    shape: tuple[int, ...]

    @classmethod
    def of(cls, bounds: ArrayLike, boxes: int | Sequence[int]) -> "BoxGrid":
        """`boxes` is the count along each axis, or the total to share out among the axes."""
        ends = np.atleast_2d(checks.real_array("bounds", bounds))
        if ends.ndim != 2 or ends.shape[1] != 2 or (ends[:, 1] <= ends[:, 0]).any():
            raise InputError("bounds needs a pair (low, high) for each coordinate, with low below high.")
        if len(ends) > MAX_DIMENSION:
            raise LimitError(f"Boxes work in up to {MAX_DIMENSION} dimensions, and this state has {len(ends)}.")
        counts = checks.wholes("boxes", boxes)
        checks.within_limit("boxes", math.prod(counts), _MOST_BOXES, "Lower boxes.")
        shape = counts if np.ndim(boxes) else _share_out(counts[0], len(ends))
        if len(shape) != len(ends):
            raise InputError(f"boxes has {len(shape)} entries, but there are {len(ends)} coordinates.")
        return cls(ends, tuple(shape))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def width(self) -> FloatArray:
        return np.ptp(self.bounds, axis=1) / self.shape

    def edges(self, axis: int) -> FloatArray:
        return np.linspace(self.bounds[axis, 0], self.bounds[axis, 1], self.shape[axis] + 1)

    def centres(self, boxes: ArrayLike | None = None) -> FloatArray:
        """Of these boxes, or of all."""
        numbers = np.arange(self.size) if boxes is None else np.asarray(boxes)
        return self.bounds[:, 0] + self.width * (np.stack(np.unravel_index(numbers, self.shape), axis=-1) + 0.5)

    def box_of(self, states: ArrayLike) -> NDArray[np.int64]:
        """The box that holds each state, or -1 outside."""
        along = (np.asarray(states, dtype=float) - self.bounds[:, 0]) / self.width
        inside = ((along >= 0) & (along < self.shape)).all(axis=-1)
        cells = np.where(inside[..., None], along, 0).astype(np.int64)
        return np.where(inside, np.ravel_multi_index(tuple(np.moveaxis(cells, -1, 0)), self.shape), -1)

    def native(self) -> _core.BoxGrid:
        return _core.BoxGrid(self.bounds[:, 0], self.bounds[:, 1], np.array(self.shape))


def _share_out(total: int, dimension: int) -> list[int]:
    """A power of two halves the axes in turn; any other total gives the most even grid that it allows."""
    if total.bit_count() == 1:
        return [2 ** len(range(axis, total.bit_length() - 1, dimension)) for axis in range(dimension)]
    shape = [max(round(total ** (1 / dimension)) - 1, 1)] * dimension
    while math.prod(shape) // shape[-1] * (shape[-1] + 1) <= total:
        shape = [shape[-1] + 1, *shape[:-1]]
    return shape


def as_field(given: AnyField, bounds: FloatArray) -> Field:
    if not callable(given):
        kind = type(given).__name__
        raise InputError(f"The field must be one of phasecast's, such as model.field, or a function; not a {kind}.")
    field = (
        given if isinstance(given, Field) else function_field(given, bounds.mean(axis=1), np.ptp(bounds, axis=1) / 4)
    )
    if field.dimension != len(bounds):
        raise InputError(f"bounds has {len(bounds)} pairs, but the field has {field.dimension} coordinates.")
    return field


def ulam_settings(step: float, samples: int, tolerance: float) -> _core.UlamSettings:
    checks.within_limit("samples", checks.whole("samples", samples), _MOST_SAMPLES, "Lower samples.")
    return _core.UlamSettings(checks.positive("step", step), int(samples), checks.positive("tolerance", tolerance))


def check_memory(rows: float, samples: int, max_memory: float, way_out: str) -> None:
    """Refuses at once if so many rows could pass the limit."""
    needed, limit = rows * (samples + 2) * _BYTES_PER_POINT, checks.positive("max_memory", max_memory)
    if needed > limit:
        raise LimitError(
            f"{rows:,.0f} boxes of {samples} points may need {needed / 1e9:.3g} GB, and max_memory is "
            f"{limit / 1e9:.3g} GB. {way_out}"
        )
