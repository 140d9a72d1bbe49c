"""Plain warnings about what a record can support."""

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.data.stretch import Stretch
from phasecast.data.training import Training
from phasecast.methods.auto import FEWEST_FOR_NONLINEAR
from phasecast.methods.linear import Linear

_FEWEST_CYCLES = 4
_BLOCKS = 12


def verdict(training: Training, errors: FloatArray, past: Stretch) -> str:
    """The warnings that apply, or "". `errors` is as in `Calibration`."""
    if training.samples < max(FEWEST_FOR_NONLINEAR, _FEWEST_CYCLES * training.cycle):
        cycles = f", about {training.samples / training.cycle:.0f} cycles," * (training.cycle > 4)
        skill: str | None = f"too short: {training.samples} samples{cycles} cannot support a nonlinear forecast"
    else:
        skill = _skill(training, errors)
    return "; ".join(filter(None, (skill, _drift(training), _novelty(training, past))))


def _skill(training: Training, errors: FloatArray) -> str | None:
    if not errors.size:
        return None
    ours, mean, linear = errors
    # A few origins give a rough ratio, so the whole record's one-step error has to agree.
    if ours[0] > 0.6 * mean[0] and _unexplained_by_linear(training) > 0.9:
        return "not predictable: the forecast does no better than the record's mean"
    useful = max(int(np.argmax(np.append(np.minimum(ours, linear) > 0.8 * mean.mean(), True))), 1)
    if np.mean(np.log((ours[:useful] + 1e-10) / (linear[:useful] + 1e-10))) > np.log(0.85):
        return "no better than linear: an autoregression forecasts this record as well"
    return None


def _unexplained_by_linear(training: Training) -> float:
    past = max(training.stretches, key=len).last(2000)
    return float(Linear().fit(training).members(past, 1, 4000, 1.0, np.random.default_rng(0)).var(axis=0).min())


def _drift(training: Training) -> str | None:
    """A steady trend, from block to block, in a variable's level, its spread or its pace."""
    values = max(training.filled(), key=len)
    if len(values) < 8 * _BLOCKS:
        return None
    blocks, lag = np.array_split(values, _BLOCKS), int(np.clip(training.cycle / 8, 1, len(values) / _BLOCKS / 4))
    measures = {
        "level": ([block.mean(axis=0) for block in blocks], 1.0),
        "spread": ([np.log(block.std(axis=0) + 1e-6) for block in blocks], 0.3),
        "pace": ([np.log((block[lag:] - block[:-lag]).std(axis=0) + 1e-6) for block in blocks], 0.3),
    }
    time = np.linspace(-0.5, 0.5, _BLOCKS)
    for what, (series, large) in measures.items():
        centred = series - np.mean(series, axis=0)
        change = time @ centred / (time @ time)
        scatter = np.sqrt(((centred - np.outer(time, change)) ** 2).sum(axis=0) / (_BLOCKS - 2) / (time @ time))
        if (drifts := (np.abs(change) > large) & (np.abs(change) > 6 * scatter)).any():
            k = int(np.argmax(drifts * np.abs(change)))
            name, way = training.scaling.coordinate_names[k], "rises" if change[k] > 0 else "falls"
            return f'drifting: the {what} of "{name}" {way} through the record, so its past is a poor guide'
    return None


def _novelty(training: Training, past: Stretch) -> str | None:
    earlier = training.without(1 - min(training.cycle / training.samples, 0.1), 1.0)
    low, high = (earlier if earlier.stretches else training).extent
    with np.errstate(invalid="ignore"):
        outside = np.maximum(low - past.values[-1], past.values[-1] - high) > 0.1 * (high - low)
    if not outside.any():
        return None
    name = training.scaling.coordinate_names[outside.argmax()]
    return f'starting outside the range seen: "{name}" has not been this far out before'
