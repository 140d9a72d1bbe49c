"""Colour maps over delay and dimension, as in Krakovská et al., figures 2 and 3."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, MaxNLocator, NullFormatter

from phasecast.arraytypes import FloatArray, IntArray
from phasecast.plotting.canvas import panels


@dataclass(frozen=True, eq=False, kw_only=True)
class MapPicture:
    """Values as (dimensions, delays), and the cell to ring, as its delay and dimension."""

    label: str
    dimensions: IntArray
    delays: IntArray
    values: FloatArray
    may_be_logarithmic: bool
    marked: tuple[int | None, int | None] | None


def plot_maps(maps: Sequence[MapPicture]) -> Figure:
    figure, axes = panels(len(maps), height=2.7, width=8)
    for panel, found in zip(axes[:, 0], maps, strict=True):
        draw_map(panel, found)
    return figure


def draw_map(panel: Any, found: MapPicture) -> None:
    known = found.values[found.values > 0]
    low, high = (known.min(), max(np.quantile(known, 0.85), 1.01 * known.min())) if len(known) else (1, 2)
    logarithmic = found.may_be_logarithmic and high > 2 * low
    norm = LogNorm(low, high, clip=True) if logarithmic else Normalize(low, known.max(initial=high))
    mesh = panel.pcolormesh(found.delays, found.dimensions, np.maximum(found.values, low), norm=norm, shading="nearest")
    panel.set(facecolor="0.88", xlabel="delay (samples)", ylabel="dimension")
    bar = panel.figure.colorbar(mesh, label=found.label, format=FormatStrFormatter("%.3g"))
    if logarithmic:
        bar.set_ticks(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
        bar.ax.yaxis.set_minor_formatter(NullFormatter())
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    delay, dimension = np.meshgrid(*(np.linspace(*ends) for ends in (panel.get_xlim(), panel.get_ylim())))
    lines = panel.contour(
        delay,
        dimension,
        delay * dimension,
        MaxNLocator(6, integer=True).tick_values(0, 0.7 * (delay * dimension).max())[1:],
        colors="white",
        linewidths=0.7,
    )
    panel.clabel(lines, fmt="window %g", fontsize=7)
    if found.marked:
        panel.plot(*found.marked, "o", mfc="none", mec="red", mew=2, ms=10, scalex=False, scaley=False)
