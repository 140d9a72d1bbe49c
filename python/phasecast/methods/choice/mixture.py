"""Several predictors acting as one."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phasecast import execution
from phasecast.arraytypes import FloatArray
from phasecast.evaluation.calibration import Calibration
from phasecast.evaluation.weighing import Weighing
from phasecast.fields import FieldState
from phasecast.methods.choice.reason import Reason
from phasecast.predictor import Predictor, Query, denoise, field_state, tells_noise_apart
from phasecast.preparation.segment import Segment
from phasecast.preparation.training import Training


@dataclass(frozen=True, eq=False, kw_only=True)
class Mixture:
    """Its forecast is a distribution, in which each predictor has a share.

    Attributes
    ----------
    predictors, shares
        The most trusted first, and their shares over all the leads together.
    calibration
        The shares lead by lead, if held-out forecasts chose the predictors.
    reason
        Text, for a model whose file holds no more than that.
    """

    predictors: tuple[Predictor, ...]
    shares: FloatArray
    calibration: Calibration | None
    reason: Reason | str

    @classmethod
    def of_one(cls, predictor: Predictor, reason: Reason) -> "Mixture":
        return cls(predictors=(predictor,), shares=np.ones(1), calibration=None, reason=reason)

    @classmethod
    def of_weighing(cls, judged: Weighing, reason: Reason | str) -> "Mixture":
        return cls(predictors=judged.kept, shares=judged.overall_shares, calibration=judged.calibration, reason=reason)

    @property
    def shortest_past(self) -> int:
        return max(predictor.shortest_past for predictor in self.predictors)

    @property
    def memory(self) -> int:
        return max(predictor.memory for predictor in self.predictors)

    @property
    def noise_sd(self) -> FloatArray:
        return np.sqrt(self.shares @ [predictor.noise_sd**2 for predictor in self.predictors])

    def able_to_start_from(self, samples: int) -> "Mixture":
        """Without the predictors that need a longer past; or if all do, with those that need the least."""
        needs = np.array([predictor.shortest_past for predictor in self.predictors])
        kept = np.flatnonzero(needs <= max(samples, needs.min()))
        if len(kept) == len(needs) or self.calibration is None:
            return self
        return dataclasses.replace(
            self,
            predictors=tuple(self.predictors[own] for own in kept),
            shares=self.shares[kept] / self.shares[kept].sum(),
            calibration=self.calibration.among(kept),
        )

    def forecast(self, query: Query) -> FloatArray:
        """The path of the most trusted. A `Model` gives the median of the whole mixture instead."""
        return self.predictors[0].forecast(query)

    def members(self, query: Query, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        return pooled_members([own.members for own in self.predictors], self.shares, query, count, spread, rng)

    def denoise(self, segment: Segment) -> FloatArray:
        able = np.array([tells_noise_apart(predictor) for predictor in self.predictors])
        shares = self.shares * able if able.any() else self.shares
        signals = (share * denoise(own, segment) for share, own in zip(shares, self.predictors, strict=True) if share)
        return np.asarray(sum(signals) / shares.sum())

    def field_state(self, past: Segment) -> FieldState | None:
        return next(filter(None, (field_state(predictor, past) for predictor in self.predictors)), None)

    def refit(self, training: Training) -> "Mixture":
        """Each predictor learns again, and keeps its share."""
        refitted = execution.map_in_threads(lambda predictor: predictor.refit(training), self.predictors)
        return dataclasses.replace(self, predictors=tuple(refitted))

    def describe(self, training: Training) -> Mapping[str, object]:
        parts = [predictor.describe(training) for predictor in self.predictors]
        lines = [f"{share:.0%} {part['method']}" for share, part in zip(self.shares, parts, strict=True)]
        described = {**parts[0], "method": "\n".join(lines) if len(parts) > 1 else parts[0]["method"]}
        if "noise" not in described and len(parts) > 1:
            described["noise"] = training.describe_noise(self.predictors[0].noise_sd)
        if self.calibration and (share := self.calibration.fade[-1]):
            described["fade"] = (
                f"by step {self.calibration.leads[-1]:.0f}, {share:.0%} of the members follow only the long run"
            )
        return described | {"why": self.reason}


def pooled_members(
    sources: Sequence[Callable[[Query, int, float, np.random.Generator], FloatArray]],
    shares: FloatArray,
    query: Query,
    count: int,
    spread: float,
    rng: np.random.Generator,
) -> FloatArray:
    """From the `members` of several predictors, each with its share."""
    # In pairs, since members come as a first half and its mirror image.
    pairs = -(-count // 2)
    counts = np.diff(np.minimum(np.rint(pairs * np.cumsum(shares)), pairs).astype(int), prepend=0)
    own = zip(sources, counts.tolist(), rng.integers(2**63, size=len(counts)), strict=True)
    drawn = [members(query, 2 * n, spread, np.random.default_rng(seed)) for members, n, seed in own if n]
    halves = np.concatenate([paths.reshape(2, -1, *paths.shape[1:]) for paths in drawn], axis=1)
    return halves.reshape(-1, *halves.shape[2:])[:count]


def sources_of(predictor: Predictor) -> tuple[Predictor, ...]:
    """Those that its calibration is of. A mixture that held-out forecasts did not choose is calibrated as a whole."""
    if isinstance(predictor, Mixture) and (predictor.calibration or len(predictor.predictors) == 1):
        return predictor.predictors
    return (predictor,)
