"""The choice that a method makes among its own candidates."""

from collections.abc import Sequence

from phasecast.methods.choice.candidate import Candidate
from phasecast.methods.choice.comparison import exact_fit, screened, weighed
from phasecast.methods.choice.mixture import Mixture
from phasecast.methods.linear import PlainLinear
from phasecast.preparation.training import Training


def chosen_among(candidates: Sequence[Candidate], training: Training) -> Mixture:
    return exact_fit(candidates, training) or weighed(
        screened(candidates), PlainLinear().fit(training), training, candidates=len(candidates)
    )
