"""First guesses at the coordinates that were not measured. The fit then moves them where it likes."""

from typing import NamedTuple

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.statespace.initial_guess import InitialGuess


class _FadingMean(NamedTuple):
    """Of a power of the signal, over a time in radians of the cycle."""

    power: int
    radians: float


_DERIVATIVE = None
# Two ways to start, tuned on the skill benchmark with one variable measured. Squares matter: a hidden variable
# that is driven by one is no linear function of the signal's past.
_SLOWER_MEANS = (_FadingMean(2, 4.0), _FadingMean(1, 4.0), _FadingMean(3, 1.0))
HIDDEN_STARTS = (
    (_DERIVATIVE, _FadingMean(2, 1.0), _FadingMean(1, 1.0), *_SLOWER_MEANS),
    (_FadingMean(1, 0.3), _FadingMean(1, 1.0), _FadingMean(2, 1.0), *_SLOWER_MEANS),
    (_FadingMean(1, 20.0), _DERIVATIVE, _FadingMean(2, 1.0), _FadingMean(1, 1.0), *_SLOWER_MEANS[:2]),
)
#: The third is for a forced oscillator whose velocity is measured: so slow a mean is nearly its position.
USUAL_STARTS, FROM_VELOCITY = (0, 1), 2
MOST_HIDDEN = len(HIDDEN_STARTS[0])
# After this many time constants a fading mean's weights are lost in rounding.
_FADED = 20


def with_hidden(guess: InitialGuess, count: int, start: int) -> tuple[FloatArray, FloatArray]:
    """The smoothed states with `count` further coordinates, uncorrelated and of unit variance; and their velocities."""
    x, u = np.concatenate(guess.smoothed), np.concatenate(guess.velocities)
    if not count:
        return x, u
    runs = []
    for states, velocities in zip(guess.smoothed, guess.velocities, strict=True):
        columns = []
        for number, mean in enumerate(HIDDEN_STARTS[start][:count]):
            variable = number % guess.variables
            if mean is _DERIVATIVE:
                columns.append(velocities[:, variable])
            else:
                time = mean.radians * guess.timescale / (2 * np.pi)
                columns.append(_fading_mean(states[:, variable] ** mean.power, time))
        runs.append(np.column_stack(columns))
    axes, triangle = np.linalg.qr(np.column_stack([np.ones(len(x)), x, np.concatenate(runs)]))
    hidden = (axes * np.sign(triangle.diagonal()))[:, -count:] * np.sqrt(len(x))
    by_run = np.split(hidden, np.cumsum(list(map(len, runs)))[:-1])
    hidden_velocities = np.concatenate([np.gradient(run, axis=0) for run in by_run])
    return np.column_stack([x, hidden]), np.column_stack([u, hidden_velocities])


def _fading_mean(signal: FloatArray, time: float) -> FloatArray:
    weights = np.exp(-np.arange(min(int(_FADED * time) + 1, len(signal))) / time)
    return np.convolve(signal - signal.mean(), weights / weights.sum())[: len(signal)] + signal.mean()
