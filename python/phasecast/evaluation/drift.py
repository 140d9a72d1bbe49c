"""Whether a record changes steadily from its start to its end. The thresholds are round figures."""

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.evaluation.findings import Drifting, Measure
from phasecast.preparation.training import Training

# A drift is a trend over this many blocks, of at least so many samples each, and this many standard errors in size.
_BLOCKS, _SHORTEST_BLOCK, _STANDARD_ERRORS = 12, 8, 6
# It must also be large: in standard deviations for the level, and as a natural logarithm for the spread and the pace.
_LARGE_DRIFT: dict[Measure, float] = {"level": 1.0, "spread": 0.3, "pace": 0.3}
# Keeps logarithms finite.
_LEAST_SPREAD = 1e-6


def drift_of(training: Training) -> Drifting | None:
    """A steady trend, from block to block, in a variable's level, its spread or its pace."""
    values = max(training.filled(), key=len)
    if len(values) < _SHORTEST_BLOCK * _BLOCKS:
        return None
    blocks = np.array_split(values, _BLOCKS)
    # The pace is the change over an eighth of a cycle, and at most a quarter of a block.
    lag = int(np.clip(training.cycle / 8, 1, len(values) / _BLOCKS / 4))
    measures: dict[Measure, list[FloatArray]] = {
        "level": [block.mean(axis=0) for block in blocks],
        "spread": [np.log(block.std(axis=0) + _LEAST_SPREAD) for block in blocks],
        "pace": [np.log((block[lag:] - block[:-lag]).std(axis=0) + _LEAST_SPREAD) for block in blocks],
    }
    time = np.linspace(-0.5, 0.5, _BLOCKS)
    for measure, series in measures.items():
        centred = series - np.mean(series, axis=0)
        change = time @ centred / (time @ time)
        standard_error = np.sqrt(((centred - np.outer(time, change)) ** 2).sum(axis=0) / (_BLOCKS - 2) / (time @ time))
        drifts = np.abs(change) > np.maximum(_LARGE_DRIFT[measure], _STANDARD_ERRORS * standard_error)
        if drifts.any():
            variable = int(np.where(drifts, np.abs(change), 0).argmax())
            return Drifting(training.standardisation.coordinate_names[variable], measure, bool(change[variable] > 0))
    return None
