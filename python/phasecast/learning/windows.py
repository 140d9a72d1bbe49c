"""The regression problem behind a delay map."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phasecast.arraytypes import FloatArray


def windows_before(runs: list[FloatArray], size: int, variable: int, targets: int = 1) -> tuple[FloatArray, FloatArray]:
    """For each sample, the `size` values before one variable's, and that value and any after it.

    Values are in the filter's order: sample by sample, with the variables of each in turn.
    """
    stride = runs[0].shape[1]
    rows = [
        sliding_window_view(run.ravel()[variable:], size + targets)[::stride]
        for run in runs
        if run.size >= variable + size + targets
    ]
    table = np.concatenate(rows)
    return table[:, :size], table[:, size:]
