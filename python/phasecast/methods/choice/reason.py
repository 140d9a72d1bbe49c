"""Why a choice came out as it did."""

import enum
from dataclasses import dataclass


class Ground(enum.StrEnum):
    """What decided it. The values are part of the model file."""

    ONLY_CANDIDATE = "only-candidate"
    BASELINE_UNBEATEN = "baseline-unbeaten"
    LEAVES_ONLY_NOISE = "leaves-only-noise"
    EVIDENCE = "evidence"
    EVIDENCE_AND_FORECASTS = "evidence-and-forecasts"


@dataclass(frozen=True, kw_only=True)
class Reason:
    """It prints as a clause.

    Attributes
    ----------
    candidates, contenders
        How many fits succeeded, and how many of those went on to the final choice.
    leader
        The family with the greatest evidence.
    leads
        Each other family, with the nats by which its best fell short.
    """

    ground: Ground
    candidates: int
    contenders: int
    leader: str
    leads: tuple[tuple[str, float], ...]

    def __str__(self) -> str:
        if self.ground is Ground.ONLY_CANDIDATE:
            return "it is the only candidate that suits this record"
        if self.ground is Ground.BASELINE_UNBEATEN:
            return f"of {self.candidates} candidates, no nonlinear one has clearly more evidence"
        text = f"of {self.candidates} candidates, a {self.leader} has the greatest evidence"
        if self.leads:
            text += f", ahead of {' and '.join(f'{family} by {lead:,.0f}' for family, lead in self.leads)} nats"
        if self.ground is Ground.LEAVES_ONLY_NOISE:
            text += ", and leaves nothing but noise unexplained"
        if self.ground is Ground.EVIDENCE_AND_FORECASTS:
            text += f"; {self.contenders} were also judged by how long their forecasts last"
        return text
