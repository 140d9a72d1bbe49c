"""Finding, on held-back parts of the record, how much to widen a predictor's ensemble and how soon to give it up."""

import itertools
from dataclasses import dataclass

import numpy as np

from phasecast import execution
from phasecast.arraytypes import FloatArray
from phasecast.data.stretch import Stretch
from phasecast.data.training import Training
from phasecast.errors import InputError
from phasecast.forecasting.ensemble import Calibration, has_run_away, long_run_paths, tamed
from phasecast.methods.linear import Linear
from phasecast.validation.protocol import Predictor
from phasecast.validation.rolling import Origin, roll, spread_origins

_FOLDS, _ORIGINS, _MEMBERS = 3, 12, 20
_SPREADS = 2 ** np.linspace(-2, 3, 31)


@dataclass(frozen=True, eq=False)
class _Fold:
    predictor: Predictor
    linear: Predictor
    origins: list[Origin]


def calibrate(predictor: Predictor, training: Training) -> Calibration:
    """Each third of the record is held back in turn, the weights are learned again without it, and it is forecast."""
    part = training.latest(max(6000, round(60 * training.cycle)))
    steps = int(max(min(max(6 * part.cycle, 30), part.samples / _FOLDS / 2), 1))
    # Coarse records cost little to forecast, and their errors are less alike from one origin to the next.
    count = round(_ORIGINS * float(np.clip(300 / steps, 1, 4)))
    thirds = list(itertools.pairwise(np.linspace(0, 1, _FOLDS + 1).tolist()))
    folds = list(filter(None, execution.map_in_threads(lambda third: _fold(predictor, part, third, steps, count), thirds)))
    if not folds:
        return Calibration(1.5, 1 / (2 * part.cycle), np.zeros((3, 0)))

    def forecasts(fold: _Fold) -> FloatArray:
        def both(_: Origin, past: Stretch) -> list[FloatArray]:
            return [tamed(method.forecast(past.last(method.memory), steps), past, part) for method in (fold.predictor, fold.linear)]

        paths, futures = roll(both, part.stretches, fold.origins, steps)
        return np.stack([futures, *np.swapaxes(paths, 0, 1)])

    def ensembles(fold: _Fold) -> FloatArray:
        def draw(origin: Origin, past: Stretch) -> FloatArray:
            return fold.predictor.members(past.last(fold.predictor.memory), steps, _MEMBERS, spread, np.random.default_rng(origin))

        return np.array(roll(draw, part.stretches, fold.origins, steps)[0])

    futures, ours, linear = np.concatenate(execution.map_in_threads(forecasts, folds), axis=1)
    errors = np.array([_mean_by_lead((guess - futures) ** 2) for guess in (ours, 0, linear)])
    errors = errors[:, np.isfinite(errors).all(axis=0)]
    spread = 1.15
    for _ in range(3):
        paths = np.concatenate(execution.map_in_threads(ensembles, folds))
        factor = _widening(paths, futures, predictor.noise, part.cycle)
        # Paths scale with the spread only while they stay close, so a large change is tried again.
        spread = float(np.clip(spread * factor, 0.3, 30))
        if 0.6 < factor < 1.7:
            break
    return Calibration(spread, _hazard(paths, futures, predictor.noise, factor, part), errors)


def _fold(predictor: Predictor, training: Training, third: tuple[float, float], steps: int, count: int) -> _Fold | None:
    rest = training.without(*third)
    try:
        rest.require(8, "calibration")
        refitted, linear = predictor.refit(rest), Linear().fit(rest)
    except InputError:
        return None
    shortest = max(refitted.shortest_past, linear.shortest_past, min(round(3 * training.cycle), training.samples // 6), 4)
    origins = spread_origins(training.stretches, count, shortest=shortest, room=steps, within=third)
    return _Fold(refitted, linear, origins) if origins else None


def _mean_by_lead(values: FloatArray) -> FloatArray:
    known = np.isfinite(values).sum(axis=(0, 2))
    return np.nansum(values, axis=(0, 2)) / np.where(known, known, np.nan)


def _lead_weights(steps: int, cycle: float) -> FloatArray:
    return 1 / (np.arange(steps) + max(cycle / 2, 1))


def _widening(paths: FloatArray, futures: FloatArray, noise: FloatArray, cycle: float) -> float:
    """The factor on the paths' spread at which 90% bands would have held 90%, while the ensembles are still narrow."""
    centre, deviation = np.median(paths, axis=1), np.subtract(*np.quantile(paths, [0.9, 0.1], axis=1, method="weibull")) / 2.56
    narrow = np.maximum.accumulate(deviation.mean(axis=2), axis=1) < max(0.5, 1.2 * float(np.median(deviation[:, 0])))
    weights = (narrow * _lead_weights(paths.shape[2], cycle))[..., None] * np.isfinite(futures)
    if not weights.any():
        return 1.0
    miss = np.nan_to_num(futures - centre) ** 2
    held = np.array([np.average(miss <= 1.645**2 * ((s * deviation) ** 2 + noise**2), weights=weights) for s in _SPREADS])
    # Few origins cannot overrule the model's own view, and where noise fills the band they say nothing at all.
    doubt = ((held - 0.9) / 0.3) ** 2 * len(paths) * 3 + 8 * np.log(_SPREADS) ** 2 / (1 + np.abs(np.log(_SPREADS)))
    return float(_SPREADS[doubt.argmin()])


def _hazard(paths: FloatArray, futures: FloatArray, noise: FloatArray, factor: float, training: Training) -> float:
    """The rate of failure at which the held-back bands would have had the best interval score."""
    origins, count, steps, variables = paths.shape
    thinned = np.unique(np.linspace(0, steps - 1, 24).astype(int))
    rng = np.random.default_rng(0)
    lost = has_run_away(paths.reshape(-1, steps, variables), training).reshape(origins, count, steps, 1)[:, :, thinned]
    paths, futures = paths[:, :, thinned], futures[:, thinned]
    centre = np.median(paths, axis=1, keepdims=True)
    paths = np.tile(np.where(lost, np.nan, centre + np.clip(factor, 0.6, 1.7) * (paths - centre)), (1, 3, 1, 1))
    paths = paths + noise * rng.standard_normal(paths.shape)
    long_run = long_run_paths(training, 3 * count, steps, rng)[:, thinned]
    endurance = -np.log((np.arange(3 * count) + 0.5) / (3 * count))[:, None, None]
    hazards, scores = np.array([0, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 8]) / steps, []
    late, held = thinned >= steps / 2, []
    for hazard in hazards:
        members = np.where((hazard * (thinned[:, None] + 1) > endurance) | np.isnan(paths), long_run, paths)
        low, high = np.quantile(members, [0.05, 0.95], axis=1, method="weibull")
        scores.append(np.nanmean(high - low + 20 * (np.maximum(low - futures, 0) + np.maximum(futures - high, 0))))
        held.append(np.sum(((low <= futures) & (futures <= high))[:, late]) >= 0.87 * np.isfinite(futures[:, late]).sum())
    enough = hazards[int(np.argmax(held))]
    # A model that has erred at all within the leads tried may fail beyond them.
    floor = 0.05 * min(float(np.nanmean((centre[:, 0] - futures) ** 2)), 1) / steps
    # The best rate is halved, as it was chosen on few origins and with a third of the data gone.
    return float(max(0.5 * hazards[int(np.argmin(scores))], enough, floor))
