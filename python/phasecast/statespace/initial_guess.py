"""What every fit starts from: the signal, its derivative and its noise, as found with no dynamics."""

import functools
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.preparation.cycle import SHORTEST_FLOW_CYCLE
from phasecast.preparation.noise import noise_variance, without_spikes
from phasecast.preparation.smoother import cross_validate
from phasecast.preparation.training import Training
from phasecast.ranges import extent_of
from phasecast.statespace.likelihood import FitData

# With more of its variance than this between one sample and the next, a record is not a curve.
_MOST_ROUGHNESS = 0.5
# The counts of radial functions were tuned on the skill benchmark, whose records have this many samples. Longer
# records get more by this power, and every function gets at least this many samples.
_TUNED_SAMPLES, _CENTRES_EXPONENT, _SAMPLES_PER_CENTRE = 2000, 0.35, 4


@dataclass(frozen=True, eq=False, kw_only=True)
class InitialGuess:
    """Spikes are taken out of it, but not out of `data`: the filter later judges every sample by the dynamics.

    Attributes
    ----------
    data
        The part of the training data on which candidates are fitted and compared.
    cleaned, smoothed, velocities
        For each of its segments, on the regular grid: with gaps bridged; smoothed; and the derivative of that.
    inputs
        The known inputs on the same grids.
    noise_variance
        Of the part that is not smooth, which for a map is most of the signal.
    """

    training: Training
    data: FitData
    cleaned: list[FloatArray]
    smoothed: list[FloatArray]
    velocities: list[FloatArray]
    inputs: list[FloatArray]
    noise_variance: FloatArray

    @classmethod
    def of(cls, training: Training, burn_in: int | None = None) -> "InitialGuess":
        data = FitData.of(training.trial_part(), burn_in)
        segments = [without_spikes(segment) for segment in data.segments]
        smoother = cross_validate(segments, order=3).smoother
        curves = [smoother(segment, segment.grid()) for segment in segments]
        cleaned = [segment.filled() for segment in segments]
        return cls(
            training=training,
            data=data,
            cleaned=cleaned,
            smoothed=[x for x, _ in curves],
            velocities=[u for _, u in curves],
            inputs=[segment.inputs_on_grid() for segment in segments],
            noise_variance=noise_variance(cleaned),
        )

    @property
    def timescale(self) -> float:
        return self.training.timescale

    @property
    def variables(self) -> int:
        return self.training.variables

    @property
    def samples(self) -> int:
        return sum(map(len, self.cleaned))

    @property
    def is_smooth(self) -> bool:
        """Whether successive samples lie along a curve, as a flow needs."""
        return self.timescale >= SHORTEST_FLOW_CYCLE and float(np.median(self.noise_variance)) < _MOST_ROUGHNESS

    @functools.cached_property
    def extent(self) -> FloatArray:
        """The range of each variable, as (variables, 2)."""
        return extent_of(np.concatenate(self.cleaned))

    def centre_count(self, tuned: int) -> int:
        """The number of radial functions for this record, from that which suits the benchmark's."""
        growth = max(self.samples / _TUNED_SAMPLES, 1) ** _CENTRES_EXPONENT
        return int(min(tuned * growth, self.samples / _SAMPLES_PER_CENTRE))
