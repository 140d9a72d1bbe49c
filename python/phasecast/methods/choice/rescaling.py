"""Learning at the sampling rate and on the scale that suit a record."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from phasecast.methods.choice.candidate import Candidate, Specification
from phasecast.predictor import Predictor
from phasecast.preparation.training import Training
from phasecast.preparation.transforms.block_means import BlockMeans
from phasecast.preparation.transforms.log_scale import LogScale
from phasecast.statespace.initial_guess import InitialGuess
from phasecast.transformed import Transformed

# Averaging leaves at least this many blocks in a cycle, and in the longest segment. The first keeps a record near
# the 60 samples a cycle of the skill benchmark, for which the methods were tuned.
_BLOCKS_PER_CYCLE, _FEWEST_BLOCKS = 45, 200


def at_a_sensible_rate(learn: Callable[[InitialGuess], Predictor], training: Training) -> Predictor:
    """Learn from the coarsest block means that lose nothing but noise."""
    guess = InitialGuess.of(training)
    longest = max(segment.span for segment in training.segments)
    largest = int(min(training.cycle / _BLOCKS_PER_CYCLE, longest / _FEWEST_BLOCKS))
    blocks = BlockMeans.coarsest(max(guess.smoothed, key=len), guess.noise_variance, largest)
    if blocks is None:
        return learn(guess)
    return Transformed(blocks, learn(InitialGuess.of(training.transformed(blocks))))


def on_a_log_scale(specifications: Sequence[Specification], guess: InitialGuess) -> list[Specification]:
    """The same forms for the logarithms; none, if no variable is skewed."""
    scale = LogScale.suited_to(np.concatenate(guess.cleaned))
    if scale is None:
        return []
    log_guess = InitialGuess.of(guess.training.transformed(scale), guess.data.burn_in)
    return [_OnLogScale(specification, scale, log_guess) for specification in specifications]


@dataclass(frozen=True, eq=False)
class _OnLogScale:
    inner: Specification
    scale: LogScale
    log_guess: InitialGuess

    def learn(self, guess: InitialGuess) -> Candidate:
        found = self.inner.learn(self.log_guess)
        # The change of variables makes the evidence comparable with that of the other candidates.
        scored = np.concatenate([segment.values[guess.data.burn_in :] for segment in guess.data.segments])
        log_jacobian = np.nanmean(np.log(self.scale.slope(scored))) * found.scored
        return dataclasses.replace(
            found,
            evidence=found.evidence + log_jacobian,
            make_predictor=lambda: Transformed(self.scale, found.make_predictor()),
        )
