"""Delay vectors and derivative coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast import checks
from phasecast.arraytypes import Data, FloatArray
from phasecast.data.recording import as_recording
from phasecast.errors import InputError
from phasecast.preparation.segment import SHORTEST_SEGMENT, Segment, runs_of
from phasecast.preparation.smoother import cross_validate

#: For each variable, how many samples back each of its coordinates lies.
Lags = tuple[tuple[int, ...], ...]


@dataclass(frozen=True, kw_only=True)
class Embedding:
    """Which past samples make up the state. With several variables, each gets these coordinates.

    Parameters
    ----------
    dimension, delay
        For x(t), x(t − delay), and so on. A dimension of 1 needs no delay, and takes the variables themselves.
    delays
        Instead, any others, such as (0, 5, 17); or a sequence of those for each variable. They count samples.

    References
    ----------
    Takens's delay coordinates, as in McGowan et al., equation 6.

    Examples
    --------
    >>> import phasecast as pc
    >>> pc.Embedding(dimension=3, delay=11).window
    33
    >>> pc.Embedding(delays=(0, 5, 17)).dimension
    3
    """

    dimension: int | None = None
    delay: int | None = None
    delays: Sequence[int] | Sequence[Sequence[int]] | None = None

    def __post_init__(self) -> None:
        if self.delays is None:
            if self.dimension is None or (self.delay is None and self.dimension != 1):
                raise InputError("An embedding needs dimension= and delay=, or delays=.")
            object.__setattr__(self, "dimension", checks.whole("dimension", self.dimension))
            object.__setattr__(self, "delay", checks.whole("delay", 1 if self.delay is None else self.delay))
        elif self.delay is not None or (self.dimension not in (None, len(self.delays))):
            raise InputError("Give an embedding either dimension= and delay=, or delays=, not both.")
        elif len(self.delays) and np.ndim(self.delays[0]):
            object.__setattr__(self, "delays", tuple(map(_checked_lags, self.delays)))
        else:
            object.__setattr__(self, "delays", _checked_lags(self.delays))
            object.__setattr__(self, "dimension", len(self.delays))
        checks.within_limit("The embedding dimension", self.dimension or 0, checks.MAX_DIMENSION, "Lower it.")

    @property
    def window(self) -> int | None:
        """Dimension × delay, the time window of Krakovská et al.; None for uneven delays."""
        return self.dimension * self.delay if self.dimension and self.delay else None

    def lags(self, variables: int) -> Lags:
        """For each of this many variables, how many samples back each of its coordinates lies."""
        given: Any = self.delays or tuple(range(0, self.window or 1, self.delay or 1))
        if not isinstance(given[0], tuple):
            return (given,) * variables
        if len(given) != variables:
            raise InputError(f"delays has {len(given)} sequences, but the data have {variables} variables.")
        return tuple(given)

    def __str__(self) -> str:
        return f"delays {self.delays}" if self.delays else f"dimension {self.dimension}, delay {self.delay}"


def _checked_lags(given: Any) -> tuple[int, ...]:
    lags = sorted(checks.wholes("delays", given, minimum=0))
    if lags[0] != 0 or len(set(lags)) < len(lags):
        raise InputError(f"delays must differ from each other and include 0, the present sample, unlike {given}.")
    return tuple(lags)


def span_of(lags: Lags) -> int:
    return max(own[-1] for own in lags)


def delay_vectors(values: FloatArray, lags: Lags) -> FloatArray:
    """A row for each sample that has its whole past, newest coordinate first (McGowan et al., eq. 6)."""
    span = span_of(lags)
    count = max(len(values) - span, 0)
    checks.within_limit("samples × dimension", count * sum(map(len, lags)), checks.MAX_VALUES, "Use fewer of either.")
    return np.column_stack(
        [values[span - lag : span - lag + count, variable] for variable, own in enumerate(lags) for lag in own]
    )


def present_coordinates(lags: Lags) -> list[int]:
    """Where in a delay vector each variable's newest sample is."""
    return [sum(map(len, lags[:variable])) for variable in range(len(lags))]


def embed(
    data: Data,
    *,
    dimension: int | None = None,
    delay: int | None = None,
    delays: Sequence[int] | Sequence[Sequence[int]] | None = None,
    embedding: Embedding | None = None,
    derivatives: bool = False,
    dt: float | None = None,
    t: Any = None,
) -> FloatArray:
    """Reconstruct states from delayed values or from derivatives. No state spans two runs or holds a missing value.

    Parameters
    ----------
    data, dt, t
        As for `pc.fit`.
    dimension, delay, delays
        As for `Embedding`.
    embedding
        An `Embedding`, in place of those.
    derivatives
        Whether the coordinates are instead x, dx/dt and so on, `dimension` in all, from the smoother.

    Returns
    -------
    array
        A row for each state: x(t), x(t − delay), …, and then the same for the next variable.

    References
    ----------
    McGowan et al., equation 6; and for derivative coordinates, Krakovská et al., section 1.

    Examples
    --------
    >>> import phasecast as pc
    >>> pc.embed([0, 1, 2, 3, 4], dimension=2, delay=2).tolist()
    [[2.0, 0.0], [3.0, 1.0], [4.0, 2.0]]
    """
    recording = as_recording(data, dt=dt, t=t)
    runs = runs_of(recording)
    if derivatives:
        if (delay, delays, embedding) != (None, None, None):
            raise InputError("Derivative coordinates have no delays: give dimension= alone.")
        return _derivative_coordinates(runs, checks.whole("dimension", dimension), recording.dt)
    lags = (embedding or Embedding(dimension=dimension, delay=delay, delays=delays)).lags(len(recording.names))
    vectors = np.concatenate([delay_vectors(run.on_grid(), lags) for run in runs])
    if np.isnan(vectors).any():
        vectors = vectors[np.isfinite(vectors).all(axis=1)]
    if not len(vectors):
        longest = max(map(len, runs))
        raise InputError(
            f"This embedding needs {span_of(lags) + 1} samples with no gap; the longest run has {longest}."
        )
    return vectors


def _derivative_coordinates(runs: list[Segment], dimension: int, dt: float) -> FloatArray:
    checks.within_limit("The number of derivative coordinates", dimension, 8, "Use delays for more.")
    smoother = cross_validate(runs, order=3).smoother
    rows = []
    for run in runs:
        for piece in (run[part] for part in run.pieces(3 * smoother.reach + 1)):
            if piece.fewest_values < SHORTEST_SEGMENT:
                continue
            orders = list(smoother(piece))
            while len(orders) < dimension:
                orders.append(smoother(Segment(orders[-1], piece.positions))[1])
            per_time = np.stack(orders[:dimension], axis=-1) / dt ** np.arange(dimension)
            rows.append(per_time.reshape(len(piece), -1))
    if not rows:
        raise InputError(f"Derivative coordinates need at least {SHORTEST_SEGMENT} samples with no gap.")
    return np.concatenate(rows)
