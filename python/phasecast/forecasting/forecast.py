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
from phasecast.data.training import Training
from phasecast.forecasting.ensemble import moving_mean

# A forecast has to remove a tenth of the mean's squared error to count as beating it.
_NO_BETTER = 0.9


class Source(Protocol):
    """What a forecast works out only when it is asked."""

    def members(self) -> FloatArray: ...

    def verdict(self) -> str: ...


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    #: The run that the forecast continues.
    history: Recording
    #: (steps,) or (steps, variables), like the data. The first is one step after the last sample.
    values: FloatArray
    training: Training
    source: Source

    @property
    def t(self) -> NDArray[Any]:
        return self.history.stamps(self.history.times_ahead(len(self.values)))

    @property
    def names(self) -> tuple[str, ...]:
        return self.history.names

    @functools.cached_property
    def members(self) -> FloatArray:
        """Equally likely future measurements, as (members, steps, variables). They are drawn on first use."""
        members = self.source.members()
        members.flags.writeable = False
        return members

    def quantile(self, q: float | Sequence[float]) -> FloatArray:
        """Shaped like `values`, with a further first axis for several q."""
        for level in np.ravel(q).tolist():
            checks.share("q", level)
        # With this rule a further member would fall below the quantile with probability q.
        return self.history.shaped(np.quantile(self.members, q, axis=0, method="weibull"))

    def interval(self, level: float = 0.9) -> tuple[FloatArray, FloatArray]:
        """The band that should hold this share of the future measurements."""
        tail = (1 - checks.share("level", level)) / 2
        low, high = self.quantile([tail, 1 - tail])
        return low, high

    def probability(self, event: Callable[[FloatArray], ArrayLike], *, cumulative: bool = False) -> FloatArray:
        """The chance at each step that a function of `members` is true; with `cumulative`, that it has been by then."""
        holds = checks.event_mask(event, self.members)
        return (np.maximum.accumulate(holds, axis=1) if cumulative else holds).mean(axis=0)

    @functools.cached_property
    def horizon_steps(self) -> int | None:
        """How many steps the forecast is expected to beat the long-run average for; None if for all of them."""
        scaling, cycle = self.training.scaling, self.training.cycle
        members, values = scaling.reduce(self.members), scaling.reduce(self.values.reshape(len(self.values), -1))
        # Over a cycle, since the average is briefly right whenever the signal passes through it.
        window = round(cycle) if cycle >= 6 else 1
        ours, average = (moving_mean(((members - guess) ** 2).mean(axis=(0, 2)), window) for guess in (values, 0))
        lost = ours > _NO_BETTER * average
        return int(lost.argmax()) if lost.any() else None

    @property
    def horizon(self) -> float | None:
        """The same, in the data's units of time."""
        return None if self.horizon_steps is None else self.horizon_steps * self.history.dt

    @functools.cached_property
    def verdict(self) -> str:
        """Any warnings about what the record can support, as in `pc.backtest`; empty if there are none."""
        return self.source.verdict()

    def to_frame(self, *, quantiles: Sequence[float] = ()) -> Any:
        """A column for each variable, each followed by these quantiles."""
        import pandas as pd

        steps = len(self.values)
        layers = np.stack([self.values, *(self.quantile(quantiles) if len(quantiles) else ())], axis=-1)
        names = [name + suffix for name in self.names for suffix in ("", *(f" {100 * q:g}%" for q in quantiles))]
        return pd.DataFrame(layers.reshape(steps, -1), self.history.index(self.history.times_ahead(steps)), names)

    def plot(self, *, truth: ArrayLike | None = None) -> Any:
        """Draw the recent past, the forecast, its bands and horizon, and the truth if given; returns the figure."""
        from phasecast.plotting.series import plot_forecast

        return plot_forecast(self, truth)

    def describe(self) -> dict[str, str]:
        steps, unit = self.horizon_steps, self.history.time_unit
        if steps is None:
            horizon = f"beats the long-run average for all {len(self.values):,} steps"
        else:
            length = f"{steps * self.history.dt:.4g} {unit}" + f" ({steps:,} steps)" * (self.history.dt != 1)
            horizon = f"beats the long-run average for {length}" if steps else "does not beat the long-run average"
        return {"horizon": horizon, "verdict": self.verdict or "no warnings"}

    def __repr__(self) -> str:
        return f"Forecast of {', '.join(self.names)} for {len(self.values):,} steps, from {self.t[0]} to {self.t[-1]}"
