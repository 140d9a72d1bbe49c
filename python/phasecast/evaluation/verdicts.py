"""Judging what a record can support.

The thresholds are round figures, checked on the cases in tests/test_backtest.py.
"""

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.evaluation.findings import (
    Drifting,
    Finding,
    Measure,
    NoBetterThanLinear,
    NotPredictable,
    OutsideRange,
    TooShort,
)
from phasecast.evaluation.rolling import probe_query
from phasecast.predictor import Method
from phasecast.preparation.cycle import NO_CYCLE
from phasecast.preparation.segment import Segment
from phasecast.preparation.training import FEWEST_FOR_NONLINEAR, Training

_FEWEST_CYCLES = 4
# A record is not predictable if, one step ahead, the forecast and the baseline leave these shares of its variance.
_UNEXPLAINED_BY_FORECAST, _UNEXPLAINED_BY_BASELINE = 0.6, 0.9
# The baseline's share is the variance of this many members, from this much of the past.
_BASELINE_MEMBERS, _BASELINE_PAST = 4000, 2000
# A lead is useful while a squared error is below the first share of the mean's. Over those leads, the forecast's
# has to be below the second share of the baseline's.
_USEFUL, _CLEARLY_BETTER = 0.8, 0.85
# A drift is a trend over this many blocks, of at least so many samples each, and this many standard errors in size.
_BLOCKS, _SHORTEST_BLOCK, _STANDARD_ERRORS = 12, 8, 6
# It must also be large: in standard deviations for the level, and as a natural logarithm for the spread and the pace.
_LARGE_DRIFT: dict[Measure, float] = {"level": 1.0, "spread": 0.3, "pace": 0.3}
# The share of the earlier range by which a start lies outside it; and the most of the record that counts as the start.
_OUTSIDE, _LONGEST_START = 0.1, 0.1
# Floors that keep logarithms finite.
_LEAST_ERROR, _LEAST_SPREAD = 1e-10, 1e-6


def judge(training: Training, errors: FloatArray, past: Segment, baseline: Method) -> tuple[Finding, ...]:
    """`errors` is as in `Calibration`, and `past` is where a forecast starts."""
    skill = _too_short(training) or _lack_of_skill(training, errors, baseline)
    return tuple(finding for finding in (skill, _drift(training), _novelty(training, past)) if finding)


def _too_short(training: Training) -> TooShort | None:
    if training.samples >= max(FEWEST_FOR_NONLINEAR, _FEWEST_CYCLES * training.cycle):
        return None
    return TooShort(training.samples, training.samples / training.cycle if training.cycle > NO_CYCLE else None)


def _lack_of_skill(training: Training, errors: FloatArray, baseline: Method) -> Finding | None:
    if not errors.size:
        return None
    ours, mean, linear = errors
    # A few origins give a rough ratio, so the whole record's one-step error has to agree.
    if ours[0] > _UNEXPLAINED_BY_FORECAST * mean[0] and _unexplained(training, baseline) > _UNEXPLAINED_BY_BASELINE:
        return NotPredictable()
    useless = np.minimum(ours, linear) > _USEFUL * mean.mean()
    useful_leads = max(int(useless.argmax()), 1) if useless.any() else len(useless)
    ratios = ((ours + _LEAST_ERROR) / (linear + _LEAST_ERROR))[:useful_leads]
    return NoBetterThanLinear() if np.mean(np.log(ratios)) > np.log(_CLEARLY_BETTER) else None


def _unexplained(training: Training, method: Method) -> float:
    """The variance one step ahead of the variable that the method predicts best."""
    query = probe_query(training).recent(_BASELINE_PAST)
    members = method.fit(training).members(query, _BASELINE_MEMBERS, 1.0, np.random.default_rng(0))
    return float(members.var(axis=0).min())


def _drift(training: Training) -> Drifting | None:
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


def _novelty(training: Training, past: Segment) -> OutsideRange | None:
    earlier = training.without(1 - min(training.cycle / training.samples, _LONGEST_START), 1.0)
    low, high = (earlier if earlier.segments else training).extent.T
    with np.errstate(invalid="ignore"):
        outside = np.maximum(low - past.values[-1], past.values[-1] - high) > _OUTSIDE * (high - low)
    return OutsideRange(training.standardisation.coordinate_names[outside.argmax()]) if outside.any() else None
