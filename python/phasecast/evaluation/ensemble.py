"""From the predictors' own paths to members that can be believed, and to their median.

Everything here looks only backwards in time, or at the calibration. So a longer forecast begins as a shorter one does.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import BoolArray, FloatArray, IntArray
from phasecast.evaluation.calibration import Calibration
from phasecast.evaluation.long_run import LongRun
from phasecast.evaluation.paths import at_rest, limits_of, measurements, reach_of
from phasecast.evaluation.scores import middle_of
from phasecast.predictor import Predictor, Query, tells_noise_apart
from phasecast.preparation.segment import Segment
from phasecast.preparation.training import ON_FLOOR, Training

# A member passes from one predictor's path to another's over this share of a cycle.
_HANDOVER_CYCLES = 0.5
# Where the shares change it takes at most this share of the leads tested, or it would lag far behind them.
_HANDOVER_LEADS = 0.3
# The median is found from this many members: of one predictor, and of several. It follows them for at most so many
# values, and from there goes on with the most trusted predictor's own path.
_MEMBERS_OF_ONE, _MEMBERS_OF_SEVERAL, _MOST_VALUES_FOLLOWED = 16, 48, 60_000
# Their median lies between this share of them at either end. The predictors' own paths are trimmed by the second.
_BRACKET, _TRIMMED = 0.2, 0.3
# Strong draws of a learned model's weights bias its paths, so for the median they are narrowed by this factor. Both it
# and the bracket were tuned on the skill benchmark.
_NARROWING = 0.5
# As the members' variance grows from the first share of the long run's to the second, their median is drawn towards
# the long run's, by as much as this many times its sampling error explains over the last so many cycles.
_SETTLING, _SAMPLING_ERRORS, _SETTLING_CYCLES = (0.4, 0.7), 3.0, 2


@dataclass(frozen=True, eq=False)
class Paths:
    """A forecast, and whether it was cut short.

    Attributes
    ----------
    values
        As (members, steps, variables), or (steps, variables) for one.
    ran_away
        The first step, counted from 1, by which most of them had run away and been handed to the long run.
    """

    values: FloatArray
    ran_away: int | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Ensemble:
    """The mixture of some predictors and the long run that a calibration describes."""

    predictors: Sequence[Predictor]
    calibration: Calibration
    long_run: LongRun
    training: Training

    def members(self, query: Query, count: int, seed: int) -> Paths:
        """Possible future measurements."""
        drawn, calibration = self._draw(query, count, seed, measured=True), self.calibration
        members, factors = drawn.values, calibration.factors_at(query.steps)
        if (factors != 1).any():
            # The long run's spread needs no correction, so the factor fades as the members near it.
            room = np.clip(1 - members.var(axis=0) / self.long_run.variance.clip(1e-12), 0, 1)
            moves = members > self.training.floor + ON_FLOOR
            members = members + (factors - 1) * room * moves * (members - middle_of(members))
            members = np.clip(members, *limits_of(self.long_run, query.past, query.steps))
        return Paths(members, drawn.ran_away)

    def median(self, query: Query) -> Paths:
        """That of a small ensemble, with its sampling error taken out where little else is left."""
        followed = min(query.steps, _MOST_VALUES_FOLLOWED // self.training.variables)
        count = _MEMBERS_OF_ONE if len(self.predictors) == 1 else _MEMBERS_OF_SEVERAL
        shorter, centre = query.lasting(followed), self.long_run.median
        # The heights for resting on a floor are those of measurements.
        drawn = self._draw(shorter, count, seed=0, measured=bool(self.calibration.resting.any()))
        window = round(_SETTLING_CYCLES * self.training.cycle)
        away = middle_of(drawn.values) - centre
        variance, power = (_trailing_mean(own, max(window, 1)) for own in (drawn.values.var(axis=0), away**2))
        explained = np.minimum(_SAMPLING_ERRORS * variance / count / (power + 1e-300), 1)
        settled = centre + away * (1 - explained)
        settling = np.clip((variance / self.long_run.variance.clip(1e-12) - _SETTLING[0]) / np.ptp(_SETTLING), 0, 1)
        values = (1 - settling) * self._middle(drawn.values, shorter) + settling * settled
        floor = self.training.floor
        if np.isfinite(floor).any():
            values = np.where((drawn.values <= floor + ON_FLOOR).mean(axis=0) > 0.5, floor, values)
        if followed < query.steps:
            own = single_path(self.predictors[0], query, self.long_run, self.training).values
            own = centre + (1 - settling[-1] * explained[-1]) * (own - centre)
            joined = np.vstack([values, own[followed:]])[None]
            values = _handed_over(joined, np.array([followed]), own[None], query.past, _handover(self.training))[0]
        return Paths(values, drawn.ran_away)

    def _middle(self, members: FloatArray, query: Query) -> FloatArray:
        """A few members only bracket their median. Within that it is put nearest the predictors' undisturbed paths."""
        paths = np.array([single_path(own, query, self.long_run, self.training).values for own in self.predictors])
        shares = np.broadcast_to(np.diff(self.calibration.edges_at(query.steps), axis=0)[..., None], paths.shape)
        # The mean of the middle by weight, which one wild path cannot drag.
        order = paths.argsort(axis=0)
        sums = np.cumsum(np.take_along_axis(shares, order, axis=0), axis=0).clip(_TRIMMED, 1 - _TRIMMED)
        weights = np.diff(sums, axis=0, prepend=_TRIMMED) / (1 - 2 * _TRIMMED)
        undisturbed = (weights * np.take_along_axis(paths, order, axis=0)).sum(axis=0)
        ordered, rank = np.sort(members, axis=0), round(_BRACKET * len(members))
        return np.asarray(np.clip(undisturbed, ordered[rank], ordered[-1 - rank]))

    def _draw(self, query: Query, count: int, seed: int, *, measured: bool) -> Paths:
        """Each mirrored pair of members has a ticket, which says what predictor it follows at each lead."""
        calibration, steps, pairs = self.calibration, query.steps, -(-count // 2)
        handover, sources = _handover(self.training), len(self.predictors)
        order, own_stream, *streams = (np.random.default_rng([seed, stream]) for stream in range(sources + 2))
        tickets, endurance = (np.arange(pairs) + 0.5) / pairs, (order.permutation(pairs) + 0.5) / pairs
        edges = calibration.edges_at(steps)
        change = max(min(handover, round(_HANDOVER_LEADS * calibration.leads[-1])), 1)
        faded = _eased(endurance[:, None] < calibration.fade_at(steps), handover)
        members, lost = np.zeros((2, pairs, steps, self.training.variables)), np.zeros((2, pairs, steps))
        long_run_paths = np.zeros(0)

        def long_run(own: slice) -> FloatArray:
            nonlocal long_run_paths
            if not long_run_paths.size:
                long_run_paths = self.long_run.paths(2 * pairs, steps, own_stream).reshape(members.shape)
            return long_run_paths[:, own].reshape(-1, *members.shape[2:])

        for source, (predictor, spread) in enumerate(zip(self.predictors, calibration.spreads.tolist(), strict=True)):
            # Those that ever follow it, however long the forecast.
            own = slice(
                *np.searchsorted(tickets, [calibration.edges[source].min(), calibration.edges[source + 1].max()])
            )
            if own.start == own.stop:
                continue
            ticket, drawn = tickets[own, None], 2 * (own.stop - own.start)
            narrowing = _NARROWING if not measured and tells_noise_apart(predictor) else 1.0
            asked = query.recent(predictor.memory), drawn, narrowing * spread, streams[source]
            paths = measurements(predictor, *asked) if measured else predictor.members(*asked)
            reach = reach_of(predictor, paths, self.long_run, query.past)
            others = functools.partial(long_run, own)
            if (reach < steps).any():
                paths = _handed_over(paths, reach, others(), query.past, handover)
            paths = at_rest(paths, self.training.floor, calibration.resting[source], others)
            weight = _eased((edges[source] <= ticket) & (ticket < edges[source + 1]), change) * (1 - faded[own])
            members[:, own] += weight[..., None] * paths.reshape(2, -1, *paths.shape[1:])
            lost[:, own] += weight * (np.arange(steps) >= reach.reshape(2, -1, 1))
        if faded.any():
            members += faded[..., None] * long_run(slice(None)).reshape(members.shape)
        most = lost.mean(axis=(0, 1)) > 0.5
        return Paths(members.reshape(-1, *members.shape[2:])[:count], int(most.argmax()) + 1 if most.any() else None)


def single_path(predictor: Predictor, query: Query, long_run: LongRun, training: Training) -> Paths:
    """A predictor's own forecast. If that runs away, it sinks from there to the long run's median."""
    path = predictor.forecast(query.recent(predictor.memory))[None]
    reach = reach_of(predictor, path, long_run, query.past)
    if reach[0] == query.steps:
        return Paths(path[0], None)
    median = np.broadcast_to(long_run.median, path.shape)
    return Paths(_handed_over(path, reach, median, query.past, _handover(training))[0], int(reach[0]) + 1)


def _handover(training: Training) -> int:
    return max(round(_HANDOVER_CYCLES * training.cycle), 1)


def _handed_over(paths: FloatArray, reach: IntArray, others: FloatArray, past: Segment, handover: int) -> FloatArray:
    """Each path up to its reach, and from there another, with the gap between them closing over some steps."""
    lost, paths = np.flatnonzero(reach < paths.shape[1]), np.array(paths)
    last = np.maximum(reach[lost] - 1, 0)
    last_good = np.where(reach[lost, None] > 0, paths[lost, last], np.nan_to_num(past.values[-1]))
    since = (np.arange(1, paths.shape[1] + 1) - reach[lost, None])[..., None]
    gap = np.clip(1 - since / (handover + 1), 0, 1) * (last_good - others[lost, last])[:, None]
    paths[lost] = np.where(since > 0, others[lost] + gap, paths[lost])
    return paths


def _eased(follows: BoolArray, handover: int) -> FloatArray:
    """From (members, steps) of yes or no, a weight that takes some steps to change."""
    counts = np.cumsum(np.concatenate([np.repeat(follows[:, :1], handover, axis=1), follows], axis=1), axis=1)
    return np.asarray((counts[:, handover:] - counts[:, :-handover]) / handover)


def _trailing_mean(values: FloatArray, window: int) -> FloatArray:
    sums = np.cumsum(values, axis=0)
    sums[window:] = sums[window:] - sums[:-window]
    return np.asarray(sums / np.minimum(np.arange(1, len(values) + 1), window)[:, None]).clip(0)
