"""Fitting candidates, and choosing among them by their evidence and by how long their forecasts last.

The constants were tuned on the skill benchmark, with the Santa Fe laser in view.
"""

import contextlib
import dataclasses
from collections.abc import Sequence

import numpy as np

from phasecast import execution
from phasecast.arraytypes import FloatArray
from phasecast.errors import InputError
from phasecast.evaluation.rolling import Origin, roll, spread_origins
from phasecast.methods.choice.candidate import Candidate, Specification
from phasecast.methods.choice.committee import Committee
from phasecast.methods.choice.reason import Ground, Reason
from phasecast.predictor import Predictor, Query
from phasecast.statespace.flow_dynamics import FlowDynamics
from phasecast.statespace.initial_guess import InitialGuess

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


def learn_in_rounds(rounds: Sequence[Sequence[Specification]], guess: InitialGuess) -> list[Candidate]:
    """Each round runs in parallel, and only if the best so far leaves something unexplained."""
    candidates: list[Candidate] = []

    def learn(specifications: Sequence[Specification]) -> None:
        if not candidates or not max(candidates, key=lambda candidate: candidate.score).leaves_only_noise:
            candidates.extend(execution.map_in_threads(lambda form: form.learn(guess), specifications))

    execution.in_turn(learn, rounds)
    return candidates


def choose(candidates: Sequence[Candidate], guess: InitialGuess) -> Committee:
    ranked = sorted((c for c in candidates if np.isfinite(c.score)), key=lambda candidate: -candidate.score)
    if not ranked:
        raise InputError("No dynamics of this form could be fitted to the data. Try method='auto' or 'linear'.")
    flows = [c for c in ranked if isinstance(c.kalman.dynamics, FlowDynamics) and not c.kalman.dynamics.hidden]
    if exact := [c for c in flows if c.leaves_only_noise and c.kalman.noise_variance.max() < _NO_NOISE]:
        # With no noise, extra weights gain evidence only by absorbing the integrator's error.
        fewest = min(c.unknowns for c in exact)
        ranked = [c for c in ranked if c not in exact or c.unknowns == fewest]
    rows = ranked[0].scored / guess.variables
    temperature = _TEMPERATURE * rows / max(guess.cycle, 10)
    behind = {c: (ranked[0].score - c.score) * ranked[0].scored for c in ranked}
    contenders, reason = _contenders(behind, _CONTENDING * temperature)

    predictors = execution.map_in_threads(lambda candidate: candidate.make_predictor(), contenders)
    merit = -np.minimum([behind[candidate] for candidate in contenders], _CONTENDING * temperature)
    if len(contenders) > 1:
        # A flexible model that the evidence rejects in favour of a linear one may have learned the record by heart.
        held_back = ranked[0].is_baseline
        endurances = execution.map_in_threads(lambda p: _endurance(p, guess, held_back), predictors)
        merit += _ENDURANCE * rows * np.array(endurances)
    odds = np.exp((merit - merit.max()) / temperature)
    kept = [k for k in np.argsort(-odds, kind="stable")[:_MOST_MEMBERS] if odds[k] > _LEAST_ODDS]

    leader, baseline = contenders[kept[0]], None
    if leader.kalman.is_stochastic and not leader.is_baseline:
        baseline = next((p for c, p in zip(contenders, predictors, strict=True) if c.is_baseline), None)
    committee = Committee(
        predictors=tuple(predictors[k] for k in kept),
        shares=odds[kept] / odds[kept].sum(),
        reason=reason,
        averaged=leader.kalman.is_stochastic,
        baseline=baseline,
    )
    return committee.refit(guess.training) if guess.training.samples > 1.2 * guess.samples else committee


def _contenders(behind: dict[Candidate, float], margin: float) -> tuple[list[Candidate], Reason]:
    """Those worth trying out, given each one's deficit in evidence, best first; and why."""
    leader = next(iter(behind))
    best_of_family: dict[str, Candidate] = {}
    for candidate in behind:
        best_of_family.setdefault(candidate.family, candidate)
    linear = next((candidate for candidate in behind if candidate.is_baseline), None)
    if len(behind) == 1:
        contenders, ground = [leader], Ground.ONLY_CANDIDATE
    elif linear and behind[linear] < _BURDEN_OF_PROOF and (linear.kalman.is_stochastic or linear.leaves_only_noise):
        contenders = [c for c in behind if c.is_baseline and behind[c] < margin + _BURDEN_OF_PROOF]
        ground = Ground.BASELINE_UNBEATEN
    elif leader.leaves_only_noise and not leader.kalman.dynamics.hidden:
        contenders, ground = [leader], Ground.LEAVES_ONLY_NOISE
    else:
        contenders = [c for c in behind if behind[c] < margin or c in best_of_family.values()]
        ground = Ground.EVIDENCE_AND_FORECASTS if len(contenders) > 1 else Ground.EVIDENCE
    leads = tuple((family, float(behind[best])) for family, best in best_of_family.items() if best is not leader)
    reason = Reason(
        ground=ground, candidates=len(behind), contenders=len(contenders), leader=leader.family, leads=leads
    )
    return contenders, reason


def _endurance(predictor: Predictor, guess: InitialGuess, held_back: bool) -> float:
    """Roughly the mean logarithm of how long forecasts from within the record last, up to a constant."""
    segments, cycle = guess.data.segments, guess.cycle
    steps = max(min(round(6 * cycle), guess.samples // 6), 1)
    origins = spread_origins(
        segments,
        _ORIGINS,
        shortest=max(guess.data.burn_in, 1),
        room=steps,
        within=(2 / 3 if held_back else 0.15, 1.0),
    )
    if not origins:
        return 0.0
    if held_back:
        with contextlib.suppress(InputError):
            predictor = predictor.refit(
                dataclasses.replace(guess.training, segments=tuple(segments)).without(2 / 3, 1.0)
            )

    def forecast(_: Origin, query: Query) -> FloatArray:
        return predictor.forecast(query.recent(max(round(15 * cycle), 200)))

    paths, futures = roll(forecast, segments, origins, steps)
    worst_yet = np.maximum.accumulate(np.nan_to_num((paths - futures) ** 2).mean(axis=2), axis=1)
    return float(
        -(np.log(np.minimum(worst_yet, 1) + 0.1) / (np.arange(steps) + max(cycle / 8, 1))).sum(axis=1).mean() / 2.4
    )
