"""A fitted model."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast import checks, execution
from phasecast.arraytypes import Data, FloatArray
from phasecast.data.continuation import conform, extended, joined
from phasecast.data.recording import Recording
from phasecast.data.stretch import Stretch
from phasecast.data.training import Training
from phasecast.errors import InputError
from phasecast.fields import Field
from phasecast.forecasting.calibration import calibrate
from phasecast.forecasting.ensemble import Calibration, draw_members, tamed
from phasecast.forecasting.forecast import Forecast
from phasecast.forecasting.state_space import StateSpace, with_a_field
from phasecast.forecasting.verdicts import verdict
from phasecast.reporting import topics
from phasecast.transfer.density import Density
from phasecast.transfer.evolution import DensitySettings, Start, evolve
from phasecast.validation.protocol import Method, Predictor

#: `update` keeps at least this many of the latest rows.
KEPT_ROWS = 5000


@dataclass(eq=False)
class Memo:
    """What is worked out on first use. Both are deterministic, so threads that race only repeat the work."""

    calibration: Calibration | None = None
    #: A predictor with a vector field, for a model whose own has none.
    stand_in: Predictor | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Dynamics learned from a record. A model never changes, and threads may share it."""

    method: Method
    recording: Recording
    training: Training
    predictor: Predictor
    seed: int
    threads: int | None = None
    #: The end of the last run, if `update` has added to it.
    latest: Recording | None = None
    memo: Memo = dataclasses.field(default_factory=Memo)

    def forecast(self, steps: int, *, members: int = 200, run: int = -1, history: Data = None) -> Forecast:
        """Forecast `steps` samples on from the end of a run, or from the end of `history`."""
        steps, members = checks.whole("steps", steps), checks.whole("members", members, minimum=2)
        size = steps * len(self.recording.names)
        checks.within_limit("steps × variables", size, checks.MAX_VALUES // 10, "Ask for fewer steps.")
        origin, past = self._origin(run, history)
        with self._running():
            path = tamed(self.predictor.forecast(past, steps), past, self.training)
        values = origin.shaped(self.training.scaling.restore(path))
        return Forecast(origin, values, self.training, _Deferred(self, past, steps, members))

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
        settings, steps = DensitySettings(**options), checks.whole("steps", steps)
        with self._running(progress):
            origin, space, notes = self._state_space(run, history)
            start, age = (space.state, space.age) if start is None else (start, 0.0)
            found = evolve(space.field, start, steps, origin.dt, age, space.extent, self.training.cycle, settings)
        labels: dict[str, Any] = {"variables": space.variables, "time_name": origin.time_name, "notes": notes}
        return dataclasses.replace(
            found, t=origin.stamps(origin.times_ahead(steps)), one_dimensional=origin.one_dimensional, **labels
        )

    @property
    def field(self) -> Field:
        """The vector field that `density` uses, in the data's units; its `names` say what each coordinate is."""
        with self._running():
            return self._state_space(-1, None)[1].field

    def update(self, new_rows: Data, *, t: Any = None, refit: bool = False) -> "Model":
        """A model that has taken in further rows of the last run, at a cost that does not grow with the history.

        With `refit` the dynamics are learned again, from where they are now, on the original record, the rows
        given now, and the latest 5000 that earlier updates gave.
        """
        last_run = self.recording.part(-1)
        kept = max(KEPT_ROWS, 2 * self.predictor.memory)
        latest = extended(self.latest or last_run.part(0, slice(-kept, None)), new_rows, t)
        if not refit:
            return dataclasses.replace(self, latest=latest.part(0, slice(-kept, None)))
        recording = self.recording.followed_by(joined(last_run, latest), keep=-1)
        with self._running():
            # A column that was set aside and has come to life needs a new model altogether.
            afresh = self.training.scaling.first_unexplained(latest.runs[0])
            training = Training.of(recording, like=None if afresh else self.training)
            predictor = self.method.fit(training) if afresh else self.predictor.refit(training)
            return Model(self.method, recording, training, predictor, self.seed, self.threads)

    def filter(self, data: Data) -> Any:
        """The data with their noise removed by the learned dynamics, and short gaps filled.

        The result is shaped like the data, with the runs one after another; pandas objects keep their labels.
        """
        recording, scaling = conform(data, self.recording), self.training.scaling
        runs, shortest = [], max(self.predictor.shortest_past, 4)
        if (longest := max(map(len, recording.runs))) < shortest:
            raise InputError(f"This model needs at least {shortest} samples in a row to filter; there are {longest}.")
        with self._running():
            for values, positions in zip(recording.runs, recording.positions, strict=True):
                stretch = Stretch(scaling.reduce(values), positions)
                runs.append(np.array(values))
                for rows in stretch.pieces(self.training.bridge):
                    # A piece too short to find the state in is left as it was measured.
                    if np.isfinite(stretch.values[rows]).sum(axis=0).min() >= shortest:
                        runs[-1][rows] = scaling.restore(self.predictor.denoise(stretch[rows]))
        return _labelled_like(data, recording, np.concatenate(runs))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, its record and any calibration to one file, for `pc.load`."""
        from phasecast.forecasting.saving import save

        save(self, path)

    @property
    def calibration(self) -> Calibration:
        if self.memo.calibration is None:
            with self._running(), execution.task("Calibrating"):
                self.memo.calibration = calibrate(self.predictor, self.training)
        return self.memo.calibration

    def describe(self) -> dict[str, str]:
        """What was read, what was chosen and why, by topic."""
        cycle, noise = self.training.cycle, self.training.scaling.listed(self.predictor.noise.round(3), ".1%")
        updated = [f"Updated to {self.latest.stamps(self.latest.times[0][-1:])[0]}."] if self.latest else []
        return {
            "data": " ".join([self.recording.summary(), *self.training.notes, *updated]),
            "cycle": f"about {cycle:.3g} samples" if cycle > 4 else "4 samples or fewer, as for a map or for noise",
            "noise": f"{noise} (of the standard deviation)",
            **self.predictor.describe(self.training),
        }

    def __repr__(self) -> str:
        return topics(self.describe())

    @contextlib.contextmanager
    def _running(self, progress: bool = False) -> Iterator[None]:
        with execution.running(self.threads, progress), execution.serial_blas:
            yield

    def _origin(self, run: int, history: Data, predictor: Predictor | None = None) -> tuple[Recording, Stretch]:
        if history is not None:
            origin = conform(history, self.recording).part(run)
        else:
            origin = (
                self.latest if self.latest and run in (-1, len(self.recording.runs) - 1) else self.recording.part(run)
            )
        predictor = predictor or self.predictor
        return origin, self.training.recent_past(origin, predictor.shortest_past, predictor.memory)

    def _state_space(self, run: int, history: Data) -> tuple[Recording, StateSpace, tuple[str, ...]]:
        origin, past = self._origin(run, history)
        if flow := self.predictor.flow_state(past):
            return origin, StateSpace.of(flow, self.training), ()
        stand_in = self.memo.stand_in = self.memo.stand_in or with_a_field(self.training)
        flow = stand_in.flow_state(self._origin(run, history, stand_in)[1])
        assert flow is not None
        name = stand_in.describe(self.training)["method"].partition(":")[0].split()[-1]
        note = f"The model has no vector field in the measured variables, so {name} was fitted to give one."
        return origin, StateSpace.of(flow, self.training), (note,)


@dataclass(frozen=True, eq=False)
class _Deferred:
    model: Model
    past: Stretch
    steps: int
    count: int

    def members(self) -> FloatArray:
        model = self.model
        size = self.count * self.steps * max(len(model.recording.names), 4)
        checks.within_limit(
            "members × steps × variables", size, checks.MAX_VALUES // 2, "Ask for fewer members or steps."
        )
        with model._running():
            members = draw_members(
                model.predictor, model.training, model.calibration, self.past, self.steps, self.count, model.seed
            )
        return model.training.scaling.restore(members)

    def verdict(self) -> str:
        with self.model._running():
            return verdict(self.model.training, self.model.calibration.errors, self.past)


def _labelled_like(data: Data, recording: Recording, values: FloatArray) -> Any:
    if not hasattr(data, "iloc"):
        return (
            values[:, 0]
            if values.shape[1] == 1
            and (recording.one_dimensional if isinstance(data, Recording) else np.ndim(data) == 1)
            else values
        )
    import pandas as pd

    if data.ndim == 1:
        return pd.Series(values[:, 0], data.index, name=data.name)
    filtered = pd.DataFrame(values, data.index, list(recording.names))
    return data.assign(**dict(filtered.items())) if set(recording.names) <= set(data.columns) else filtered
