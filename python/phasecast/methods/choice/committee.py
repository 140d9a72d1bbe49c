"""Several predictors acting as one."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from phasecast import execution
from phasecast.arraytypes import FloatArray
from phasecast.fields import FieldState
from phasecast.methods.choice.reason import Reason
from phasecast.predictor import Predictor, Query, denoise, field_state
from phasecast.preparation.segment import Segment
from phasecast.preparation.training import Training

_AVERAGED_PATHS, _LONGEST_AVERAGED = 128, 5000


@dataclass(frozen=True, eq=False, kw_only=True)
class Committee:
    """A robust mean of predictors, whose ensemble is a mixture of theirs."""

    predictors: tuple[Predictor, ...]
    shares: FloatArray
    #: Text, for a model whose file holds no more than that.
    reason: Reason | str
    #: Whether chance drives the dynamics so much that the forecast is a mean over paths, not one path.
    averaged: bool
    #: An autoregression, which that mean gives way to as the paths spread as widely as its own do.
    baseline: Predictor | None

    @property
    def shortest_past(self) -> int:
        return max(predictor.shortest_past for predictor in filter(None, (*self.predictors, self.baseline)))

    @property
    def memory(self) -> int:
        return max(predictor.memory for predictor in filter(None, (*self.predictors, self.baseline)))

    @property
    def noise_sd(self) -> FloatArray:
        return np.sqrt(self._mean([predictor.noise_sd**2 for predictor in self.predictors]))

    def _mean(self, values: list[FloatArray]) -> FloatArray:
        return np.einsum("i,i...->...", self.shares, values)

    def forecast(self, query: Query) -> FloatArray:
        if self.averaged:
            return self._expected(query)
        paths = np.array([predictor.forecast(query) for predictor in self.predictors])
        # The mean of the middle 40% by weight, which one wild path cannot drag.
        order = paths.argsort(axis=0)
        weights = np.diff(np.cumsum(self.shares[order], axis=0).clip(0.3, 0.7), axis=0, prepend=0.3) / 0.4
        return (weights * np.take_along_axis(paths, order, axis=0)).sum(axis=0)

    def _expected(self, query: Query) -> FloatArray:
        followed = min(query.steps, _LONGEST_AVERAGED)
        shorter = dataclasses.replace(query, steps=followed)
        paths = self.members(shorter, _AVERAGED_PATHS, 1.0, np.random.default_rng(0))
        mean = paths.mean(axis=0)
        if self.baseline:
            linear = self.baseline.members(shorter, _AVERAGED_PATHS, 1.0, np.random.default_rng(0))
            ours, theirs = (np.cumsum(members.var(axis=0).sum(axis=1)) + 1e-300 for members in (paths, linear))
            mean += np.clip((ours / theirs - 0.5) / 0.5, 0, 1)[:, None] * (linear.mean(axis=0) - mean)
        return np.vstack([mean, np.tile(mean[followed // 2 :].mean(axis=0), (query.steps - followed, 1))])

    def members(self, query: Query, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        counts = np.diff(
            np.minimum(2 * np.ceil(count / 2 * np.cumsum(self.shares) - 1e-9), count).astype(int), prepend=0
        )
        own = zip(self.predictors, counts.tolist(), rng.spawn(len(counts)), strict=True)
        return np.concatenate([predictor.members(query, n, spread, stream) for predictor, n, stream in own if n])

    def denoise(self, segment: Segment) -> FloatArray:
        return self._mean([denoise(predictor, segment) for predictor in self.predictors])

    def field_state(self, past: Segment) -> FieldState | None:
        return next(filter(None, (field_state(predictor, past) for predictor in self.predictors)), None)

    def refit(self, training: Training) -> "Committee":
        refitted = execution.map_in_threads(lambda predictor: predictor.refit(training), self.predictors)
        return dataclasses.replace(
            self, predictors=tuple(refitted), baseline=self.baseline and self.baseline.refit(training)
        )

    def describe(self, training: Training) -> Mapping[str, object]:
        parts = [predictor.describe(training) for predictor in self.predictors]
        lines = [f"{share:.0%} {part['method']}" for share, part in zip(self.shares, parts, strict=True)]
        return {**parts[0], "method": "\n".join(lines) if len(parts) > 1 else parts[0]["method"], "why": self.reason}
