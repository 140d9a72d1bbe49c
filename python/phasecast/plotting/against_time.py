"""Records and forecasts against time. Values are (rows, variables)."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure
from numpy.typing import NDArray

from phasecast.arraytypes import FloatArray
from phasecast.plotting.canvas import ACCENT, FORECAST, MOST_PANELS, PAST, PLAN, panels, plain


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
    inputs: Mapping[str, tuple[FloatArray, FloatArray]],
    truth: FloatArray | None,
) -> Figure:
    """`bands` has the low and the high edge at each level, the wider first. `horizons` count steps.

    `inputs` has the past and the plan of each.
    """
    shown_inputs = list(inputs.items())[: max(MOST_PANELS - len(names), MOST_PANELS // 2)]
    names = names[: MOST_PANELS - len(shown_inputs)]
    count = len(names) + len(shown_inputs)
    figure, axes = panels(count, height=3.2 if count == 1 else 2.0, sharex=True)
    marker = "." if len(t) == 1 else ""
    for column, (name, panel) in enumerate(zip(names, axes[: len(names), 0], strict=True)):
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
    for (name, (given, planned)), panel in zip(shown_inputs, axes[len(names) :, 0], strict=True):
        panel.plot(past_t, given, color=PAST, lw=0.9)
        panel.plot(t, planned, color=PLAN, lw=1.1, marker=marker, label="planned")
        panel.set_ylabel(plain(f"{name} (input)"))
        panel.margins(x=0.01)
    axes[-1, 0].set_xlabel(plain(time_name))
    entries = {
        label: line for panel in axes[:, 0] for line, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside upper center", ncols=7, frameon=False)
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
