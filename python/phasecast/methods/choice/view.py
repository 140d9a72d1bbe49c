"""Learning at the sampling rate, on the scale and in the directions that suit a record."""

import dataclasses
import functools
from dataclasses import dataclass

import numpy as np

from phasecast.methods.choice.candidate import Candidate, Specification
from phasecast.predictor import Predictor
from phasecast.preparation.training import Training
from phasecast.preparation.transforms.block_means import BlockMeans
from phasecast.preparation.transforms.circle import Circle
from phasecast.preparation.transforms.power_scale import PowerScale
from phasecast.preparation.transforms.seasonal_drive import SeasonalDrive
from phasecast.preparation.transforms.transform import Transform
from phasecast.statespace.initial_guess import InitialGuess
from phasecast.transformed import Transformed

# Averaging leaves at least this many blocks in an oscillation, and in the longest segment. The first keeps a record
# near the 60 samples a cycle of the skill benchmark, for which the methods were tuned.
_BLOCKS_PER_OSCILLATION, _FEWEST_BLOCKS = 45, 200
# Each season that forces the dynamics adds two inputs.
_MOST_FORCING_SEASONS = 3


@dataclass(frozen=True, eq=False)
class View:
    """A record as some transforms show it, the outermost first."""

    training: Training
    transforms: tuple[Transform, ...] = ()
    burn_in: int | None = None

    @functools.cached_property
    def guess(self) -> InitialGuess:
        return InitialGuess.of(self.training, self.burn_in)

    def through(self, transform: Transform | None) -> "View":
        if transform is None:
            return self
        return View(self.training.transformed(transform), (*self.transforms, transform), self.burn_in)

    def at_a_sensible_rate(self, most: int | None = None) -> "View":
        """In the coarsest block means that lose nothing but noise, of at most so many samples."""
        longest = max(segment.span for segment in self.training.segments)
        largest = int(min(self.training.timescale / _BLOCKS_PER_OSCILLATION, longest / _FEWEST_BLOCKS, most or longest))
        if largest < 2:
            return self
        return self.through(BlockMeans.coarsest(max(self.guess.smoothed, key=len), self.guess.noise_variance, largest))

    @functools.cached_property
    def on_a_power_scale(self) -> "View | None":
        """None if no variable is skewed."""
        scale = PowerScale.suited_to(self.guess.cleaned)
        return self.through(scale) if scale else None

    def about_the_seasons(self) -> "View":
        """Without the seasons and the trend, as they are in this view."""
        seasons = self.training.seasons
        return self.through(seasons.mean.refit(self.training.segments) if seasons else None)

    def about_what_is_certain(self) -> "View":
        """Without the seasons if they were given, and without any trend. Lines that were found may be the dynamics."""
        seasons = self.training.seasons
        if self.training.hints.seasons:
            return self.about_the_seasons()
        return self.through(seasons.trend if seasons and seasons.mean.has_trend else None)

    def forced_by_the_seasons(self) -> "View":
        """With the seasons as inputs, and without any trend."""
        seasons = self.training.seasons
        if seasons is None:
            return self
        level = self.through(seasons.trend if seasons.mean.has_trend else None)
        return level.through(
            SeasonalDrive(1 / seasons.periods[:_MOST_FORCING_SEASONS]) if len(seasons.periods) else None
        )

    def on_the_circle(self) -> "View":
        """With each angle that goes right round as its cosine and sine."""
        training, scaling = self.training, self.training.standardisation
        turns = (training.domain.turn / scaling.scale)[scaling.columns]
        turns = turns * (np.ptp(training.extent, axis=1) > turns)
        return self.through(Circle(turns) if turns.any() else None)

    def both_ways(self) -> list["View"]:
        """For nonlinear dynamics: seasons may be added to them, or may force them as any known inputs do."""
        seasons = self.training.seasons
        if self.training.inputs:
            return [self.on_the_circle().forced_by_the_seasons()]
        forced = [self.forced_by_the_seasons()] if seasons and len(seasons.periods) else []
        return [self.about_what_is_certain(), *forced]

    def around(self, predictor: Predictor) -> Predictor:
        """A predictor of the record itself, from one of this view."""
        return _through(self.transforms, predictor)

    def learn(self, specification: Specification, *, on_a_power_scale: bool = False) -> Candidate:
        """On a power scale, its evidence is still comparable with that of this view's other candidates."""
        if on_a_power_scale:
            assert self.on_a_power_scale
            found = self.on_a_power_scale.learn(specification)
            scale, data = self.on_a_power_scale.transforms[-1], self.guess.data
            assert isinstance(scale, PowerScale)
            scored = np.concatenate([segment.values[data.burn_in :] for segment in data.segments])
            log_slope = np.nanmean(np.log(scale.slope(scored)))
            return dataclasses.replace(found, evidence=found.evidence + log_slope * found.scored)
        if specification not in self._learned:
            own = specification.learn(self.guess)
            # Without the view itself, which would then hold a cycle of references and outlive the fit.
            transforms = self.transforms
            self._learned[specification] = dataclasses.replace(
                own, specification=specification, make_predictor=lambda: _through(transforms, own.make_predictor())
            )
        return self._learned[specification]

    @functools.cached_property
    def _learned(self) -> dict[Specification, Candidate]:
        return {}


def _through(transforms: tuple[Transform, ...], predictor: Predictor) -> Predictor:
    for transform in reversed(transforms):
        predictor = Transformed(transform, predictor)
    return predictor
