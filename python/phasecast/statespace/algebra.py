"""Gaussian posteriors of linear and linearised least-squares problems."""

import contextlib

import numpy as np

from phasecast import _core, execution
from phasecast.arraytypes import FloatArray

# The shares of the diagonal that are added to it, in turn, until rounding no longer spoils the factorisation.
_JITTERS = (0.0, 1e-14, 1e-11, 1e-8, 1e-4)
_ROUNDING = 1e-12


def solve(curvature: FloatArray, precision: FloatArray, descent: FloatArray) -> _core.Posterior:
    """Solves (curvature + diag(precision)) step = descent."""
    for jitter in _JITTERS if np.isfinite(curvature.diagonal()).all() else ():
        if found := _core.posterior(curvature, precision + jitter * curvature.diagonal(), descent, execution.native()):
            return found
    raise FloatingPointError("The equations of the fit are not finite.")


def covariance_root(curvature: FloatArray, precision: float | FloatArray) -> FloatArray:
    """The lower triangular R for which RᵀR is the inverse of curvature + diag(precision)."""
    size = len(curvature)
    return solve(curvature, np.full(size, precision), np.zeros(size)).root


def principal_axes(covariance: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The standard deviation along each axis, and the axes as columns. NaN and negative variances count as zero."""
    variances, axes = np.linalg.eigh(np.nan_to_num(covariance))
    return np.sqrt(variances.clip(0)), axes


def root_of(covariance: FloatArray) -> FloatArray:
    """An R for which RᵀR is the covariance; by Cholesky's method, which is quick, unless rounding has spoilt it."""
    if np.isfinite(covariance).all():
        rounding = _ROUNDING * covariance.trace() * np.eye(len(covariance))
        with contextlib.suppress(np.linalg.LinAlgError):
            return np.asarray(np.linalg.cholesky(covariance + rounding).T)
    deviations, axes = principal_axes(covariance)
    return (axes * deviations).T


def ridge_regression(design: FloatArray, targets: FloatArray, ridge: float) -> FloatArray:
    return solve(design.T @ design, np.full(design.shape[1], ridge), design.T @ targets).step
