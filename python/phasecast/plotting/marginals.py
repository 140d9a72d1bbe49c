"""Densities over time, as in McGowan et al., figure 5."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray

from phasecast.arraytypes import FloatArray
from phasecast.plotting.canvas import ACCENT, FORECAST, PAST, panels, plain

_FRAMES = 60


@dataclass(frozen=True, eq=False, kw_only=True)
class MarginalPicture:
    """One variable's mass, as (steps, bins), and its value on one trajectory."""

    name: str
    time_name: str
    t: NDArray[Any]
    edges: FloatArray
    mass: FloatArray
    trajectory: FloatArray


def plot_density(marginal: MarginalPicture, slices: Sequence[int], title: str) -> Figure:
    figure, axes = panels(1, 1 + len(slices), height=3.2, width=11, sharey=True, width_ratios=[6] + [1] * len(slices))
    draw_density(axes[0, 0], marginal)
    for panel, step in zip(axes[0, 1:], slices, strict=True):
        axes[0, 0].axvline(marginal.t[step - 1], color="white", lw=0.7, ls=":")
        draw_slice(panel, marginal, step)
    figure.suptitle(title, fontsize="medium", color=PAST)
    return figure


def animate_density(marginal: MarginalPicture, path: Path) -> None:
    figure, ((over_time, moving),) = panels(1, 2, height=3, sharey=True, width_ratios=[4, 1])
    draw_density(over_time, marginal)
    cursor, writer = over_time.axvline(marginal.t[0], color="white", lw=0.8), PillowWriter(fps=10)
    with writer.saving(figure, path, dpi=70):
        for step in np.unique(np.linspace(1, len(marginal.t), _FRAMES).astype(int)):
            cursor.set_xdata([marginal.t[step - 1]] * 2)
            moving.clear()
            draw_slice(moving, marginal, step)
            moving.set_ylim(*marginal.edges[[0, -1]])
            writer.grab_frame()
            figure.set_layout_engine("none")


def draw_density(panel: Any, marginal: MarginalPicture) -> None:
    middles = (marginal.edges[1:] + marginal.edges[:-1]) / 2
    # Late, broad densities would vanish on the scale of the first sharp ones.
    norm = PowerNorm(0.5, 0, max(np.median(marginal.mass.max(axis=1)), 1e-12))
    panel.pcolormesh(marginal.t, middles, marginal.mass.T, norm=norm, cmap="magma", shading="nearest", rasterized=True)
    panel.plot(marginal.t, marginal.trajectory, color="#7fdbff", lw=1)
    panel.set(xlabel=plain(marginal.time_name), ylabel=plain(marginal.name), ylim=marginal.edges[[0, -1]])


def draw_slice(panel: Any, marginal: MarginalPicture, step: int) -> None:
    panel.stairs(marginal.mass[step - 1], marginal.edges, orientation="horizontal", fill=True, color=FORECAST)
    panel.axhline(marginal.trajectory[step - 1], color=ACCENT, lw=1)
    panel.set_xticks([])
    panel.set_xlabel(f"step {step}")
