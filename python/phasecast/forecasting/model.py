"""A fitted model."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import Any

from phasecast import checks, execution
from phasecast.arraytypes import Data
from phasecast.data.continuation import conform
from phasecast.data.recording import Recording, as_recording
from phasecast.data.stretch import Stretch
from phasecast.data.training import Training
from phasecast.fields import Field
from phasecast.forecasting.forecast import Forecast
from phasecast.forecasting.state_space import StateSpace
from phasecast.methods import as_method
from phasecast.methods.delaunay import Delaunay
from phasecast.reporting import topics
from phasecast.transfer.density import Density
from phasecast.transfer.evolution import DensitySettings, Start, evolve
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
        origin, past = self._origin(run, history)
        with execution.running(self.threads):
            values = self.training.scaling.restore(self.predictor.forecast(past, steps))
        return Forecast(origin, origin.times_ahead(steps), origin.shaped(values))

    def density(
        self,
        steps: int,
        *,
        start: Start | None = None,
        run: int = -1,
        history: Data = None,
        progress: bool = False,
        **options: Any,
    ) -> Density:
        """Evolve a density through the model's vector field (McGowan et al., Algorithm 4).

        It starts in the box of the forecast's starting state. Or `start` gives it at the time of the last
        sample, as in `pc.density`, in the coordinates of `model.field`. The other options are those of
        `DensitySettings`: `boxes`, `samples`, `step`, `bounds`, `cutoff`, `tolerance` and `max_memory`.
        """
        settings, steps, model = DensitySettings(**options), checks.whole("steps", steps), self._with_field
        origin, past = model._origin(run, history)
        with execution.running(self.threads, progress):
            space = model._state_space(past)
            start, age = (space.state, space.age) if start is None else (start, 0.0)
            found = evolve(space.field, start, steps, origin.dt, age, space.extent, self.training.cycle, settings)
        notes = () if model is self else ("The model has no vector field, so Delaunay was fitted to give one.",)
        t = origin.stamps(origin.times_ahead(steps))
        return dataclasses.replace(
            found,
            t=t,
            variables=space.variables,
            time_name=origin.time_name,
            one_dimensional=origin.one_dimensional,
            notes=notes,
        )

    @property
    def field(self) -> Field:
        """The vector field that `density` uses, in the data's units; its `names` say what each coordinate is."""
        model = self._with_field
        return model._state_space(model._origin(-1, None)[1]).field

    @property
    def _with_field(self) -> "Model":
        return (
            self
            if self.predictor.flow_state(self._origin(-1, None)[1])
            else dataclasses.replace(self, predictor=self._stand_in)
        )

    @functools.cached_property
    def _stand_in(self) -> Predictor:
        checks.within_limit("For a density, the number of variables", self.training.variables, 6, "Choose fewer.")
        with execution.running(self.threads), execution.serial_blas:
            return Delaunay().fit(self.training)

    def _state_space(self, past: Stretch) -> StateSpace:
        flow = self.predictor.flow_state(past)
        assert flow is not None
        return StateSpace.of(flow, self.training)

    def _origin(self, run: int, history: Data) -> tuple[Recording, Stretch]:
        origin = (self.recording if history is None else conform(history, self.recording)).part(run)
        return origin, self.training.recent_past(origin, self.predictor.shortest_past, self.predictor.memory)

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
