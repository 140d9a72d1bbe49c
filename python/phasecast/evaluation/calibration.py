"""How a model's predictors are mixed, widened and given up."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray, IntArray


@dataclass(frozen=True, eq=False, kw_only=True)
class Calibration:
    """What forecasts of held-out parts of the record said of a model's predictors.

    Between its leads each table is interpolated, and beyond them it is level.

    Attributes
    ----------
    spreads
        For each predictor, the factor on its own uncertainties.
    leads
        Those that the next three are given at, counted from 1.
    shares
        Of each predictor in the members that have not faded, as (leads, predictors).
    fade
        The share of the members that follow only the record's long run. Past the last lead, the others go on fading
        at the same rate, if it `keeps_fading`.
    factors
        On the members' distance from their median, as (leads, variables).
    resting
        The height above a variable's floor below which a member is put on it, as (predictors, variables). It
        is infinite where a predictor misses a variable's rare events, which are then drawn from the long run.
    errors
        Mean squared errors in standardised variables at the leads that were scored, as (3, leads, variables): the
        model's, the mean's and an autoregression's.
    keeps_fading
        It does not with known inputs, which keep a stable system's errors from growing.

    Examples
    --------
    >>> import phasecast as pc
    >>> model = pc.fit(pc.systems.lorenz().simulate(600, noise=0.1), method="linear")
    >>> ours, mean, linear = model.calibration.errors
    >>> bool((ours[0] < mean[0]).all())
    True
    """

    spreads: FloatArray
    leads: FloatArray
    shares: FloatArray
    fade: FloatArray
    factors: FloatArray
    resting: FloatArray
    errors: FloatArray
    keeps_fading: bool = True

    @classmethod
    def neutral(cls, variables: int, spread: float = 1.0) -> "Calibration":
        """For one predictor that is taken at its word."""
        return cls(
            spreads=np.array([spread]),
            leads=np.ones(1),
            shares=np.ones((1, 1)),
            fade=np.zeros(1),
            factors=np.ones((1, variables)),
            resting=np.zeros((1, variables)),
            errors=np.zeros((3, 0, variables)),
        )

    def faded_by(self, lead: int) -> "Calibration":
        """With one more lead, at which only the long run is left."""
        return dataclasses.replace(
            self,
            leads=np.append(self.leads, lead),
            shares=np.vstack([self.shares, self.shares[-1]]),
            fade=np.append(self.fade, 1),
            factors=np.vstack([self.factors, np.ones(self.factors.shape[1])]),
        )

    def among(self, kept: IntArray) -> "Calibration":
        """For some of its predictors, which take over the shares of the rest."""
        shares = self.shares[:, kept] + 1e-12
        return dataclasses.replace(
            self, spreads=self.spreads[kept], shares=shares / shares.sum(axis=1)[:, None], resting=self.resting[kept]
        )

    @property
    def edges(self) -> FloatArray:
        """The shares added up, from 0 to 1, as (predictors + 1, leads)."""
        return np.vstack([np.zeros(len(self.leads)), np.cumsum(self.shares, axis=1).T[:-1], np.ones(len(self.leads))])

    def edges_at(self, steps: int) -> FloatArray:
        """The same at each step."""
        return interpolated(self.leads, self.edges.T, np.arange(1, steps + 1)).T

    def factors_at(self, steps: int) -> FloatArray:
        """As (steps, variables)."""
        return interpolated(self.leads, self.factors, np.arange(1, steps + 1))

    def fade_at(self, steps: int) -> FloatArray:
        """At each step."""
        leads = np.arange(1, steps + 1)
        later = 1 - (1 - self.fade[-1]) ** (leads / self.leads[-1] if self.keeps_fading else 1)
        return np.where(leads > self.leads[-1], later, np.interp(leads, self.leads, self.fade))


def interpolated(leads: FloatArray, table: FloatArray, at: IntArray) -> FloatArray:
    return np.column_stack([np.interp(at, leads, column) for column in table.T])
