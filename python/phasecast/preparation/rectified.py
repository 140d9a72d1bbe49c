"""Giving back its sign to a variable whose sensor reads only its size, as a pulse counter reads a speed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phasecast.arraytypes import FloatArray

# The signed variable is taken as a filter of the inputs, with this many rows for each weight, and at most so many.
_ROWS_PER_WEIGHT, _MOST_WEIGHTS = 8, 60
# Signs and filter are found in turn, so many times, from so many random filters, on at most so many rows.
_ROUNDS, _STARTS, _MOST_ROWS = 15, 96, 600
# The variable is rectified if that leaves less than this share of what a filter of the inputs leaves by itself, and of
# what it leaves when the inputs are out of step by these parts of the rows.
_LEFT, _SHIFTS = 0.75, (0.3, 0.5, 0.7)


@dataclass(frozen=True, eq=False)
class Unfolded:
    """The variable is its `floor` plus the size of these `runs`."""

    floor: float
    runs: list[FloatArray]


def unfolded(runs: Sequence[FloatArray], inputs: Sequence[FloatArray]) -> Unfolded | None:
    """Of one variable, by the alternating projections of phase retrieval; None if it is not rectified."""
    values = np.concatenate(runs)
    heights, rows = values - values.min(), min(len(values), _MOST_ROWS)
    lags = max(min(rows // _ROWS_PER_WEIGHT, _MOST_WEIGHTS) // inputs[0].shape[1], 1)
    windows = [sliding_window_view(np.pad(own, ((lags - 1, 0), (0, 0)), "edge"), lags, axis=0) for own in inputs]
    design = np.column_stack([np.concatenate(windows).reshape(len(values), -1), np.ones(len(values))])
    axes, known = np.linalg.qr(design[-rows:])[0], heights[-rows:, None]
    starts = design[-rows:, :-1] @ _resonances(lags, inputs[0].shape[1])
    signed, left = _retrieved(axes, starts, known)
    if left >= _LEFT * ((known - axes @ (axes.T @ known)) ** 2).sum() or any(
        left >= _LEFT * _retrieved(axes, starts, np.roll(known, round(shift * rows)))[1] for shift in _SHIFTS
    ):
        return None
    response = design @ np.linalg.lstsq(design[-rows:], signed)[0]
    ends = np.cumsum(list(map(len, runs)))[:-1]
    return Unfolded(float(values.min()), np.split(np.copysign(heights, response), ends))


def _resonances(lags: int, inputs: int) -> FloatArray:
    """Random damped oscillations as impulse responses, oldest lag first: (inputs × lags, starts)."""
    rng, ages = np.random.default_rng(0), np.arange(lags)[::-1, None]
    frequencies, phases = np.geomspace(1 / lags, np.pi / 2, _STARTS), rng.uniform(0, np.pi, (inputs, 1, _STARTS))
    decays = np.exp(-(rng.uniform(0, 1, _STARTS) ** 2) * frequencies * ages)
    return np.asarray(decays * np.sin(frequencies * ages + phases)).reshape(-1, _STARTS)


def _retrieved(axes: FloatArray, signed: FloatArray, heights: FloatArray) -> tuple[FloatArray, float]:
    """The combination of the axes whose size is nearest to a column of heights, and its squared error."""
    for _ in range(_ROUNDS):
        signed = axes @ (axes.T @ np.copysign(heights, signed))
    left = ((np.abs(signed) - heights) ** 2).sum(axis=0)
    return signed[:, left.argmin()], float(left.min())
