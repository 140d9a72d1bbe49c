"""The default: try what suits the record, and keep what its evidence favours."""

from dataclasses import dataclass

from phasecast.methods.choice.candidate import Specification
from phasecast.methods.choice.comparison import choose, learn_in_rounds
from phasecast.methods.choice.rescaling import at_a_sensible_rate, on_a_log_scale
from phasecast.methods.delay_map import map_specifications
from phasecast.methods.flow.specification import MOST_COORDINATES, FlowSpecification, flow_rounds
from phasecast.methods.linear import LinearSpecification
from phasecast.predictor import Predictor
from phasecast.preparation.training import FEWEST_FOR_NONLINEAR, Training
from phasecast.statespace.initial_guess import InitialGuess

# With more variables than these, delay maps cost too much, and so do hidden coordinates.
_MOST_FOR_MAPS, _MOST_FOR_HIDDEN = 8, 4


@dataclass(frozen=True, kw_only=True)
class Auto:
    """The default method, which chooses among `Flow`, `DelayMap` and `Linear`, and averages those that come close.

    Candidates are fitted from the simplest up, until one leaves nothing but noise. They are judged by their
    evidence, and by how long their forecasts last. It has no settings; `print(model)` says what it kept and why.

    Examples
    --------
    >>> import phasecast as pc
    >>> model = pc.fit(pc.systems.lorenz().simulate(1000, noise=0.1), method=pc.Auto())
    >>> model.describe()["why"]
    'of ... candidates, a Flow has the greatest evidence, ...'
    """

    def fit(self, training: Training) -> Predictor:
        """As `Method.fit`; `pc.fit` calls it."""
        return at_a_sensible_rate(_learn, training)


def _learn(guess: InitialGuess) -> Predictor:
    return choose([LinearSpecification().learn(guess), *learn_in_rounds(candidate_rounds(guess), guess)], guess)


def candidate_rounds(guess: InitialGuess) -> list[list[Specification]]:
    """What is tried beside an autoregression. A round is needed only if those before it leave more than noise.

    ========================  ===========================================================================
    record                    candidates
    ========================  ===========================================================================
    short, or over 24 wide    none
    smooth, 3 or more wide    flows; last, as it may be part of the state, hidden coordinates and one map
    smooth, 1 or 2 wide       flows; last, maps, and those and an autoregression on a log scale
    not smooth                that last round alone, but with flows in place of maps if over 8 wide
    ========================  ===========================================================================
    """
    variables = guess.variables
    if guess.samples < FEWEST_FOR_NONLINEAR or variables > MOST_COORDINATES:
        return []
    maps = map_specifications(guess) if variables <= _MOST_FOR_MAPS else []
    rounds: list[list[Specification]] = [[]]
    if guess.is_smooth or not maps:
        rounds = [[*flows] for flows in flow_rounds(guess)]
    if guess.is_smooth and variables >= 3:
        if variables <= _MOST_FOR_HIDDEN:
            rounds[-1].append(FlowSpecification(degree=2, hidden=2))
        rounds[-1] += maps[-1:]
    else:
        rounds[-1] += [*maps, *on_a_log_scale([LinearSpecification(), *maps], guess)]
    return rounds
