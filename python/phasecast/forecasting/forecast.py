"""A forecast, in the data's own names, units and dates."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from phasecast import checks
from phasecast.arraytypes import FloatArray
from phasecast.data.recording import Recording
from phasecast.evaluation.ensemble import moving_mean
from phasecast.evaluation.findings import Finding, verdict_of
from phasecast.preparation.cycle import SHORTEST_FLOW_CYCLE
from phasecast.preparation.training import Training

# A forecast has to remove a tenth of the mean's squared error to count as beating it.
_NO_BETTER = 0.9
# The picture shows as much of the past as of the future, and at least this many cycles and this many samples.
_SHOWN_CYCLES, _SHOWN_SAMPLES = 3, 60


class Deferred(Protocol):
    """What a forecast works out only when it is asked."""

    def members(self) -> FloatArray: ...

    def findings(self) -> tuple[Finding, ...]: ...


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """What `pc.forecast` and `Model.forecast` give. The ensemble is drawn on first use; `values` does not need it.

    Attributes
    ----------
    history
        The run that the forecast continues.
    values
        The point forecast: (steps,) or (steps, variables), like the data. The first is one step after the last sample.
    training
        The data that the model learned from.
    deferred
        Works out the members and the findings.

    Examples
    --------
    >>> import phasecast as pc
    >>> forecast = pc.forecast(pc.systems.lorenz().simulate(1000, noise=0.1), 50, dt=0.01)
    >>> forecast.values.shape, forecast.members.shape, forecast.horizon, forecast.verdict
    ((50, 3), (200, 50, 3), None, '')
    """

    history: Recording
    values: FloatArray
    training: Training
    deferred: Deferred

    @property
    def t(self) -> NDArray[Any]:
        """The time of each step, as numbers or dates, like the data's."""
        return self.history.stamps(self.history.times_ahead(len(self.values)))

    @property
    def names(self) -> tuple[str, ...]:
        """Of the variables."""
        return self.history.names

    @functools.cached_property
    def members(self) -> FloatArray:
        """Equally likely future measurements, as (members, steps, variables)."""
        members = self.deferred.members()
        members.flags.writeable = False
        return members

    def quantile(self, q: float | Sequence[float]) -> FloatArray:
        """The value that a future measurement falls below with probability q.

        Parameters
        ----------
        q
            One probability or several, between 0 and 1.

        Returns
        -------
        array
            Shaped like `values`, with a further first axis for several q.

        Examples
        --------
        >>> import phasecast as pc
        >>> forecast = pc.forecast(pc.systems.lorenz().simulate(300, noise=0.1), 10, method="linear")
        >>> forecast.quantile([0.25, 0.75]).shape
        (2, 10, 3)
        """
        for level in np.ravel(q).tolist():
            checks.share("q", level)
        # With this rule a further member would fall below the quantile with probability q.
        return self.history.shaped(np.quantile(self.members, q, axis=0, method="weibull"))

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
        """The chance of an event at each step.

        Parameters
        ----------
        event
            Given `members`, it returns booleans of shape (members, steps).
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
        return (np.maximum.accumulate(holds, axis=1) if cumulative else holds).mean(axis=0)

    @functools.cached_property
    def horizon_steps(self) -> int | None:
        """How many steps the forecast is expected to beat the long-run average for; None if for all of them."""
        standardise, cycle = self.training.standardisation.forward, self.training.cycle
        members, values = standardise(self.members), standardise(self.values.reshape(len(self.values), -1))
        # Over a cycle, since the average is briefly right whenever the signal passes through it.
        window = round(cycle) if cycle >= SHORTEST_FLOW_CYCLE else 1
        ours, average = (moving_mean(((members - guess) ** 2).mean(axis=(0, 2)), window) for guess in (values, 0))
        lost = ours > _NO_BETTER * average
        return int(lost.argmax()) if lost.any() else None

    @property
    def horizon(self) -> float | None:
        """`horizon_steps` in the data's units of time."""
        return None if self.horizon_steps is None else self.horizon_steps * self.history.dt

    @functools.cached_property
    def findings(self) -> tuple[Finding, ...]:
        """The verdict as data. Each finding has a `kind`, such as "drifting", and the facts behind it."""
        return self.deferred.findings()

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
        """Draw the recent past, the forecast, its bands and its horizon.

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
            past=past.runs[0],
            t=self.t,
            values=self.values.reshape(steps, -1),
            bands={level: np.reshape(self.interval(level), (2, steps, -1)) for level in (0.9, 0.5)},
            horizon_steps=self.horizon_steps,
            truth=None if truth is None else np.reshape(truth, (steps, -1)),
        )

    def describe(self) -> dict[str, str]:
        """Say how far the forecast can be trusted.

        Returns
        -------
        dict
            A sentence each for "horizon" and "verdict".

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
        return {"horizon": horizon, "verdict": self.verdict or "no warnings"}

    def __repr__(self) -> str:
        return f"Forecast of {', '.join(self.names)} for {len(self.values):,} steps, from {self.t[0]} to {self.t[-1]}"
