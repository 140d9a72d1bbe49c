"""Rounding differs between machines and chaos amplifies it, so no one path can be relied on."""

import numpy as np


def median_over_seeds(measure, count=5):
    """The median of `measure(seed)`, for each of its entries."""
    return np.median([measure(seed) for seed in range(count)], axis=0)
