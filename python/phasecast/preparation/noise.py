"""The level of the measurement noise and its spikes, as far as they show before any dynamics are known."""

import math
from collections.abc import Sequence

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.preparation.segment import Segment

_DIFFERENCE_ORDERS = (2, 3, 4, 6)
_MEDIAN_SIZE_OF_A_NORMAL = 0.6745
_LEAST_VARIANCE = 1e-12
# A spike is off its neighbours' line by all of these: times the usual distance (its 80th percentile), times the
# distance between the neighbours, and standard deviations of the data. They are wide enough to spare a sharp peak.
_USUAL_QUANTILE, _TIMES_USUAL, _TIMES_NEIGHBOURS, _LEAST_SPIKE = 0.8, 6, 2, 0.2


def noise_variance(runs: Sequence[FloatArray]) -> FloatArray:
    """From the typical size of high differences. Unlike the smoother's residual, sharp peaks do not mislead it."""
    affordable = max(max(map(len, runs)) // 4 - 2, 1)
    variances = []
    for order in _DIFFERENCE_ORDERS[:affordable]:
        sizes = np.abs(np.concatenate([np.diff(run, order, axis=0) for run in runs]))
        # A stuck sensor says nothing of the noise.
        typical = [np.median(column[column > 0]) if column.any() else 0.0 for column in sizes.T]
        variances.append((np.array(typical) / _MEDIAN_SIZE_OF_A_NORMAL) ** 2 / math.comb(2 * order, order))
    return np.maximum(np.min(variances, axis=0), _LEAST_VARIANCE)


def without_spikes(segment: Segment) -> Segment:
    """With a gap for each single value that is far from both its neighbours' line and the other values nearby."""
    values = segment.values
    off_line = np.abs(values[1:-1] - (values[:-2] + values[2:]) / 2)
    known = [column[np.isfinite(column)] for column in off_line.T]
    usual = np.array([np.quantile(column, _USUAL_QUANTILE) if len(column) else np.inf for column in known])
    with np.errstate(invalid="ignore"):
        spike = (
            (off_line > _TIMES_USUAL * usual)
            & (off_line > _TIMES_NEIGHBOURS * np.abs(values[:-2] - values[2:]))
            & (off_line > _LEAST_SPIKE)
        )
    if not spike.any():
        return segment
    return segment.with_values(np.where(np.pad(spike, ((1, 1), (0, 0))), np.nan, values))
