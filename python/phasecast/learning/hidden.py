"""First guesses at the coordinates that were not measured. The fit then moves them where it likes."""

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.learning.material import Material

# Each is a power of the signal, with the time that it is averaged over in radians of the cycle; zero time stands
# for the derivative. Squares matter: a hidden variable driven by one is no linear function of the signal's past.
GUESSES = (
    ((1, 0.0), (2, 1.0), (1, 1.0), (2, 4.0), (1, 4.0), (3, 1.0)),
    ((1, 0.3), (1, 1.0), (2, 1.0), (2, 4.0), (1, 4.0), (3, 1.0)),
)


def with_hidden(material: Material, count: int, guess: int) -> tuple[FloatArray, FloatArray]:
    """The smoothed states with `count` further coordinates, uncorrelated and of unit variance; and their velocities."""
    x, u = np.concatenate(material.smoothed), np.concatenate(material.velocities)
    if not count:
        return x, u
    runs = []
    for states, velocities in zip(material.smoothed, material.velocities, strict=True):
        columns = []
        for number, (power, radians) in enumerate(GUESSES[guess][:count]):
            variable = number % material.variables
            time = radians * material.cycle / (2 * np.pi)
            columns.append(_fading_mean(states[:, variable] ** power, time) if time else velocities[:, variable])
        runs.append(np.column_stack(columns))
    known = np.column_stack([np.ones(len(x)), x, np.concatenate(runs)])
    axes, triangle = np.linalg.qr(known)
    hidden = (axes * np.sign(triangle.diagonal()))[:, -count:] * np.sqrt(len(x))
    pieces = np.split(hidden, np.cumsum(list(map(len, runs)))[:-1])
    return np.column_stack([x, hidden]), np.column_stack(
        [u, np.concatenate([np.gradient(piece, axis=0) for piece in pieces])]
    )


def _fading_mean(signal: FloatArray, time: float) -> FloatArray:
    weights = np.exp(-np.arange(min(int(20 * time) + 1, len(signal))) / time)
    return np.convolve(signal - signal.mean(), weights / weights.sum())[: len(signal)] + signal.mean()
