"""Densities over time, as in McGowan et al., figure 5."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from phasecast import checks
from phasecast.errors import InputError
from phasecast.plotting.canvas import ACCENT, FORECAST, PAST, panels, plain

if TYPE_CHECKING:
    from phasecast.transfer.density import Density

_FRAMES = 60


def plot_density(density: "Density", variable: int | str, slices: Sequence[int] | None) -> Figure:
    steps = len(density.t)
    chosen = sorted({max(steps * k // 4, 1) for k in (1, 2, 3)}) if slices is None else checks.wholes("slices", slices)
    if max(chosen) > steps:
        raise InputError(f"slices count steps, and there are only {steps}.")
    figure, axes = panels(1, 1 + len(chosen), height=3.2, width=11, sharey=True, width_ratios=[6] + [1] * len(chosen))
    draw_density(axes[0, 0], density, variable)
    for panel, step in zip(axes[0, 1:], chosen, strict=True):
        axes[0, 0].axvline(density.t[step - 1], color="white", lw=0.7, ls=":")
        draw_slice(panel, density, variable, step)
    figure.suptitle(density.describe()["lost mass"], fontsize="medium", color=PAST)
    return figure


def animate_density(density: "Density", variable: int | str, path: Path) -> None:
    figure, ((over_time, moving),) = panels(1, 2, height=3, sharey=True, width_ratios=[4, 1])
    draw_density(over_time, density, variable)
    cursor, writer = over_time.axvline(density.t[0], color="white", lw=0.8), PillowWriter(fps=10)
    with writer.saving(figure, path, dpi=70):
        for step in np.unique(np.linspace(1, len(density.t), _FRAMES).astype(int)):
            cursor.set_xdata([density.t[step - 1]] * 2)
            moving.clear()
            draw_slice(moving, density, variable, step)
            moving.set_ylim(*density.edges(variable)[[0, -1]])
            writer.grab_frame()
            figure.set_layout_engine("none")


def draw_density(panel: Any, density: "Density", variable: int | str) -> None:
    edges, marginal, axis = density.edges(variable), density.marginal(variable), density.axis(variable)
    # Late, broad densities would vanish on the scale of the first sharp ones.
    norm = PowerNorm(0.5, 0, max(np.median(marginal.max(axis=1)), 1e-12))
    panel.pcolormesh(
        density.t, (edges[1:] + edges[:-1]) / 2, marginal.T, norm=norm, cmap="magma", shading="nearest", rasterized=True
    )
    panel.plot(density.t, density.trajectory[:, axis], color="#7fdbff", lw=1)
    panel.set(xlabel=plain(density.time_name), ylabel=plain(density.names[axis]), ylim=edges[[0, -1]])


def draw_slice(panel: Any, density: "Density", variable: int | str, step: int) -> None:
    mass = density.marginal(variable)[step - 1]
    panel.stairs(mass, density.edges(variable), orientation="horizontal", fill=True, color=FORECAST)
    panel.axhline(density.trajectory[step - 1, density.axis(variable)], color=ACCENT, lw=1)
    panel.set_xticks([])
    panel.set_xlabel(f"step {step}")
