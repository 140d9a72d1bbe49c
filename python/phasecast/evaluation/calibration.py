"""Finding, on held-back parts of the record, how much to widen a predictor's ensemble and how soon to give it up."""

import itertools
from dataclasses import dataclass

import numpy as np

from phasecast import execution
from phasecast.arraytypes import FloatArray
from phasecast.errors import InputError
from phasecast.evaluation.ensemble import Calibration, has_run_away, long_run_paths, with_fallback
from phasecast.evaluation.rolling import Origin, roll, spread_origins
from phasecast.predictor import Method, Predictor, Query
from phasecast.preparation.training import Training

_FOLDS, _ORIGINS, _MEMBERS = 3, 12, 20
_SPREADS = 2 ** np.linspace(-2, 3, 31)


@dataclass(frozen=True, eq=False)
class _Fold:
    predictor: Predictor
    linear: Predictor
    origins: list[Origin]


def calibrate(predictor: Predictor, baseline: Method, training: Training) -> Calibration:
    """Each third of the record is held back in turn, the weights are learned again without it, and it is forecast."""
    part = training.latest(max(6000, round(60 * training.cycle)))
    steps = int(max(min(max(6 * part.cycle, 30), part.samples / _FOLDS / 2), 1))
    # Coarse records cost little to forecast, and their errors are less alike from one origin to the next.
    count = round(_ORIGINS * float(np.clip(300 / steps, 1, 4)))
    thirds = list(itertools.pairwise(np.linspace(0, 1, _FOLDS + 1).tolist()))
    folds = list(
        filter(
            None, execution.map_in_threads(lambda third: _fold(predictor, baseline, part, third, steps, count), thirds)
        )
    )
    if not folds:
        return Calibration(1.5, 1 / (2 * part.cycle), np.zeros(0), np.zeros((3, 0)))

    def forecasts(fold: _Fold) -> FloatArray:
        def both(_: Origin, query: Query) -> list[FloatArray]:
            return [
                with_fallback(method.forecast(query.recent(method.memory)), query.past, part)
                for method in (fold.predictor, fold.linear)
            ]

        paths, futures = roll(both, part.segments, fold.origins, steps)
        return np.stack([futures, *np.swapaxes(paths, 0, 1)])

    def ensembles(fold: _Fold) -> FloatArray:
        def draw(origin: Origin, query: Query) -> FloatArray:
            return fold.predictor.members(
                query.recent(fold.predictor.memory), _MEMBERS, spread, np.random.default_rng(origin)
            )

        return np.array(roll(draw, part.segments, fold.origins, steps)[0])

    futures, ours, linear = np.concatenate(execution.map_in_threads(forecasts, folds), axis=1)
    errors = np.array([_pooled_by_lead((guess - futures) ** 2) for guess in (ours, 0, linear)])
    errors = errors[:, np.isfinite(errors).all(axis=0)]
    spread = 1.0
    for _ in range(3):
        paths = np.concatenate(execution.map_in_threads(ensembles, folds))
        factor = _widening(paths, futures, predictor.noise_sd, part.cycle)
        # Paths scale with the spread only while they stay close, so a large change is tried again.
        spread = float(np.clip(spread * factor, 0.15, 30))
        if 0.6 < factor < 1.7:
            break
    trial = _Trial(paths, futures, predictor.noise_sd, float(np.clip(factor, 0.6, 1.7)), part)
    hazard = trial.best_hazard()
    return Calibration(spread, hazard, trial.lead_factors(hazard), errors)


