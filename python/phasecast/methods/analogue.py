"""Lorenz's method of analogues, and its form in Krakovská et al., section 2.7."""

import dataclasses
import functools
from dataclasses import dataclass

import numpy as np

from phasecast import _core, checks, execution
from phasecast.arraytypes import FloatArray
from phasecast.data.stretch import Stretch
from phasecast.data.training import Training
from phasecast.embedding.vectors import Embedding, Lags, delay_vectors, present_coordinates, span_of
from phasecast.methods.states import choose_lags, complete_part
from phasecast.smoothing import Smoother, cross_validate


@dataclass(frozen=True, kw_only=True)
class Analogue:
    """Find the nearest earlier state, and do as it did, one step at a time."""

    embedding: Embedding | None = None
    #: Add the neighbour's change to the present value, rather than take its next value.
    displacement: bool = False

    def fit(self, training: Training) -> "Library":
        lags, reason = choose_lags(training, self.embedding, range(1, checks.MAX_DIMENSION + 1), "Analogue")
        validation, empty = cross_validate(training.stretches), np.zeros(0)
        # The smoother takes a map's whole signal for noise.
        noise = np.where(validation.noise < 0.5, validation.noise, 0.0)
        return Library(lags, reason, self.displacement, validation.smoother, noise, empty, empty).refit(training)


class _Search:
    """A neighbour search that pickles, as its points."""

    def __init__(self, points: FloatArray) -> None:
        self.points, self.native = points, _core.NeighbourSearch(points, np.zeros(0))

    def __reduce__(self) -> tuple[type, tuple[FloatArray]]:
        return _Search, (self.points,)


@dataclass(frozen=True, eq=False)
class Library:
    lags: Lags
    embedding_reason: str
    displacement: bool
    smoother: Smoother
    noise: FloatArray
    states: FloatArray
    #: The sample that followed each state.
    followers: FloatArray

    @property
    def shortest_past(self) -> int:
        return span_of(self.lags) + 1

    @property
    def memory(self) -> int:
        return self.shortest_past + 8

    @functools.cached_property
    def _search(self) -> _Search:
        return _Search(self.states)

    def refit(self, training: Training) -> "Library":
        training.require(self.shortest_past + 8, "this embedding")
        runs = training.filled()
        states = np.concatenate([delay_vectors(run[:-1], self.lags) for run in runs])
        return dataclasses.replace(
            self, states=states, followers=np.concatenate([run[self.shortest_past :] for run in runs])
        )

    def forecast(self, past: Stretch, steps: int) -> FloatArray:
        return self._follow(past, steps, 1, 1, np.zeros_like(self.noise), np.random.default_rng(0))[0]

    def members(self, past: Stretch, steps: int, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        choices = int(np.clip(round(4 * spread), 2, len(self.states)))
        return self._follow(past, steps, count, choices, spread * np.maximum(self.noise, 0.01), rng)

    def _follow(
        self, past: Stretch, steps: int, count: int, choices: int, jitter: FloatArray, rng: np.random.Generator
    ) -> FloatArray:
        """Paths that each follow a random one of the `choices` nearest states."""
        known, age = complete_part(past)
        first, total = self.shortest_past, round(age) + steps
        paths = np.empty((count, first + total, len(self.lags)))
        paths[:, :first] = known.filled()[-first:] + jitter * rng.standard_normal(paths[:, :first].shape)
        back = np.concatenate(self.lags) + 1
        variables = np.repeat(np.arange(len(self.lags)), list(map(len, self.lags)))
        present, members, native = self.states[:, present_coordinates(self.lags)], np.arange(count), execution.native()
        low, high = self.followers.min(axis=0) - 1, self.followers.max(axis=0) + 1
        for now, picks in enumerate(rng.integers(choices, size=(total, count)), first):
            found = self._search.native.nearest(paths[:, now - back, variables], choices, np.zeros(0), 0, native)
            nearest = found.index[members, picks]
            paths[:, now] = self.followers[nearest]
            if self.displacement:
                paths[:, now] = np.clip(paths[:, now] + paths[:, now - 1] - present[nearest], low, high)
        return paths[:, -steps:]

    def denoise(self, stretch: Stretch) -> FloatArray:
        return np.where(np.isnan(stretch.values) | (self.noise > 0), self.smoother(stretch)[0], stretch.values)

    def flow_state(self, past: Stretch) -> None:
        return None

    def describe(self, training: Training) -> dict[str, str]:
        rule = "change" if self.displacement else "next value"
        return {
            "method": f"Analogue: the {rule} of the nearest of {len(self.states):,} earlier states",
            "state": self.embedding_reason,
        }
