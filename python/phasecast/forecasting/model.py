"""A fitted model."""

import dataclasses
import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast import checks
from phasecast.arraytypes import Data, FloatArray
from phasecast.data.continuation import conform, extended, joined, row_by_row
from phasecast.data.plan import plan_for
from phasecast.data.recording import Recording
from phasecast.errors import InputError
from phasecast.fields import Field
from phasecast.forecasting.field_source import field_of
from phasecast.forecasting.fitted import Fitted, Memo
from phasecast.forecasting.forecast import Forecast
from phasecast.forecasting.outlook import Outlook
from phasecast.methods import learn, learn_again, training_for
from phasecast.methods.choice.mixture import Mixture
from phasecast.predictor import Query
from phasecast.preparation.cycle import NO_CYCLE
from phasecast.preparation.history import at_rest_before, prepared, recent_past
from phasecast.preparation.segment import SHORTEST_SEGMENT, Segment
from phasecast.preparation.slips import slips_in, steadied
from phasecast.ranges import extent_of
from phasecast.reporting import topics
from phasecast.transfer.density import Density
from phasecast.transfer.evolution import DensitySettings, default_bounds, evolve
from phasecast.transfer.starts import Start, UncertainState
from phasecast.transformed import Transformed

#: `update` keeps at least this many of the latest rows.
KEPT_ROWS = 5000
# `field` says how far it strays from the forecast over this many cycles.
_COMPARED_CYCLES = 3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model(Fitted):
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

    recording: Recording
    latest: Recording | None = None

    def forecast(
        self, steps: int, *, planned: Data = None, members: int = 200, run: int = -1, history: Data = None
    ) -> Forecast:
        """Forecast on from the end of a run, or from the end of other data.

        Parameters
        ----------
        steps
            How many samples to forecast.
        planned
            For a model with inputs, their future: a row for each step, as an array, a frame or a dict; or one number
            for each, to hold it there. Further rows are not used. If it has dates, as the record does, they say which
            rows are.
        members
            The size of the ensemble behind the bands. It is drawn only when they are first asked for.
        run
            Which run to continue, counted from 0; by default the last.
        history
            Other measurements of the same variables and inputs to start from. The dynamics are not learned again. If
            the model has seasons and these have no times, their phase is estimated. With inputs it may be very short.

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
        origin, past = self._origin(run, history, self.predictor.memory)
        model = self
        if self.training.drive:
            # A rig is often started from a few rows, and soon forgets them.
            if isinstance(self.predictor, Mixture):
                model = dataclasses.replace(self, predictor=self.predictor.able_to_start_from(past.span))
            past = at_rest_before(past, model.predictor.shortest_past)
        past = recent_past(self.training, past, model.predictor.shortest_past, model.predictor.memory)
        plan, drive = plan_for(origin, planned, steps), self.training.drive
        query = Query(past, steps, drive.forward_plan(plan) if drive else plan)
        return Forecast.of(origin, plan, self.training, Outlook(model, query), members)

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
        origin, past = self._origin(run, history)
        with self.running(progress):
            now, notes = field_of(self, past, steps)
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
                cycle=self.training.timescale,
            )
        measured_now = [self.recording.names[k] for k, lag in now.coordinates if k is not None and not lag]
        return dataclasses.replace(
            found,
            t=origin.stamps(origin.times_ahead(steps)),
            variables=tuple(measured_now),
            time_name=origin.time_name,
            one_dimensional=origin.one_dimensional,
            notes=(*notes, *self.training.domain.ignored_by_a_density(self.recording.names)),
        )

    @property
    def field(self) -> Field:
        """The vector field that `density` uses, in the data's units.

        Its `names` say what each coordinate is. If it is not from the model that the forecast trusts most, its `notes`
        say so, and how far the two differ.
        """
        with self.running():
            now, notes = field_of(self, self._origin(-1, None)[1], round(_COMPARED_CYCLES * self.training.cycle))
        now.field.notes = notes
        return now.field

    def update(self, new_rows: Data, *, t: Any = None, refit: bool = False) -> "Model":
        """Take in further rows of the last run, at a cost that does not grow with the history.

        Parameters
        ----------
        new_rows
            One row or several, of the same variables and inputs.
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
        with self.running():
            # A column that was set aside and has come to life needs a new model altogether.
            afresh = self.training.first_unexplained(latest.outputs.runs[0]) or self._other_inputs_matter(recording)
            training = training_for(self.method, recording, self.training.hints, None if afresh else self.training)
            predictor = learn(self.method, training) if afresh else learn_again(self.predictor, training)
        return dataclasses.replace(
            self, recording=recording, training=training, predictor=predictor, latest=None, memo=Memo()
        )

    def _other_inputs_matter(self, recording: Recording) -> bool:
        drive = self.training.drive
        if drive is None or len(drive.used) == len(recording.inputs):
            return False
        found = training_for(self.method, recording, self.training.hints).drive
        return found is not None and not set(found.columns) <= set(drive.columns)

    def filter(self, data: Data) -> Any:
        """Remove the noise from data by the learned dynamics, and fill their short gaps.

        Parameters
        ----------
        data
            Measurements of the model's variables.

        Returns
        -------
        array, Series or DataFrame
            A row for each of the data, with separate runs one after another; pandas objects keep their labels.
            Any inputs stay as they are.

        Examples
        --------
        >>> import phasecast as pc
        >>> truth, record = (pc.systems.lorenz().simulate(1000, noise=noise) for noise in (0, 0.5))
        >>> bool((pc.fit(record).filter(record) - truth).std() < 0.1)
        True
        """
        return row_by_row(data, self.recording, self._filtered)

    def _filtered(self, recording: Recording) -> FloatArray:
        domain, scaling = self.training.domain, self.training.standardisation
        predictor = Transformed(scaling, self.predictor)
        shortest = max(self.predictor.shortest_past, SHORTEST_SEGMENT)
        if (longest := max(map(len, recording.runs))) < shortest:
            raise InputError(f"This model needs at least {shortest} samples in a row to filter; there are {longest}.")
        filtered = []
        with self.running():
            for number in range(len(recording.runs)):
                run = prepared(
                    self.training, recording.part(number), own=None, comparable=self._shares_clock(recording)
                )
                run = run.with_values(steadied(run.values, domain, scaling.mean))
                values, used = np.array(run.values), scaling.used_columns(run)
                for rows in used.pieces(self.training.bridge, slips_in(values, domain)):
                    # A piece too short to find the state in is left as it was measured.
                    if used[rows].fewest_values >= shortest and used[rows].span >= predictor.shortest_past:
                        values[rows] = predictor.denoise(run[rows])
                filtered.append(values)
        table, outputs = np.concatenate(recording.runs), list(map(recording.column, recording.output_names))
        table[:, outputs] = domain.like_the_data(np.concatenate(filtered), table[:, outputs])
        return table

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
        described = {"data": " ".join(data), "cycle": cycle}
        if training.seasons:
            described["seasons"] = training.seasons.describe(given=bool(training.hints.seasons))
        described["noise"] = training.describe_noise(self.predictor.noise_sd)
        return described | {topic: str(entry) for topic, entry in self.predictor.describe(training).items()}

    def __repr__(self) -> str:
        return topics(self.describe())

    def _origin(self, run: int, history: Data, memory: int | None = None) -> tuple[Recording, Segment]:
        """The one run that a forecast continues, and the same prepared."""
        own = None
        if history is not None:
            origin = conform(history, self.recording).part(run)
        else:
            origin = self.recording.part(run)
            own = run % len(self.recording.runs)
            if self.latest and own == len(self.recording.runs) - 1:
                origin = self.latest
        return origin, prepared(
            self.training,
            origin,
            own=own,
            comparable=self._shares_clock(origin),
            last=memory or KEPT_ROWS + self.predictor.memory,
        )

    def _shares_clock(self, other: Recording) -> bool:
        return self.recording.timed and (other.calendar, other.dt) == (self.recording.calendar, self.recording.dt)
