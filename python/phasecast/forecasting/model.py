"""A fitted model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast import checks, execution
from phasecast.arraytypes import Data
from phasecast.data.continuation import conform
from phasecast.data.recording import Recording, as_recording
from phasecast.data.training import Training
from phasecast.forecasting.forecast import Forecast
from phasecast.methods import as_method
from phasecast.reporting import topics
from phasecast.validation.protocol import Method, Predictor


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Dynamics learned from a record. A model never changes, and threads may share it."""

    method: Method
    recording: Recording
    training: Training
    predictor: Predictor
    seed: int
    threads: int | None = None

    def forecast(self, steps: int, *, run: int = -1, history: Data = None) -> Forecast:
        """Forecast `steps` samples on from the end of a run, or from the end of `history`."""
        steps = checks.whole("steps", steps)
        checks.within_limit(
            "steps × variables", steps * len(self.recording.names), checks.MAX_VALUES // 10, "Ask for fewer steps."
        )
        origin = (self.recording if history is None else conform(history, self.recording)).part(run)
        past = self.training.recent_past(origin, self.predictor.shortest_past, self.predictor.memory)
        with execution.running(self.threads):
            values = self.training.scaling.restore(self.predictor.forecast(past, steps))
        return Forecast(origin, origin.times[0][-1] + origin.dt * np.arange(1, steps + 1), origin.shaped(values))

    def describe(self) -> dict[str, str]:
        """What was read, what was chosen and why, by topic."""
        scaling = self.training.scaling
        return {
            "data": " ".join([self.recording.summary(), *self.training.notes]),
            "cycle": f"about {self.training.cycle:.3g} samples",
            "noise": f"{scaling.listed(self.predictor.noise.round(3), '.1%')} (of the standard deviation)",
            **self.predictor.describe(self.training),
        }

    def __repr__(self) -> str:
        return topics(self.describe())


def fit(
    data: Data,
    *,
    dt: float | None = None,
    t: Any = None,
    method: Method | str | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Model:
    """Learn the dynamics of a record.

    Parameters
    ----------
    data
        An array or list with time along the rows, a pandas Series or DataFrame, or a `Recording`.
    dt, t
        The sampling interval, or the time of each row (for a DataFrame, also a column's name).
    method
        A method's settings, or its name in lower case.
    seed
        Fixes the members that forecasts draw.
    threads, progress
        How many threads the model uses, by default all; and whether long work shows a bar.
    """
    settings, recording = as_method(method), as_recording(data, dt=dt, t=t)
    seed = checks.whole("seed", seed, minimum=0)
    with execution.running(threads, progress), execution.serial_blas, execution.task("Fitting"):
        training = Training.of(recording)
        return Model(settings, recording, training, settings.fit(training), seed, threads)


def forecast(data: Data, steps: int, **options: Any) -> Forecast:
    """Fit a model, with the options of `fit`, and forecast `steps` samples."""
    checks.whole("steps", steps)
    return fit(data, **options).forecast(steps)
