"""Lorenz's method of analogues, and its form in Krakovská et al., section 2.7."""

import dataclasses
import functools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from phasecast import _core, checks, execution
from phasecast.arraytypes import FloatArray
from phasecast.embedding.vectors import Embedding, Lags, delay_vectors, present_coordinates, span_of
from phasecast.methods.states import LEAST_PERTURBATION, SPARE_SAMPLES, choose_lags, complete_part
from phasecast.predictor import Predictor, Query
from phasecast.preparation.segment import Segment
from phasecast.preparation.smoother import Smoother, cross_validate
from phasecast.preparation.training import Training

# The smoother takes a map's whole signal for noise, so a standard deviation above this is not believed.
_MOST_NOISE = 0.5
# A member follows one of this many neighbours, times the spread that calibration finds.
_NEIGHBOURS = 4
# Added changes may take a path this many standard deviations beyond the record.
_MARGIN = 1


@dataclass(frozen=True, kw_only=True)
class Analogue:
    """Find the nearest earlier state, and do as it did, one step at a time. It suits long, clean records.

    Parameters
    ----------
    embedding
        The state: a `pc.Embedding`, or the result of `pc.select_embedding`. By default it is chosen for prediction.
    displacement
        Whether to add the neighbour's change to the present value, rather than take its next value.

    References
    ----------
    Lorenz's method of analogues, as in Krakovská et al., section 2.7.

    Examples
    --------
    >>> import phasecast as pc
    >>> method = pc.Analogue(embedding=pc.Embedding(dimension=2, delay=1))
    >>> pc.forecast([3, 1, 4, 1, 5] * 20, 5, method=method).values.round(6).tolist()
    [3.0, 1.0, 4.0, 1.0, 5.0]
    """

    embedding: Embedding | None = None
    displacement: bool = False

    def fit(self, training: Training) -> Predictor:
        """As `Method.fit`; `pc.fit` calls it."""
        lags, note = choose_lags(training, self.embedding, range(1, checks.MAX_DIMENSION + 1), "Analogue")
        validation = cross_validate(training.segments)
        empty = AnalogueLibrary(
            lags=lags,
            state_note=note,
            displacement=bool(self.displacement),
            smoother=validation.smoother,
            noise_sd=np.where(validation.noise_sd < _MOST_NOISE, validation.noise_sd, 0.0),
            states=np.zeros(0),
            successors=np.zeros(0),
        )
        return empty.refit(training)


class _Search:
    """A neighbour search that pickles, as its points."""

    def __init__(self, points: FloatArray) -> None:
        self.points, self.native = points, _core.NeighbourSearch(points, np.zeros(0))

    def __reduce__(self) -> tuple[type, tuple[FloatArray]]:
        return _Search, (self.points,)


@dataclass(frozen=True, eq=False, kw_only=True)
class AnalogueLibrary:
    """The record's delay vectors, as `states`, and the sample that followed each."""

    lags: Lags
    state_note: str
    displacement: bool
    smoother: Smoother
    noise_sd: FloatArray
    states: FloatArray
    successors: FloatArray

    @property
    def shortest_past(self) -> int:
        return span_of(self.lags) + 1

    @property
    def memory(self) -> int:
        return self.shortest_past + SPARE_SAMPLES

    @functools.cached_property
    def _search(self) -> _Search:
        return _Search(self.states)

    def refit(self, training: Training) -> "AnalogueLibrary":
        training.require(self.shortest_past + SPARE_SAMPLES, "this embedding")
        runs = training.filled()
        states = np.concatenate([delay_vectors(run[:-1], self.lags) for run in runs])
        return dataclasses.replace(
            self, states=states, successors=np.concatenate([run[self.shortest_past :] for run in runs])
        )

    def forecast(self, query: Query) -> FloatArray:
        return self._follow(query, np.random.default_rng(0), count=1, choices=1, jitter=np.zeros_like(self.noise_sd))[0]

    def members(self, query: Query, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        choices = int(np.clip(round(_NEIGHBOURS * spread), 2, len(self.states)))
        jitter = spread * np.maximum(self.noise_sd, LEAST_PERTURBATION)
        return self._follow(query, rng, count=count, choices=choices, jitter=jitter)

    def _follow(
        self, query: Query, rng: np.random.Generator, *, count: int, choices: int, jitter: FloatArray
    ) -> FloatArray:
        """Paths that each follow a random one of the `choices` nearest states."""
        known, age = complete_part(query.past)
        first, total = self.shortest_past, round(age) + query.steps
        paths = np.empty((count, first + total, len(self.lags)))
        paths[:, :first] = known.filled()[-first:] + jitter * rng.standard_normal(paths[:, :first].shape)
        back = np.concatenate(self.lags) + 1
        variables = np.repeat(np.arange(len(self.lags)), list(map(len, self.lags)))
        present, members, native = self.states[:, present_coordinates(self.lags)], np.arange(count), execution.native()
        low, high = self.successors.min(axis=0) - _MARGIN, self.successors.max(axis=0) + _MARGIN
        for now, picks in enumerate(rng.integers(choices, size=(total, count)), first):
            found = self._search.native.nearest(paths[:, now - back, variables], choices, np.zeros(0), 0, native)
            nearest = found.index[members, picks]
            paths[:, now] = self.successors[nearest]
            if self.displacement:
                paths[:, now] = np.clip(paths[:, now] + paths[:, now - 1] - present[nearest], low, high)
        return paths[:, -query.steps :]

    def denoise(self, segment: Segment) -> FloatArray:
        return np.where(np.isnan(segment.values) | (self.noise_sd > 0), self.smoother(segment)[0], segment.values)

    def describe(self, training: Training) -> Mapping[str, object]:
        rule = "change" if self.displacement else "next value"
        return {
            "method": f"Analogue: the {rule} of the nearest of {len(self.states):,} earlier states",
            "state": self.state_note,
        }
