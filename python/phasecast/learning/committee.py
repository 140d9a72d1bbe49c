"""Several predictors acting as one."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from phasecast import execution
from phasecast.arraytypes import FloatArray
from phasecast.data.stretch import Stretch
from phasecast.data.training import Training
from phasecast.validation.protocol import FlowState, Predictor

_AVERAGED_PATHS, _LONGEST_AVERAGED = 128, 5000


@dataclass(frozen=True, eq=False)
class Committee:
    """A robust mean of predictors, whose ensemble is a mixture of theirs."""

    predictors: tuple[Predictor, ...]
    shares: FloatArray
    reason: str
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
    def noise(self) -> FloatArray:
        return np.sqrt(self._mean([predictor.noise**2 for predictor in self.predictors]))

    def _mean(self, values: list[FloatArray]) -> FloatArray:
        return np.einsum("i,i...->...", self.shares, values)

    def forecast(self, past: Stretch, steps: int) -> FloatArray:
        if self.averaged:
            return self._expected(past, steps)
        paths = np.array([predictor.forecast(past, steps) for predictor in self.predictors])
        # The mean of the middle 40% by weight, which one wild path cannot drag.
        order = paths.argsort(axis=0)
        weights = np.diff(np.cumsum(self.shares[order], axis=0).clip(0.3, 0.7), axis=0, prepend=0.3) / 0.4
        return (weights * np.take_along_axis(paths, order, axis=0)).sum(axis=0)

    def _expected(self, past: Stretch, steps: int) -> FloatArray:
        followed = min(steps, _LONGEST_AVERAGED)
        paths = self.members(past, followed, _AVERAGED_PATHS, 1.0, np.random.default_rng(0))
        mean = paths.mean(axis=0)
        if self.baseline:
            linear = self.baseline.members(past, followed, _AVERAGED_PATHS, 1.0, np.random.default_rng(0))
            ours, theirs = (np.cumsum(members.var(axis=0).sum(axis=1)) + 1e-300 for members in (paths, linear))
            mean += np.clip((ours / theirs - 0.5) / 0.5, 0, 1)[:, None] * (linear.mean(axis=0) - mean)
        return np.vstack([mean, np.tile(mean[followed // 2 :].mean(axis=0), (steps - followed, 1))])

    def members(self, past: Stretch, steps: int, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        counts = np.diff(
            np.minimum(2 * np.ceil(count / 2 * np.cumsum(self.shares) - 1e-9), count).astype(int), prepend=0
        )
        own = zip(self.predictors, counts.tolist(), rng.spawn(len(counts)), strict=True)
        return np.concatenate([predictor.members(past, steps, n, spread, stream) for predictor, n, stream in own if n])

    def denoise(self, stretch: Stretch) -> FloatArray:
        return self._mean([predictor.denoise(stretch) for predictor in self.predictors])

    def flow_state(self, past: Stretch) -> FlowState | None:
        return next(filter(None, (predictor.flow_state(past) for predictor in self.predictors)), None)

    def refit(self, training: Training) -> "Committee":
        refitted = execution.map_in_threads(lambda predictor: predictor.refit(training), self.predictors)
        return dataclasses.replace(
            self, predictors=tuple(refitted), baseline=self.baseline and self.baseline.refit(training)
        )

    def describe(self, training: Training) -> dict[str, str]:
        parts = [predictor.describe(training) for predictor in self.predictors]
        lines = [f"{share:.0%} {part['method']}" for share, part in zip(self.shares, parts, strict=True)]
        return parts[0] | {"method": "\n".join(lines) if len(parts) > 1 else parts[0]["method"], "why": self.reason}
