"""Evidence screens the candidates of each family, and held-out forecasts weigh the survivors of all.

The constants were tuned on the measured records and the skill benchmark together.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from phasecast import execution
from phasecast.errors import InputError
from phasecast.evaluation.trials import Entry
from phasecast.evaluation.weighing import weigh
from phasecast.methods.choice.candidate import Candidate, Specification
from phasecast.methods.choice.mixture import Mixture
from phasecast.methods.choice.reason import Ground, Reason
from phasecast.methods.choice.view import View
from phasecast.predictor import Predictor
from phasecast.preparation.training import Training
from phasecast.statespace.flow_dynamics import FlowDynamics
from phasecast.statespace.window_dynamics import AutoregressiveDynamics

_SURVIVORS_PER_FAMILY = 3
# A filter's process noise makes up for errors of its model, which paths do not add up as they would chance.
_FIRST_SPREAD = {"Flow": 0.3, "DelayMap": 0.6, "StateSpace": 0.15}
_NO_NOISE = 1e-9
# With this many times the samples that the choice was made on, the weights are learned again from them all.
_WORTH_A_REFIT = 1.2


@dataclass(frozen=True, eq=False)
class Survivor:
    family: str
    entry: Entry


def learn_in_rounds(rounds: Sequence[Sequence[Specification]], view: View) -> list[Candidate]:
    """Each round runs in parallel, and only if the best so far leaves something unexplained."""
    candidates: list[Candidate] = []

    def learn(specifications: Sequence[Specification]) -> None:
        if not candidates or not best_of(candidates).leaves_only_noise:
            candidates.extend(execution.map_in_threads(view.learn, specifications))

    execution.in_turn(learn, rounds)
    return candidates


def learn_on_the_better_scale(
    specifications: Sequence[Specification], view: View, *, worth_more: Callable[[Candidate], bool] = lambda _: True
) -> list[Candidate]:
    """The first is tried on a power scale too, if a variable is skewed. The better says how, and if, the rest are."""
    scales = [False, True] if view.on_a_power_scale else [False]
    first = execution.map_in_threads(lambda on: view.learn(specifications[0], on_a_power_scale=on), scales)
    better, rest = best_of(first), specifications[1:]
    if not worth_more(better):
        return [better]
    return [
        better,
        *execution.map_in_threads(lambda own: view.learn(own, on_a_power_scale=better is not first[0]), rest),
    ]


def best_on_a_power_scale(candidates: Sequence[Candidate], view: View) -> list[Candidate]:
    """The best of them again, if it leaves something unexplained and a variable is skewed."""
    if not candidates or (best := best_of(candidates)).leaves_only_noise or view.on_a_power_scale is None:
        return []
    assert best.specification
    return [view.learn(best.specification, on_a_power_scale=True)]


def best_of(candidates: Sequence[Candidate]) -> Candidate:
    return max(candidates, key=lambda candidate: candidate.score)


def exact_fit(candidates: Sequence[Candidate], training: Training) -> Mixture | None:
    """The fast path: the one with the greatest evidence, if it leaves nothing but noise."""
    ranked = _ranked(candidates)
    if not ranked or not ranked[0].leaves_only_noise:
        return None
    leader, leads = ranked[0], dict[str, float]()
    # Hidden coordinates and autoregressions can follow any smooth record, which says nothing of their forecasts.
    if leader.kalman.dynamics.hidden or isinstance(leader.kalman.dynamics, AutoregressiveDynamics):
        return None
    for candidate in ranked:
        leads.setdefault(candidate.family, (leader.score - candidate.score) * leader.scored)
    del leads[leader.family]
    reason = Reason(
        ground=Ground.LEAVES_ONLY_NOISE, candidates=len(ranked), leader=leader.family, leads=tuple(leads.items())
    )
    return _finished(Mixture.of_one(leader.make_predictor(), reason), training)


def screened(candidates: Sequence[Candidate]) -> list[Survivor]:
    """The few of each family with the greatest evidence, which must be comparable."""
    ranked, kept = _ranked(candidates), []
    for family in dict.fromkeys(candidate.family for candidate in ranked):
        kept += [candidate for candidate in ranked if candidate.family == family][:_SURVIVORS_PER_FAMILY]
    predictors = execution.map_in_threads(lambda candidate: candidate.make_predictor(), kept)
    return [
        Survivor(own.family, Entry(predictor, _FIRST_SPREAD[own.family]))
        for own, predictor in zip(kept, predictors, strict=True)
    ]


def weighed(survivors: Sequence[Survivor], baseline: Predictor, training: Training, *, candidates: int) -> Mixture:
    """The mixture that did best in the folds. With one survivor, or no room for folds, it is the first."""
    if not survivors:
        raise InputError("No dynamics of this form could be fitted to the data. Try method='auto' or 'linear'.")
    judged = weigh([own.entry for own in survivors], baseline, training) if len(survivors) > 1 else None
    if judged is None:
        reason = Reason(ground=Ground.ONLY_CANDIDATE, candidates=candidates, leader=survivors[0].family, leads=())
        return _finished(Mixture.of_one(survivors[0].entry.predictor, reason), training)
    best: dict[str, float] = {}
    for place in np.argsort(judged.scores, kind="stable")[: np.isfinite(judged.scores).sum()]:
        best.setdefault(survivors[place].family, float(judged.scores[place] / judged.scores.min()))
    (leader, _), *leads = best.items()
    reason = Reason(ground=Ground.HELD_OUT, candidates=candidates, leader=leader, leads=tuple(leads))
    return _finished(Mixture.of_weighing(judged, reason), training)


def weighed_again(mixture: Mixture, baseline: Predictor, training: Training) -> Mixture:
    """One that has learned from more data, with the shares and spreads that those give it."""
    assert mixture.calibration
    entries = [Entry(*own) for own in zip(mixture.predictors, mixture.calibration.spreads.tolist(), strict=True)]
    judged = weigh(entries, baseline, training)
    return Mixture.of_weighing(judged, mixture.reason) if judged else mixture


def _ranked(candidates: Sequence[Candidate]) -> list[Candidate]:
    ranked = sorted((own for own in candidates if np.isfinite(own.score)), key=lambda own: -own.score)
    flows = [own for own in ranked if isinstance(own.kalman.dynamics, FlowDynamics) and not own.kalman.dynamics.hidden]
    exact = [own for own in flows if own.leaves_only_noise and own.kalman.noise_variance.max() < _NO_NOISE]
    # With no noise, extra weights gain evidence only by absorbing the integrator's error.
    fewest = min((own.unknowns for own in exact), default=0)
    return [own for own in ranked if own not in exact or own.unknowns == fewest]


def _finished(mixture: Mixture, training: Training) -> Mixture:
    return mixture.refit(training) if training.samples > _WORTH_A_REFIT * training.trial_part().samples else mixture
