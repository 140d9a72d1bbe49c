"""The scores of a backtest, and how they are shown."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phasecast.arraytypes import FloatArray
from phasecast.data.recording import Recording
from phasecast.evaluation.findings import Finding, verdict_of
from phasecast.reporting import topics

_PRINTED_LEADS = 4
# A column whose spread is below this share of its mean differs from a constant only through rounding.
_ROUNDING = 1e-14


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Backtest:
    """What `pc.backtest` gives: scores by lead, in the data's units and shaped like a forecast's values.

    They stop where the record does.

    Attributes
    ----------
    recording
        The data.
    origins
        The time of the last known row at each origin.
    forecasts, observed
        As (origins, leads, variables). What was not observed is NaN.
    error
        The root mean squared error.
    coverage, level
        The share of measurements inside the band, and the share that it should hold.
    crps
        The ensemble's continuous ranked probability score.
    baselines, baseline_crps
        The same error and score for "mean", "persistence", "linear"; "seasonal", the value a season earlier, if
        the record has seasons; and "model", if equations were given.
    findings
        The verdict as data. Each finding has a `kind`, such as "drifting", and the facts behind it.

    Examples
    --------
    >>> import phasecast as pc
    >>> result = pc.backtest(pc.systems.lorenz().simulate(600, noise=0.1), 10, fits=1, method="linear")
    >>> result.forecasts.shape, result.error.shape, list(result.baselines)
    ((20, 10, 3), (10, 3), ['mean', 'persistence', 'linear'])
    """

    recording: Recording
    origins: NDArray[Any]
    forecasts: FloatArray
    observed: FloatArray
    error: FloatArray
    coverage: FloatArray
    level: float
    crps: FloatArray
    baselines: dict[str, FloatArray]
    baseline_crps: dict[str, FloatArray]
    findings: tuple[Finding, ...]

    @property
    def verdict(self) -> str:
        """The warnings that apply, each with its reason; empty if none does.

        They are "too short", "not predictable", "no better than linear", "drifting" and "starting outside the range
        seen".
        """
        return verdict_of(self.findings)

    @property
    def leads(self) -> FloatArray:
        """How far ahead each row of the scores is, in the data's units of time."""
        return self.recording.dt * np.arange(1, len(self.error) + 1, dtype=np.float64)

    def relative(self, error: FloatArray) -> FloatArray:
        """An error by lead, as the root mean square over the variables in standard deviations."""
        runs = self.recording.outputs.runs
        spread = np.nanstd(np.concatenate(runs), axis=0)
        varies = spread > _ROUNDING * np.abs(np.nanmean(runs[0], axis=0))
        return np.sqrt(np.mean((error.reshape(len(error), -1)[:, varies] / spread[varies]) ** 2, axis=1))

    def to_frame(self) -> Any:
        """The scores as a table.

        Returns
        -------
        pandas.DataFrame
            Indexed by lead, with a column for each variable and score.

        Examples
        --------
        >>> import phasecast as pc
        >>> result = pc.backtest(pc.systems.lorenz().simulate(600, noise=0.1)[:, 0], 10, fits=1, method="linear")
        >>> list(result.to_frame())[:4]
        ['x error', 'x coverage', 'x CRPS', 'x mean error']
        """
        import pandas as pd

        scores = {"error": self.error, "coverage": self.coverage, "CRPS": self.crps}
        scores |= {f"{name} error": error for name, error in self.baselines.items()}
        scores |= {f"{name} CRPS": crps for name, crps in self.baseline_crps.items()}
        table = np.stack(list(scores.values()), axis=-1).reshape(len(self.error), -1)
        columns = [f"{name} {score}" for name in self.recording.output_names for score in scores]
        return pd.DataFrame(table, pd.Index(self.leads, name="lead"), columns)

    def plot(self) -> Any:
        """Draw the error, the CRPS and the coverage against the lead.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import phasecast as pc
        >>> result = pc.backtest(pc.systems.lorenz().simulate(600, noise=0.1), 10, fits=1, method="linear")
        >>> result.plot().savefig("backtest.png")
        """
        from phasecast.plotting.by_lead import plot_backtest

        def curves(ours: FloatArray, baselines: dict[str, FloatArray]) -> dict[str, FloatArray]:
            return {name: self.relative(score) for name, score in (baselines | {"phasecast": ours}).items()}

        return plot_backtest(
            leads=self.leads,
            time_unit=self.recording.time_unit,
            errors=curves(self.error, self.baselines),
            crps=curves(self.crps, self.baseline_crps),
            coverage=self._mean_coverage,
            level=self.level,
            title=", ".join(finding.kind for finding in self.findings),
        )

    def describe(self) -> dict[str, str]:
        """The print's text by topic: the errors and the coverage at a few leads, and the verdict."""
        shown = np.unique(np.geomspace(1, len(self.error), _PRINTED_LEADS).round().astype(int)) - 1
        errors = {"phasecast": self.error} | self.baselines
        rows = {"steps ahead": [f"{lead + 1}" for lead in shown]}
        rows |= {name: [f"{value:.3f}" for value in self.relative(error)[shown]] for name, error in errors.items()}
        rows[f"{self.level:.0%} band held"] = [f"{share:.0%}" for share in self._mean_coverage[shown]]
        return {
            "data": self.recording.summary(),
            "backtest": f"{len(self.origins)} origins; root mean squared errors in standard deviations",
            **{name: "".join(f"{cell:<9}" for cell in cells) for name, cells in rows.items()},
            "verdict": self.verdict or "no warnings",
        }

    def __repr__(self) -> str:
        return topics(self.describe())

    @property
    def _mean_coverage(self) -> FloatArray:
        return self.coverage.reshape(len(self.error), -1).mean(axis=1)
