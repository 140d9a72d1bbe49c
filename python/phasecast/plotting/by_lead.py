"""Scores against lead."""

from collections.abc import Mapping

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from phasecast.arraytypes import FloatArray
from phasecast.plotting.canvas import ACCENT, FORECAST, PAST, panels, plain

_STYLES = {
    "mean": {"color": PAST, "ls": ":", "lw": 1},
    "persistence": {"color": "#999999", "ls": "--", "lw": 1},
    "seasonal": {"color": "#cc79a7", "ls": "-.", "lw": 1},
    "linear": {"color": "#009e73", "lw": 1},
    "model": {"color": ACCENT, "lw": 1},
    "phasecast": {"color": FORECAST, "lw": 2},
}
# In standard deviations. Equations that blow up would flatten every other curve.
_HIGHEST_SHOWN = 2.5


def plot_backtest(
    *,
    leads: FloatArray,
    time_unit: str,
    errors: Mapping[str, FloatArray],
    crps: Mapping[str, FloatArray],
    coverage: FloatArray,
    level: float,
    title: str,
) -> Figure:
    figure, ((error_panel, crps_panel, coverage_panel),) = panels(1, 3, height=3, width=12, sharex=True)
    for panel, curves, score in ((error_panel, errors, "RMS error"), (crps_panel, crps, "CRPS")):
        for name, values in curves.items():
            panel.plot(leads, values, label=name, **_STYLES[name])
        panel.set(ylim=(0, min(panel.get_ylim()[1], _HIGHEST_SHOWN)), ylabel=f"{score} (standard deviations)")
    coverage_panel.plot(leads, coverage, color=FORECAST)
    coverage_panel.axhline(level, color=PAST, ls=":")
    coverage_panel.set(ylim=(0, 1.02), ylabel=f"held by the {level:.0%} band")
    coverage_panel.yaxis.set_major_formatter(PercentFormatter(1))
    figure.supxlabel(f"lead ({time_unit})", fontsize="medium")
    handles = error_panel.get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=6, frameon=False, title=plain(title))
    return figure
