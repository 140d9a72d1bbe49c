"""The ranges of coordinates, as a row (low, high) for each."""

import numpy as np

from phasecast.arraytypes import FloatArray


def extent_of(points: FloatArray) -> FloatArray:
    return np.column_stack([points.min(axis=0), points.max(axis=0)])


def widened(extent: FloatArray, margin: float) -> FloatArray:
    """With this share of each range added at both ends."""
    return extent + margin * np.ptp(extent, axis=1, keepdims=True) * [-1, 1]
