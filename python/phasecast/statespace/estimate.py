"""Dynamics with their unknowns, priors and variances: everything that a fit adjusts."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import BoolArray, FloatArray, IntArray
from phasecast.statespace.dynamics import Dynamics
from phasecast.statespace.kalman_filter import KalmanFilter
from phasecast.statespace.layout import Mixing, Parametrisation

#: The group of an unknown that has a prior of its own, and that the fit may prune.
PRUNABLE = -1
#: That of one whose prior stays as it is.
FIXED = -2
# A refit offers pruned monomials again only if there are at most this many in all, as each costs time.
_MOST_REOPENED = 400
# Their prior precision times the largest squared weight: broad enough for a term a hundredth of its size.
_REOPENED_PRECISION = 1e4


@dataclass(frozen=True, eq=False, kw_only=True)
class OutputGuess:
    """Where the fit of one output starts. The first four have an entry for each term that it uses.

    Attributes
    ----------
    terms
        Of the output's basis, in increasing order.
    mixing
        As for the weights, but with each run given by its first term.
    """

    terms: IntArray
    unknowns: FloatArray
    prior_precision: FloatArray
    groups: IntArray
    mixing: Mixing = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimate:
    """One point of a fit.

    Attributes
    ----------
    free, mixing
        As in `Parametrisation`.
    prior_precision, groups
        For each unknown. Those with the same number in `groups` share their precision.
    process_variance, noise_variance
        As in `KalmanFilter`.
    evidence, scored
        The logarithm of the marginal likelihood, by Laplace's approximation, and the number of measurements that
        it is of. Until a fit has succeeded it is minus infinity.
    """

    dynamics: Dynamics
    free: IntArray
    mixing: Mixing
    unknowns: FloatArray
    prior_precision: FloatArray
    groups: IntArray
    process_variance: FloatArray
    noise_variance: FloatArray
    evidence: float = -np.inf
    scored: int = 1

    @classmethod
    def from_guesses(
        cls,
        dynamics: Dynamics,
        guesses: Sequence[OutputGuess],
        *,
        process_variance: FloatArray,
        noise_variance: FloatArray,
    ) -> "Estimate":
        """From a guess for each output in turn."""
        layout = dynamics.layout
        mixing = tuple(
            (int(layout.places(output, np.array(term))), matrix)
            for output, guess in enumerate(guesses)
            for term, matrix in guess.mixing
        )
        return cls(
            dynamics=dynamics,
            free=np.concatenate([layout.places(output, guess.terms) for output, guess in enumerate(guesses)]),
            mixing=mixing,
            unknowns=np.concatenate([guess.unknowns for guess in guesses]),
            prior_precision=np.concatenate([guess.prior_precision for guess in guesses]),
            groups=np.concatenate([guess.groups for guess in guesses]),
            process_variance=process_variance,
            noise_variance=noise_variance,
        )

    @property
    def parametrisation(self) -> Parametrisation:
        return Parametrisation(self.dynamics.layout, self.free, self.mixing)

    @functools.cached_property
    def kalman(self) -> KalmanFilter:
        weights = self.parametrisation.weights(self.unknowns)
        return KalmanFilter(self.dynamics, weights, self.process_variance, self.noise_variance)

    def keeping(self, kept: BoolArray) -> "Estimate":
        return dataclasses.replace(
            self,
            free=self.free[kept],
            unknowns=self.unknowns[kept],
            prior_precision=self.prior_precision[kept],
            groups=self.groups[kept],
        )

    def reopened(self) -> "Estimate":
        """With the monomials that were pruned on offer again, for more data to judge."""
        monomials = self.dynamics.monomial_weights
        if not 0 < len(monomials) <= _MOST_REOPENED:
            return self
        free = np.union1d(self.free, monomials)
        unknowns, precision, groups = np.zeros(len(free)), np.full(len(free), np.inf), np.full(len(free), PRUNABLE)
        known = np.searchsorted(free, self.free)
        unknowns[known], precision[known], groups[known] = self.unknowns, self.prior_precision, self.groups
        broad = _REOPENED_PRECISION / (self.kalman.weights[monomials] ** 2).max(initial=1e-12)
        precision = np.where(groups == PRUNABLE, precision.clip(max=broad), precision)
        return dataclasses.replace(self, free=free, unknowns=unknowns, prior_precision=precision, groups=groups)
