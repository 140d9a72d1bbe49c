"""Scoring forecasts on the record itself, from origins that never see what follows them."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from phasecast import checks, execution
from phasecast.arraytypes import Data, FloatArray
from phasecast.data.recording import Recording, as_recording
from phasecast.data.stretch import Stretch
from phasecast.data.training import MIN_SAMPLES, Training
from phasecast.errors import InputError
from phasecast.forecasting.fitting import fit
from phasecast.forecasting.verdicts import verdict
from phasecast.methods import as_method
from phasecast.reporting import topics
from phasecast.transfer.boxes import AnyField, as_field
from phasecast.validation.protocol import Method
from phasecast.validation.rolling import Origin, roll, spread_origins

if TYPE_CHECKING:
    from concurrent.futures import Executor

_MOST_ORIGINS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """Scores by lead, in the data's units and shaped like a forecast's values. They stop where the record does."""

    recording: Recording
    #: The time of the last known row at each origin.
    origins: np.ndarray[tuple[int, ...], np.dtype[Any]]
    #: As (origins, leads, variables). What was not observed is NaN.
    forecasts: FloatArray
    observed: FloatArray
    #: The root mean squared error; the share of measurements inside the band; and the ensemble's CRPS.
    error: FloatArray
    coverage: FloatArray
    crps: FloatArray
    #: The same errors for "mean", "persistence", "linear" and, if equations were given, "model".
    baselines: dict[str, FloatArray]
    baseline_crps: dict[str, FloatArray]
    level: float
    #: "too short", "not predictable", "no better than linear", "drifting" or "starting outside the range seen",
    #: each with its reason; empty if none applies.
    verdict: str

    @property
    def leads(self) -> FloatArray:
        return self.recording.dt * np.arange(1, len(self.error) + 1, dtype=np.float64)

    def relative(self, error: FloatArray) -> FloatArray:
        """An error by lead, as the root mean square over the variables in standard deviations."""
        spread = np.nanstd(np.concatenate(self.recording.runs), axis=0)
        varies = spread > 1e-14 * np.abs(np.nanmean(self.recording.runs[0], axis=0))
        return np.sqrt(np.mean((error.reshape(len(error), -1)[:, varies] / spread[varies]) ** 2, axis=1))

    def to_frame(self) -> Any:
        import pandas as pd

        scores = {"error": self.error, "coverage": self.coverage, "CRPS": self.crps}
        scores |= {f"{name} error": error for name, error in self.baselines.items()}
        scores |= {f"{name} CRPS": crps for name, crps in self.baseline_crps.items()}
        table = np.stack(list(scores.values()), axis=-1).reshape(len(self.error), -1)
        return pd.DataFrame(
            table,
            pd.Index(self.leads, name="lead"),
            [f"{name} {score}" for name in self.recording.names for score in scores],
        )

    def plot(self) -> Any:
        from phasecast.plotting.backtest import plot_backtest

        return plot_backtest(self)

    def describe(self) -> dict[str, str]:
        shown = np.unique(np.geomspace(1, len(self.error), 4).round().astype(int)) - 1
        errors = {"phasecast": self.error} | self.baselines
        rows = {"steps ahead": [f"{lead + 1}" for lead in shown]}
        rows |= {name: [f"{value:.3f}" for value in self.relative(error)[shown]] for name, error in errors.items()}
        rows[f"{self.level:.0%} band held"] = [
            f"{share:.0%}" for share in self.coverage.reshape(len(self.error), -1).mean(axis=1)[shown]
        ]
        return {
            "data": self.recording.summary(),
            "backtest": f"{len(self.origins)} origins; root mean squared errors in standard deviations",
            **{name: "".join(f"{cell:<9}" for cell in cells) for name, cells in rows.items()},
            "verdict": self.verdict or "no warnings",
        }

    def __repr__(self) -> str:
        return topics(self.describe())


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
    method: Method | str | None = None,
    seed: int = 0,
    executor: "Executor | None" = None,
    threads: int | None = None,
    progress: bool = False,
) -> Backtest:
    """Forecast from `origins` points in the second half of the record, and score the forecasts against it.

    Parameters
    ----------
    fits
        How many times the model is fitted and calibrated, each time on all that lies before an origin.
        Later origins use the latest of those models, with the measurements up to their own time.
    model
        Your own equations, to be scored beside ours: a field, or a function from (states, variables) to
        their time derivatives, in the data's units. They start from our estimate of the state.
    executor
        Any `concurrent.futures` executor; each fit is one task.
    """
    recording, steps = as_recording(data, dt=dt, t=t), checks.whole("steps", steps)
    checks.within_limit("origins", checks.whole("origins", origins), _MOST_ORIGINS, "Use fewer.")
    with execution.running(threads, progress), execution.serial_blas, execution.task("Backtest"):
        training, runs = Training.of(recording), _stretches(recording)
        shortest = min(max(round(3 * training.cycle), 40), max(map(len, runs)) // 2)
        start = max(0.5, MIN_SAMPLES / recording.samples)
        chosen = spread_origins(runs, int(origins), shortest=shortest, room=steps, within=(start, 1.0))
        if not chosen:
            raise InputError(f"The record is too short: a backtest needs more than {MIN_SAMPLES} samples.")
        steps = min(
            steps, max(int(runs[run].positions[-1] - runs[run].positions[rows - 1] + 1e-6) for run, rows in chosen)
        )
        checks.within_limit(
            "origins × steps × variables",
            len(chosen) * steps * len(recording.names),
            checks.MAX_VALUES // 20,
            "Use fewer.",
        )
        job = functools.partial(_score, recording, steps, checks.share("level", level), model, as_method(method), seed)
        groups = np.array_split(np.arange(len(chosen)), min(checks.whole("fits", fits), len(chosen)))
        parts = execution.distribute(job, [[chosen[k] for k in group] for group in groups], executor)
        found = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return _summarise(recording, training, chosen, found, level)


def _stretches(recording: Recording) -> list[Stretch]:
    return [Stretch(*run) for run in zip(recording.runs, recording.positions, strict=True)]


def _score(
    recording: Recording,
    steps: int,
    level: float,
    equations: AnyField | None,
    method: Method,
    seed: int,
    origins: list[Origin],
) -> dict[str, FloatArray]:
    """Arrays of (origins, steps, variables), from one fit on what lies before the first origin."""
    runs, (run, rows) = _stretches(recording), origins[0]
    known = recording.followed_by(recording.part(run, slice(rows)), keep=run)
    ours, linear = fit(known, method=method, seed=seed), fit(known, method="linear", seed=seed)
    seen = np.concatenate(known.runs)
    climate = np.nanquantile(seen, (np.arange(200) + 0.5) / 200, axis=0)[:, None]

    def predict(origin: Origin, past: Stretch) -> dict[str, FloatArray]:
        history = recording.part(origin.stretch, slice(origin.rows))
        future, shape = runs[origin.stretch].after(origin.rows, steps), (steps, len(recording.names))
        forecast, baseline = (model.forecast(steps, history=history) for model in (ours, linear))
        low, high = (edge.reshape(shape) for edge in forecast.interval(level))
        found = {
            "ours": forecast.values.reshape(shape),
            "linear": baseline.values.reshape(shape),
            "mean": np.broadcast_to(np.nanmean(seen, axis=0), shape),
            "persistence": np.broadcast_to(past.values[-1], shape),
            "held": np.where(np.isnan(future), np.nan, (low <= future) & (future <= high)),
            "ours crps": _crps(forecast.members, future),
            "linear crps": _crps(baseline.members, future),
            "mean crps": _crps(climate, future),
        }
        if equations is not None:
            start = ours.filter(history.part(0, slice(-ours.predictor.memory, None))).reshape(-1, shape[1])[-1]
            found["model"] = _follow(equations, start, seen, recording.dt * np.arange(steps + 1, dtype=np.float64))
        return found

    predictions, futures = roll(predict, runs, origins, steps)
    return {name: np.array([found[name] for found in predictions]) for name in predictions[0]} | {"observed": futures}


def _follow(equations: AnyField, start: FloatArray, seen: FloatArray, times: FloatArray) -> FloatArray:
    low, high = np.nanmin(seen, axis=0), np.nanmax(seen, axis=0)
    if getattr(equations, "dimension", len(start)) != len(start):
        raise InputError(f"The equations must be in the data's {len(start)} variables.")
    field = as_field(equations, np.column_stack([low, np.where(high > low, high, low + 1)]))
    with np.errstate(all="ignore"):
        path = field.native.integrate(start[None], times, 1e-6, execution.native())[1:]
    # Equations that blow up are scored as very wrong, not left out.
    return np.clip(np.where(np.isnan(path), np.inf, path), low - 10 * (high - low), high + 10 * (high - low))


def _crps(members: FloatArray, future: FloatArray) -> FloatArray:
    ranks = (2 * np.arange(len(members)) - len(members) + 1) / (len(members) * (len(members) - 1))
    return np.abs(members - future).mean(axis=0) - np.einsum(
        "m,m...->...", ranks, np.sort(members - members[:1], axis=0)
    )


def _summarise(
    recording: Recording, training: Training, origins: list[Origin], found: dict[str, FloatArray], level: float
) -> Backtest:
    observed, counts = found["observed"], np.isfinite(found["observed"]).sum(axis=0)

    def by_lead(values: FloatArray) -> FloatArray:
        # A lead at which nothing was observed takes its neighbours' score.
        means, leads = np.nansum(values, axis=0) / np.maximum(counts, 1), np.arange(len(counts))
        return np.column_stack(
            [
                np.interp(leads, leads[n > 0], mean[n > 0]) if n.any() else mean
                for mean, n in zip(means.T, counts.T, strict=True)
            ]
        )

    names = [name for name in ("mean", "persistence", "linear", "model") if name in found]
    squared = {name: by_lead((found[name] - observed) ** 2) for name in ("ours", *names)}
    crps = {
        name: recording.shaped(by_lead(found.get(f"{name} crps", np.abs(found[name] - observed)))) for name in squared
    }
    errors = {name: recording.shaped(np.sqrt(values)) for name, values in squared.items()}
    scaling = training.scaling
    relative = np.array(
        [(squared[name] / scaling.scale**2)[:, scaling.columns].mean(axis=1) for name in ("ours", "mean", "linear")]
    )
    return Backtest(
        recording,
        recording.stamps(np.array([recording.times[run][rows - 1] for run, rows in origins])),
        found["ours"],
        observed,
        errors.pop("ours"),
        recording.shaped(by_lead(found["held"])),
        crps.pop("ours"),
        errors,
        crps,
        level,
        verdict(training, relative, training.stretches[-1]),
    )
