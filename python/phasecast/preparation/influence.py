"""Which known inputs bear on a record. One that does not could only add noise to what is learned."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phasecast.arraytypes import FloatArray, IntArray
from phasecast.preparation.rectified import unfolded
from phasecast.preparation.segment import Segment

# An input's effect is looked for over so many typical oscillations and samples, and at most this part of the longest
# piece. It is tried alone at each of the first so many lags.
_OSCILLATIONS, _LEAST_REACH, _PIECE_PARTS, _SINGLE_LAGS = 2, 200, 5, 256
# The regressions take every lag up to this one, and as many again spread over the rest of the reach.
_NEAR_LAGS = 8
# The most rows that are looked at, and the fewest that a test has for each term.
_MOST_ROWS, _ROWS_PER_TERM = 6000, 8
# An input has an effect if a test's statistic is this many standard deviations out. Of inputs that are mere noise,
# about one in a hundred then passes some test.
_SIGNIFICANT = 3.2
# So it has if it alone explains this share of a variable's variance, as a steady rhythm does that the past also holds.
_EXPLAINS = 0.6
_RIDGE = 1e-10


def influential_inputs(pieces: Sequence[Segment], timescale: float) -> IntArray:
    """One at a time, those that say something of the next value that its past and the inputs so far do not."""
    count, longest = pieces[0].inputs.shape[1], max(piece.span for piece in pieces)
    reach = int(max(min(max(_OSCILLATIONS * timescale, _LEAST_REACH), longest / _PIECE_PARTS), 1))
    far = np.geomspace(_NEAR_LAGS, max(reach, _NEAR_LAGS), _NEAR_LAGS + 1).astype(int)
    lags = np.unique(np.r_[np.arange(_NEAR_LAGS), far].clip(max=reach))
    runs, given = [piece.filled() for piece in pieces], [piece.inputs_on_grid() for piece in pieces]
    values, inputs = _lagged(runs, lags, reach), _lagged(given, lags, reach)
    if len(values) < _ROWS_PER_TERM * _NEAR_LAGS:
        return np.arange(count)
    affordable = len(values) // _ROWS_PER_TERM
    present, past = values[:, 0], values[:, 1:].reshape(len(values), -1)[:, :affordable]
    known, chosen = np.column_stack([np.ones(len(past)), past]), list[int]()

    def evidence(column: int) -> float:
        singles = _lagged([own[:, column, None] for own in given], np.arange(min(reach + 1, _SINGLE_LAGS)), reach)
        return _evidence(present, known, inputs[..., column], singles[..., 0])

    while others := {column: evidence(column) for column in range(count) if column not in chosen}:
        if max(others.values()) < _SIGNIFICANT:
            break
        chosen.append(max(others, key=others.__getitem__))
        known = np.column_stack([known, inputs[:, : max(affordable // count, 1), chosen[-1]]])
    chosen = chosen or [own for own in range(count) if _explains(present, inputs[:, :affordable, own])]
    if not chosen and any(unfolded([run[:, own] for run in runs], given) for own in range(present.shape[1])):
        return np.arange(count)
    return np.array(sorted(chosen), int)


def _lagged(runs: Sequence[FloatArray], lags: IntArray, reach: int) -> FloatArray:
    """As (rows, lags, columns), for some of the rows with `reach` before them."""
    windows = [sliding_window_view(run, reach + 1, axis=0) for run in runs if len(run) > reach]
    stride = -(-sum(map(len, windows)) // _MOST_ROWS)
    return np.concatenate([own[::stride][..., reach - lags] for own in windows]).swapaxes(1, 2)


def _evidence(present: FloatArray, known: FloatArray, own: FloatArray, singles: FloatArray) -> float:
    """The strongest of a few score tests of one input's lags, in standard deviations.

    They hold however uneven the errors' size, as those of chaos are.
    """
    latest = known[:, 1 : 1 + 2 * present.shape[1]]
    # Products show an input that changes a rate, or whose sign is lost.
    products = (own[:, :2, None] * np.hstack([own, latest])[:, None]).reshape(len(own), -1)
    errors, most = _left_by(known, present), len(own) // _ROWS_PER_TERM
    groups = [_left_by(known, terms[:, :most]) for terms in (own[:, :3], own, products)]
    together = max(_joint_test(terms * error[:, None]) for terms in groups for error in errors.T)
    terms = _left_by(known, np.hstack([singles, products]))
    squares = (errors.T @ terms) ** 2 / ((errors**2).T @ terms**2 + 1e-300)
    # The largest of many is that much larger by chance.
    return max(together, float(np.sqrt(max(squares.max() - 2 * np.log(squares.size), 0))))


def _explains(present: FloatArray, own: FloatArray) -> bool:
    left = _left_by(np.column_stack([np.ones(len(own)), own]), present)
    return bool((left.var(axis=0) < (1 - _EXPLAINS) * present.var(axis=0)).any())


def _joint_test(scores: FloatArray) -> float:
    """Of whether their means are all zero."""
    power, axes = np.linalg.eigh(scores.T @ scores)
    kept = power > _RIDGE * power[-1]
    if not kept.any():
        return 0.0
    statistic, freedom = float(((scores.sum(axis=0) @ axes[:, kept]) ** 2 / power[kept]).sum()), int(kept.sum())
    # Wilson and Hilferty's normal approximation to chi-squared.
    return float(((statistic / freedom) ** (1 / 3) - 1 + 2 / (9 * freedom)) / np.sqrt(2 / (9 * freedom)))


def _left_by(design: FloatArray, targets: FloatArray) -> FloatArray:
    gram = design.T @ design + _RIDGE * len(design) * np.eye(design.shape[1])
    return np.asarray(targets - design @ np.linalg.solve(gram, design.T @ targets))