def _fold(
    predictor: Predictor, baseline: Method, training: Training, third: tuple[float, float], steps: int, count: int
) -> _Fold | None:
    rest = training.without(*third)
    try:
        rest.require(8, "calibration")
        refitted, linear = predictor.refit(rest), baseline.fit(rest)
    except InputError:
        return None
    shortest = max(
        refitted.shortest_past, linear.shortest_past, min(round(3 * training.cycle), training.samples // 6), 4
    )
    origins = spread_origins(training.segments, count, shortest=shortest, room=steps, within=third)
    return _Fold(refitted, linear, origins) if origins else None


def _pooled_by_lead(values: FloatArray) -> FloatArray:
    known = np.isfinite(values).sum(axis=(0, 2))
    return np.nansum(values, axis=(0, 2)) / np.where(known, known, np.nan)


def _lead_weights(steps: int, cycle: float) -> FloatArray:
    return 1 / (np.arange(steps) + max(cycle / 2, 1))


def _widening(paths: FloatArray, futures: FloatArray, noise_sd: FloatArray, cycle: float) -> float:
    """The factor on the paths' spread at which 90% bands would have held 90%, while the ensembles are still narrow."""
    centre, deviation = (
        np.median(paths, axis=1),
        np.subtract(*np.quantile(paths, [0.9, 0.1], axis=1, method="weibull")) / 2.56,
    )
    typical = np.maximum.accumulate(np.median(deviation.mean(axis=2), axis=0))
    weights = ((typical <= max(0.6, typical[0])) * _lead_weights(len(typical), cycle))[:, None] * np.isfinite(futures)
    if not weights.any():
        return 1.0
    miss = np.nan_to_num(futures - centre) ** 2
    held = np.array(
        [np.average(miss <= 1.645**2 * ((s * deviation) ** 2 + noise_sd**2), weights=weights) for s in _SPREADS]
    )
    # Few origins cannot overrule the model's own view, and where noise fills the band they say nothing at all.
    doubt = ((held - 0.9) / 0.3) ** 2 * len(paths) * 3 + 8 * np.log(_SPREADS) ** 2 / (1 + np.abs(np.log(_SPREADS)))
    return float(_SPREADS[doubt.argmin()])


class _Trial:
    """The held-back ensembles at a few leads, ready to be scored under any hazard."""

    def __init__(
        self, paths: FloatArray, futures: FloatArray, noise_sd: FloatArray, factor: float, training: Training
    ) -> None:
        origins, count, self.steps, variables = paths.shape
        leads = np.unique(np.r_[np.geomspace(1, self.steps, 14), np.linspace(1, self.steps, 14)].round().astype(int))
        self.leads, rng = leads[np.isfinite(futures[:, leads - 1]).any(axis=(0, 2))], np.random.default_rng(0)
        lost = has_run_away(paths.reshape(-1, self.steps, variables), training).reshape(origins, count, -1, 1)
        paths, lost, self.futures = paths[:, :, self.leads - 1], lost[:, :, self.leads - 1], futures[:, self.leads - 1]
        self.centre = np.median(paths, axis=1, keepdims=True)
        self.paths = np.where(
            lost, np.nan, self.centre + factor * (paths - self.centre)
        ) + noise_sd * rng.standard_normal(paths.shape)
        self.long_run = long_run_paths(training, origins * count, self.steps, rng)[:, self.leads - 1].reshape(
            paths.shape
        )
        self.endurance = rng.exponential(size=(origins, count, 1, 1))

    def _band(self, hazard: float) -> FloatArray:
        failed = (hazard * self.leads[:, None] > self.endurance) | np.isnan(self.paths)
        return np.quantile(np.where(failed, self.long_run, self.paths), [0.05, 0.5, 0.95], axis=1, method="weibull")

    def best_hazard(self) -> float:
        """The lowest that neither scores clearly worse than the best, nor clearly leaves the later bands too narrow."""
        hazards, y = np.array([0, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 8]) / self.steps, self.futures
        late = np.isfinite(y) & (self.leads >= self.leads.max(initial=0) / 3)[:, None]
        if not late.any():
            return float(hazards[4])
        scores, misses = [], []
        for low, _, high in map(self._band, hazards):
            outside = np.nan_to_num(np.maximum(low - y, y - high).clip(0))
            scores.append(((high - low + 20 * outside) * np.isfinite(y)).sum(axis=(1, 2)))
            misses.append((((outside > 0) - 0.1) * late).sum(axis=(1, 2)))
        regret = np.array(scores) - scores[np.argmin(np.sum(scores, axis=1))]
        acceptable = [
            excess.mean(axis=1) <= 1.5 * excess.std(axis=1) / np.sqrt(len(y)) for excess in (regret, np.array(misses))
        ]
        # A model that has erred at all within the leads tried may fail beyond them.
        floor = 0.05 * min(float(np.nanmean((self.centre[:, 0] - y) ** 2)), 1) / self.steps
        return float(max(floor, *(hazards[fine.argmax()] for fine in acceptable)))

    def lead_factors(self, hazard: float) -> FloatArray:
        """For each lead, the factor at which the bands would have held 90%, drawn towards one when origins are few."""
        low, middle, high = self._band(hazard)
        reach = np.abs(self.futures - middle) / (np.where(self.futures > middle, high - middle, middle - low) + 1e-12)
        groups = [group for group in np.array_split(np.arange(len(self.leads)), 4) if len(group)]
        trust = len(reach) / (len(reach) + 25)
        factors = [np.clip(np.nanquantile(reach[:, group], 0.9), 0.4, 2.5) ** trust for group in groups]
        where = [*(self.leads[group].mean() for group in groups), 2 * self.steps]
        return np.interp(np.arange(1, 2 * self.steps + 1), where, [*factors, 1.0])
