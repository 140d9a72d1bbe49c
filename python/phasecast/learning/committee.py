"""Choosing among fitted candidates by their evidence, and combining those that come close."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from phasecast import execution
from phasecast.arraytypes import FloatArray
from phasecast.data.stretch import Stretch
from phasecast.data.training import Training
from phasecast.errors import InputError
from phasecast.learning.estimate import Estimate
from phasecast.learning.filtered import Filtered
from phasecast.learning.material import Material
from phasecast.validation.protocol import FlowState, Predictor
from phasecast.validation.rolling import roll, spread_origins

# No candidate is the truth, so differences in merit are taken at far less than face value.
_TEMPERATURE = 100.0
_MOST_MEMBERS, _LEAST_ODDS = 3, 0.15
# Evidence is about the next sample. Candidates within this many nats a row of the best also forecast from
# several origins, and each factor of e in how long they last counts for so many nats a row.
_CONTENDING, _ENDURANCE = 0.3, 0.75
_ORIGINS = 16


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    estimate: Estimate
    memory: int

    @property
    def score(self) -> float:
        """The evidence for each measurement."""
        return self.estimate.evidence / max(self.estimate.scored, 1)

    def predictor(self, material: Material) -> Filtered:
        return Filtered.of(self.name, self.estimate, material.lesson, self.memory)


class Shape(Protocol):
    """The form of a candidate, before it is fitted."""

    def learn(self, material: Material) -> Candidate: ...


def learn_in_rounds(rounds: Sequence[Sequence[Shape]], material: Material) -> list[Candidate]:
    """Each round runs in parallel, and only if the best so far leaves something unexplained."""
    candidates: list[Candidate] = []

    def learn(shapes: Sequence[Shape]) -> None:
        if not candidates or not max(candidates, key=lambda candidate: candidate.score).estimate.explains_data:
            candidates.extend(execution.map_in_threads(lambda shape: shape.learn(material), shapes))

    execution.in_turn(learn, rounds)
    return candidates


@dataclass(frozen=True, eq=False)
class Committee:
    """A robust mean of predictors, whose ensemble is a mixture of theirs."""

    predictors: tuple[Predictor, ...]
    shares: FloatArray
    reason: str

    @classmethod
    def of(cls, candidates: Sequence[Candidate], material: Material) -> "Committee":
        ranked = sorted((c for c in candidates if np.isfinite(c.score)), key=lambda candidate: -candidate.score)
        if not ranked:
            raise InputError("No dynamics of this form could be fitted to the data. Try method='auto' or 'linear'.")
        rows = ranked[0].estimate.scored / material.variables
        evidence = np.array([candidate.score for candidate in ranked]) * ranked[0].estimate.scored
        evidence -= evidence[0]
        count = 1 if ranked[0].estimate.explains_data and not ranked[0].estimate.hidden else np.count_nonzero(evidence > -_CONTENDING * rows)
        predictors = execution.map_in_threads(lambda candidate: candidate.predictor(material), ranked[:count])
        merit = evidence[:count].copy()
        if count > 1:
            merit += _ENDURANCE * rows * np.array(execution.map_in_threads(lambda p: _endurance(p, material), predictors))
        # In a short record a few nats are a large lead.
        odds = np.exp((merit - merit.max()) / min(_TEMPERATURE, rows / 20))
        kept = [k for k in np.argsort(-odds, kind="stable")[:_MOST_MEMBERS] if odds[k] > _LEAST_ODDS]
        chosen = [predictors[k] for k in kept]
        if material.training.samples > 1.2 * material.samples:
            chosen = execution.map_in_threads(lambda predictor: predictor.refit(material.training), chosen)
        return cls(tuple(chosen), odds[kept] / odds[kept].sum(), _reason(ranked, evidence, int(count)))

    @property
    def shortest_past(self) -> int:
        return max(predictor.shortest_past for predictor in self.predictors)

    @property
    def memory(self) -> int:
        return max(predictor.memory for predictor in self.predictors)

    @property
    def noise(self) -> FloatArray:
        return np.sqrt(self._mean([predictor.noise**2 for predictor in self.predictors]))

    def _mean(self, values: list[FloatArray]) -> FloatArray:
        return np.einsum("i,i...->...", self.shares, values)

    def forecast(self, past: Stretch, steps: int) -> FloatArray:
        paths = np.array([predictor.forecast(past, steps) for predictor in self.predictors])
        # The mean of the middle 40% by weight, which one wild path cannot drag.
        order = paths.argsort(axis=0)
        weights = np.diff(np.cumsum(self.shares[order], axis=0).clip(0.3, 0.7), axis=0, prepend=0.3) / 0.4
        return (weights * np.take_along_axis(paths, order, axis=0)).sum(axis=0)

    def members(self, past: Stretch, steps: int, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        counts = np.diff(np.rint(count * np.cumsum(self.shares)).astype(int), prepend=0)
        own = zip(self.predictors, counts.tolist(), strict=True)
        return np.concatenate([predictor.members(past, steps, n, spread, rng) for predictor, n in own if n])

    def denoise(self, stretch: Stretch) -> FloatArray:
        return self._mean([predictor.denoise(stretch) for predictor in self.predictors])

    def flow_state(self, past: Stretch) -> FlowState | None:
        return next(filter(None, (predictor.flow_state(past) for predictor in self.predictors)), None)

    def refit(self, training: Training) -> "Committee":
        refitted = execution.map_in_threads(lambda predictor: predictor.refit(training), self.predictors)
        return dataclasses.replace(self, predictors=tuple(refitted))

    def describe(self, training: Training) -> dict[str, str]:
        parts = [predictor.describe(training) for predictor in self.predictors]
        lines = [f"{share:.0%} {part['method']}" for share, part in zip(self.shares, parts, strict=True)]
        return parts[0] | {"method": "\n".join(lines) if len(parts) > 1 else parts[0]["method"], "why": self.reason}


def _endurance(predictor: Predictor, material: Material) -> float:
    """Roughly the mean logarithm of how long forecasts from within the record last, up to a constant."""
    stretches, cycle = material.lesson.stretches, material.cycle
    steps = max(min(round(6 * cycle), material.samples // 6), 1)
    origins = spread_origins(stretches, _ORIGINS, shortest=max(material.lesson.settling, 1), room=steps, within=(0.15, 1.0))
    if not origins:
        return 0.0
    paths, futures = roll(lambda _, past: predictor.forecast(past.last(max(round(15 * cycle), 200)), steps), stretches, origins, steps)
    worst_yet = np.maximum.accumulate(np.nan_to_num((paths - futures) ** 2).mean(axis=2), axis=1)
    return float(-(np.log(np.minimum(worst_yet, 1) + 0.1) / (np.arange(steps) + max(cycle / 8, 1))).sum(axis=1).mean() / 2.4)


def _reason(ranked: list[Candidate], evidence: FloatArray, tested: int) -> str:
    if len(ranked) == 1:
        return "it is the only candidate that suits this record"
    best: dict[str, float] = {}
    for candidate, nats in zip(ranked, evidence, strict=True):
        best.setdefault(candidate.name, -nats)
    leader, *others = best
    reason = f"of {len(ranked)} candidates, a {leader} has the greatest evidence"
    if others:
        reason += ", ahead of " + " and ".join(f"{name} by {best[name]:,.0f}" for name in others) + " nats"
    return reason + (f"; the best {tested} were also judged by how long their forecasts last" if tested > 1 else "")
