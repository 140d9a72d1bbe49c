"""One form of dynamics, before and after it is fitted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from phasecast.predictor import Predictor
from phasecast.statespace.estimate import Estimate
from phasecast.statespace.initial_guess import InitialGuess
from phasecast.statespace.kalman_filter import KalmanFilter
from phasecast.statespace.kalman_predictor import KalmanPredictor


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidate:
    """A fit, with what the choice needs to know of it.

    Attributes
    ----------
    family
        The name of its method.
    unknowns
        How many numbers were fitted.
    evidence, scored
        As in `Estimate`, for the data before any transform.
    outliers
        How many of those measurements its filter wrote off. They are counted only if it leaves nothing else but noise.
    make_predictor
        Finishes the work, which is worth doing only for a survivor.
    """

    family: str
    kalman: KalmanFilter
    unknowns: int
    evidence: float
    scored: int
    outliers: int = 0
    make_predictor: Callable[[], Predictor]
    specification: "Specification | None" = None

    @classmethod
    def of(cls, family: str, estimate: Estimate, guess: InitialGuess, *, memory: int) -> "Candidate":
        kalman = estimate.kalman
        counts = np.isfinite(estimate.evidence) and kalman.leaves_only_noise
        return cls(
            family=family,
            kalman=kalman,
            outliers=sum(kalman.run(given).outliers for given in guess.data.inputs_for(kalman)) if counts else 0,
            unknowns=len(estimate.unknowns),
            evidence=estimate.evidence,
            scored=estimate.scored,
            make_predictor=lambda: KalmanPredictor.of(family, estimate, guess.data, memory),
        )

    @property
    def score(self) -> float:
        """The evidence for each measurement."""
        return self.evidence / max(self.scored, 1)

    @property
    def leaves_only_noise(self) -> bool:
        return bool(np.isfinite(self.evidence)) and self.kalman.leaves_only_noise


class Specification(Protocol):
    """A form of dynamics, with nothing left to choose but its weights."""

    def learn(self, guess: InitialGuess) -> Candidate: ...
