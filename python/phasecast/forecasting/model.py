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
from phasecast.data.continuation import conform, extended, joined, labelled_like
from phasecast.data.recording import Recording
from phasecast.errors import InputError
from phasecast.evaluation.calibration import calibrate
from phasecast.evaluation.ensemble import Calibration, draw_members, with_fallback
from phasecast.evaluation.findings import Finding
from phasecast.evaluation.verdicts import judge
from phasecast.fields import Field, FieldState
from phasecast.forecasting.forecast import Forecast
from phasecast.methods import BASELINE, method_with_a_field
from phasecast.predictor import Method, Predictor, Query
from phasecast.preparation.cycle import NO_CYCLE
from phasecast.preparation.segment import SHORTEST_SEGMENT, Segment, runs_of
from phasecast.preparation.training import Training
from phasecast.ranges import extent_of
from phasecast.reporting import topics
from phasecast.transfer.boxes import MAX_DIMENSION
from phasecast.transfer.density import Density
from phasecast.transfer.evolution import DensitySettings, default_bounds, evolve
from phasecast.transfer.starts import Start, UncertainState
from phasecast.transformed import Transformed

#: `update` keeps at least this many of the latest rows.
KEPT_ROWS = 5000


@dataclass(eq=False)
class Memo:
    """What is worked out on first use. Both are deterministic, so threads that race only repeat the work.

    Attributes
    ----------
    field_predictor
        One with a vector field, for a model whose own predictor has none.
    """

    calibration: Calibration | None = None
    field_predictor: Predictor | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    """Dynamics learned from a record, by `pc.fit`. A model never changes, and threads may share it.

    Printing it says what was read, what was chosen and why.

    Attributes
    ----------
    method
        The settings that it was fitted with.
    recording
        The data that it learned from.
    training
        The same, as the method saw them.
    predictor
        What the method learned, in the variables of `training`.
    seed, threads
        As given to `pc.fit`.
    latest
        The end of the last run, if `update` has added to it.
    memo
        Holds what is worked out on first use.

    Examples
    --------
    >>> import phasecast as pc
    >>> print(pc.fit(pc.systems.lorenz().simulate(1000, noise=0.1), dt=0.01, method=pc.Linear(order=5)))
    data    1,000 samples of x1, x2, x3, every 0.01.
    cycle   about ... samples
    noise   at most ...
    method  Linear: an autoregression on the last 5 samples
    """

    method: Method
    recording: Recording
    training: Training
    predictor: Predictor
    seed: int
    threads: int | None = None
    latest: Recording | None = None
    memo: Memo = dataclasses.field(default_factory=Memo)

    def forecast(self, steps: int, *, members: int = 200, run: int = -1, history: Data = None) -> Forecast:
        """Forecast on from the end of a run, or from the end of other data.

        Parameters
        ----------
        steps
            How many samples to forecast.
        members
            The size of the ensemble behind the bands. It is drawn only when they are first asked for.
        run
            Which run to continue, counted from 0; by default the last.
        history
            Other measurements of the same variables to start from. The dynamics are not learned again.

        Returns
        -------
        Forecast
            In the data's names, units and dates.

        Examples
        --------
        >>> import phasecast as pc
        >>> record = pc.systems.lorenz().simulate(1500, noise=0.1)
        >>> model = pc.fit(record[:1000])
        >>> model.forecast(2).t.tolist(), model.forecast(2, history=record).t.tolist()
        ([1000.0, 1001.0], [1500.0, 1501.0])
        """
        steps, members = checks.whole("steps", steps), checks.whole("members", members, minimum=2)
        size = steps * len(self.recording.names)
        checks.within_limit("steps × variables", size, checks.MAX_FORECAST_VALUES, "Ask for fewer steps.")
        origin = self._origin(run, history)
        query = Query(self._past(origin, self.predictor), steps)

        def predict(standardised: Query) -> FloatArray:
            return with_fallback(self.predictor.forecast(standardised), standardised.past, self.training)

        with self._running():
            values = self._in_data_units(self.predictor).answer(query, predict)
        return Forecast(origin, origin.shaped(values), self.training, _DeferredWork(self, query, members))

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
        """Evolve a density through the model's vector field.

        Parameters
        ----------
        steps
            How many samples to forecast.
        start
            The density at the time of the last sample, as in `pc.density`, in the coordinates of `model.field`.
            By default it is the Kalman filter's distribution of the state. For a method with no filter it is the
            box of the forecast's starting state.
        run, history
            As in `forecast`.
        progress
            Whether a long call shows a bar.
        **options
            Those of `pc.DensitySettings`.

        Returns
        -------
        Density
            Of the state, without measurement noise, in the data's units.

        References
        ----------
        McGowan et al., Algorithm 4.

        Examples
        --------
        >>> import phasecast as pc
        >>> model = pc.fit(pc.systems.lorenz().simulate(1000, noise=0.1))
        >>> low, high = model.density(20).interval(0.9)
        >>> low.shape, bool((low < high).all())
        ((20, 3), True)
        """
        settings, steps = DensitySettings(**options), checks.whole("steps", steps)
        origin = self._origin(run, history)
        with self._running(progress):
            now, notes = self._field_state(origin)
            extent = extent_of(np.vstack([now.extent.T, now.state]))
            own_start = UncertainState(now.state, now.covariance_root, default_bounds(extent))
            found = evolve(
                now.field,
                own_start if start is None else start,
                steps,
                settings,
                dt=origin.dt,
                age=now.age if start is None else 0.0,
                extent=extent,
                cycle=self.training.cycle,
            )
        measured_now = [self.recording.names[k] for k, lag in now.coordinates if k is not None and not lag]
        return dataclasses.replace(
            found,
            t=origin.stamps(origin.times_ahead(steps)),
            variables=tuple(measured_now),
            time_name=origin.time_name,
            one_dimensional=origin.one_dimensional,
            notes=notes,
        )

    @property
    def field(self) -> Field:
        """The vector field that `density` uses, in the data's units; its `names` say what each coordinate is."""
        with self._running():
            return self._field_state(self._origin(-1, None))[0].field

    def update(self, new_rows: Data, *, t: Any = None, refit: bool = False) -> "Model":
        """Take in further rows of the last run, at a cost that does not grow with the history.

        Parameters
        ----------
        new_rows
            One row or several, of the same variables.
        t
            Their times, unless they have their own or follow on at the usual interval.
        refit
            Whether to learn the dynamics again, from where they are now. That uses the original record, the rows
            given now, and the latest 5000 that earlier updates gave.

        Returns
        -------
        Model
            A new one; this one stays as it is.

        Examples
        --------
        >>> import phasecast as pc
        >>> record = pc.systems.lorenz().simulate(1001, noise=0.1)
        >>> pc.fit(record[:1000]).update(record[1000]).forecast(1).t.tolist()
        [1001.0]
        """
        last_run = self.recording.part(-1)
        kept = max(KEPT_ROWS, 2 * self.predictor.memory)
        latest = extended(self.latest or last_run.part(0, slice(-kept, None)), new_rows, t)
        if not refit:
            return dataclasses.replace(self, latest=latest.part(0, slice(-kept, None)))
        recording = self.recording.followed_by(joined(last_run, latest), keep=-1)
        with self._running():
            # A column that was set aside and has come to life needs a new model altogether.
            afresh = self.training.standardisation.first_unexplained(latest.runs[0])
            training = Training.of(recording, like=None if afresh else self.training)
            predictor = self.method.fit(training) if afresh else self.predictor.refit(training)
        return dataclasses.replace(
            self, recording=recording, training=training, predictor=predictor, latest=None, memo=Memo()
        )

    def filter(self, data: Data) -> Any:
        """Remove the noise from data by the learned dynamics, and fill their short gaps.

        Parameters
        ----------
        data
            Measurements of the model's variables.

        Returns
        -------
        array, Series or DataFrame
            Shaped like the data, with the runs one after another; pandas objects keep their labels.

        Examples
        --------
        >>> import phasecast as pc
        >>> truth, record = (pc.systems.lorenz().simulate(1000, noise=noise) for noise in (0, 0.5))
        >>> bool((pc.fit(record).filter(record) - truth).std() < 0.1)
        True
        """
        recording, predictor = conform(data, self.recording), self._in_data_units(self.predictor)
        shortest = max(self.predictor.shortest_past, SHORTEST_SEGMENT)
        if (longest := max(map(len, recording.runs))) < shortest:
            raise InputError(f"This model needs at least {shortest} samples in a row to filter; there are {longest}.")
        filtered = []
        with self._running():
            for run in runs_of(recording):
                values, used = np.array(run.values), self.training.standardisation.used_columns(run)
                for rows in used.pieces(self.training.bridge):
                    # A piece too short to find the state in is left as it was measured.
                    if used[rows].fewest_values >= shortest and used[rows].span >= predictor.shortest_past:
                        values[rows] = predictor.denoise(run[rows])
                filtered.append(values)
        return labelled_like(data, recording, np.concatenate(filtered))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, its record and any calibration to one file, for `pc.load`.

        Parameters
        ----------
        path
            An earlier file of this name is replaced only once the new one is whole.

        Examples
        --------
        >>> import phasecast as pc
        >>> pc.fit(pc.systems.lorenz().simulate(300), method="linear").save("lorenz.phasecast")
        """
        from phasecast.storage.archive import write_model
        from phasecast.storage.schema import Contents

        contents = Contents(
            method=self.method,
            recording=self.recording,
            latest=self.latest,
            training=self.training,
            predictor=self.predictor,
            calibration=self.memo.calibration,
            field_predictor=self.memo.field_predictor,
            seed=self.seed,
            threads=self.threads,
        )
        write_model(contents, path)

    @property
    def calibration(self) -> Calibration:
        """How the members are widened and given up, as found on held-back data. It is worked out on first use."""
        if self.memo.calibration is None:
            with self._running(), execution.task("Calibrating"):
                self.memo.calibration = calibrate(self.predictor, BASELINE, self.training)
        return self.memo.calibration

    def describe(self) -> dict[str, str]:
        """Say what was read, what was chosen and why.

        Returns
        -------
        dict
            The print's text by topic: "data", "cycle", "noise", "method", and such as "why" and "equations".

        Examples
        --------
        >>> import phasecast as pc
        >>> pc.fit(pc.systems.lorenz().simulate(300), method=pc.Linear(order=3)).describe()["method"]
        'Linear: an autoregression on the last 3 samples'
        """
        training = self.training
        data = [self.recording.summary(), *training.notes]
        if self.latest:
            data.append(f"Updated to {self.latest.stamps(self.latest.times[0][-1:])[0]}.")
        if training.cycle > NO_CYCLE:
            cycle = f"about {training.cycle:.3g} samples"
        else:
            cycle = f"{NO_CYCLE:g} samples or fewer, as for a map or for noise"
        noise = training.standardisation.listed(np.round(self.predictor.noise_sd, 3), ".1%")
        chosen = {topic: str(entry) for topic, entry in self.predictor.describe(training).items()}
        return {"data": " ".join(data), "cycle": cycle, "noise": f"{noise} (of the standard deviation)", **chosen}

    def __repr__(self) -> str:
        return topics(self.describe())

    @contextlib.contextmanager
    def _running(self, progress: bool = False) -> Iterator[None]:
        with execution.running(self.threads, progress), execution.serial_blas:
            yield

    def _origin(self, run: int, history: Data) -> Recording:
        """The one run that a forecast continues."""
        if history is not None:
            return conform(history, self.recording).part(run)
        if self.latest and run in (-1, len(self.recording.runs) - 1):
            return self.latest
        return self.recording.part(run)

    def _past(self, origin: Recording, predictor: Predictor) -> Segment:
        return self.training.recent_past(origin, predictor.shortest_past, predictor.memory)

    def _in_data_units(self, predictor: Predictor) -> Transformed:
        return Transformed(self.training.standardisation, predictor)

    def _field_state(self, origin: Recording) -> tuple[FieldState, tuple[str, ...]]:
        """In the data's units; with a note, if another method had to be fitted for it."""
        if own := self._in_data_units(self.predictor).field_state(self._past(origin, self.predictor)):
            return own, ()
        variables = self.training.variables
        checks.within_limit("For a density, the number of variables", variables, MAX_DIMENSION, "Choose fewer.")
        method = method_with_a_field(variables)
        predictor = self.memo.field_predictor = self.memo.field_predictor or method.fit(self.training)
        found = self._in_data_units(predictor).field_state(self._past(origin, predictor))
        assert found is not None
        name = type(method).__name__
        return found, (f"The model has no vector field in the measured variables, so {name} was fitted to give one.",)


@dataclass(frozen=True, eq=False)
class _DeferredWork:
    """What a forecast needs the calibration for. The query is in the data's units."""

    model: Model
    query: Query
    count: int

    def members(self) -> FloatArray:
        model = self.model
        # A hidden state or a window takes about the memory of four variables.
        size = self.count * self.query.steps * max(len(model.recording.names), 4)
        checks.within_limit(
            "members × steps × variables", size, checks.MAX_MEMBER_VALUES, "Ask for fewer members or steps."
        )

        def draw(standardised: Query) -> FloatArray:
            return draw_members(
                model.predictor, model.training, model.calibration, standardised, self.count, model.seed
            )

        with model._running():
            return model._in_data_units(model.predictor).answer(self.query, draw)

    def findings(self) -> tuple[Finding, ...]:
        model = self.model
        with model._running():
            past = model.training.standardisation.apply(self.query.past)
            return judge(model.training, model.calibration.errors, past, BASELINE)
