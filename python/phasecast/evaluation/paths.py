"""A predictor's own paths: with the measurement noise added, and with those that run away found out."""

from collections.abc import Callable

import numpy as np

from phasecast.arraytypes import FloatArray, IntArray
from phasecast.evaluation.long_run import LongRun
from phasecast.predictor import Predictor, Query
from phasecast.preparation.segment import Segment
from phasecast.preparation.transforms.power_scale import PowerScale
from phasecast.preparation.transforms.seasonal_drive import SeasonalDrive
from phasecast.preparation.transforms.seasonal_mean import SeasonalMean
from phasecast.statespace.kalman_predictor import KalmanPredictor
from phasecast.transformed import Transformed

# A path has left what the model knows once it is this share of the data's range beyond it, on top of this many
# times the record's trend.
_RUNAWAY, _TRENDS = 0.75, 2
# Known inputs can drive a system far from where it has been, so then it is this many ranges.
_RUNAWAY_IF_DRIVEN = 20


def measurements(predictor: Predictor, query: Query, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
    """Possible future measurements, as (count, steps, variables)."""
    if isinstance(predictor, Transformed) and isinstance(
        predictor.transform, PowerScale | SeasonalMean | SeasonalDrive
    ):
        # Noise that was found on a log scale grows with the level.
        return predictor.answer(query, lambda inner: measurements(predictor.inner, inner, count, spread, rng))
    # Each has its own stream, with time outermost, so that a longer forecast begins as a shorter one does.
    dynamics, sensors = (np.random.default_rng(seed) for seed in rng.integers(2**63, size=2))
    paths = predictor.members(query, count, spread, dynamics)
    if not predictor.noise_sd.any():
        return paths
    half = np.moveaxis(sensors.standard_normal((query.steps, -(-count // 2), paths.shape[2])), 0, 1)
    return paths + predictor.noise_sd * np.concatenate([half, -half])[:count]


def limits_of(
    long_run: LongRun, past: Segment, steps: int, *, extrapolates: bool = True
) -> tuple[FloatArray, FloatArray]:
    """The low and the high values past which a path has run away, each as (steps, variables)."""
    low = np.fmin(long_run.extent[0], np.fmin.reduce(past.values))
    high = np.fmax(long_run.extent[1], np.fmax.reduce(past.values))
    ranges = _RUNAWAY_IF_DRIVEN if extrapolates and past.inputs.size else _RUNAWAY
    margin, rise = ranges * (high - low) + 1e-9, extrapolates * _TRENDS * long_run.rise_by(steps)
    return low - margin + np.minimum(rise, 0), high + margin + np.maximum(rise, 0)


def _extrapolates(predictor: Predictor) -> bool:
    """Flows and maps are held within bounds, where they would stick unnoticed."""
    if isinstance(predictor, Transformed):
        about_a_trend = isinstance(predictor.transform, SeasonalMean) and predictor.transform.has_trend
        return about_a_trend or _extrapolates(predictor.inner)
    return not isinstance(predictor, KalmanPredictor)


def reach_of(predictor: Predictor, paths: FloatArray, long_run: LongRun, past: Segment) -> IntArray:
    """For each of its (paths, steps, variables), the steps before it runs away."""
    steps = paths.shape[1]
    low, high = limits_of(long_run, past, steps, extrapolates=_extrapolates(predictor))
    with np.errstate(invalid="ignore"):
        within = (paths >= low) & (paths <= high)
    lost = ~within.reshape(len(paths), -1)
    return np.where(lost.any(axis=1), lost.argmax(axis=1) // paths.shape[2], steps)


def at_rest(values: FloatArray, floor: FloatArray, heights: FloatArray, others: Callable[[], FloatArray]) -> FloatArray:
    """With the values below these heights above a floor put on it. For an infinite height, the others are taken."""
    if not heights.any():
        return values
    floor = np.where(heights > 0, floor, 0)
    values = np.where(heights > 0, floor + lowered(values - floor, heights), values)
    return np.where(np.isinf(heights), others(), values) if np.isinf(heights).any() else values


def lowered(above: FloatArray, heights: FloatArray) -> FloatArray:
    """Zero below the heights, and closing that gap by twice as high."""
    return np.asarray(np.minimum(2 * (above - heights), above).clip(0))
