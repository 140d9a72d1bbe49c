"""Checks of options, and the limits on sizes that could run away."""

import math
import numbers
from collections.abc import Callable, Collection, Iterable

import numpy as np

from phasecast.arraytypes import BoolArray, FloatArray
from phasecast.errors import InputError, LimitError

MAX_SAMPLES = 20_000_000
MAX_VALUES = 100_000_000
MAX_FORECAST_VALUES = 10_000_000
MAX_MEMBER_VALUES = 50_000_000
MAX_VARIABLES = 64
MAX_MAP_CELLS = 20_000
MAX_DIMENSION = 64
MAX_FILE_COLUMNS = 10_000
MAX_FILE_BYTES = 500_000_000


def whole(name: str, value: object, *, minimum: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not float(value).is_integer():
        raise InputError(f"{name} must be a whole number, not {value!r}.")
    if value < minimum:
        raise InputError(f"{name} must be at least {minimum}, not {value}.")
    return int(value)  # type: ignore[call-overload]


def wholes(name: str, values: Iterable[int] | int, *, minimum: int = 1) -> list[int]:
    found = [whole(name, value, minimum=minimum) for value in (values if isinstance(values, Iterable) else [values])]
    if not found:
        raise InputError(f"{name} is empty.")
    return found


def positive(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a positive number, not {value!r}.")
    return float(value)


def share(name: str, value: object) -> float:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must lie between 0 and 1, not {value!r}.")
    return float(value)


def one_of(name: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def within_limit(what: str, size: float, limit: float, way_out: str) -> None:
    if size > limit:
        raise LimitError(f"{what} is {size:,.0f}, and the limit is {limit:,.0f}. {way_out}")


def setting(name: str, value: object, *, least: int = 1, most: int) -> None:
    """A method's whole-number setting, which may have been left out."""
    if value is not None:
        within_limit(name, whole(name, value, minimum=least), most, "Lower it.")


def real_array(name: str, given: object, *, allow_missing: bool = False) -> FloatArray:
    """A float64 copy, or an error that names the first value that is not a real number."""
    try:
        array = np.asanyarray(given)
    except ValueError:
        raise InputError(
            f"The rows of {name} differ in length. If they are separate runs, use pc.Recording.from_runs([...])."
        ) from None
    within_limit(f"The number of values in {name}", array.size, MAX_VALUES, "Use a part of it.")
    if array.dtype.kind in "biuf":
        values = np.array(np.asarray(array), dtype=np.float64, order="C")
    else:
        values = np.empty(array.shape)
        for place, item in np.ndenumerate(np.asarray(given, dtype=object)):
            values[place] = _real(name, place, item)
    if (mask := getattr(array, "mask", None)) is not None:
        values[mask] = np.nan
    bad = np.isinf(values) if allow_missing else ~np.isfinite(values)
    if bad.any():
        place = tuple(np.argwhere(bad)[0])
        advice = " Use NaN for a missing value." if allow_missing else ""
        raise InputError(f"{_place(name, place)} is {values[place]}.{advice}")
    return values


def sample_table(values: FloatArray, label: str) -> FloatArray:
    """The values as (samples, variables)."""
    if values.ndim not in (1, 2):
        advice = " For separate runs, use pc.Recording.from_runs([...])." if values.ndim == 3 else ""
        raise InputError(f"{label} has shape {values.shape}; it must be (samples,) or (samples, variables).{advice}")
    if not values.size:
        raise InputError(f"{label} is empty.")
    table = values.reshape(len(values), -1)
    check_orientation(table.shape, label)
    return table


def check_orientation(shape: tuple[int, ...], label: str) -> None:
    if shape[1] > max(shape[0], MAX_VARIABLES):
        raise InputError(
            f"{label} has shape {shape}: {shape[0]} samples of {shape[1]} variables. Time must run along "
            "the rows, so transpose it (or, if the rows are separate runs, use pc.Recording.from_runs)."
        )


def event_mask(event: Callable[[FloatArray], object], paths: FloatArray) -> BoolArray:
    """Where a user's function of (paths, steps, variables) holds."""
    holds = np.asarray(event(paths))
    if holds.dtype != bool or holds.shape not in (paths.shape[:2], (*paths.shape[:2], 1)):
        raise InputError(
            f"Given an array of shape {paths.shape}, the function must return booleans of shape {paths.shape[:2]}, "
            f"as lambda x: x[..., 0] > 0 does; it returned {holds.dtype} of shape {holds.shape}."
        )
    return holds.reshape(paths.shape[:2])


def _real(name: str, place: tuple[int, ...], item: object) -> float:
    if item is None or type(item).__name__ == "NAType":
        return math.nan
    if isinstance(item, complex | np.complexfloating):
        raise InputError(f"{_place(name, place)} is complex: {item}. Give the real and imaginary parts as two columns.")
    if not isinstance(item, numbers.Number):
        advice = " To read a file, use pc.read(path)." if not place else ""
        raise InputError(f"{_place(name, place)} is not a number: {item!r}.{advice}")
    return float(item)  # type: ignore[arg-type]


def _place(name: str, place: tuple[int, ...]) -> str:
    return f"{name}[{', '.join(map(str, place))}]" if place else name
