"""A blend of direct regressions, whose members add whole paths of its own errors."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.methods.direct.look_back import LookBack, windows_ending_at
from phasecast.methods.direct.regression import Examples, Regression
from phasecast.predictor import Query
from phasecast.preparation.segment import Segment
from phasecast.preparation.smoother import cross_validate
from phasecast.preparation.training import Training
from phasecast.reporting import counted

# The constants here were tuned on the measured records.
# The paths of errors that are kept, and the most values in them.
_MOST_ERROR_PATHS, _MOST_ERROR_VALUES = 700, 400_000
# A path's chance falls with the squared distance between its state and the present one, in units of this quantile of
# all those distances, but never below this share. It grows with this power of the origin's weight.
_SIMILAR, _LEAST_CHANCE, _RECENCY_POWER = 0.08, 0.02, 1.3
# This share of each error's size is a random blend of the others, so that no member repeats the record.
_BLURRED = 0.2
# A look-back is used only if the past fills this share of it.
_FILLED = 0.6


@dataclass(frozen=True, eq=False, kw_only=True)
class Part:
    """One look-back's regression.

    Attributes
    ----------
    shares, ridges
        For each group of leads.
    weights
        As (terms, leads × variables).
    """

    look_back: LookBack
    shares: FloatArray
    ridges: FloatArray
    weights: FloatArray


@dataclass(frozen=True, eq=False, kw_only=True)
class DirectPredictor:
    """It forecasts a block of leads at once, and goes on from its own forecast for the next block.

    Attributes
    ----------
    parts
        The first is the shortest, and its components are the state.
    group_ends
        The last lead of each group of leads.
    errors, states, chances
        For some of the record's origins: the errors out of fold as (origins, leads × variables), the state, and a
        weight for how recent it is.
    """

    parts: tuple[Part, ...]
    group_ends: tuple[int, ...]
    errors: FloatArray
    states: FloatArray
    chances: FloatArray

    @classmethod
    def solved(
        cls, parts: Sequence[Part], group_ends: tuple[int, ...], examples: Examples, regressions: Sequence[Regression]
    ) -> "DirectPredictor":
        """With the weights of each part, which has only its choices so far, from its regression."""
        complete, shape = examples.reaching(group_ends[-1]), examples.futures.shape[1:]
        count = min(len(complete), _MOST_ERROR_PATHS, max(_MOST_ERROR_VALUES // examples.futures[0].size, 1))
        # More of the recent ones, which are drawn more often.
        recency = np.cumsum(examples.weights[complete])
        places = (np.arange(count) + np.random.default_rng(0).random(count)) / count * recency[-1]
        kept, repeats = np.unique(np.searchsorted(recency, places), return_counts=True)
        stands_for = repeats.astype(float)
        if count == len(complete):
            kept, stands_for = np.arange(count), examples.weights[complete]
        errors, solved = np.zeros((len(kept), *shape)), []
        for part, regression in zip(parts, regressions, strict=True):
            weights = np.zeros((part.look_back.size, *shape))
            for (first, last), share, ridge in zip(
                itertools.pairwise((0, *group_ends)), part.shares, part.ridges, strict=True
            ):
                if share or part is parts[0]:
                    weights[:, first:last], own = regression.solve(slice(first, last), ridge, kept)
                    errors[:, first:last] += share * own
            solved.append(dataclasses.replace(part, weights=weights.reshape(len(weights), -1)))
        look_back = parts[0].look_back
        return cls(
            parts=tuple(solved),
            group_ends=group_ends,
            errors=errors.reshape(len(kept), -1),
            states=look_back.components(examples.windows(look_back.window, look_back.pool)[complete[kept]])[0],
            chances=stands_for * examples.weights[complete[kept]] ** (_RECENCY_POWER - 1),
        )

    @property
    def shortest_past(self) -> int:
        return max(round(_FILLED * self.parts[0].look_back.samples), 2)

    @property
    def memory(self) -> int:
        return max(part.look_back.samples for part in self.parts)

    @property
    def noise_sd(self) -> FloatArray:
        """The errors hold the noise already."""
        return np.zeros(self.errors.shape[1] // self.group_ends[-1])

    def forecast(self, query: Query) -> FloatArray:
        return self._follow(query, 1, None, 0.0)[0]

    def members(self, query: Query, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        return self._follow(query, count, rng, spread)

    def denoise(self, segment: Segment) -> FloatArray:
        return cross_validate([segment]).smoother(segment)[0]

    def refit(self, training: Training) -> "DirectPredictor":
        examples = Examples.of(training, self.group_ends[-1])
        look_backs = [part.look_back for part in self.parts]
        regressions = [Regression(own, examples, examples.windows(own.window, own.pool)) for own in look_backs]
        return self.solved(self.parts, self.group_ends, examples, regressions)

    def describe(self, training: Training) -> Mapping[str, object]:
        lengths = sorted({part.look_back.samples for part in self.parts if part.shares.any()})
        span = f"{lengths[0]} to {lengths[-1]} samples" if len(lengths) > 1 else counted(lengths[0], "sample")
        method = f"Direct: each of {counted(self.group_ends[-1], 'lead')} regressed on the last {span}"
        first_errors = self.errors[:, : len(self.noise_sd)].std(axis=0)
        return {"noise": training.describe_noise(first_errors, at_most=True), "method": method}

    def _follow(self, query: Query, count: int, rng: np.random.Generator | None, spread: float) -> FloatArray:
        past, leads = query.recent(self.memory).past, self.group_ends[-1]
        # A gap at the end is forecast, not filled in.
        known = past[: len(past) - int(np.isfinite(past.values[::-1]).any(axis=1).argmax())]
        skipped = round(past.positions[-1] - known.positions[-1])
        recent, blocks = known.filled()[None], []
        for _ in range(0, skipped + query.steps, leads):
            paths, states = self._expected(recent)
            if rng is not None:
                paths = paths + self._drawn_errors(states, count, spread, rng).reshape(count, leads, -1)
            blocks.append(paths)
            recent = np.concatenate([np.broadcast_to(recent, (count, *recent.shape[1:])), paths], axis=1)
            recent = recent[:, -self.memory :]
        return np.concatenate(blocks, axis=1)[:, skipped : skipped + query.steps]

    def _expected(self, recent: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The next block after each of (paths, samples, variables), and the state that it starts from."""
        paths, samples, variables = recent.shape
        total, weight = np.zeros((paths, self.group_ends[-1], variables)), np.zeros((self.group_ends[-1], 1))
        for part in reversed(self.parts):
            look_back, is_first = part.look_back, part is self.parts[0]
            if not is_first and samples < _FILLED * look_back.samples:
                continue
            windows = windows_ending_at(
                np.moveaxis(recent, 0, 1), np.array([samples - 1]), look_back.window, look_back.pool
            )
            components, level = look_back.components(np.moveaxis(windows[0], 0, 1))
            shares = np.repeat(part.shares, np.diff((0, *self.group_ends)))[:, None]
            if is_first:
                # It stands in for any that the past is too short for.
                shares = 1 - weight
            block = look_back.terms(components) @ part.weights
            total += shares * (block.reshape(total.shape) + level[:, None])
            weight += shares
        return total, components

    def _drawn_errors(self, states: FloatArray, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        distances = (states**2).sum(axis=1)[:, None] - 2 * states @ self.states.T + (self.states**2).sum(axis=1)
        rank = int(_SIMILAR * len(self.states))
        near = np.partition(distances, rank, axis=1)[:, rank, None].clip(1e-9)
        chances = np.cumsum(self.chances * (np.exp(-distances.clip(0) / near) + _LEAST_CHANCE), axis=1)
        levels = (rng.permutation(count) + rng.random(count)) / count
        errors = self.errors[(chances[:, :-1] < levels[:, None] * chances[:, -1:]).sum(axis=1)]
        # Two others and not the mean of all, so that the cost does not grow with the square of the count.
        others = errors[rng.permutation(count)] - errors[rng.permutation(count)]
        blur = _BLURRED * rng.standard_normal((count, 1)) / np.sqrt(2)
        mean = errors.mean(axis=0)
        return np.asarray(mean + spread * (np.sqrt(1 - _BLURRED**2) * (errors - mean) + blur * others))
