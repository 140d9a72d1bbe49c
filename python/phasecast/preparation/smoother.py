"""The optimal-control smoother (McGowan et al., section 2.1), its higher orders, and the choice of its settings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasecast import _core, checks, execution
from phasecast.arraytypes import FloatArray
from phasecast.errors import InputError
from phasecast.preparation.interpolation import hermite
from phasecast.preparation.segment import SHORTEST_SEGMENT, Segment

ORDERS = (1, 2, 3)
# Cross-validation looks at this many samples, in a few blocks spread over the record.
_VALIDATION_BLOCK, _VALIDATION_BLOCKS = 5000, 4
# It first tries reaches from a fraction of a sample to an eighth of a block, and then finer ones about the best.
_SHORTEST_REACH, _REACHES_PER_BLOCK, _FIRST_TRIES = 0.15, 8, 12
_FINER_TRIES = np.linspace(-0.7, 0.7, 8)
# The derivative of a higher order is much the better, so a lower one must win by this share of the score.
_CLEAR_WIN = 0.02


@dataclass(frozen=True, eq=False)
class Smoother:
    """The smoother's settings, in sample time."""

    order: int
    #: One for each variable.
    mu: FloatArray

    @property
    def reach(self) -> float:
        """The samples over which the smoother averages, and over which its end conditions are felt."""
        return float(self.mu.min() ** (-0.5 / self.order))

    def __call__(self, segment: Segment, at: FloatArray | None = None) -> tuple[FloatArray, FloatArray]:
        """The smoothed path and its derivative, at the segment's own positions unless others are given."""
        curves = [self.curve(segment, variable, at) for variable in range(len(self.mu))]
        return np.column_stack([x for x, _ in curves]), np.column_stack([u for _, u in curves])

    def curve(self, segment: Segment, variable: int, at: FloatArray | None = None) -> tuple[FloatArray, FloatArray]:
        execution.report(0.0)
        times, values = _known(segment, variable)
        mu = float(self.mu[variable])
        if self.order == 1:
            curve = _core.smooth(times, values, mu, terminal_derivative(times, values, mu))
        else:
            curve = _core.smooth_natural(times, values, mu, self.order)
        at = segment.positions if at is None else at
        return (curve.x, curve.u) if np.array_equal(at, times) else hermite(times, curve.x, curve.u, at)


@dataclass(frozen=True, eq=False)
class CrossValidation:
    smoother: Smoother
    noise_sd: FloatArray
    #: The values of mu first tried at the chosen order, and their scores, a column for each variable.
    candidates: FloatArray
    scores: FloatArray


def per_variable_mu(mu: float | Sequence[float] | None, variables: int) -> list[float] | None:
    if mu is None:
        return None
    values = [checks.positive("mu", value) for value in np.ravel(mu).tolist()]
    if len(values) not in (1, variables):
        raise InputError(f"mu has {len(values)} entries, but the data have {variables} variables.")
    return values * (variables // len(values))


def given_smoother(mu: Sequence[float] | None, order: int | None, dt: float) -> Smoother | None:
    """The smoother that a user's `mu`, in the data's time units, stands for."""
    checks.one_of("order", order, (None, *ORDERS))
    return None if mu is None else Smoother(int(order or 1), np.array(mu) * dt ** (2 * (order or 1)))


def terminal_derivative(times: FloatArray, values: FloatArray, mu: float) -> float:
    """A second-order backward difference of the Savitzky–Golay-filtered data."""
    interval = (times[-1] - times[0]) / (len(times) - 1)
    window = int(min(max(2 * round(2 / np.sqrt(mu) / interval) + 1, 5), len(times)))
    span = times[-1] - times[-window]
    powers = ((times[-window:] - times[-1]) / span)[:, None] ** np.arange(4)
    cubic = np.linalg.solve(powers.T @ powers, powers.T @ (values[-window:] - values[-1]))
    # (3 f(0) − 4 f(−h) + f(−2h)) / 2h, for a cubic f.
    return float((cubic[1] - 2 * cubic[3] * (interval / span) ** 2) / span)


def cross_validate(segments: Sequence[Segment], order: int | None = None) -> CrossValidation:
    """Choose each variable's mu, and one order for all, by generalised cross-validation."""
    blocks = [s[start : start + _VALIDATION_BLOCK] for s in segments for start in range(0, len(s), _VALIDATION_BLOCK)]
    stride = -(-sum(map(len, blocks)) // (_VALIDATION_BLOCK * _VALIDATION_BLOCKS))
    samples = [_validation_samples(blocks, stride, variable) for variable in range(segments[0].values.shape[1])]
    reaches = np.geomspace(_SHORTEST_REACH, max(max(map(len, blocks)) / _REACHES_PER_BLOCK, 1), _FIRST_TRIES)
    best: tuple[float, CrossValidation] | None = None
    for tried in [int(order)] if order else ORDERS[::-1]:
        mu, noise_sd, least, scores = zip(*(_minimise(pieces, reaches, tried) for pieces in samples), strict=True)
        found = CrossValidation(
            Smoother(tried, np.array(mu)), np.array(noise_sd), reaches ** (-2.0 * tried), np.transpose(scores)
        )
        total = float(np.log(np.maximum(least, 1e-300)).mean())
        if best and total > best[0] - _CLEAR_WIN:
            break
        best = total, found
    assert best is not None
    return best[1]


def _validation_samples(blocks: list[Segment], stride: int, variable: int) -> list[tuple[FloatArray, FloatArray]]:
    pieces = [piece for block in blocks if len((piece := _known(block, variable))[0]) >= SHORTEST_SEGMENT]
    if not pieces:
        raise InputError(f"Smoothing needs at least {SHORTEST_SEGMENT} samples in a row of every variable.")
    return pieces[::stride]


def _minimise(
    pieces: list[tuple[FloatArray, FloatArray]], reaches: FloatArray, order: int
) -> tuple[float, float, float, FloatArray]:
    """The best mu, the noise's standard deviation and the score there, and the scores at `reaches`."""
    count = sum(len(times) for times, _ in pieces)

    def evaluate(tried: FloatArray) -> tuple[FloatArray, FloatArray]:
        execution.report(0.0)
        found = [_core.smoothing_residuals(*piece, tried ** (-2.0 * order), order) for piece in pieces]
        freedom = np.sum([part.freedom for part in found], axis=0)
        variance = np.sum([part.sum_of_squares for part in found], axis=0) / freedom
        return count * variance / freedom, variance

    first, _ = evaluate(reaches)
    step = reaches[1] / reaches[0]
    finer = np.maximum(reaches[first.argmin()] * step**_FINER_TRIES, reaches[0])
    scores, variances = evaluate(finer)
    best = int(scores.argmin())
    return finer[best] ** (-2.0 * order), float(np.sqrt(variances[best])), scores[best], first


def _known(segment: Segment, variable: int) -> tuple[FloatArray, FloatArray]:
    values = np.ascontiguousarray(segment.values[:, variable])
    missing = np.isnan(values)
    return (segment.positions[~missing], values[~missing]) if missing.any() else (segment.positions, values)
