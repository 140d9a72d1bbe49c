"""Scoring forecasts on the record itself, from origins that never see what follows them."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from phasecast import checks, execution
from phasecast.arraytypes import Data, FloatArray
from phasecast.data.recording import Recording, as_recording
from phasecast.errors import InputError
from phasecast.evaluation.rolling import Origin, roll, spread_origins
from phasecast.evaluation.scores import crps, mean_by_lead
from phasecast.evaluation.verdicts import judge
from phasecast.forecasting.backtest_result import Backtest
from phasecast.forecasting.fitting import fit_recording
from phasecast.forecasting.model import Model
from phasecast.methods import BASELINE, as_method, tries_nonlinear_models
from phasecast.predictor import Denoiser, Method, Query
from phasecast.preparation.domain import Bounds, Domain, Variable
from phasecast.preparation.gaps import with_inputs_bridged
from phasecast.preparation.hints import Hints
from phasecast.preparation.overloads import without_overloads
from phasecast.preparation.seasons import Season
from phasecast.preparation.segment import SHORTEST_SEGMENT, Segment, latest_values, runs_of
from phasecast.preparation.training import MIN_SAMPLES, Training
from phasecast.ranges import widened
from phasecast.transfer.boxes import AnyField, as_field

if TYPE_CHECKING:
    from concurrent.futures import Executor

_MOST_ORIGINS, _MOST_FORECAST_VALUES = 10_000, 5_000_000
# An origin has this many cycles and samples before it in its run, if the run is twice as long as that.
_PAST_CYCLES, _PAST_SAMPLES = 3, 40
# The long-run distribution is scored as an ensemble of this many quantiles.
_CLIMATE_MEMBERS = 200
# Equations that blow up are scored as this many ranges beyond the data, not left out.
_BLOWN_UP = 10
_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False, kw_only=True)
class _Outcome:
    """At one origin, as (steps, variables). The dicts are keyed by "ours" and by the baselines."""

    observed: FloatArray
    held: FloatArray
    forecasts: dict[str, FloatArray]
    crps: dict[str, FloatArray]

    @classmethod
    def of(
        cls,
        observed: FloatArray,
        paths: dict[str, FloatArray],
        *,
        ensembles: dict[str, FloatArray],
        band: FloatArray,
        domain: Domain,
    ) -> "_Outcome":
        """The band is ours. Every angle is taken in the turn that is nearest to the one observed."""

        def turns(values: FloatArray) -> FloatArray:
            return domain.whole_turns(values, np.nan_to_num(observed) - domain.turn / 2)

        low, high = band - turns(paths["ours"])
        forecasts = {name: path - turns(path) for name, path in paths.items()}
        # The CRPS of a single path is its absolute error.
        scores = {name: np.abs(path - observed) for name, path in forecasts.items()}
        scores |= {name: crps(members - turns(members), observed) for name, members in ensembles.items()}
        held = np.where(np.isnan(observed), np.nan, (low <= observed) & (observed <= high))
        return cls(observed=observed, held=held, forecasts=forecasts, crps=scores)


def backtest(
    data: Data,
    steps: int,
    *,
    origins: int = 20,
    fits: int = 5,
    level: float = 0.9,
    model: AnyField | None = None,
    dt: float | None = None,
    t: Any = None,
    inputs: Iterable[Variable] | None = None,
    method: Method | str | None = None,
    seasons: Iterable[Season] | None = None,
    bounds: Bounds | None = None,
    angles: Iterable[Variable] | None = None,
    seed: int = 0,
    executor: "Executor | None" = None,
    threads: int | None = None,
    progress: bool = False,
) -> Backtest:
    """Forecast from points in the second half of a record, and score the forecasts against what followed.

    Parameters
    ----------
    data, dt, t, inputs, method, seasons, bounds, angles, seed, threads, progress
        As for `pc.fit`. Each forecast's plan is what the inputs went on to do.
    steps
        How many samples each forecast has.
    origins
        How many points to forecast from.
    fits
        How many times the model is fitted and calibrated, each time on all that lies before an origin.
        Later origins use the latest of those models, with the measurements up to their own time.
    level
        The share that the band should hold.
    model
        Your own equations, to be scored beside ours: a field, or a function from (states, variables) to
        their time derivatives, in the data's units. They start from our estimate of the state.
    executor
        Any `concurrent.futures` executor; each fit is one task.

    Returns
    -------
    Backtest

    Examples
    --------
    >>> import phasecast as pc
    >>> result = pc.backtest(pc.systems.lorenz().simulate(2000, noise=0.1), 50, origins=10, fits=1)
    >>> bool(result.error.mean() < 0.2 * result.baselines["linear"].mean())
    True
    """
    recording, steps = as_recording(data, dt=dt, t=t, inputs=inputs), checks.whole("steps", steps)
    if recording.inputs and model is not None:
        raise InputError("Equations given as model= take no inputs, so they cannot be scored on a driven record.")
    checks.within_limit("origins", checks.whole("origins", origins), _MOST_ORIGINS, "Use fewer.")
    with execution.running(threads, progress), execution.serial_blas, execution.task("Backtest"):
        hints = Hints.of(recording, seasons, bounds, angles)
        # No forecast is to be marked against an overload code, or against the turn that an angle happens to be in.
        recording = without_overloads(recording)
        training = Training.of(recording, hints, find_seasons=True)
        runs = [_as_scored(run, training) for run in runs_of(recording)]
        shortest = min(max(round(_PAST_CYCLES * training.cycle), _PAST_SAMPLES), max(map(len, runs)) // 2)
        start = max(0.5, MIN_SAMPLES / recording.samples)
        chosen = spread_origins(runs, int(origins), shortest=shortest, room=steps, within=(start, 1.0))
        if not chosen:
            raise InputError(f"The record is too short: a backtest needs more than {MIN_SAMPLES} samples.")
        steps = min(steps, max(runs[run][rows - 1 :].span - 1 for run, rows in chosen))
        size = len(chosen) * steps * len(recording.output_names)
        checks.within_limit("origins × steps × variables", size, _MOST_FORECAST_VALUES, "Use fewer.")
        scorer = _Scorer(
            recording=recording,
            runs=runs,
            training=training,
            steps=steps,
            level=checks.share("level", level),
            equations=model,
            method=as_method(method),
            seed=seed,
        )
        groups = np.array_split(np.arange(len(chosen)), min(checks.whole("fits", fits), len(chosen)))
        by_fit = execution.distribute(scorer, [[chosen[k] for k in group] for group in groups], executor)
        return _summarise(recording, scorer, chosen, [outcome for part in by_fit for outcome in part])


@dataclass(frozen=True, eq=False, kw_only=True)
class _Scorer:
    """Scores a group of origins with one fit, on what lies before the first. It pickles, for an executor."""

    recording: Recording
    #: The same with angles unwrapped and inputs bridged, as everything is scored.
    runs: list[Segment]
    #: Of the whole record. Only its hints, its angles and its seasons' periods are used.
    training: Training
    steps: int
    level: float
    equations: AnyField | None
    method: Method
    seed: int

    def __call__(self, origins: list[Origin]) -> list[_Outcome]:
        runs, first = self.runs, origins[0]
        ours, linear = self._fitted(first)
        seen = np.concatenate(
            [*(run.values for run in runs[: first.segment]), runs[first.segment].values[: first.rows]]
        )
        shape = self.steps, len(self.recording.output_names)
        mean = np.broadcast_to(np.nanmean(seen, axis=0), shape)
        climate = np.nanquantile(seen, (np.arange(_CLIMATE_MEMBERS) + 0.5) / _CLIMATE_MEMBERS, axis=0)[:, None]

        def score(origin: Origin, query: Query) -> _Outcome:
            nonlocal ours, linear
            history = self.recording.part(origin.segment, slice(origin.rows))
            if ours.training.first_unexplained(history.outputs.runs[0]):
                # A column that was at rest has come to life, which needs a new model.
                ours, linear = self._fitted(origin)
            planned = query.planned if history.inputs else None
            forecast, baseline = (own.forecast(self.steps, history=history, planned=planned) for own in (ours, linear))
            paths = {"ours": forecast.values.reshape(shape), "mean": mean, **self._naive(query.past)}
            paths["linear"] = baseline.values.reshape(shape)
            if self.equations is not None:
                times = self.recording.dt * np.arange(self.steps + 1, dtype=np.float64)
                paths["model"] = _follow(self.equations, _last_state(ours, history), seen, times)
            return _Outcome.of(
                runs[origin.segment].after(origin.rows, self.steps),
                paths,
                ensembles={"ours": forecast.members, "mean": climate, "linear": baseline.members},
                band=np.reshape(forecast.interval(self.level), (2, *shape)),
                domain=self.training.domain,
            )

        return roll(score, runs, origins, self.steps)

    def _naive(self, past: Segment) -> dict[str, FloatArray]:
        """The baselines that only repeat the past."""
        last, seasons = latest_values(past.values), self.training.seasons
        paths = {"persistence": np.broadcast_to(last, (self.steps, len(last)))}
        if seasons and len(seasons.periods):
            paths["seasonal"] = _a_season_ago(past, seasons.periods, self.steps)
        return paths

    def _fitted(self, origin: Origin) -> tuple[Model, Model]:
        """Ours and the baseline, from all that lies before an origin."""
        recording, hints = self.recording, self.training.hints
        known = recording.followed_by(recording.part(origin.segment, slice(origin.rows)), keep=origin.segment)
        hints = dataclasses.replace(hints, angles=tuple(np.flatnonzero(self.training.domain.turn).tolist()))
        plain = dataclasses.replace(hints, seasons=())
        return fit_recording(known, self.method, hints, self.seed), fit_recording(known, BASELINE, plain, self.seed)


def _as_scored(run: Segment, training: Training) -> Segment:
    return with_inputs_bridged(run.with_values(training.domain.unwrapped(run.values)), training.bridge)


def _a_season_ago(past: Segment, periods: FloatArray, steps: int) -> FloatArray:
    """The latest values at the same phase of the longest season that the past holds."""
    period = periods[periods < past.span].max(initial=periods.min())
    ahead, recent = np.arange(1.0, steps + 1), past.last(int(period) + SHORTEST_SEGMENT)
    at = past.positions[-1] + ahead - period * np.ceil(ahead / period)
    return np.column_stack([np.interp(at, recent.grid(), column) for column in recent.filled().T])


def _last_state(model: Model, history: Recording) -> FloatArray:
    """The last row, denoised if the model can do that."""
    if not isinstance(model.predictor, Denoiser):
        return history.runs[0][-1]
    return model.filter(history.part(0, slice(-model.predictor.memory, None))).reshape(-1, len(history.names))[-1]


def _follow(equations: AnyField, start: FloatArray, seen: FloatArray, times: FloatArray) -> FloatArray:
    low, high = np.nanmin(seen, axis=0), np.nanmax(seen, axis=0)
    if getattr(equations, "dimension", len(start)) != len(start):
        raise InputError(f"The equations must be in the data's {len(start)} variables.")
    field = as_field(equations, np.column_stack([low, np.where(high > low, high, low + 1)]))
    with np.errstate(all="ignore"):
        path = field.native.integrate(start[None], times, _TOLERANCE, execution.native())[1:]
    return np.clip(np.where(np.isnan(path), np.inf, path), *widened(np.column_stack([low, high]), _BLOWN_UP).T)


def _summarise(recording: Recording, scorer: _Scorer, origins: list[Origin], outcomes: list[_Outcome]) -> Backtest:
    training = scorer.training
    observed = np.array([outcome.observed for outcome in outcomes])
    forecasts = {name: np.array([outcome.forecasts[name] for outcome in outcomes]) for name in outcomes[0].forecasts}
    squared = {name: mean_by_lead((values - observed) ** 2, observed) for name, values in forecasts.items()}
    errors = {name: recording.shaped(np.sqrt(values)) for name, values in squared.items()}

    def by_lead(scores: list[FloatArray]) -> FloatArray:
        return recording.shaped(mean_by_lead(np.array(scores), observed))

    scores = {name: by_lead([outcome.crps[name] for outcome in outcomes]) for name in forecasts}
    scale, columns = training.standardisation.scale, training.standardisation.columns
    relative = np.array([(squared[name] / scale**2)[:, columns] for name in ("ours", "mean", "linear")])
    our_error, our_crps = errors.pop("ours"), scores.pop("ours")
    return Backtest(
        recording=recording,
        origins=recording.stamps(np.array([recording.times[run][rows - 1] for run, rows in origins])),
        forecasts=training.domain.wrapped(forecasts["ours"]),
        observed=training.domain.wrapped(observed),
        error=our_error,
        coverage=by_lead([outcome.held for outcome in outcomes]),
        level=scorer.level,
        crps=our_crps,
        baselines=errors,
        baseline_crps=scores,
        findings=judge(
            training, relative, training.segments[-1], BASELINE, nonlinear=tries_nonlinear_models(scorer.method)
        ),
    )
