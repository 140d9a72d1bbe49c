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
        return f"{self.kind}: nonlinear models were tried and added nothing, which is no mark against the bands"


Measure = Literal["level", "spread", "pace"]


@dataclass(frozen=True)
class Drifting:
    kind: ClassVar[str] = "drifting"
    variable: str
    measure: Measure
    rises: bool
    #: Whether it is a steady trend that the forecast carries on.
    followed: bool = False

    def __str__(self) -> str:
        change = f'the {self.measure} of "{self.variable}" {"rises" if self.rises else "falls"}'
        outcome = "and the forecast takes that to go on" if self.followed else "so its past is a poor guide"
        return f"{self.kind}: {change} through the record, {outcome}"


@dataclass(frozen=True)
class OutsideRange:
    kind: ClassVar[str] = "starting outside the range seen"
    variable: str

    def __str__(self) -> str:
        return f'{self.kind}: "{self.variable}" has not been this far out before'


@dataclass(frozen=True)
class PlanOutsideRange:
    """`step` is the first that is outside, counted from 1. `low` and `high` are the input's range in the record."""

    kind: ClassVar[str] = "plan outside the range seen"
    variable: str
    step: int
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return (
            f'{self.kind}: "{self.variable}" is {self.value:.4g} at step {self.step:,}, and in the record it went only '
            f"from {self.low:.4g} to {self.high:.4g}"
        )


@dataclass(frozen=True)
class PlanPartsInputs:
    kind: ClassVar[str] = "plan unlike the record"
    variable: str

    def __str__(self) -> str:
        return f'{self.kind}: "{self.variable}" moved with the other inputs there, so its own effect is not known'


@dataclass(frozen=True)
class InputNotUsed:
    kind: ClassVar[str] = "input not used"
    variable: str

    def __str__(self) -> str:
        return f'{self.kind}: "{self.variable}" showed no effect, so its plan changes nothing; name a method to keep it'


@dataclass(frozen=True)
class RunsAway:
    """`step` counts from 1."""

    kind: ClassVar[str] = "runs away"
    step: int

    def __str__(self) -> str:
        return (
            f"{self.kind}: by step {self.step:,} the learned dynamics have left the range that the record supports, "
            "so from there the forecast returns to the record's long run"
        )


Finding = (
    TooShort
    | NotPredictable
    | NoBetterThanLinear
    | Drifting
    | OutsideRange
    | PlanOutsideRange
    | PlanPartsInputs
    | InputNotUsed
    | RunsAway
)


def verdict_of(findings: Iterable[Finding]) -> str:
    return "; ".join(map(str, findings))
