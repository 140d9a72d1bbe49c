"""The default: try what suits the record, and mix what forecasts held-out parts of it best.

The constants were tuned on the measured records and the skill benchmark together.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from phasecast.errors import InputError
from phasecast.evaluation.drift import drift_of
from phasecast.evaluation.trials import Entry
from phasecast.methods.choice.candidate import Candidate
from phasecast.methods.choice.comparison import (
    Survivor,
    best_of,
    best_on_a_power_scale,
    exact_fit,
    learn_in_rounds,
    learn_on_the_better_scale,
    screened,
    weighed,
)
from phasecast.methods.choice.view import View
from phasecast.methods.delay_map import gentle_map, map_specifications
from phasecast.methods.direct.settings import direct_of
from phasecast.methods.flow.specification import FEWEST_COORDINATES, MOST_COORDINATES, FlowSpecification, flow_rounds
from phasecast.methods.linear import LinearSpecification, autoregression_of
from phasecast.methods.ridges.state_space import MOST_VARIABLES, FreeRunSearch
from phasecast.predictor import Predictor
from phasecast.preparation.training import FEWEST_CYCLES, FEWEST_FOR_NONLINEAR, Training
from phasecast.preparation.transforms.reduction import MOST_DIRECTIONS, Reduction

# With more variables than these, delay maps cost too much, and so do hidden coordinates. The first bounds inputs too.
_MOST_FOR_MAPS, _MOST_FOR_HIDDEN = 8, 4
# Hidden coordinates are slow to fit. They are tried if a map leads an autoregression by this many nats a measurement
# and has less process noise than measurement noise; or if there is next to no noise, since evidence then misleads.
_MAP_LEAD, _NEXT_TO_NO_NOISE = 0.02, 1e-9
# Further maps are not tried if the first is between that lead and this deficit: the record is then as good as linear.
_MAP_DEFICIT = 0.3
# In nats a measurement, of a map that found seasons force.
_FORCING_LEAD = 0.05
# If a free run leaves under this share of the variance, only the baseline is weighed against it.
_LEFT_FOR_NO_OTHER = 0.005


@dataclass(frozen=True, kw_only=True)
class Auto:
    """The default method, which mixes the others by how well each forecasts.

    It tries `Flow`, `DelayMap`, `Direct` and `Linear`; and with known inputs, `StateSpace`. Nonlinear candidates are
    fitted from the simplest up, and one that leaves nothing but noise is kept alone. Otherwise the best of each family
    forecast parts of the record that they have not learned from, and their scores set their shares at each lead. It has
    no settings; `print(model)` says what it kept and why.

    Examples
    --------
    >>> import phasecast as pc
    >>> model = pc.fit(pc.systems.lorenz().simulate(1000, noise=0.1), method=pc.Auto())
    >>> print(model.describe()["why"])
    of ... candidates, a Flow ...
    """

    takes_inputs: ClassVar[bool] = True

    def fit(self, training: Training) -> Predictor:
        """As `Method.fit`; `pc.fit` calls it."""
        whole, survivors, count = View(training), list[Survivor](), 0
        views, groups, is_settled = _nonlinear_views(whole), list[list[Candidate]](), False
        if training.inputs and training.variables <= MOST_VARIABLES and training.samples >= FEWEST_FOR_NONLINEAR:
            if exact := _exact_driven_flow(whole):
                return exact
            search = FreeRunSearch.of(whole)
            survivors, count, is_settled = search.survivors, search.count, search.unexplained < _LEFT_FOR_NO_OTHER
            # Flows and maps are for what the inputs do not settle, such as chaos.
            views = iter(()) if search.follows_the_record else views
        for view in views:
            if groups and view.training.inputs > training.inputs and not _forcing_is_worth_trying(view, groups[0]):
                continue
            linear, is_first = view.learn(LinearSpecification()), not groups
            groups += _nonlinear_candidates(view, best_of([linear, *best_on_a_power_scale([linear], view)]).score)
            # Evidence cannot compare two views, so only the first may win by it.
            if is_first and (exact := exact_fit([linear, *groups[0]], training)):
                return exact
        baseline = autoregression_of(whole)
        plain = [Survivor("Linear", Entry(baseline))] if is_settled else _plain_survivors(whole, baseline)
        survivors += plain + [survivor for group in groups for survivor in screened(group)]
        return weighed(survivors, baseline, training, candidates=count + len(plain) + sum(map(len, groups)))


def _forcing_is_worth_trying(forced: View, unforced: list[Candidate]) -> bool:
    """A line that was merely found has to make a map deterministic, and clearly better. Most are only a rhythm."""
    if forced.training.hints.seasons:
        return True
    if forced.training.variables > _MOST_FOR_MAPS:
        return False
    (first,) = learn_on_the_better_scale(map_specifications(forced.guess)[:1], forced)
    return _is_deterministic(first) and first.score > best_of(unforced).score + _FORCING_LEAD


def _is_deterministic(candidate: Candidate) -> bool:
    return bool(candidate.kalman.process_variance.mean() < candidate.kalman.noise_variance.mean())


def _exact_driven_flow(whole: View) -> Predictor | None:
    """One polynomial in the measured variables, which is quick to try and gives the equations."""
    view = whole.forced_by_the_seasons()
    if not view.guess.is_smooth or view.training.variables + view.training.inputs > _MOST_FOR_MAPS:
        return None
    view = view.at_a_sensible_rate()
    return exact_fit(learn_in_rounds([[LinearSpecification(), flow_rounds(view.guess)[0][0]]], view), whole.training)


def _nonlinear_views(whole: View) -> Iterator[View]:
    """The sensors that are not mere noise, unless they are many; and the few directions that say as much, if any."""
    if whole.training.samples < FEWEST_FOR_NONLINEAR or whole.training.inputs > _MOST_FOR_MAPS:
        return
    for view in whole.both_ways():
        if not _never_returns(view.training):
            yield from _useful_directions(view)


def _useful_directions(view: View) -> Iterator[View]:
    values, roughness = np.concatenate(view.guess.cleaned), view.guess.noise_variance
    useful = view.through(Reduction.without_noise(values, roughness))
    variables = useful.training.variables
    reduced = None
    if variables > FEWEST_COORDINATES:
        reduced = Reduction.of(values, roughness, in_any_case=variables > MOST_COORDINATES - view.training.inputs)
    if variables <= MOST_DIRECTIONS or not reduced:
        yield useful.at_a_sensible_rate()
    if reduced:
        yield view.through(reduced).at_a_sensible_rate()


def _never_returns(training: Training) -> bool:
    """As in steady growth. Flows and maps know only the states that they have seen."""
    drift = drift_of(training) if training.samples < FEWEST_CYCLES * training.cycle else None
    return drift is not None and drift.measure == "level"


def _nonlinear_candidates(view: View, linear_score: float) -> list[list[Candidate]]:
    """In groups that are screened apart.

    ========================  ===========================================================================
    record                    candidates
    ========================  ===========================================================================
    smooth, 3 or more wide    flows; last, as it may be part of the state, hidden coordinates and one map
    smooth, 1 or 2 wide       a flow of the two; maps; last, if those do well, flows with hidden coordinates
    not smooth                maps; or flows, if over 8 wide
    ========================  ===========================================================================
    """
    guess = view.guess
    if guess.variables > _MOST_FOR_MAPS:
        return [_of_the_whole_state(view)]
    if not guess.is_smooth:
        return [_maps(view, linear_score)]
    is_partial = guess.variables < FEWEST_COORDINATES
    found = _of_part_of_the_state(view, linear_score) if is_partial else _of_the_whole_state(view)
    if best_of(found).leaves_only_noise or best_of(found).score > linear_score - _MAP_DEFICIT:
        return [found]
    # Where an autoregression leads, the dynamics are at most gently nonlinear, and evidence cannot screen for that.
    return [found, learn_in_rounds([[gentle_map(guess)]], view)]


def _maps(view: View, linear_score: float) -> list[Candidate]:
    def unlike_linear(first: Candidate) -> bool:
        return not -_MAP_DEFICIT < first.score - linear_score < _MAP_LEAD

    return learn_on_the_better_scale(map_specifications(view.guess), view, worth_more=unlike_linear)


def _of_part_of_the_state(view: View, linear_score: float) -> list[Candidate]:
    *unhidden, hidden = flow_rounds(view.guess)
    found = learn_in_rounds(unhidden, view)
    if found and best_of(found).leaves_only_noise:
        return found
    found += _maps(view, linear_score)
    best = best_of(found)
    if (
        _is_deterministic(best) and best.score > linear_score + _MAP_LEAD
    ) or view.guess.noise_variance.max() < _NEXT_TO_NO_NOISE:
        found += learn_in_rounds([hidden], view)
    return found


def _of_the_whole_state(view: View) -> list[Candidate]:
    guess = view.guess
    found = learn_in_rounds(flow_rounds(guess), view)
    if best_of(found).leaves_only_noise:
        return found
    hidden = [FlowSpecification(degree=2, hidden=2)] if guess.variables <= _MOST_FOR_HIDDEN else []
    found += learn_in_rounds([hidden], view) + best_on_a_power_scale(found, view)
    maps = learn_on_the_better_scale(map_specifications(guess)[-1:], view) if guess.variables <= _MOST_FOR_MAPS else []
    return found + maps


def _plain_survivors(whole: View, baseline: Predictor) -> list[Survivor]:
    """Those that cost too little to need screening."""
    scaled = whole.on_a_power_scale
    linear = [baseline, *([autoregression_of(scaled)] if scaled else [])]
    if whole.training.seasons:
        linear.append(autoregression_of((scaled or whole).about_the_seasons()))
    survivors = [Survivor("Linear", Entry(predictor)) for predictor in linear]
    # A record may be too short for it.
    with contextlib.suppress(InputError):
        survivors.append(Survivor("Direct", Entry(direct_of(whole))))
    return survivors
