"""How far a forecast lies from the truth. Arrays are (steps,) or (steps, variables)."""

import numpy as np
from numpy.typing import ArrayLike

from phasecast import checks
from phasecast.arraytypes import FloatArray
from phasecast.errors import InputError


def weighted_error(forecast: ArrayLike, truth: ArrayLike, *, dt: float, lyapunov_time: float) -> float:
    """The RMS distance from the truth, with weights that halve every Lyapunov time.

    Parameters
    ----------
    forecast, truth
        As (steps,) or (steps, variables). A `Forecast` stands for its values.
    dt, lyapunov_time
        The sampling interval and the Lyapunov time, in the same unit.

    Returns
    -------
    float
        In the data's units.

    References
    ----------
    McGowan et al., equation 15.

    Examples
    --------
    >>> import phasecast as pc
    >>> round(pc.metrics.weighted_error([0, 0, 7], [0, 0, 0], dt=1, lyapunov_time=1) ** 2, 6)
    7.0
    """
    error, _ = _error(forecast, truth)
    halvings = checks.positive("dt", dt) / checks.positive("lyapunov_time", lyapunov_time)
    return float(np.sqrt(np.average((error**2).sum(axis=1), weights=0.5 ** (halvings * np.arange(len(error))))))


def nrmse(forecast: ArrayLike, truth: ArrayLike) -> float:
    """The RMS error, in standard deviations of the truth.

    Parameters
    ----------
    forecast, truth
        As (steps,) or (steps, variables). A `Forecast` stands for its values.

    Returns
    -------
    float
        One for a forecast of the truth's mean.

    References
    ----------
    Krakovská et al., section 2.7.

    Examples
    --------
    >>> import phasecast as pc
    >>> pc.metrics.nrmse([0, 0], [-2, 2])
    1.0
    """
    error, true = _error(forecast, truth)
    return float(np.sqrt(np.mean((error / _spread(true)) ** 2)))


def valid_time(
    forecast: ArrayLike, truth: ArrayLike, *, threshold: float = 0.4, dt: float = 1.0, scale: ArrayLike | None = None
) -> float:
    """How long the RMS error over the variables stays below a threshold.

    Parameters
    ----------
    forecast, truth
        As (steps,) or (steps, variables). A `Forecast` stands for its values.
    threshold
        In units of `scale`.
    dt
        The sampling interval.
    scale
        One number, or one for each variable; by default the standard deviations of the truth.

    Returns
    -------
    float
        The steps before the first miss, times `dt`.

    Examples
    --------
    >>> import phasecast as pc
    >>> pc.metrics.valid_time([1, -1, 1, 5], [1, -1, 1, -1], dt=0.5)
    1.5
    """
    error, true = _error(forecast, truth)
    unit = _spread(true) if scale is None else checks.real_array("scale", scale)
    if unit.size not in (1, true.shape[1]) or (unit <= 0).any():
        raise InputError("scale must be one positive number, or one for each variable.")
    lost = np.sqrt(np.mean((error / unit) ** 2, axis=1)) >= checks.positive("threshold", threshold)
    return checks.positive("dt", dt) * int(lost.argmax() if lost.any() else len(lost))


def _error(forecast: ArrayLike, truth: ArrayLike) -> tuple[FloatArray, FloatArray]:
    guess = checks.real_array("forecast", getattr(forecast, "values", forecast))
    true = checks.real_array("truth", truth)
    if guess.ndim not in (1, 2) or not true.size or guess.shape[:1] != true.shape[:1] or guess.size != true.size:
        raise InputError(f"The forecast has shape {guess.shape} and the truth {true.shape}; they must agree.")
    true = true.reshape(len(true), -1)
    return guess.reshape(true.shape) - true, true


def _spread(true: FloatArray) -> FloatArray:
    if not np.ptp(true, axis=0).all():
        raise InputError("The truth is constant, so it gives no scale for the error.")
    return np.asarray(true.std(axis=0))
