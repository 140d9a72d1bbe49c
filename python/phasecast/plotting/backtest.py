"""Scores against lead."""

from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from phasecast.plotting.canvas import ACCENT, FORECAST, PAST, panels, plain

if TYPE_CHECKING:
    from phasecast.forecasting.backtesting import Backtest

_STYLES = {"mean": (PAST, ":"), "persistence": ("#999999", "--"), "linear": ("#009e73", "-"), "model": (ACCENT, "-")}


def plot_backtest(result: "Backtest") -> Figure:
    figure, ((error, crps, coverage),) = panels(1, 3, height=3, width=12, sharex=True)
    for panel, ours, baselines in ((error, result.error, result.baselines), (crps, result.crps, result.baseline_crps)):
        for name, values in baselines.items():
            panel.plot(
                result.leads, result.relative(values), color=_STYLES[name][0], ls=_STYLES[name][1], lw=1, label=name
            )
        panel.plot(result.leads, result.relative(ours), color=FORECAST, lw=2, label="phasecast")
        panel.set_ylim(0, min(panel.get_ylim()[1], 2.5))
    error.set_ylabel("RMS error (standard deviations)")
    crps.set_ylabel("CRPS (standard deviations)")
    coverage.plot(result.leads, result.coverage.reshape(len(result.leads), -1).mean(axis=1), color=FORECAST)
    coverage.axhline(result.level, color=PAST, ls=":")
    coverage.set(ylim=(0, 1.02), ylabel=f"held by the {result.level:.0%} band")
    coverage.yaxis.set_major_formatter(PercentFormatter(1))
    figure.supxlabel(f"lead ({result.recording.time_unit})", fontsize="medium")
    warnings = ", ".join(part.partition(":")[0] for part in result.verdict.split("; "))
    figure.legend(
        *error.get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False, title=plain(warnings)
    )
    return figure
