"""Why a choice came out as it did."""

import enum
from dataclasses import dataclass


class Ground(enum.StrEnum):
    """What decided it. The values are part of the model file."""

    ONLY_CANDIDATE = "only-candidate"
    LEAVES_ONLY_NOISE = "leaves-only-noise"
    HELD_OUT = "held-out"


@dataclass(frozen=True, kw_only=True)
class Reason:
    """It prints as a clause.

    Attributes
    ----------
    candidates
        How many were fitted.
    leader
        The family that did best.
    leads
        Each other family, with how far its best fell short: in nats of evidence, or as a ratio of held-out scores.
    """

    ground: Ground
    candidates: int
    leader: str
    leads: tuple[tuple[str, float], ...]

    def __str__(self) -> str:
        if self.ground is Ground.ONLY_CANDIDATE:
            return "it is the only candidate that suits this record"
        if self.ground is Ground.HELD_OUT:
            text = f"of {self.candidates} candidates, a {self.leader} forecast held-out parts of the record best"
            ratios = ", ".join(f"{ratio:.2f} for {family}" for family, ratio in self.leads)
            return f"{text}; the others' CRPS over its own was {ratios}" if ratios else text
        text = f"of {self.candidates} candidates, a {self.leader} has the greatest evidence"
        if self.leads:
            text += f", ahead of {' and '.join(f'{family} by {lead:,.0f}' for family, lead in self.leads)} nats"
        return text + ", and leaves nothing but noise unexplained"
