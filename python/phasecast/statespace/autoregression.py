"""Fitting an autoregression by least squares."""

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.statespace.algebra import ridge_regression
from phasecast.statespace.kalman_filter import KalmanFilter
from phasecast.statespace.window_dynamics import AutoregressiveDynamics, input_windows, windows_before

# A linear model is as good far from the data as near them, so its bounds only keep it finite.
_BOUND = 2000.0
# The measurements are taken as exact, but the filter needs some noise: this share of the innovations' variance.
_NOMINAL_NOISE = 1e-6
# For each row: a ridge and a floor that only keep an exactly linear record solvable.
_RIDGE, _LEAST_VARIANCE = 1e-12, 1e-14


def least_squares(
    runs: list[FloatArray],
    order: int,
    *,
    inputs: list[FloatArray] | None = None,
    ridge: float = _RIDGE,
    bound: float = _BOUND,
) -> KalmanFilter:
    """Its weights are the intercepts, and its process variance is that of the errors one step ahead."""
    variables = runs[0].shape[1]
    known = input_windows(inputs or [run[:, :0] for run in runs], order)
    coefficients = np.empty((variables, order * variables + known.shape[1]))
    intercepts, variances = np.empty(variables), np.empty(variables)
    for variable in range(variables):
        past, present = windows_before(runs, order * variables, variable)
        design = np.column_stack([past, known, np.ones(len(past))])
        weights = ridge_regression(design, present[:, 0], ridge * len(past))
        coefficients[variable], intercepts[variable] = weights[:-1], weights[-1]
        freedom = max(len(past) - len(weights), 1)
        variances[variable] = np.sum((present[:, 0] - design @ weights) ** 2) / freedom + _LEAST_VARIANCE
    own, of_inputs = map(np.ascontiguousarray, np.hsplit(coefficients, [order * variables]))
    dynamics = AutoregressiveDynamics(own, np.tile([-bound, bound], (variables, 1)), of_inputs)
    return KalmanFilter(dynamics, intercepts, variances, _NOMINAL_NOISE * variances)
