"""What a record does in the long run: the forecast that is left when no model has any skill."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from phasecast import execution
from phasecast.arraytypes import BoolArray, FloatArray
from phasecast.preparation.segment import Segment
from phasecast.preparation.training import Training
from phasecast.statespace.autoregression import least_squares
from phasecast.statespace.kalman_filter import KalmanFilter
from phasecast.statespace.window_dynamics import windows_before

# The marginals are tabulated at these normal scores.
_SCORES = np.linspace(-6, 6, 241)
# Past the record's extremes they carry on with their slope over this last stretch of scores.
_TAIL = 1.0
# As to skewness and kurtosis, an oscillation is worth about this many independent samples. One Gaussian record in a
# hundred has Jarque and Bera's statistic over the second.
_INDEPENDENT_PER_OSCILLATION, _NOT_GAUSSIAN = 8, 9.2
# The autoregression looks back over this many oscillations, but at no more values than this, and it has this many
# samples for each. Its ridge, for each row, keeps it stable.
_ORDER_OSCILLATIONS, _MOST_VALUES, _SAMPLES_PER_VALUE, _RIDGE = 0.5, 32, 10, 1e-4
# A trend is the least change between blocks half the record apart, of this many blocks.
_TREND_BLOCKS = 8
# It is exponential if the rates at which those changes grow agree within this factor, and is then believed until its
# slope has grown by e to this power.
_EVEN_GROWTH, _MOST_GROWTH = 1.25, 3


@dataclass(frozen=True, eq=False, kw_only=True)
class LongRun:
    """A Gaussian autoregression, bent to the record's marginals. Its paths are new, and can pass the extremes.

    Attributes
    ----------
    runs
        The part of the record that it stands for.
    quantiles
        Of each variable at `_SCORES`, as (scores, variables).
    """

    runs: list[FloatArray]
    quantiles: FloatArray
    timescale: float

    @classmethod
    def of(cls, runs: list[FloatArray], timescale: float) -> "LongRun":
        values = np.sort(np.concatenate(runs), axis=0)
        reach = -NormalDist().inv_cdf(0.5 / len(values))

        def at(scores: FloatArray) -> FloatArray:
            ranks = np.array([NormalDist().cdf(score) for score in scores.clip(-reach, reach)]) * len(values) - 0.5
            return np.column_stack([np.interp(ranks, np.arange(len(values)), column) for column in values.T])

        low, inner_low, inner_high, high = at(np.array([-reach, _TAIL - reach, reach - _TAIL, reach]))
        below, above = (np.maximum(side * _SCORES - reach, 0)[:, None] / _TAIL for side in (-1, 1))
        quantiles = at(_SCORES) + below * (low - inner_low) + above * (high - inner_high)
        # A record's own extremes are a matter of chance, so a Gaussian is the better guide wherever it fits.
        gaussian = _could_be_gaussian(values, timescale)
        quantiles = np.where(gaussian, values.mean(axis=0) + _SCORES[:, None] * values.std(axis=0), quantiles)
        return cls(runs=runs, quantiles=quantiles, timescale=timescale)

    @property
    def median(self) -> FloatArray:
        return np.asarray(self.quantiles[len(_SCORES) // 2])

    @functools.cached_property
    def variance(self) -> FloatArray:
        return np.asarray(np.concatenate(self.runs).var(axis=0))

    @functools.cached_property
    def extent(self) -> FloatArray:
        """The lowest and the highest value of each variable, as (2, variables)."""
        values = np.concatenate(self.runs)
        return np.array([values.min(axis=0), values.max(axis=0)])

    @functools.cached_property
    def largest_step(self) -> FloatArray:
        return np.max([np.abs(np.diff(run, axis=0)).max(axis=0) for run in self.runs], axis=0)

    def rise_by(self, steps: int) -> FloatArray:
        """How far each variable's level would move by each step, if it changes steadily, or exponentially."""
        slope, growth = self._trend
        return np.asarray(np.cumsum(slope * np.exp(np.minimum(growth * np.arange(steps)[:, None], _MOST_GROWTH)), 0))

    @functools.cached_property
    def _trend(self) -> tuple[FloatArray, FloatArray]:
        """The slope at the record's end, and the rate at which that grows."""
        run, half = max(self.runs, key=len), _TREND_BLOCKS // 2
        if len(run) < _TREND_BLOCKS:
            return np.zeros(run.shape[1]), np.zeros(run.shape[1])
        means = np.array([block.mean(axis=0) for block in np.array_split(run, _TREND_BLOCKS)])
        changes = (means[half:] - means[:half]) / (len(run) / 2)
        slope = changes.min(axis=0).clip(min=0) + changes.max(axis=0).clip(max=0)
        block = len(run) / _TREND_BLOCKS
        rates = np.diff(np.log(np.abs(changes) + 1e-300), axis=0) / block
        exponential = (slope != 0) & (rates.max(axis=0) < _EVEN_GROWTH * rates.min(axis=0)) & (rates > 0).all(axis=0)
        growth = exponential * rates.mean(axis=0)
        # The last change is centred this many blocks before the end.
        return np.where(exponential, changes[-1] * np.exp(growth * block * (half + 1) / 2), slope), growth

    def at(self, scores: FloatArray) -> FloatArray:
        """The values with these normal scores. The last axis runs over the variables."""
        places = (scores.clip(_SCORES[0], _SCORES[-1] - 1e-9) - _SCORES[0]) / (_SCORES[1] - _SCORES[0])
        below, variables = places.astype(int), np.arange(self.quantiles.shape[1])
        low = self.quantiles[below, variables]
        return np.asarray(low + (places - below) * (self.quantiles[below + 1, variables] - low))

    def paths(self, count: int, steps: int, rng: np.random.Generator) -> FloatArray:
        """As (count, steps, variables)."""
        kalman, windows = self._latent
        starts = windows[((rng.permutation(count) + rng.random(count)) * len(windows) / count).astype(int)]
        # With time outermost, longer paths begin as shorter ones do.
        noise = rng.standard_normal((steps, count, len(kalman.weights))) * np.sqrt(kalman.process_variance)
        weights, noise = np.tile(kalman.weights, (count, 1)), np.moveaxis(noise, 0, 1).reshape(count * steps, -1)
        scores = kalman.dynamics.native.roll_out(
            weights, starts, steps, np.ascontiguousarray(noise), execution.native()
        )
        paths = self.at(scores.reshape(count, steps, -1))
        # A Gaussian's steps have no limit, but a system's have.
        too_long = np.asarray((np.abs(np.diff(paths, axis=1)) > self.largest_step).any(axis=2))
        hasty = np.flatnonzero(too_long.any(axis=1))
        held = paths[hasty]
        for step in range(int(too_long.any(axis=0).argmax()) + 1, steps) if len(hasty) else ():
            before = held[:, step - 1]
            np.minimum(
                np.maximum(held[:, step], before - self.largest_step), before + self.largest_step, out=held[:, step]
            )
        paths[hasty] = held
        return paths

    @functools.cached_property
    def _latent(self) -> tuple[KalmanFilter, FloatArray]:
        """The autoregression of the normal scores, and windows of them to start it from."""
        values, lengths = np.concatenate(self.runs), list(map(len, self.runs))
        # Ties are broken at random, or the scores of a variable that rests at a floor would not be normal.
        shuffled = np.random.default_rng(0).permutation(len(values))
        ranks = np.empty(values.shape)
        for variable, column in enumerate(values.T):
            ranks[shuffled[np.argsort(column[shuffled], kind="stable")], variable] = np.arange(len(values)) + 0.5
        scores = np.interp(ranks / len(values), [NormalDist().cdf(score) for score in _SCORES], _SCORES)
        runs, variables = np.split(scores, np.cumsum(lengths)[:-1]), values.shape[1]
        affordable = min(_MOST_VALUES, len(values) // _SAMPLES_PER_VALUE) // variables
        order = max(min(round(_ORDER_OSCILLATIONS * self.timescale), affordable, max(lengths) // 3), 1)
        kalman = least_squares(runs, order, ridge=_RIDGE, bound=_SCORES[-1])
        return kalman, windows_before(runs, order * variables, 0)[0]


def _could_be_gaussian(values: FloatArray, timescale: float) -> BoolArray:
    scores = (values - values.mean(axis=0)) / values.std(axis=0).clip(1e-300)
    squares = scores**2
    skewness, excess = (squares * scores).mean(axis=0), (squares**2).mean(axis=0) - 3
    independent = len(values) / max(timescale / _INDEPENDENT_PER_OSCILLATION, 1)
    return np.asarray(independent * (skewness**2 / 6 + excess**2 / 24) < _NOT_GAUSSIAN)


def long_runs_of(training: Training) -> list[LongRun]:
    """One for each part of the state space that the record stays in. Runs whose ranges never meet are kept apart."""
    runs = training.trial_part().filled()
    low, high = (np.array([extreme(run, axis=0) for run in runs]) for extreme in (np.min, np.max))
    groups = np.zeros(len(runs), int)
    for variable in range(training.variables):
        order = np.argsort(low[:, variable])
        apart = low[order[1:], variable] > np.maximum.accumulate(high[order, variable])[:-1]
        own = np.empty(len(runs), int)
        own[order] = np.concatenate([[0], np.cumsum(apart)])
        groups = np.unique(groups * len(runs) + own, return_inverse=True)[1]
    return [
        LongRun.of([run for run, own in zip(runs, groups, strict=True) if own == group], training.timescale)
        for group in range(groups.max() + 1)
    ]


def nearest_long_run(long_runs: Sequence[LongRun], past: Segment) -> LongRun:
    if len(long_runs) == 1:
        return long_runs[0]
    return min(long_runs, key=lambda own: float(np.nansum((past.values[-1] - own.median) ** 2)))
