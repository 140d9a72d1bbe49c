"""A forecast, in the data's own names, units and dates."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from phasecast import checks
from phasecast.arraytypes import FloatArray
from phasecast.data.recording import Recording
from phasecast.errors import LimitError
from phasecast.evaluation.findings import Finding, verdict_of
from phasecast.evaluation.horizon import Horizons, horizons_of
from phasecast.evaluation.verdicts import judge_plan
from phasecast.forecasting.outlook import Outlook
from phasecast.preparation.training import Training

# The picture shows as much of the past as of the future, and at least this many cycles and this many samples.
_SHOWN_CYCLES, _SHOWN_SAMPLES = 3, 60
# Members for a quantile that is too fine for the usual ones: this many beyond it, and no more than so many in all.
_BEYOND_A_QUANTILE, _MOST_MEMBERS = 4, 40_000
# An event is rare if fewer members than this ever have it, or ever lack it. It is then counted among this many.
_RARE, _MEMBERS_FOR_RARE = 5, 4000


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """What `pc.forecast` and `Model.forecast` give. The ensemble is drawn on first use; `values` does not need it.

    Attributes
    ----------
    history
        The run that the forecast continues.
    planned
        The inputs at each step, as (steps, inputs).
    values
        The median of the forecast's distribution at each step, found from a few members; for the papers' methods and
        your own, their single path. It is (steps,) or (steps, variables), like the data without its inputs, and
        begins one step after the last sample.
    training
        The data that the model learned from.
    outlook
        Works out the members and the findings.
    member_count
        How many `members` there are.

    Examples
    --------
    >>> import phasecast as pc
    >>> forecast = pc.forecast(pc.systems.lorenz().simulate(1000, noise=0.1), 50, dt=0.01)
    >>> forecast.values.shape, forecast.members.shape, forecast.horizon, forecast.verdict
    ((50, 3), (200, 50, 3), None, '')
    """

    history: Recording
    planned: FloatArray
    values: FloatArray
    training: Training
    outlook: Outlook
    member_count: int

    @classmethod
    def of(
        cls, history: Recording, planned: FloatArray, training: Training, outlook: Outlook, member_count: int
    ) -> "Forecast":
        """As `Model.forecast` makes it."""
        values = history.shaped(outlook.domain.wrapped(outlook.values.values))
        return cls(history, planned, values, training, outlook, member_count)

    @property
    def t(self) -> NDArray[Any]:
        """The time of each step, as numbers or dates, like the data's."""
        return self.history.stamps(self.history.times_ahead(len(self.values)))

    @property
    def names(self) -> tuple[str, ...]:
        """Of the variables that are forecast."""
        return self.history.output_names

    @functools.cached_property
    def members(self) -> FloatArray:
        """Equally likely future measurements, as (members, steps, variables)."""
        members = self.outlook.domain.wrapped(self._paths[:, : len(self.values)])
        members.flags.writeable = False
        return members

    def quantile(self, q: float | Sequence[float]) -> FloatArray:
        """The value that a future measurement falls below with probability q.

        Parameters
        ----------
        q
            One probability or several, between 0 and 1. For one finer than the members can give, more are drawn.

        Returns
        -------
        array
            Shaped like `values`, with a further first axis for several q. The quantiles of an angle stay beside its
            `values`, and so may pass the point where it wraps.

        Raises
        ------
        LimitError
            If q is so near 0 or 1 that it would need too many members.

        Examples
        --------
        >>> import phasecast as pc
        >>> forecast = pc.forecast(pc.systems.lorenz().simulate(300, noise=0.1), 10, method="linear")
        >>> forecast.quantile([0.25, 0.75]).shape
        (2, 10, 3)
        """
        levels = np.array([checks.share("q", level) for level in np.ravel(q).tolist()])
        steps, tails = len(self.values), np.minimum(levels, 1 - levels)
        # With this rule a further member would fall below the quantile with probability q.
        found = np.quantile(self._paths[:, :steps], levels, axis=0, method="weibull")
        for place in np.flatnonzero(tails * (self.member_count + 1) < 1 - 1e-9):
            finer = np.quantile(self._enough_for(tails[place])[:, :steps], levels[place], axis=0, method="weibull")
            # The usual members' extremes stand for coarser levels, which this one must not cross.
            found[place] = (np.minimum if levels[place] < 0.5 else np.maximum)(finer, found[place])
        found -= self.outlook.domain.whole_turns(self.outlook.values.values)
        return self.history.shaped(found.reshape(*np.shape(q), *found.shape[1:]))

    def interval(self, level: float = 0.9) -> tuple[FloatArray, FloatArray]:
        """The central band that should hold a given share of the future measurements.

        Parameters
        ----------
        level
            That share.

        Returns
        -------
        low, high
            Each shaped like `values`.

        Examples
        --------
        >>> import phasecast as pc
        >>> low, high = pc.forecast(pc.systems.lorenz().simulate(300, noise=0.1), 10, method="linear").interval(0.9)
        >>> bool((low < high).all())
        True
        """
        tail = (1 - checks.share("level", level)) / 2
        low, high = self.quantile([tail, 1 - tail])
        return low, high

    def probability(self, event: Callable[[FloatArray], ArrayLike], *, cumulative: bool = False) -> FloatArray:
        """The chance of an event at each step. For a rare event, or one that rarely fails, more members are drawn.

        Parameters
        ----------
        event
            Given an array like `members`, it returns booleans of shape (members, steps).
        cumulative
            Whether to give the chance that the event has happened by each step.

        Returns
        -------
        array
            Of shape (steps,).

        Examples
        --------
        >>> import phasecast as pc
        >>> forecast = pc.forecast(pc.systems.lorenz().simulate(300, noise=0.1), 3, method="linear")
        >>> forecast.probability(lambda x: x[..., 2] > 0).tolist()
        [1.0, 1.0, 1.0]
        """
        holds = checks.event_mask(event, self.members)
        more = min(_MEMBERS_FOR_RARE, self.outlook.most_members())
        if min(holds.any(axis=1).sum(), (~holds).any(axis=1).sum()) < _RARE and more > self.member_count:
            holds = checks.event_mask(event, self.outlook.domain.wrapped(self._more(more)[:, : len(self.values)]))
        return (np.maximum.accumulate(holds, axis=1) if cumulative else holds).mean(axis=0)

    @property
    def horizon_steps(self) -> int | None:
        """How many steps the forecast is expected to beat the long-run average for; None if for all of them.

        It is of all the variables together, leaving out any that cannot be forecast at all.
        """
        return self._horizons.together

    @property
    def horizon(self) -> float | None:
        """`horizon_steps` in the data's units of time."""
        return self._in_time(self.horizon_steps)

    @property
    def horizons_steps(self) -> dict[str, int | None]:
        """`horizon_steps` for each variable by itself."""
        return dict(zip(self.names, self._horizons.each, strict=True))

    @property
    def horizons(self) -> dict[str, float | None]:
        """`horizon` for each variable by itself."""
        return {name: self._in_time(steps) for name, steps in self.horizons_steps.items()}

    @functools.cached_property
    def findings(self) -> tuple[Finding, ...]:
        """The verdict as data. Each finding has a `kind`, such as "drifting", and the facts behind it."""
        return (*self.outlook.findings(), *judge_plan(self.training, self.planned))

    @property
    def verdict(self) -> str:
        """Any warnings about what the record can support, as in `pc.backtest`; empty if there are none."""
        return verdict_of(self.findings)

    def to_frame(self, *, quantiles: Sequence[float] = ()) -> Any:
        """The forecast as a table.

        Parameters
        ----------
        quantiles
            Probabilities, each of which adds a column after every variable's.

        Returns
        -------
        pandas.DataFrame
            Indexed by time.

        Examples
        --------
        >>> import phasecast as pc
        >>> forecast = pc.forecast(pc.systems.lorenz().simulate(300, noise=0.1)[:, 0], 10, method="linear")
        >>> list(forecast.to_frame(quantiles=[0.05, 0.95]))
        ['x', 'x 5%', 'x 95%']
        """
        import pandas as pd

        steps = len(self.values)
        layers = np.stack([self.values, *(self.quantile(quantiles) if len(quantiles) else ())], axis=-1)
        names = [name + suffix for name in self.names for suffix in ("", *(f" {100 * q:g}%" for q in quantiles))]
        return pd.DataFrame(layers.reshape(steps, -1), self.history.index(self.history.times_ahead(steps)), names)

    def plot(self, *, truth: ArrayLike | None = None) -> Any:
        """Draw the recent past, the forecast, its bands and its horizon; and under them any inputs.

        Parameters
        ----------
        truth
            What really followed, shaped like `values`.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import phasecast as pc
        >>> forecast = pc.forecast(pc.systems.lorenz().simulate(300, noise=0.1), 10, method="linear")
        >>> forecast.plot().savefig("forecast.png")
        """
        from phasecast.plotting.against_time import plot_forecast

        history, steps = self.history, len(self.values)
        past = history.part(0, slice(-max(steps, round(_SHOWN_CYCLES * self.training.cycle), _SHOWN_SAMPLES), None))
        return plot_forecast(
            names=self.names,
            time_name=history.time_name if history.timed else "sample",
            past_t=history.stamps(past.times[0]),
            past=past.outputs.runs[0],
            t=self.t,
            values=self.values.reshape(steps, -1),
            bands={level: np.reshape(self.interval(level), (2, steps, -1)) for level in (0.9, 0.5)},
            horizons=self._horizons.each,
            inputs={
                name: (past.only(name).runs[0][:, 0], planned)
                for name, planned in zip(history.inputs, self.planned.T, strict=True)
            },
            truth=None if truth is None else np.reshape(truth, (steps, -1)),
        )

    def describe(self) -> dict[str, str]:
        """Say how far the forecast can be trusted.

        Returns
        -------
        dict
            A sentence each for "horizon" and "verdict", and "by variable" if the variables' horizons differ.

        Examples
        --------
        >>> import phasecast as pc
        >>> pc.forecast(pc.systems.lorenz().simulate(1000, noise=0.1), 20).describe()
        {'horizon': 'beats the long-run average for all 20 steps', 'verdict': 'no warnings'}
        """
        steps, dt = self.horizon_steps, self.history.dt
        if steps is None:
            horizon = f"beats the long-run average for all {len(self.values):,} steps"
        elif steps == 0:
            horizon = "does not beat the long-run average"
        else:
            horizon = f"beats the long-run average for {steps * dt:.4g} {self.history.time_unit}"
            if dt != 1:
                horizon += f" ({steps:,} steps)"
        described = {"horizon": horizon}
        if len(set(self._horizons.each)) > 1:
            each = (f"{name} {'all' if own is None else f'{own:,}'}" for name, own in self.horizons_steps.items())
            described["by variable"] = f"{', '.join(each)} (in steps)"
        return described | {"verdict": self.verdict or "no warnings"}

    def __repr__(self) -> str:
        return f"Forecast of {', '.join(self.names)} for {len(self.values):,} steps, from {self.t[0]} to {self.t[-1]}"

    @property
    def _paths(self) -> FloatArray:
        return self._more(self.member_count)

    @functools.cached_property
    def _drawn(self) -> dict[int, FloatArray]:
        return {}

    def _more(self, count: int) -> FloatArray:
        """So many members, with angles unwrapped, and running on a little past the last step."""
        if count not in self._drawn:
            self._drawn[count] = self.outlook.members(count).values
        return self._drawn[count]

    def _enough_for(self, tail: float) -> FloatArray:
        most = min(_MOST_MEMBERS, self.outlook.most_members())
        if tail * (most + 1) < 1 - 1e-9:
            raise LimitError(
                f"A quantile {tail:.2g} from 0 or 1 needs {1 / tail:,.0f} members, and the limit for this forecast is "
                f"{most:,}. Ask for a coarser one{', or for fewer steps' if most < _MOST_MEMBERS else ''}."
            )
        return self._more(min(round(_BEYOND_A_QUANTILE / tail), most))

    @functools.cached_property
    def _horizons(self) -> Horizons:
        return horizons_of(self._paths, self.training)

    def _in_time(self, steps: int | None) -> float | None:
        return None if steps is None else steps * self.history.dt
