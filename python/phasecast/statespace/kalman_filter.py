"""Dynamics with definite weights and variances: find the state from the past, and roll it forward."""

from dataclasses import dataclass

import numpy as np

from phasecast import _core, execution
from phasecast.arraytypes import FloatArray
from phasecast.predictor import Query
from phasecast.preparation.segment import Segment
from phasecast.statespace.algebra import root_of
from phasecast.statespace.dynamics import Dynamics, FilterInput
from phasecast.statespace.layout import Parametrisation

# The process variance of a sample is negligible below this share of the noise's, or else below this much.
# Both were tuned on the skill benchmark.
_NEGLIGIBLE_BESIDE_NOISE, _NEGLIGIBLE = 1e-5, 1e-11
# Inputs are not known between their samples, so even a true field leaves more. Tuned on Duffing's oscillator.
_NEGLIGIBLE_IF_INTERPOLATED = 2e-4
# The smoother keeps a few matrices for every row, so long segments are taken in blocks: of at most so many rows, and
# rows × variables².
_DENOISING_BLOCK, _DENOISING_VALUES = 20_000, 1_000_000


@dataclass(frozen=True, eq=False)
class WeightPosterior:
    """The unknowns are `mean` plus standard normal multiples of the rows of `root`."""

    parametrisation: Parametrisation
    mean: FloatArray
    root: FloatArray


@dataclass(frozen=True, eq=False)
class KalmanFilter:
    """An extended Kalman filter, which takes an innovation past five standard deviations for an outlier.

    Attributes
    ----------
    process_variance
        Of the noise that each sample adds to each coordinate of a flow, or to each new value of a window.
    noise_variance
        Of each variable's measurements.
    """

    dynamics: Dynamics
    weights: FloatArray
    process_variance: FloatArray
    noise_variance: FloatArray

    @property
    def leaves_only_noise(self) -> bool:
        """Whether the dynamics need next to no process noise to explain the data."""
        share = _NEGLIGIBLE_IF_INTERPOLATED if self.dynamics.interpolates_inputs else _NEGLIGIBLE_BESIDE_NOISE
        negligible = max(share * float(self.noise_variance.mean()), _NEGLIGIBLE)
        return bool(self.process_variance.max() < negligible)

    def input_of(self, segment: Segment, burn_in: int = 0) -> FilterInput:
        return self.dynamics.filter_input(segment, self.noise_variance, burn_in)

    def run(
        self, given: FilterInput, sensitivity: _core.Sensitivity | None = None, *, smooth: bool = False
    ) -> _core.FilterResult:
        task = _core.FilterTask(
            weights=self.weights,
            measurements=given.measurements,
            times=given.times,
            start=given.start,
            start_variance=given.start_variance,
            process_variance=self.process_variance,
            noise_variance=self.noise_variance,
            burn_in=given.burn_in,
            smooth=smooth,
            inputs=given.inputs,
            free_run_variance=given.free_run_variance,
            keep_gains=given.keep_gains,
            gains=given.gains,
        )
        return self.dynamics.native.filter(task, sensitivity, execution.native())

    def forecast(self, query: Query) -> FloatArray:
        given = self.input_of(query.past)
        return self._roll_out(query, given, self.weights[None], self.run(given).state[None], np.zeros((0, 0)))[0]

    def members(
        self, query: Query, posterior: WeightPosterior | None, count: int, spread: float, rng: np.random.Generator
    ) -> FloatArray:
        """Paths that each draw their starting state and their process noise; and with a posterior, their weights."""
        given = self.input_of(query.past)
        filtered = self.run(given, posterior.parametrisation.sensitivity(pool=0) if posterior else None)

        def draw(*shape: int) -> FloatArray:
            # Mirrored pairs centre the ensemble on the estimate.
            # With time outermost, a longer forecast begins as a shorter one does.
            half = spread * np.moveaxis(rng.standard_normal((*shape, -(-count // 2))), -1, 0)
            return np.concatenate([half, -half])[:count]

        if posterior:
            changes = draw(len(posterior.root)) @ posterior.root
            weights = posterior.parametrisation.weights(posterior.mean + changes)
            # With other weights the filter would have ended in another state, which makes up for much of the change.
            shifts = changes @ np.nan_to_num(filtered.slope).T
        else:
            weights, shifts = np.tile(self.weights, (count, 1)), np.zeros((count, len(filtered.state)))
        shifts += draw(len(filtered.state)) @ root_of(filtered.covariance)
        process_noise = draw(query.steps, len(self.process_variance)) * np.sqrt(self.process_variance)
        starts = filtered.state + shifts
        return self._roll_out(query, given, weights, starts, process_noise.reshape(count * query.steps, -1))

    def denoise(self, segment: Segment, memory: int) -> FloatArray:
        """The smoothed signal at each row. Successive blocks overlap by `memory` rows."""
        blocks, size = [], min(_DENOISING_BLOCK, max(_DENOISING_VALUES // len(self.process_variance) ** 2, memory))
        for first in range(0, len(segment), size):
            lead_in = min(first, memory)
            part = segment[first - lead_in : first + size + memory]
            signal = self.dynamics.signal_at_rows(part, self.run(self.input_of(part), smooth=True).signal)
            blocks.append(signal[lead_in : lead_in + size])
        return np.concatenate(blocks)

    def _roll_out(
        self, query: Query, given: FilterInput, weights: FloatArray, starts: FloatArray, process_noise: FloatArray
    ) -> FloatArray:
        inputs = np.concatenate([given.inputs[-self.dynamics.shortest_past :], query.planned])
        paths = self.dynamics.native.roll_out(weights, starts, query.steps, process_noise, execution.native(), inputs)
        return paths.reshape(len(starts), query.steps, -1)
