"""Which known inputs bear on a record. One that does not could only add noise to what is learned.

To leave out one that matters is far worse than to keep one that does not, so any of several tests will keep it.
"""

from collections.abc import Sequence

import numpy as np

from phasecast.arraytypes import FloatArray, IntArray
from phasecast.preparation.least_squares import residuals
from phasecast.preparation.rectified import unfolded
from phasecast.preparation.segment import Segment

# With fewer rows than this in all, or for each input, the tests would miss too much, and every input is kept.
_FEWEST_ROWS, _ROWS_PER_INPUT = 200, 60
# Of a longer record, so many rows are taken evenly, and a few after each of the inputs' largest changes.
_EVEN_ROWS, _EVENTS, _EVENT_ROWS = 5000, 250, 4
# The lags of the past; those of an input's latest values; and those that end the ever longer means of the rest.
_PAST_LAGS, _LATEST_LAGS, _MEAN_ENDS = (*range(1, 9), 12, 18, 27, 40), (0, 1, 2), (3, 5, 9, 17, 33, 65, 129, 257, 1025)
# An input is also tried alone at each lag up to this, and this part of the longest piece.
_SINGLE_LAGS, _PIECE_PARTS = 400, 3
# The past has at most one term for this many rows.
_ROWS_PER_TERM = 8
# An input has an effect if a test's statistic is this many standard deviations out. Of inputs that are mere noise,
# a few in a hundred then pass some test.
_SIGNIFICANT = 3.3
# So it has if it alone explains this share of a variable's variance, as a steady rhythm does that the past also holds.
_EXPLAINS = 0.6
# An input that the others give this closely cannot be told from them, so it is judged without them.
_TOLD_APART = 0.1
_ROUNDING = 1e-10


def influential_inputs(pieces: Sequence[Segment]) -> IntArray:
    """Those that say something of the next value that its past and the other inputs do not."""
    runs, given = [piece.filled() for piece in pieces], [piece.inputs_on_grid() for piece in pieces]
    table, count = _Lagged(given), given[0].shape[1]
    if len(table.rows) < max(_FEWEST_ROWS, _ROWS_PER_INPUT * count):
        return np.arange(count)
    values, inputs = np.concatenate(runs), np.concatenate(given)
    present, rows = values[table.rows], len(table.rows)
    past = table.at(values, _PAST_LAGS).reshape(rows, -1)[:, : rows // _ROWS_PER_TERM]
    terms = np.concatenate([table.at(inputs, _LATEST_LAGS), table.means(inputs, _MEAN_ENDS)], axis=1)
    single_lags = range(min(_SINGLE_LAGS, max(map(len, runs)) // _PIECE_PARTS) + 1)

    def has_effect(column: int) -> bool:
        own, others, constant = terms[..., column], np.delete(terms, column, axis=2), np.ones((rows, 1))
        if (residuals(np.hstack([constant, own]), present).var(axis=0) < (1 - _EXPLAINS) * present.var(axis=0)).any():
            return True
        told_apart = residuals(np.hstack([constant, others[:, 0]]), own[:, 0]).var() > _TOLD_APART * own[:, 0].var()
        known = np.hstack([constant, past, *([others.reshape(rows, -1)] if told_apart else [])])
        errors = residuals(known, present)
        # Products show an input that acts through another, or whose sign is lost; and one that changes a rate.
        products = (own[:, :2, None] * np.hstack([own, others[:, :2].reshape(rows, -1)])[:, None]).reshape(rows, -1)
        rates = residuals(known, (own[:, :2, None] * past[:, None, : 2 * present.shape[1]]).reshape(rows, -1))
        singles = residuals(known, np.hstack([table.at(inputs[:, column], single_lags), products]))
        free = rows - known.shape[1]
        return (
            max(
                *(_joint_test(errors, residuals(known, group), free) for group in (own[:, :3], own, products)),
                _largest((errors.T @ singles) ** 2 * free / (np.outer(_squares(errors), _squares(singles)) + 1e-300)),
                # These are large where the errors are, as in chaos, so each row counts by its own size.
                _largest((errors.T @ rates) ** 2 / ((errors**2).T @ rates**2 + 1e-300)),
            )
            > _SIGNIFICANT
        )

    chosen = np.flatnonzero([has_effect(column) for column in range(count)])
    if not len(chosen) and any(unfolded([run[:, own] for run in runs], given) for own in range(values.shape[1])):
        return np.arange(count)
    return chosen


class _Lagged:
    """Looks back from some rows of runs that are joined end to end. Before its start, a run is as it is there."""

    def __init__(self, inputs: Sequence[FloatArray]) -> None:
        lengths = list(map(len, inputs))
        starts, joined = np.repeat(np.cumsum([0, *lengths[:-1]]), lengths), np.concatenate(inputs)
        changes = np.argsort(np.abs(np.diff(joined, axis=0)), axis=0, kind="stable")[-_EVENTS // joined.shape[1] :]
        eventful = (changes[..., None] + np.arange(1, _EVENT_ROWS + 1)).clip(max=len(joined) - 1)
        rows = np.union1d(np.arange(0, len(joined), -(-len(joined) // _EVEN_ROWS)), eventful)
        # The first rows of a run have no past to speak of.
        self.rows = rows[rows - starts[rows] >= len(_LATEST_LAGS)]
        self._starts = starts[self.rows, None]

    def at(self, values: FloatArray, lags: Sequence[int]) -> FloatArray:
        """As (rows, lags, columns)."""
        return np.asarray(values[np.maximum(self.rows[:, None] - np.array(lags), self._starts)])

    def means(self, values: FloatArray, ends: Sequence[int]) -> FloatArray:
        """From each lag up to the next."""
        first = np.take(values, self._starts, axis=0)
        before = np.maximum(self._starts - (self.rows[:, None] - np.array(ends)) - 1, 0)[..., None]
        sums = np.cumsum(np.vstack([0 * values[:1], values]), axis=0)
        up_to = sums[np.maximum(self.rows[:, None] - np.array(ends) + 1, self._starts)] - before * first
        return np.asarray(-np.diff(up_to, axis=1) / np.diff(ends)[:, None])


def _squares(columns: FloatArray) -> FloatArray:
    return np.asarray((columns**2).sum(axis=0))


def _largest(squares: FloatArray) -> float:
    """Of many squared statistics, in standard deviations. It is that much larger by chance."""
    return float(np.sqrt(max(squares.max() - 2 * np.log(squares.size), 0)))


def _joint_test(errors: FloatArray, terms: FloatArray, free: int) -> float:
    """Fisher's F, as a normal, of whether the terms explain any variable's errors with so many degrees of freedom."""
    power, axes = np.linalg.eigh(terms.T @ terms)
    kept = power > _ROUNDING * len(terms)
    if not (count := int(kept.sum())) or count >= free:
        return 0.0
    explained = ((errors.T @ terms @ axes[:, kept]) ** 2 / power[kept]).sum(axis=1)
    ratio = (explained / count / ((_squares(errors) - explained).clip(1e-300) / (free - count))).max()
    # By Paulson's approximation.
    root, a, b = np.cbrt(min(ratio, 1e30)), 2 / (9 * count), 2 / (9 * (free - count))
    return float(((1 - b) * root - (1 - a)) / np.sqrt(b * root**2 + a))
