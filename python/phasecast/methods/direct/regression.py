"""Regressing every lead on one look-back, and its errors on rows that it has not learned from."""

import itertools
from dataclasses import dataclass

import numpy as np

from phasecast import execution
from phasecast.arraytypes import FloatArray, IntArray
from phasecast.methods.direct.look_back import LookBack, windows_ending_at
from phasecast.preparation.training import Training

_FOLDS = 5
# For each row.
_RIDGES = 10.0 ** np.arange(-8, 2)
# Successive origins differ little, so at most this many are taken in a typical oscillation, and in all.
_ORIGINS_PER_OSCILLATION, _MOST_ORIGINS = 20, 4000
# The first origin of a run comes after so many cycles, or this part of the run.
_LEAD_IN_CYCLES, _LEAD_IN_PARTS = 2, 6
# From the record's start to its end, an origin's weight grows by e to this power.
_RECENCY = 2.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Examples:
    """Origins in a record, and what followed each.

    Attributes
    ----------
    rows
        For each run, the last known row at each of its origins, `stride` apart.
    weights
        Of each origin, the more the later.
    futures
        As (origins, leads, variables); NaN past the end of a run.
    """

    runs: list[FloatArray]
    rows: list[IntArray]
    stride: int
    weights: FloatArray
    futures: FloatArray

    @classmethod
    def of(cls, training: Training, leads: int) -> "Examples":
        training.require(leads + 2 * _FOLDS + leads // 2, "a direct forecast")
        stride = max(-(-training.samples // _MOST_ORIGINS), int(training.timescale // _ORIGINS_PER_OSCILLATION), 1)
        runs, rows, futures, places, before = [], [], [], [], 0
        for segment in training.segments:
            run = segment.filled()
            first = min(round(_LEAD_IN_CYCLES * training.cycle), len(run) // _LEAD_IN_PARTS)
            # Uneven steps, so that a stride that divides the period still meets every phase.
            own = np.arange(len(run) - 2, first + stride - 2, -stride)[::-1]
            own = own - np.random.default_rng(0).integers(stride, size=len(own))
            padded = np.vstack([run, np.full((leads, run.shape[1]), np.nan)])
            runs.append(run)
            rows.append(own)
            futures.append(padded[own[:, None] + np.arange(1, leads + 1)])
            places.append(before + own)
            before += len(run)
        weights = np.exp(_RECENCY * np.concatenate(places) / before)
        return cls(
            runs=runs,
            rows=list(rows),
            stride=stride,
            weights=weights / weights.mean(),
            futures=np.concatenate(futures),
        )

    def windows(self, window: int, pool: int) -> FloatArray:
        pairs = zip(self.runs, self.rows, strict=True)
        return np.concatenate([windows_ending_at(run, rows, window, pool) for run, rows in pairs])

    def reaching(self, lead: int) -> IntArray:
        """The origins with this many samples after them."""
        return np.flatnonzero(np.isfinite(self.futures[:, lead - 1, 0]))


class Regression:
    """A ridge regression in blocked folds. The folds hold the origins that reach every lead."""

    def __init__(self, look_back: LookBack, examples: Examples, windows: FloatArray) -> None:
        execution.report(0.0)
        self.look_back, self._examples = look_back, examples
        components, self._level = look_back.components(windows)
        self._design, self._whitener = look_back.terms(components), look_back.whitener()
        self._design[:, : len(self._whitener)] = self._design[:, : len(self._whitener)] @ self._whitener
        leads = examples.futures.shape[1]
        self._complete = examples.reaching(leads)
        self._folded = self._design[self._complete]
        self._weighted = self._folded * examples.weights[self._complete, None]
        self._gram = self._weighted.T @ self._folded
        # The origins beside a fold share most of their future with it, so they are left out too.
        count = len(self._complete)
        gap, edges = min(leads // 2 // examples.stride, count // 20), np.linspace(0, count, _FOLDS + 1).astype(int)
        self._folds = []
        for first, last in itertools.pairwise(edges):
            out = slice(max(first - gap, 0), last + gap)
            self._folds.append((slice(first, last), out, self._gram - self._weighted[out].T @ self._folded[out]))

    def best_ridges(self, groups: list[IntArray]) -> list[tuple[float, FloatArray]]:
        """For each group of leads the ridge with the least error out of fold, and those errors."""
        targets = self._targets(np.concatenate(groups))
        moments, errors = self._weighted.T @ targets, np.empty((len(targets), len(_RIDGES), targets.shape[1]))
        for rows, out, gram in self._folds:
            power, axes = np.linalg.eigh(gram)
            own = axes.T @ (moments - self._weighted[out].T @ targets[out])
            weights = own[:, None] / (power.clip(0)[:, None, None] + len(targets) * _RIDGES[:, None])
            fitted = self._folded[rows] @ axes @ weights.reshape(len(own), -1)
            errors[rows] = targets[rows, None] - fitted.reshape(errors[rows].shape)
        misses = np.log(np.tensordot(self._examples.weights[self._complete], np.abs(errors), 1) + 1e-12)
        ends = np.cumsum([0, *map(len, groups)]) * self._level.shape[1]
        found = []
        for first, last in itertools.pairwise(ends):
            best = misses[:, first:last].sum(axis=1).argmin()
            found.append((float(_RIDGES[best]), errors[:, best, first:last]))
        return found

    def solve(self, leads: slice, ridge: float, kept: IntArray) -> tuple[FloatArray, FloatArray]:
        """The weights, as (terms, leads, variables); and the errors out of fold at some of the folds' origins."""
        targets, shape = self._targets(leads), self._examples.futures[0, leads].shape
        moments, penalty = self._weighted.T @ targets, len(targets) * ridge * np.eye(len(self._gram))
        errors = targets[kept]
        for rows, out, gram in self._folds:
            own = (rows.start <= kept) & (kept < rows.stop)
            gains = np.linalg.solve(gram + penalty, self._folded[kept[own]].T).T
            errors[own] -= gains @ (moments - self._weighted[out].T @ targets[out])
        # The last origins of a run reach the first leads, and are the most like the present.
        later = np.setdiff1d(self._examples.reaching(leads.stop), self._complete, assume_unique=True)
        weighted = self._design[later] * self._examples.weights[later, None]
        later_targets = (self._examples.futures[later, leads] - self._level[later, None]).reshape(-1, targets.shape[1])
        gram = self._gram + weighted.T @ self._design[later] + penalty
        weights = np.linalg.solve(gram, moments + weighted.T @ later_targets)
        weights[: len(self._whitener)] = self._whitener @ weights[: len(self._whitener)]
        return weights.reshape(-1, *shape), errors.reshape(-1, *shape)

    def _targets(self, leads: slice | IntArray) -> FloatArray:
        futures = self._examples.futures[:, leads][self._complete] - self._level[self._complete, None]
        return futures.reshape(len(futures), -1)
