"""The choice that a method makes among its own candidates."""

from collections.abc import Sequence

from phasecast.methods.choice.candidate import Candidate
from phasecast.methods.choice.comparison import exact_fit, screened, weighed
from phasecast.methods.choice.mixture import Mixture
from phasecast.methods.linear import PlainLinear
from phasecast.preparation.training import Training


def chosen_among(groups: Sequence[Sequence[Candidate]], training: Training) -> Mixture:
    """Evidence is comparable only within a group."""
    if exact := next(filter(None, (exact_fit(group, training) for group in groups)), None):
        return exact
    survivors = [survivor for group in groups for survivor in screened(group)]
    return weighed(survivors, PlainLinear().fit(training), training, candidates=sum(map(len, groups)))
