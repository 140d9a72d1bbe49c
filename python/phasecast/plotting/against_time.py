"""Records and forecasts against time. Values are (rows, variables)."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure
from numpy.typing import NDArray

from phasecast.arraytypes import FloatArray
from phasecast.plotting.canvas import ACCENT, FORECAST, MOST_PANELS, PAST, panels, plain


def plot_forecast(
    *,
    names: Sequence[str],
    time_name: str,
    past_t: NDArray[Any],
    past: FloatArray,
    t: NDArray[Any],
    values: FloatArray,
    bands: Mapping[float, FloatArray],
    horizons: Sequence[int | None],
    truth: FloatArray | None,
) -> Figure:
    """`bands` has the low and the high edge at each level, the wider first. `horizons` count steps."""
    names = names[:MOST_PANELS]
    figure, axes = panels(len(names), height=3.2 if len(names) == 1 else 2.0, sharex=True)
    marker = "." if len(t) == 1 else ""
    for column, (name, panel) in enumerate(zip(names, axes[:, 0], strict=True)):
        horizon_steps = horizons[column]
        trusted = len(t) if horizon_steps is None else horizon_steps + 1
        panel.plot(past_t, past[:, column], color=PAST, lw=0.9, label="measured")
        for (level, edges), opacity in zip(bands.items(), (0.15, 0.2), strict=True):
            panel.fill_between(t, *edges[..., column], color=FORECAST, alpha=opacity, lw=0, label=f"{level:.0%} band")
        if truth is not None:
            panel.plot(t, truth[:, column], color=ACCENT, lw=1, label="truth")
        panel.plot(t[:trusted], values[:trusted, column], color=FORECAST, lw=1.4, marker=marker, label="forecast")
        if horizon_steps is not None:
            panel.plot(t[horizon_steps:], values[horizon_steps:, column], color=FORECAST, lw=0.7, alpha=0.6)
            panel.axvline(t[horizon_steps], color=PAST, ls=":", label="horizon")
        panel.set_ylabel(plain(name))
        panel.margins(x=0.01)
    axes[-1, 0].set_xlabel(plain(time_name))
    fullest = max((panel.get_legend_handles_labels() for panel in axes[:, 0]), key=lambda entries: len(entries[1]))
    figure.legend(*fullest, loc="outside upper center", ncols=6, frameon=False)
    return figure


def plot_smoothed(
    *,
    names: Sequence[str],
    time_name: str,
    t: NDArray[Any],
    measured: FloatArray,
    smoothed: FloatArray,
    derivative: FloatArray,
    title: str,
) -> Figure:
    names = names[:MOST_PANELS]
    figure, axes = panels(len(names), 2, width=12, sharex=True)
    for column, (name, (path, slope)) in enumerate(zip(names, axes, strict=True)):
        path.plot(t, measured[:, column], ".", color=PAST, ms=2)
        path.plot(t, smoothed[:, column], color=FORECAST, lw=1)
        path.set_ylabel(plain(name))
        slope.plot(t, derivative[:, column], color=ACCENT, lw=1)
        slope.set_ylabel(plain(f"d({name})/dt"))
    figure.supxlabel(plain(time_name), fontsize="medium")
    figure.suptitle(title)
    return figure
