"""The values that each variable can take: floors and ceilings, whole numbers, and angles that wrap round.

Unlike everything else, these depend on the data's zero and unit. So they are reported, and can be overruled.
"""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.data.recording import Recording
from phasecast.errors import InputError

Variable = int | str
Bounds = Mapping[Variable, tuple[float | None, float | None]]
#: A column, and its low and high limits; None where it has none.
Limits = tuple[int, float | None, float | None]

_FULL_TURNS = (2 * math.pi, 360.0)
# An angle covers this share of a turn, and at most this much more, as rounding may add.
_LEAST_TURN, _MOST_TURN = 0.8, 1.002
# Nearly all its steps of over this share of a turn are wraps: the short way round, within so many times the usual.
_SHORT_STEP, _NEARLY_ALL, _TIMES_USUAL = 0.25, 0.9, 3
# The least or greatest value is a limit if this share of the samples, and so many, sit exactly on it...
_TIED_SHARE, _FEWEST_TIED = 0.02, 5
# ...and this many times as many as on the next value, which rules out mere rounding.
_TIMES_NEXT = 3
# Otherwise a variable that is never negative has a floor if zero is this many standard deviations away at most,
# and it is a count or has this skewness.
_NEAR_ZERO, _SKEWED = 1.0, 0.5


@dataclass(frozen=True, eq=False)
class Domain:
    """Each array has an entry for each of the data's columns.

    Attributes
    ----------
    low, high
        The limits, which may be infinite.
    step
        1 for a count, and otherwise 0.
    turn, cut
        For an angle, a full turn and the value at which it wraps; otherwise 0.
    """

    low: FloatArray
    high: FloatArray
    step: FloatArray
    turn: FloatArray
    cut: FloatArray

    @classmethod
    def unlimited(cls, variables: int) -> "Domain":
        return cls(np.full(variables, -np.inf), np.full(variables, np.inf), *np.zeros((3, variables)))

    @classmethod
    def of(cls, recording: Recording, bounds: Sequence[Limits] | None, angles: Sequence[int] | None) -> "Domain":
        """What is not given is found from the data. Empty `bounds` or `angles` say that there are none."""
        domain = cls.of_angles(recording, angles)
        given = {column: _as_numbers(low, high) for column, low, high in bounds or ()}
        for column in given:
            if column in (angles or ()):
                raise InputError(f'"{recording.names[column]}" cannot both wrap round and have bounds. Give only one.')
            domain.turn[column] = domain.cut[column] = 0
        for column, values in enumerate(_known_columns(recording)):
            if not len(values) or domain.turn[column]:
                continue
            if column in given:
                low, high = given[column]
            else:
                low, high = _limits_of(values) if bounds is None or bounds else (-np.inf, np.inf)
            domain.low[column], domain.high[column] = low, high
            domain.step[column] = low == 0 and _is_whole(values) and values.min() < _NEAR_ZERO * values.std()
        domain.require_within(np.concatenate(recording.runs), bounds, recording.names)
        return domain

    @classmethod
    def of_angles(cls, recording: Recording, named: Sequence[int] | None) -> "Domain":
        domain = cls.unlimited(len(recording.names))
        for column, values in enumerate(_known_columns(recording) if named is None or named else ()):
            if len(values) < 2 or (named is not None and column not in named):
                continue
            wrapping = _wrapping_of(values)
            if named is not None and wrapping is None:
                raise InputError(
                    f'"{recording.names[column]}" runs from {values.min():g} to {values.max():g}, so it is not an '
                    "angle that wraps round. One must lie within ±π, 0 to 2π, ±180 or 0 to 360."
                )
            if wrapping and (named is not None or _wraps(values, wrapping[0])):
                domain.turn[column], domain.cut[column] = wrapping
        return domain

    def unwrapped(self, values: FloatArray) -> FloatArray:
        """The rows of one run, with each angle made continuous."""
        if not self.turn.any():
            return values
        values = np.array(values)
        for column in np.flatnonzero(self.turn):
            known = np.isfinite(values[:, column])
            values[known, column] = np.unwrap(values[known, column], period=self.turn[column])
        return values

    def unwrapped_runs(self, recording: Recording) -> Recording:
        return dataclasses.replace(recording, runs=tuple(map(self.unwrapped, recording.runs)))

    def whole_turns(self, values: FloatArray, start: FloatArray | None = None) -> FloatArray:
        """What to take from each angle to bring it within one turn from `start`, by default where it wraps."""
        start = self.cut if start is None else start
        return np.where(self.turn > 0, self.turn * np.floor((values - start) / np.where(self.turn, self.turn, 1)), 0)

    def wrapped(self, values: FloatArray) -> FloatArray:
        return values - self.whole_turns(values) if self.turn.any() else values

    def confined(self, values: FloatArray, tolerance: FloatArray) -> FloatArray:
        """Within the limits, and exactly on one that they are within the tolerance of; and with counts whole."""
        if self.step.any():
            values = np.where(self.step, np.rint(values), values)
        if np.isfinite([self.low, self.high]).any():
            values = np.where(
                values > self.high - tolerance, self.high, np.where(values < self.low + tolerance, self.low, values)
            )
        return values

    def require_within(self, values: FloatArray, given: Sequence[Limits] | None, names: Sequence[str]) -> None:
        """Refuse rows that break the bounds that were given."""
        for column, _, _ in given or ():
            low, high, known = self.low[column], self.high[column], values[np.isfinite(values[:, column]), column]
            if len(known) and (known.min() < low or known.max() > high):
                raise InputError(
                    f'"{names[column]}" runs from {known.min():g} to {known.max():g}, which is outside its bounds, '
                    f"{low:g} to {high:g}. Widen them, or mark those values as missing."
                )

    def like_the_data(self, signal: FloatArray, measured: FloatArray) -> FloatArray:
        """A denoised signal with its angles wrapped, and within the limits that its measurements keep."""
        limits = self.allowing(measured)
        return np.clip(self.wrapped(signal), limits.low, limits.high)

    def allowing(self, values: FloatArray) -> "Domain":
        """Without the limits that these rows break, since such a limit was never really there."""
        with np.errstate(invalid="ignore"):
            below, above = (values < self.low).any(axis=0), (values > self.high).any(axis=0)
            fractional = (np.abs(values - np.rint(values)) > 0).any(axis=0)
        return dataclasses.replace(
            self,
            low=np.where(below, -np.inf, self.low),
            high=np.where(above, np.inf, self.high),
            step=np.where(fractional, 0, self.step),
        )

    def notes(self, names: Iterable[str]) -> list[str]:
        notes = []
        for name, low, high, step, turn in zip(names, self.low, self.high, self.step, self.turn, strict=True):
            limits = [f"{side} {limit:g}" for side, limit in (("below", low), ("above", high)) if np.isfinite(limit)]
            if turn:
                notes.append(f'"{name}" is an angle that wraps round, in {"degrees" if turn == 360 else "radians"}.')
            elif limits:
                notes.append(f'"{name}" is {"a count, and " if step else ""}never {" or ".join(limits)}.')
        return notes

    def ignored_by_a_density(self, names: Iterable[str]) -> list[str]:
        return [
            f'The density of "{name}" {"is of the unwrapped angle" if turn else "may pass its bounds"}.'
            for name, low, high, turn in zip(names, self.low, self.high, self.turn, strict=True)
            if turn or np.isfinite(low) or np.isfinite(high)
        ]


