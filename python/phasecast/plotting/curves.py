"""The curves behind a choice or an estimate."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from phasecast.arraytypes import FloatArray
from phasecast.plotting.canvas import ACCENT, FORECAST, panels


def plot_curves(
    x: Any, curves: Mapping[str, FloatArray], label: str, chosen: float | tuple[float, float] | None
) -> Figure:
    figure, ((panel,),) = panels(1, height=3, width=6)
    for name, values in curves.items():
        panel.plot(x, values, ".-" if len(x) < 30 else "-", label=name)
    if isinstance(chosen, tuple):
        panel.axvspan(*chosen, color=ACCENT, alpha=0.15, label="fitted")
    elif chosen is not None:
        panel.axvline(chosen, color=ACCENT, ls=":", label=f"chosen: {chosen}")
    panel.set_xlabel(label)
    panel.legend(frameon=False)
    return figure


def plot_correlation_sum(
    radii: FloatArray, shares: FloatArray, value: float | None, region: tuple[float, float] | None
) -> Figure:
    figure, ((sums, slopes),) = panels(1, 2, height=3, sharex=True)
    radii, shares = radii[shares > 0], shares[shares > 0]
    sums.loglog(radii, shares, color=FORECAST)
    sums.set(xlabel="radius", ylabel="share of pairs")
    slopes.plot(np.sqrt(radii[1:] * radii[:-1]), np.diff(np.log(shares)) / np.diff(np.log(radii)), color=FORECAST)
    slopes.set(xlabel="radius", ylabel="local slope")
    if region:
        slopes.axhline(value, color=ACCENT, ls=":")
        for panel in (sums, slopes):
            panel.axvspan(*region, color=ACCENT, alpha=0.15)
    figure.suptitle(f"Correlation dimension {value:.2f}" if value else "No scaling region")
    return figure
