"""A forecast, in the data's own names, units and dates."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from phasecast.arraytypes import FloatArray
from phasecast.data.recording import Recording


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    #: The run that the forecast continues.
    history: Recording
    times: FloatArray
    #: (steps,) or (steps, variables), like the data. The first is one step after the last sample.
    values: FloatArray

    @property
    def t(self) -> NDArray[Any]:
        return self.history.stamps(self.times)

    def to_frame(self) -> Any:
        import pandas as pd

        return pd.DataFrame(self.values, self.history.index(self.times), list(self.history.names))

    def plot(self, *, truth: FloatArray | None = None) -> Any:
        """Draw the recent past and the forecast, and the true future if given; returns the figure."""
        from phasecast.plotting.series import plot_forecast

        return plot_forecast(self, truth)