def _known_columns(recording: Recording) -> list[FloatArray]:
    return [column[np.isfinite(column)] for column in np.asfortranarray(np.concatenate(recording.runs)).T]


def given_angles(recording: Recording, angles: Iterable[Variable]) -> tuple[int, ...]:
    listed = angles if isinstance(angles, Iterable) and not isinstance(angles, str) else [angles]
    return tuple(sorted({recording.column(variable) for variable in listed}))


def given_bounds(recording: Recording, bounds: Bounds) -> tuple[Limits, ...]:
    example = "such as {'cases': (0, None)}"
    if not isinstance(bounds, Mapping):
        if isinstance(bounds, tuple | list) and not bounds:
            return ()
        raise InputError(f"bounds must give a pair (low, high) for each variable, {example}, not {bounds!r}.")
    given = []
    for variable, pair in bounds.items():
        try:
            low, high = _as_numbers(*pair)
        except (TypeError, ValueError):
            low = high = math.nan
        if not low < high:
            raise InputError(f"The bounds of {variable!r} must be a low and a higher limit, {example}, not {pair!r}.")
        given.append((recording.column(variable), low if low > -math.inf else None, high if high < math.inf else None))
    return tuple(given)


def _as_numbers(low: float | None, high: float | None) -> tuple[float, float]:
    return -math.inf if low is None else float(low), math.inf if high is None else float(high)


def _is_whole(values: FloatArray) -> bool:
    # Past this size every number is whole.
    return bool(np.abs(values).max() < 2.0**52 and (values == np.rint(values)).all())


def _limits_of(values: FloatArray) -> tuple[float, float]:
    least, greatest = float(values.min()), float(values.max())
    if least == greatest:
        return -np.inf, np.inf
    low, high = (
        (least if _piles_up(values, least) else -np.inf),
        (greatest if _piles_up(-values, -greatest) else np.inf),
    )
    if least >= 0 and np.isinf(low):
        unit = values / greatest
        spread = unit.std()
        skewness = np.mean(((unit - unit.mean()) / spread) ** 3)
        rests_at_zero = (values == 0).sum() >= _FEWEST_TIED
        if unit.min() < _NEAR_ZERO * spread and (skewness > _SKEWED or rests_at_zero or _is_whole(values)):
            low = 0.0
    return low, high


def _piles_up(values: FloatArray, least: float) -> bool:
    tied = int((values == least).sum())
    if tied < max(_TIED_SHARE * len(values), _FEWEST_TIED):
        return False
    return tied >= _TIMES_NEXT * int((values == values[values > least].min()).sum())


def _wrapping_of(values: FloatArray) -> tuple[float, float] | None:
    """The turn and the cut of the narrowest usual range of an angle that holds these values."""
    least, greatest = values.min(), values.max()
    for turn in _FULL_TURNS:
        for cut in (0.0, -turn / 2):
            if max(cut + turn - least, greatest - cut) <= _MOST_TURN * turn:
                return turn, cut
    return None


def _wraps(values: FloatArray, turn: float) -> bool:
    # Whole numbers from 0 to 6 are days of the week, not radians.
    if np.ptp(values) < _LEAST_TURN * turn or (turn != 360 and _is_whole(values)):
        return False
    steps = np.diff(values) / turn
    long, short_way = np.abs(steps) > _SHORT_STEP, np.abs(steps - np.rint(steps))
    if not long.any() or long.all():
        return False
    # Across a true wrap the angle moves as it does elsewhere. A spike or a switch takes long steps of other sizes.
    usual = min(_TIMES_USUAL * np.quantile(short_way[~long], _NEARLY_ALL), _SHORT_STEP)
    return bool(np.mean(short_way[long] <= usual) >= _NEARLY_ALL)
