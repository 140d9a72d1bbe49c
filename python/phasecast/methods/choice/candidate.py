"""One form of dynamics, before and after it is fitted."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from phasecast.predictor import Predictor
from phasecast.statespace.estimate import Estimate
from phasecast.statespace.initial_guess import InitialGuess
from phasecast.statespace.kalman_filter import KalmanFilter
from phasecast.statespace.kalman_predictor import KalmanPredictor

# The share of the measurements that may be written off; and the least noise variance that they are judged against,
# since in clean data the integrator's own errors would count.
_MOST_OUTLIERS, _LEAST_NOISE = 0.002, 1e-6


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
            outliers=_outliers(kalman, guess) if counts else 0,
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
        """More than a few outliers are not noise. They may be the signal, as in a train of pulses."""
        few_outliers = self.outliers <= _MOST_OUTLIERS * self.scored
        return bool(np.isfinite(self.evidence)) and self.kalman.leaves_only_noise and few_outliers


def _outliers(kalman: KalmanFilter, guess: InitialGuess) -> int:
    lenient = dataclasses.replace(kalman, noise_variance=np.maximum(kalman.noise_variance, _LEAST_NOISE))
    return sum(lenient.run(given).outliers for given in guess.data.inputs_for(lenient))


class Specification(Protocol):
    """A form of dynamics, with nothing left to choose but its weights."""

    def learn(self, guess: InitialGuess) -> Candidate: ...
