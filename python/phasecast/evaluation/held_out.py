"""The blocked folds that every predictor forecasts, without having learned from them."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasecast import execution
from phasecast.arraytypes import BoolArray, FloatArray, IntArray
from phasecast.errors import InputError
from phasecast.evaluation.drift import drift_of
from phasecast.evaluation.long_run import LongRun, long_runs_of, nearest_long_run
from phasecast.evaluation.paths import measurements, reach_of
from phasecast.evaluation.rolling import Origin, roll, spread_origins
from phasecast.predictor import Predictor, Query
from phasecast.preparation.training import Training

# The constants here were tuned on the measured records and the skill benchmark together.
# The folds lie between these shares of the record.
_EDGES = (0.1, 0.4, 0.65, 0.84, 1.0)
# Each has origins for about this many steps in all, within these numbers; and each origin has so many members.
_STEPS_PER_FOLD, _ORIGINS, MEMBERS = 1000, (7, 10), 12
# Forecasts run for so many cycles and at least so many samples, but for no more than this part of a segment.
_CYCLES, _FEWEST_STEPS, _SEGMENT_PARTS = 5, 30, 6
# With known inputs they last longer, until the start is forgotten.
_FREE_RUN = (10, 100)
# They are scored at about this many leads, spaced evenly and again in proportion.
_LEADS = 16
# An origin has this many cycles before it, if that is no more than the same part of the record.
_PAST_CYCLES = 3
# From the record's start to its end an origin's weight grows by e to this power; or to the second, where it drifts.
_RECENCY, _RECENCY_IF_DRIFTING = 1.0, 3.5
# A filter takes time for every row of the past. Here it gets this many oscillations, or samples if that is more.
# One that asks for many more, as for hidden coordinates that settle slowly, gets the last number.
_MEMORY_CYCLES, _MEMORY_SAMPLES, _LONG_MEMORY_CYCLES = 3, 60, 12


def leads_worth_judging(training: Training) -> int:
    # Many short runs hold as many forecasts as one long one, so each can give more of its length.
    longest = min(training.samples / _SEGMENT_PARTS, training.typical_span / 2)
    cycles, fewest = _FREE_RUN if training.inputs else (_CYCLES, _FEWEST_STEPS)
    return int(max(min(max(cycles * training.cycle, fewest), longest), 1))


@dataclass(frozen=True, eq=False, kw_only=True)
class Folds:
    """Each fold has the rest of the record, to learn from, and origins to forecast from.

    Attributes
    ----------
    leads
        Those that are scored, counted from 1.
    futures
        What followed at those leads, as (origins, leads, variables); NaN where nothing was measured.
    places
        Of each origin, as a share of the record.
    """

    training: Training
    rests: list[Training]
    origins: list[list[Origin]]
    leads: IntArray
    futures: FloatArray
    places: FloatArray

    @classmethod
    def of(cls, whole: Training, shortest_past: int) -> "Folds | None":
        """None if the record has no room for any."""
        training, steps = whole.trial_part(), leads_worth_judging(whole.trial_part())
        segments = training.segments
        lead_in = min(round(_PAST_CYCLES * training.cycle), max(map(len, segments)) // _SEGMENT_PARTS)
        count = int(np.clip(_STEPS_PER_FOLD // steps, *_ORIGINS))
        rests, origins, ends = [], [], []
        for within in itertools.pairwise(_EDGES):
            own = spread_origins(segments, count, shortest=max(shortest_past, lead_in, 4), room=steps, within=within)
            if own and (rest := training.without(*within)).segments:
                rests.append(rest)
                origins.append(own)
                ends.append(round(within[1] * training.samples))
        if not origins:
            return None
        every = list(itertools.chain(*origins))
        before = np.cumsum([0, *map(len, segments)])
        places = np.array([before[segment] + rows for segment, rows in every])
        futures = np.array([segments[segment].after(rows, steps) for segment, rows in every])
        # What lies past the end of its fold has been learned from.
        room = np.repeat(ends, list(map(len, origins))) - places
        futures[np.arange(steps) >= room[:, None]] = np.nan
        leads = np.unique(np.r_[np.geomspace(1, steps, _LEADS), np.linspace(1, steps, _LEADS)].round().astype(int))
        leads = leads[np.isfinite(futures[:, leads - 1]).any(axis=(0, 2))]
        if not len(leads):
            return None
        return cls(
            training=training,
            rests=rests,
            origins=origins,
            leads=leads,
            futures=futures[:, leads - 1],
            places=places / training.samples,
        )

    @functools.cached_property
    def known(self) -> BoolArray:
        return np.isfinite(self.futures)

    @functools.cached_property
    def origin_weights(self) -> FloatArray:
        return np.exp((_RECENCY_IF_DRIFTING if drift_of(self.training) else _RECENCY) * self.places)

    @functools.cached_property
    def lead_weights(self) -> FloatArray:
        """Each scored lead stands for those about it."""
        return np.gradient(self.leads.astype(float)) if len(self.leads) > 1 else np.ones(1)

    def mean_over_origins(self, scores: FloatArray) -> FloatArray:
        """Of scores that are shaped like the futures."""
        weights = self.known * self.origin_weights[:, None, None]
        return np.asarray((np.nan_to_num(scores) * weights).sum(axis=0) / weights.sum(axis=0).clip(1e-300))

    def refitted(self, predictor: Predictor) -> list[Predictor] | None:
        """One for each fold; None if the rest of the record is too short for it."""
        try:
            return execution.map_in_threads(predictor.refit, self.rests)
        except InputError:
            return None

    def members(self, refitted: Sequence[Predictor], spread: float, *, filters: bool) -> FloatArray:
        """As (members, origins, leads, variables). One that has run away is NaN."""
        timescale = self.training.timescale
        cycles = _LONG_MEMORY_CYCLES if refitted[0].memory > _LONG_MEMORY_CYCLES * timescale else _MEMORY_CYCLES
        memory = max(round(cycles * timescale), _MEMORY_SAMPLES)

        def forecast(fold: int) -> list[FloatArray]:
            predictor, long_runs = refitted[fold], self._long_runs[fold]

            def draw(origin: Origin, query: Query) -> FloatArray:
                query = query.recent(
                    min(predictor.memory, memory + predictor.shortest_past) if filters else predictor.memory
                )
                paths = measurements(predictor, query, MEMBERS, spread, np.random.default_rng(origin))
                reach = reach_of(predictor, paths, nearest_long_run(long_runs, query.past), query.past)
                return np.where((self.leads > reach[:, None])[..., None], np.nan, paths[:, self.leads - 1])

            return roll(draw, self.training.segments, self.origins[fold], int(self.leads[-1]))

        return np.stack(list(itertools.chain(*execution.map_in_threads(forecast, range(len(refitted))))), axis=1)

    @functools.cached_property
    def long_run_members(self) -> FloatArray:
        """The same for the long run."""
        rng, drawn = np.random.default_rng(0), []
        for long_runs, origins in zip(self._long_runs, self.origins, strict=True):
            for segment, rows in origins:
                half = rng.standard_normal((MEMBERS // 2, *self.futures.shape[1:]))
                drawn.append(nearest_long_run(long_runs, self.training.segments[segment][:rows]).at(np.r_[half, -half]))
        return np.stack(drawn, axis=1)

    @property
    def long_run_means(self) -> FloatArray:
        """For each origin, the mean of the rest of the record, as (origins, 1, variables)."""
        means = [np.nanmean(np.concatenate([own.values for own in rest.segments]), axis=0) for rest in self.rests]
        return np.repeat(means, list(map(len, self.origins)), axis=0)[:, None]

    @functools.cached_property
    def _long_runs(self) -> list[list[LongRun]]:
        return [long_runs_of(rest) for rest in self.rests]
