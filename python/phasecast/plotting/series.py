"""Records and forecasts against time."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from phasecast.plotting.canvas import ACCENT, FORECAST, MOST_PANELS, PAST, panels, plain

if TYPE_CHECKING:
    from phasecast.forecasting.forecast import Forecast
    from phasecast.smoothing import Smoothed


def plot_forecast(forecast: "Forecast", truth: ArrayLike | None) -> Figure:
    history, steps, t = forecast.history, len(forecast.values), forecast.t
    shown = history.part(0, slice(-max(steps, round(3 * forecast.training.cycle), 60), None))
    names = history.names[:MOST_PANELS]
    figure, axes = panels(len(names), height=3.2 if len(names) == 1 else 2.0, sharex=True)
    values, *bands = (
        layer.reshape(steps, -1) for layer in (forecast.values, *forecast.quantile([0.05, 0.95, 0.25, 0.75]))
    )
    trusted = steps if forecast.horizon_steps is None else forecast.horizon_steps + 1
    for column, (name, panel) in enumerate(zip(names, axes[:, 0], strict=True)):
        panel.plot(history.stamps(shown.times[0]), shown.runs[0][:, column], color=PAST, lw=0.9, label="measured")
        for (low, high), opacity, label in ((bands[:2], 0.15, "90% band"), (bands[2:], 0.2, "50% band")):
            panel.fill_between(t, low[:, column], high[:, column], color=FORECAST, alpha=opacity, lw=0, label=label)
        if truth is not None:
            panel.plot(t, np.reshape(truth, (steps, -1))[:, column], color=ACCENT, lw=1, label="truth")
        panel.plot(
            t[:trusted], values[:trusted, column], color=FORECAST, lw=1.4, marker="." * (steps == 1), label="forecast"
        )
        if forecast.horizon_steps is not None:
            panel.plot(t[trusted - 1 :], values[trusted - 1 :, column], color=FORECAST, lw=0.7, alpha=0.6)
            panel.axvline(t[trusted - 1], color=PAST, ls=":", label="horizon")
        panel.set_ylabel(plain(name))
        panel.margins(x=0.01)
    axes[-1, 0].set_xlabel(plain(history.time_name if history.timed else "sample"))
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False)
    return figure


def plot_smoothed(smoothed: "Smoothed") -> Figure:
    record = smoothed.recording
    rows = min(len(record.runs[-1]), 2000)
    names, t = record.names[:MOST_PANELS], smoothed.t[-rows:]
    figure, axes = panels(len(names), 2, width=12, sharex=True)
    x, u = (values[-rows:].reshape(rows, -1) for values in (smoothed.x, smoothed.u))
    for column, (name, (path, slope)) in enumerate(zip(names, axes, strict=True)):
        path.plot(t, record.runs[-1][-rows:, column], ".", color=PAST, ms=2)
        path.plot(t, x[:, column], color=FORECAST, lw=1)
        path.set_ylabel(plain(name))
        slope.plot(t, u[:, column], color=ACCENT, lw=1)
        slope.set_ylabel(plain(f"d({name})/dt"))
    figure.supxlabel(plain(record.time_name), fontsize="medium")
    figure.suptitle(f"Smoothed at order {smoothed.order}" + (f" (the last {rows:,} samples)" * (rows < record.samples)))
    return figure
