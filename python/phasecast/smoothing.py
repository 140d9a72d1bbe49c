"""Optimal-control smoothing (McGowan et al., section 2.1), and its higher orders."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phasecast import _core, checks, execution
from phasecast.arraytypes import Data, FloatArray
from phasecast.data.recording import Recording, as_recording
from phasecast.data.stretch import Stretch, cycle_of, hermite, longest_bridge
from phasecast.errors import InputError

ORDERS = (1, 2, 3)
_FEWEST_SAMPLES = 4
# Cross-validation looks at this many samples, in a few blocks spread over the record.
_VALIDATION_BLOCK, _VALIDATION_BLOCKS = 5000, 4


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

    def __call__(self, stretch: Stretch, at: FloatArray | None = None) -> tuple[FloatArray, FloatArray]:
        """The smoothed path and its derivative, at the stretch's own positions unless others are given."""
        curves = [self.curve(stretch, variable, at) for variable in range(len(self.mu))]
        return np.column_stack([x for x, _ in curves]), np.column_stack([u for _, u in curves])

    def curve(self, stretch: Stretch, variable: int, at: FloatArray | None = None) -> tuple[FloatArray, FloatArray]:
        execution.report(0.0)
        times, values = _known(stretch, variable)
        mu = float(self.mu[variable])
        if self.order == 1:
            curve = _core.smooth(times, values, mu, terminal_derivative(times, values, mu))
        else:
            curve = _core.smooth_natural(times, values, mu, self.order)
        at = stretch.positions if at is None else at
        return (curve.x, curve.u) if np.array_equal(at, times) else hermite(times, curve.x, curve.u, at)


@dataclass(frozen=True, eq=False)
class CrossValidation:
    smoother: Smoother
    #: The standard deviation of each variable's noise.
    noise: FloatArray
    #: The values of mu first tried at the chosen order, and their scores, a column for each variable.
    candidates: FloatArray
    scores: FloatArray


@dataclass(frozen=True, eq=False)
class Smoothed:
    """A smoothed record. Its rows are the data's, with the runs one after another; long gaps stay NaN."""

    x: FloatArray
    #: The time derivative of `x`.
    u: FloatArray
    #: One for each variable, or a number for 1-D data.
    mu: FloatArray
    order: int
    recording: Recording
    #: If mu was chosen: the values tried, and their generalised cross-validation scores.
    candidates: FloatArray | None = None
    scores: FloatArray | None = None

    @property
    def t(self) -> NDArray[Any]:
        return self.recording.stamps(np.concatenate(self.recording.times))

    def to_frame(self) -> Any:
        import pandas as pd

        record = self.recording
        names = [*record.names, *(f"d({name})/dt" for name in record.names)]
        frame = pd.DataFrame(np.column_stack([self.x, self.u]), record.index(np.concatenate(record.times)), names)
        if len(record.runs) > 1:
            run = np.repeat(np.arange(len(record.runs)), list(map(len, record.runs)))
            frame.insert(0, "run", run, allow_duplicates=True)
        return frame

    def plot(self) -> Any:
        """Draw the measurements, the smoothed path and its derivative; returns the figure."""
        from phasecast.plotting.series import plot_smoothed

        return plot_smoothed(self)


def smooth(
    data: Data,
    *,
    dt: float | None = None,
    t: Any = None,
    mu: float | Sequence[float] | None = None,
    order: int | None = None,
    threads: int | None = None,
) -> Smoothed:
    """Denoise a record and estimate its derivative, by minimising ∫ mu (x − data)² + (x's derivative)² dt.

    Parameters
    ----------
    mu
        The energy parameter, or one for each variable; larger follows the data more closely. Given alone,
        it means the method of McGowan et al. (eq. 4). Left out, it is chosen by cross-validation.
    order
        Which derivative is penalised: 1, 2 or 3. Higher orders shrink oscillations far less.
    """
    recording = as_recording(data, dt=dt, t=t)
    runs = [Stretch(*run) for run in zip(recording.runs, recording.positions, strict=True)]
    variables = len(recording.names)
    bridge = longest_bridge(runs, cycle_of(runs)) if any(run.has_gaps() for run in runs) else None
    with execution.running(threads):
        smoother = given_smoother(per_variable_mu(mu, variables), order, recording.dt)
        validation = None if smoother else cross_validate(runs, order)
        smoother = validation.smoother if validation else smoother
        assert smoother is not None

        def smooth_variable(variable: int) -> FloatArray:
            return np.concatenate([_across_gaps(smoother, run, variable, bridge) for run in runs], axis=1)

        # Starting threads costs more than a short record does.
        apply: Any = execution.map_in_threads if recording.samples > 20_000 else map
        x, u = np.stack(list(apply(smooth_variable, range(variables))), axis=-1)
    if (empty := np.isnan(x).all(axis=0)).any():
        name = recording.names[empty.argmax()]
        raise InputError(f'Smoothing needs at least {_FEWEST_SAMPLES} samples in a row, and "{name}" has fewer.')
    per_time = recording.dt ** (-2 * smoother.order)
    return Smoothed(
        recording.shaped(x),
        recording.shaped(u / recording.dt),
        recording.shaped(smoother.mu * per_time if mu is None else np.broadcast_to(mu, variables).astype(float))[()],
        smoother.order,
        recording,
        validation.candidates * per_time if validation else None,
        recording.shaped(validation.scores) if validation else None,
    )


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


