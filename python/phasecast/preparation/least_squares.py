"""Plain regression, for the checks that come before any model."""

import numpy as np

from phasecast.arraytypes import FloatArray

# For each row; it only keeps columns that are alike from cancelling each other.
_LEAST_RIDGE = 1e-10


def coefficients(design: FloatArray, targets: FloatArray, ridge: float = 0.0) -> FloatArray:
    gram = design.T @ design + (ridge + _LEAST_RIDGE * len(design)) * np.eye(design.shape[1])
    return np.asarray(np.linalg.solve(gram, design.T @ targets), float)


def residuals(design: FloatArray, targets: FloatArray) -> FloatArray:
    return np.asarray(targets - design @ coefficients(design, targets))
