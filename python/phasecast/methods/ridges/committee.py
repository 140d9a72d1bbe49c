"""Several fits as free runs, forecasting as one."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phasecast import execution
from phasecast.arraytypes import FloatArray
from phasecast.evaluation.scores import middle_of
from phasecast.methods.choice.mixture import pooled_members
from phasecast.methods.ridges.search import Tried
from phasecast.predictor import Query
from phasecast.preparation.segment import SHORTEST_SEGMENT, Segment
from phasecast.preparation.training import Training
from phasecast.statespace.estimate import Estimate
from phasecast.statespace.free_run import FreeRun, fit_free_run, with_likeliest_variances
from phasecast.statespace.likelihood import FitData

# The samples of the past that the filter is given, and the most that the weights are learned from.
_MEMORY, _MOST_SAMPLES = 1000, 200_000
# The rounds of a refit: on part of the same data, as in a fold, and at most on more. The second falls so as to keep
# the sum over all the fits of rounds × measurements × weights² under the third, which takes about a minute.
_ROUNDS_ON_PART, _MOST_ROUNDS, _MOST_WORK = 2, 16, 1.5e11
# A free run's spread is found from this many paths of at most so many steps, and corrected within these factors.
_PROBE_PATHS, _PROBE_STEPS, _SPREADS = 8, 2000, (0.1, 30)
# Members stay within this many median absolute deviations of their median.
_MOST_DEVIATIONS = 8
# The ratio of squared errors on new rows and on old ones counts up to this, and to this power. Calibration sees the
# rest. Both were tuned on the measured rigs.
_MOST_OPTIMISM, _OPTIMISM_POWER = 6, 0.3


@dataclass(frozen=True, eq=False)
class Simulator:
    """One fit.

    Attributes
    ----------
    spread
        The factor on its filter's uncertainties at which free runs spread as widely as they erred in the fit. It has
        no posterior to draw from: many weights give the same dynamics, but not along straight lines.
    """

    estimate: Estimate
    spread: float

    @classmethod
    def of(cls, fit: FreeRun, training: Training, burn_in: int) -> "Simulator":
        estimate = with_likeliest_variances(fit.estimate, FitData.of(training.trial_part(), burn_in))
        longest = max(training.segments, key=len)
        known = max(min(burn_in, len(longest) // 2), 1)
        steps = min(len(longest) - known, _PROBE_STEPS)
        query = Query(longest[:known], steps, longest.inputs_after(known, steps))
        paths = estimate.kalman.members(query, None, _PROBE_PATHS, 1.0, np.random.default_rng(0))
        wanted = np.maximum(fit.errors - estimate.noise_variance, 0) / (paths.var(axis=0).mean(axis=0) + 1e-300)
        return cls(estimate, float(np.clip(np.sqrt(np.nan_to_num(wanted).clip(max=1e9).mean()), *_SPREADS)))

    def members(self, query: Query, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        return self.estimate.kalman.members(query, None, count, spread * self.spread, rng)


@dataclass(frozen=True, eq=False, kw_only=True)
class Committee:
    """Its forecast is the middle of its fits' own, and each has an equal share of its members.

    Attributes
    ----------
    widening
        The factor on its members' spread. A refit for a fold starts from weights that have seen the fold, so
        calibration cannot show how much worse it does on new data.
    """

    fits: tuple[Simulator, ...]
    burn_in: int
    widening: float

    @classmethod
    def of(cls, kept: Sequence[Tried], training: Training, burn_in: int) -> "Committee":
        simulators = execution.map_in_threads(lambda own: Simulator.of(own.fit, training, burn_in), kept)
        optimism = np.clip(np.median([own.optimism for own in kept]), 1, _MOST_OPTIMISM)
        return cls(fits=tuple(simulators), burn_in=burn_in, widening=float(optimism**_OPTIMISM_POWER))

    @property
    def shortest_past(self) -> int:
        return 1

    @property
    def memory(self) -> int:
        return _MEMORY

    @property
    def noise_sd(self) -> FloatArray:
        return np.sqrt(np.median([own.estimate.noise_variance for own in self.fits], axis=0))

    def forecast(self, query: Query) -> FloatArray:
        return middle_of(np.array([own.estimate.kalman.forecast(query.recent(_MEMORY)) for own in self.fits]))

    def members(self, query: Query, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        shares = np.full(len(self.fits), 1 / len(self.fits))
        paths = pooled_members([own.members for own in self.fits], shares, query.recent(_MEMORY), count, spread, rng)
        # A fit that blows up for this plan is outvoted, and must not set the spread of all.
        middle = np.median(paths, axis=0)
        reach = _MOST_DEVIATIONS * np.median(np.abs(paths - middle), axis=0)
        return np.asarray(middle + self.widening * (paths - middle).clip(-reach, reach))

    def denoise(self, segment: Segment) -> FloatArray:
        return middle_of(np.array([own.estimate.kalman.denoise(segment, _MEMORY) for own in self.fits]))

    def refit(self, training: Training) -> "Committee":
        training.require(self.burn_in + SHORTEST_SEGMENT, "this model")
        data = FitData.of(training.latest(_MOST_SAMPLES), self.burn_in)
        is_part = data.measurements < self.fits[0].estimate.scored
        work = data.measurements * sum(len(own.estimate.free) ** 2 for own in self.fits)
        rounds = _ROUNDS_ON_PART if is_part else int(np.clip(_MOST_WORK / work, 1, _MOST_ROUNDS))

        def refitted(own: Simulator) -> Simulator:
            fit = fit_free_run(own.estimate, data, rounds)
            if fit is None:
                return own
            return Simulator(fit.estimate, own.spread) if is_part else Simulator.of(fit, training, self.burn_in)

        fits = tuple(execution.map_in_threads(refitted, self.fits))
        return dataclasses.replace(self, fits=fits, widening=1.0 if is_part else self.widening)

    def describe(self, training: Training) -> Mapping[str, object]:
        best = self.fits[0].estimate
        method = f"{best.dynamics.describe()} ({len(best.free)} weights)"
        if len(self.fits) > 1:
            method = f"the middle of {len(self.fits)} fits, led by {method}"
        if training.samples > _MOST_SAMPLES:
            method += f", learned from the latest {_MOST_SAMPLES:,} samples"
        return {"method": f"StateSpace: {method}"}