def cross_validate(stretches: Sequence[Stretch], order: int | None = None) -> CrossValidation:
    """Choose each variable's mu, and one order for all, by generalised cross-validation."""
    blocks = [s[start : start + _VALIDATION_BLOCK] for s in stretches for start in range(0, len(s), _VALIDATION_BLOCK)]
    stride = -(-sum(map(len, blocks)) // (_VALIDATION_BLOCK * _VALIDATION_BLOCKS))
    samples = [_validation_samples(blocks, stride, variable) for variable in range(stretches[0].values.shape[1])]
    reaches = np.geomspace(0.15, max(max(map(len, blocks)) / 8, 1), 12)
    best: tuple[float, CrossValidation] | None = None
    for tried in [int(order)] if order else ORDERS[::-1]:
        mu, noise, least, scores = zip(*(_minimise(pieces, reaches, tried) for pieces in samples), strict=True)
        found = CrossValidation(
            Smoother(tried, np.array(mu)), np.array(noise), reaches ** (-2.0 * tried), np.transpose(scores)
        )
        total = float(np.log(np.maximum(least, 1e-300)).mean())
        # The derivative of a higher order is much the better, so a lower one must win clearly.
        if best and total > best[0] - 0.02:
            break
        best = total, found
    assert best is not None
    return best[1]


def _validation_samples(blocks: list[Stretch], stride: int, variable: int) -> list[tuple[FloatArray, FloatArray]]:
    pieces = [piece for block in blocks if len((piece := _known(block, variable))[0]) >= _FEWEST_SAMPLES]
    if not pieces:
        raise InputError(f"Smoothing needs at least {_FEWEST_SAMPLES} samples in a row of every variable.")
    return pieces[::stride]


def _minimise(
    pieces: list[tuple[FloatArray, FloatArray]], reaches: FloatArray, order: int
) -> tuple[float, float, float, FloatArray]:
    """The best mu, the noise and score there, and the scores at `reaches`."""
    count = sum(len(times) for times, _ in pieces)

    def evaluate(tried: FloatArray) -> tuple[FloatArray, FloatArray]:
        execution.report(0.0)
        found = [_core.smoothing_residuals(*piece, tried ** (-2.0 * order), order) for piece in pieces]
        freedom = np.sum([part.freedom for part in found], axis=0)
        variance = np.sum([part.sum_of_squares for part in found], axis=0) / freedom
        return count * variance / freedom, variance

    first, _ = evaluate(reaches)
    step = reaches[1] / reaches[0]
    finer = np.maximum(reaches[first.argmin()] * step ** np.linspace(-0.7, 0.7, 8), reaches[0])
    scores, variances = evaluate(finer)
    best = int(scores.argmin())
    return finer[best] ** (-2.0 * order), float(np.sqrt(variances[best])), scores[best], first


def _known(stretch: Stretch, variable: int) -> tuple[FloatArray, FloatArray]:
    values = np.ascontiguousarray(stretch.values[:, variable])
    missing = np.isnan(values)
    return (stretch.positions[~missing], values[~missing]) if missing.any() else (stretch.positions, values)


def _across_gaps(smoother: Smoother, run: Stretch, variable: int, bridge: float | None) -> FloatArray:
    """One variable's path and derivative as two rows, smoothed piece by piece between its long gaps."""
    column = Stretch(run.values[:, variable, None], run.positions)
    curve = np.full((2, len(run)), np.nan)
    for rows in [slice(None)] if bridge is None else column.pieces(bridge):
        if np.isfinite(column.values[rows]).sum() >= _FEWEST_SAMPLES:
            curve[:, rows] = smoother.curve(run[rows], variable)
    return curve
