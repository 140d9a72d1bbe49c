"""Fitting candidates, and choosing among them by their evidence and by how long their forecasts last."""

import contextlib
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from phasecast import execution
from phasecast.arraytypes import FloatArray
from phasecast.data.stretch import Stretch
from phasecast.errors import InputError
from phasecast.learning.committee import Committee
from phasecast.learning.estimate import Estimate
from phasecast.learning.filtered import Filtered
from phasecast.learning.material import Material
from phasecast.validation.protocol import Predictor
from phasecast.validation.rolling import Origin, roll, spread_origins

# No candidate is the truth, so a lead in merit is weighed against this many nats for each cycle of the record.
_TEMPERATURE = 3.0
_MOST_MEMBERS, _LEAST_ODDS = 6, 0.15
# Evidence is about the next sample, and filtered noise can mislead it. So it counts only up to a few
# temperatures, and each factor of e in how long forecasts last counts for so many nats a row.
_CONTENDING, _ENDURANCE = 4.0, 0.6
_ORIGINS = 16
# Where chance drives the data, a nonlinear model has to beat an autoregression by this many nats.
_BURDEN_OF_PROOF = 10.0
_NO_NOISE = 1e-9


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    estimate: Estimate
    memory: int

    @property
    def score(self) -> float:
        """The evidence for each measurement."""
        return self.estimate.evidence / max(self.estimate.scored, 1)

    def predictor(self, material: Material) -> Predictor:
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


def choose(candidates: Sequence[Candidate], material: Material) -> Committee:
    ranked = sorted((c for c in candidates if np.isfinite(c.score)), key=lambda candidate: -candidate.score)
    if not ranked:
        raise InputError("No dynamics of this form could be fitted to the data. Try method='auto' or 'linear'.")
    flows = [c for c in ranked if c.name == "Flow" and not c.estimate.hidden]
    if exact := [c for c in flows if c.estimate.explains_data and c.estimate.noise.max() < _NO_NOISE]:
        # With no noise, extra weights gain evidence only by absorbing the integrator's error.
        fewest = min(len(c.estimate.free) for c in exact)
        ranked = [c for c in ranked if c not in exact or len(c.estimate.free) == fewest]
    rows = ranked[0].estimate.scored / material.variables
    temperature = _TEMPERATURE * rows / max(material.cycle, 10)
    behind = {c: (ranked[0].score - c.score) * ranked[0].estimate.scored for c in ranked}
    contenders, reason = _contenders(behind, _CONTENDING * temperature)

    predictors = execution.map_in_threads(lambda candidate: candidate.predictor(material), contenders)
    merit = -np.minimum([behind[candidate] for candidate in contenders], _CONTENDING * temperature)
    if len(contenders) > 1:
        # A flexible model that the evidence rejects in favour of a linear one may have learned the record by heart.
        held_back = ranked[0].name == "Linear"
        merit += (
            _ENDURANCE
            * rows
            * np.array(execution.map_in_threads(lambda p: _endurance(p, material, held_back), predictors))
        )
    odds = np.exp((merit - merit.max()) / temperature)
    kept = [k for k in np.argsort(-odds, kind="stable")[:_MOST_MEMBERS] if odds[k] > _LEAST_ODDS]

    leader, baseline = contenders[kept[0]], None
    if leader.estimate.driven_by_chance and leader.name != "Linear":
        baseline = next((p for c, p in zip(contenders, predictors, strict=True) if c.name == "Linear"), None)
    shares = odds[kept] / odds[kept].sum()
    committee = Committee(
        tuple(predictors[k] for k in kept), shares, reason, leader.estimate.driven_by_chance, baseline
    )
    return committee.refit(material.training) if material.training.samples > 1.2 * material.samples else committee


def _contenders(behind: dict[Candidate, float], margin: float) -> tuple[list[Candidate], str]:
    """Those worth trying out, given each one's deficit in evidence, best first; and the reason in words."""
    leader = next(iter(behind))
    if len(behind) == 1:
        return [leader], "it is the only candidate that suits this record"
    best_of_kind: dict[str, Candidate] = {}
    for candidate in behind:
        best_of_kind.setdefault(candidate.name, candidate)
    linear, among = best_of_kind.get("Linear"), f"of {len(behind)} candidates"
    if (
        linear
        and behind[linear] < _BURDEN_OF_PROOF
        and (linear.estimate.driven_by_chance or linear.estimate.explains_data)
    ):
        return [
            c for c in behind if c.name == "Linear" and behind[c] < margin + _BURDEN_OF_PROOF
        ], f"{among}, no nonlinear one has clearly more evidence"
    reason = f"{among}, a {leader.name} has the greatest evidence"
    if leads := [f"{name} by {behind[best]:,.0f}" for name, best in best_of_kind.items() if best is not leader]:
        reason += f", ahead of {' and '.join(leads)} nats"
    if leader.estimate.explains_data and not leader.estimate.hidden:
        return [leader], reason + ", and leaves nothing but noise unexplained"
    contenders = [c for c in behind if behind[c] < margin or c in best_of_kind.values()]
    return contenders, reason + f"; {len(contenders)} were also judged by how long their forecasts last" * (
        len(contenders) > 1
    )


def _endurance(predictor: Predictor, material: Material, held_back: bool) -> float:
    """Roughly the mean logarithm of how long forecasts from within the record last, up to a constant."""
    stretches, cycle = material.lesson.stretches, material.cycle
    steps = max(min(round(6 * cycle), material.samples // 6), 1)
    origins = spread_origins(
        stretches,
        _ORIGINS,
        shortest=max(material.lesson.settling, 1),
        room=steps,
        within=(2 / 3 if held_back else 0.15, 1.0),
    )
    if not origins:
        return 0.0
    if held_back:
        with contextlib.suppress(InputError):
            predictor = predictor.refit(
                dataclasses.replace(material.training, stretches=tuple(stretches)).without(2 / 3, 1.0)
            )

    def forecast(_: Origin, past: Stretch) -> FloatArray:
        return predictor.forecast(past.last(max(round(15 * cycle), 200)), steps)

    paths, futures = roll(forecast, stretches, origins, steps)
    worst_yet = np.maximum.accumulate(np.nan_to_num((paths - futures) ** 2).mean(axis=2), axis=1)
    return float(
        -(np.log(np.minimum(worst_yet, 1) + 0.1) / (np.arange(steps) + max(cycle / 8, 1))).sum(axis=1).mean() / 2.4
    )
