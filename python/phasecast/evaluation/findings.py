"""What a verdict can hold. Each finding has a `kind`, the facts behind it, and prints as a clause."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Literal


@dataclass(frozen=True)
class TooShort:
    """`cycles` is None for a record that has none."""

    kind: ClassVar[str] = "too short"
    samples: int
    cycles: float | None

    def __str__(self) -> str:
        cycles = "" if self.cycles is None else f", about {self.cycles:.0f} cycles,"
        return f"{self.kind}: {self.samples} samples{cycles} cannot support a nonlinear forecast"


@dataclass(frozen=True)
class NotPredictable:
    kind: ClassVar[str] = "not predictable"

    def __str__(self) -> str:
        return f"{self.kind}: the forecast does no better than the record's mean"


@dataclass(frozen=True)
class NoBetterThanLinear:
    kind: ClassVar[str] = "no better than linear"

    def __str__(self) -> str:
        return f"{self.kind}: an autoregression forecasts this record as well"


Measure = Literal["level", "spread", "pace"]


@dataclass(frozen=True)
class Drifting:
    kind: ClassVar[str] = "drifting"
    variable: str
    measure: Measure
    rises: bool

    def __str__(self) -> str:
        change = f'the {self.measure} of "{self.variable}" {"rises" if self.rises else "falls"}'
        return f"{self.kind}: {change} through the record, so its past is a poor guide"


@dataclass(frozen=True)
class OutsideRange:
    kind: ClassVar[str] = "starting outside the range seen"
    variable: str

    def __str__(self) -> str:
        return f'{self.kind}: "{self.variable}" has not been this far out before'


Finding = TooShort | NotPredictable | NoBetterThanLinear | Drifting | OutsideRange


def verdict_of(findings: Iterable[Finding]) -> str:
    return "; ".join(map(str, findings))
