"""Judging what a record can support.

The thresholds are round figures, checked on the cases in tests/test_backtest.py.
"""

import dataclasses

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.evaluation.drift import drift_of
from phasecast.evaluation.findings import (
    Drifting,
    Finding,
    InputNotUsed,
    NoBetterThanLinear,
    NotPredictable,
    OutsideRange,
    PlanOutsideRange,
    PlanPartsInputs,
    TooShort,
)
from phasecast.evaluation.rolling import probe_query
from phasecast.predictor import Method
from phasecast.preparation.cycle import NO_CYCLE
from phasecast.preparation.segment import Segment
from phasecast.preparation.training import FEWEST_CYCLES, FEWEST_FOR_NONLINEAR, Training

# A record is not predictable if, one step ahead, the forecast and the baseline leave these shares of its variance.
_UNEXPLAINED_BY_FORECAST, _UNEXPLAINED_BY_BASELINE = 0.6, 0.9
# The baseline's share is the variance of this many members, from this much of the past.
_BASELINE_MEMBERS, _BASELINE_PAST = 4000, 2000
# A lead is useful while a squared error is below the first share of the mean's. Over those leads, the forecast's
# has to be below the second share of the baseline's.
_USEFUL, _CLEARLY_BETTER = 0.8, 0.85
# The share of the earlier range by which a start or a plan lies outside it; and the most of the record that counts
# as the start.
_OUTSIDE, _LONGEST_START = 0.1, 0.1
# A plan parts an input from the others if it lies this many times as far from them as the record ever did.
_PARTED = 3
# A forecast is good, whatever made it, if over the later half of the leads it leaves this share of the mean's error.
_GOOD = 0.3
# Keeps logarithms finite.
_LEAST_ERROR = 1e-10
_ROUNDING = 1e-9


def judge(
    training: Training, errors: FloatArray, past: Segment, baseline: Method, *, nonlinear: bool
) -> tuple[Finding, ...]:
    """`errors` is as in `Calibration`, `past` is where a forecast starts, and `nonlinear` if such models were tried."""
    skill = _too_short(training) or _lack_of_skill(training, errors, baseline, nonlinear)
    # A change that the inputs account for is no drift.
    drift = None if training.inputs and errors.size and _is_good(*errors[:2].mean(axis=2)) else _drift(training)
    return tuple(finding for finding in (skill, drift, _novelty(training, past)) if finding)


def judge_plan(training: Training, planned: FloatArray) -> tuple[Finding, ...]:
    """The plan is in the data's units."""
    drive = training.drive
    if drive is None:
        return ()
    scaling, (low, high) = drive.standardisation, drive.extent.T
    outside = np.maximum(low - planned, planned - high) > _OUTSIDE * (high - low) + _ROUNDING * np.abs(high)
    found: list[Finding] = [
        PlanOutsideRange(
            scaling.names[column], step + 1, *map(float, (planned[step, column], low[column], high[column]))
        )
        for column, step in enumerate(outside.argmax(axis=0).tolist())
        if outside[step, column]
    ]
    apart = np.abs((planned - scaling.mean) / scaling.scale @ drive.ties).max(axis=0) - _PARTED * drive.slack
    if not found and apart.max() > _OUTSIDE:
        found.append(PlanPartsInputs(scaling.names[apart.argmax()]))
    return (*found, *map(InputNotUsed, drive.idle))


def _too_short(training: Training) -> TooShort | None:
    # The cycles of a driven record are its inputs', however few.
    if training.samples >= max(FEWEST_FOR_NONLINEAR, 0 if training.inputs else FEWEST_CYCLES * training.cycle):
        return None
    return TooShort(training.samples, training.samples / training.cycle if training.cycle > NO_CYCLE else None)


def _lack_of_skill(training: Training, errors: FloatArray, baseline: Method, nonlinear: bool) -> Finding | None:
    if not errors.size:
        return None
    # A variable that is mere noise would hide what is done for the others.
    predictable = errors[0, 0] < _UNEXPLAINED_BY_FORECAST * errors[1].mean(axis=0)
    # A few origins give a rough ratio, so the whole record's one-step error has to agree.
    if not predictable.any() and _unexplained(training, baseline) > _UNEXPLAINED_BY_BASELINE:
        return NotPredictable()
    ours, mean, linear = (errors[..., predictable] if predictable.any() else errors).mean(axis=2)
    if not nonlinear or _is_good(ours, mean):
        return None
    useless = np.minimum(ours, linear) > _USEFUL * mean.mean()
    useful_leads = max(int(useless.argmax()), 1) if useless.any() else len(useless)
    ratios = ((ours + _LEAST_ERROR) / (linear + _LEAST_ERROR))[:useful_leads]
    return NoBetterThanLinear() if np.mean(np.log(ratios)) > np.log(_CLEARLY_BETTER) else None


def _is_good(ours: FloatArray, mean: FloatArray) -> bool:
    return bool(ours[len(ours) // 2 :].mean() < _GOOD * mean.mean())


def _unexplained(training: Training, method: Method) -> float:
    """The variance one step ahead of the variable that the method predicts best."""
    query = probe_query(training).recent(_BASELINE_PAST)
    members = method.fit(training).members(query, _BASELINE_MEMBERS, 1.0, np.random.default_rng(0))
    return float(members.var(axis=0).min())


def _drift(training: Training) -> Drifting | None:
    drift = drift_of(training)
    if drift is None or drift.measure != "level":
        return drift
    # A rotor's angle rises for ever.
    column = training.standardisation.names.index(drift.variable)
    if training.domain.turn[column]:
        return None
    return dataclasses.replace(drift, followed=bool(training.seasons and training.seasons.mean.has_trend))


def _novelty(training: Training, past: Segment) -> OutsideRange | None:
    earlier = training.without(1 - min(training.cycle / training.samples, _LONGEST_START), 1.0)
    low, high = (earlier if earlier.segments else training).extent.T
    with np.errstate(invalid="ignore"):
        outside = np.maximum(low - past.values[-1], past.values[-1] - high) > _OUTSIDE * (high - low)
    outside &= training.domain.turn[training.standardisation.columns] == 0
    return OutsideRange(training.standardisation.coordinate_names[outside.argmax()]) if outside.any() else None
