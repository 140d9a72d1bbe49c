"""The forms of state-space model that are tried, and where the fit of each starts.

The priors and the other constants here were tuned on the measured rigs and on simulated ones.
"""

import dataclasses
import enum
import functools
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import BoolArray, FloatArray
from phasecast.preparation.rectified import Unfolded, unfolded
from phasecast.statespace.estimate import FIXED, Estimate
from phasecast.statespace.likelihood import FitData
from phasecast.statespace.ridge_dynamics import RidgeDynamics
from phasecast.statespace.subspace import LinearModel, Subspace

# The spread of a random ridge function's argument, and of its offset.
_ARGUMENT_SD, _OFFSET_SD = 0.7, 0.7
# How sharply the first ridge functions of some forms turn, for each standard deviation of what they act on.
_SATURATION, _RECTIFIER, _FRICTION, _STEP = 2.0, 10.0, 30.0, 4.0
# Steps lie within so many standard deviations of a rate.
_KNOTS = 1.3
# The ridge functions' weights in the state's rows share a prior, and so do those in the readings' rows.
_STATE_GROUP, _READING_GROUP = 0, 1
# The ridge functions that a model gains when it grows.
_ADDED = 4


class Structure(enum.Enum):
    """`INTEGRATING` has the variables as sums of a rate that does not depend on them, with friction on that rate."""

    GENERAL = enum.auto()
    INTEGRATING = enum.auto()
    RECTIFIED = enum.auto()


@dataclass(frozen=True, eq=False)
class Rig:
    """The data of a search, and the subspaces that all its forms start from."""

    data: FitData

    @functools.cached_property
    def runs(self) -> list[FloatArray]:
        return [segment.filled() for segment in self.data.segments]

    @functools.cached_property
    def inputs(self) -> list[FloatArray]:
        return [segment.inputs_on_grid() for segment in self.data.segments]

    @property
    def variables(self) -> int:
        return int(self.runs[0].shape[1])

    @functools.cached_property
    def of_values(self) -> Subspace:
        return Subspace.of(self.runs, self.inputs)

    @functools.cached_property
    def rate_scale(self) -> FloatArray:
        return np.asarray(np.concatenate([np.diff(run, axis=0) for run in self.runs]).std(axis=0).clip(1e-12))

    @functools.cached_property
    def of_rates(self) -> Subspace:
        rates = [np.diff(run, axis=0) / self.rate_scale for run in self.runs]
        return Subspace.of(rates, [own[:-1] for own in self.inputs])

    @functools.cached_property
    def signed(self) -> Unfolded | None:
        """Only a record of one variable is tried for being rectified."""
        is_tried = self.variables == 1 and self.inputs[0].size
        return unfolded([run[:, 0] for run in self.runs], self.inputs) if is_tried else None

    @functools.cached_property
    def of_signed_values(self) -> Subspace:
        assert self.signed
        return Subspace.of([run[:, None] for run in self.signed.runs], self.inputs)


@dataclass(frozen=True)
class Form:
    """`seed` picks the ridge functions' first directions."""

    order: int
    ridges: int
    structure: Structure = Structure.GENERAL
    seed: int = 0

    def unknowns(self, rig: Rig) -> int:
        terms = self.order + rig.inputs[0].shape[1] + 1
        return (self.order + rig.variables) * (terms + self.ridges) + self.ridges * terms

    def suits(self, rig: Rig) -> bool:
        if self.structure is Structure.INTEGRATING:
            return 0 < self.order - rig.variables <= rig.of_rates.highest_order
        return self.order <= rig.of_values.highest_order and (
            self.structure is Structure.GENERAL or bool(self.ridges and rig.signed)
        )

    def first_estimate(self, rig: Rig) -> Estimate:
        order, rng = self.order, np.random.default_rng([self.order, self.ridges, self.seed])
        if self.structure is Structure.INTEGRATING:
            return _integrating(
                rig.of_rates.linear_model(order - rig.variables),
                rig.rate_scale,
                self.ridges,
                rng,
                spaced=self.seed % 2 == 1,
            )
        if self.structure is Structure.RECTIFIED:
            assert rig.signed
            return _rectified(rig.of_signed_values.linear_model(order), rig.signed.floor, self.ridges, rng)
        draft = _Draft.of(rig.of_values.linear_model(order), self.ridges, rng)
        if self.ridges and self.seed % 2:
            # A hinge on one variable, a standard deviation out, as where a tank overflows.
            draft.directions[-1] = _SATURATION * draft.mixing[order + self.seed // 2 % rig.variables, : -self.ridges]
            draft.directions[-1, -1] += _SATURATION * rng.choice([-1, 1])
        return draft.estimate()


@dataclass(eq=False, kw_only=True)
class _Draft:
    """M and V of `RidgeDynamics`, which of their entries are free, and the prior precision of V's."""

    linear: LinearModel
    mixing: FloatArray
    directions: FloatArray
    free_mixing: BoolArray
    free_directions: BoolArray
    direction_precision: FloatArray
    sigmoids: int

    @classmethod
    def of(cls, linear: LinearModel, ridges: int, rng: np.random.Generator) -> "_Draft":
        """With ridge functions in random directions, which have no effect as yet."""
        mixing, terms = np.pad(linear.weights, ((0, 0), (0, ridges))), linear.weights.shape[1]
        directions = rng.standard_normal((ridges, terms)) * _ARGUMENT_SD / np.sqrt(terms - 1)
        directions[:, -1] = _OFFSET_SD * rng.standard_normal(ridges)
        return cls(
            linear=linear,
            mixing=mixing,
            directions=directions,
            free_mixing=np.ones(mixing.shape, bool),
            free_directions=np.ones(directions.shape, bool),
            direction_precision=np.ones(directions.shape),
            sigmoids=(ridges + 1) // 2,
        )

    def sharpen(self, ridge: int, direction: FloatArray, sharpness: float) -> None:
        self.directions[ridge], self.direction_precision[ridge] = sharpness * direction, sharpness**-2

    def estimate(self) -> Estimate:
        order, (ridges, terms) = len(self.linear.process_variance), self.directions.shape
        groups = np.full(self.mixing.shape, FIXED)
        groups[:order, terms:], groups[order:, terms:] = _STATE_GROUP, _READING_GROUP
        free = np.flatnonzero(np.append(self.free_mixing, self.free_directions))
        dynamics = RidgeDynamics(
            order=order,
            inputs=terms - order - 1,
            measured=len(self.linear.noise_variance),
            sigmoids=self.sigmoids,
            hinges=ridges - self.sigmoids,
        )
        return Estimate(
            dynamics=dynamics,
            free=free,
            mixing=(),
            unknowns=np.append(self.mixing, self.directions)[free],
            prior_precision=np.append(np.ones(self.mixing.shape), self.direction_precision)[free],
            groups=np.append(groups, np.full(self.directions.shape, FIXED))[free],
            process_variance=self.linear.process_variance,
            noise_variance=self.linear.noise_variance,
        )


def _rectified(signed: LinearModel, floor: float, ridges: int, rng: np.random.Generator) -> Estimate:
    """The last ridge function gives the size of what the linear model reads."""
    draft = _Draft.of(signed, ridges, rng)
    draft.sigmoids = ridges // 2
    draft.sharpen(-1, signed.weights[-1], _RECTIFIER)
    draft.mixing[-1] = 0
    draft.mixing[-1, [-ridges - 1, -1]] = floor + 1 / _RECTIFIER, 1 / _RECTIFIER
    return draft.estimate()


def _integrating(
    rates: LinearModel, scale: FloatArray, ridges: int, rng: np.random.Generator, *, spaced: bool
) -> Estimate:
    """The last entries of the state are the variables, and the first ridge functions are the signs of their rates.

    If they are `spaced`, the others are steps along those rates, which can follow any curve of friction.
    """
    inner, variables = len(rates.process_variance), len(scale)
    order, sums = inner + variables, slice(inner, inner + variables)
    weights = np.pad(np.insert(rates.weights, [inner] * variables, 0, axis=1), ((0, variables), (0, 0)))
    unit_rates = weights[sums].copy()
    weights[sums] *= scale[:, None]
    weights[order:, sums] = np.eye(variables)
    # A rate's residual is either a true change, or the noise of the two values that it is from.
    left = rates.noise_variance * scale**2 / 2
    draft = _Draft.of(LinearModel(weights, np.r_[rates.process_variance, left], left), ridges, rng)
    draft.free_mixing[:, sums] = draft.free_mixing[order:] = False
    draft.free_mixing[order:, sums] = np.eye(variables)
    draft.free_directions[:, sums] = False
    # Friction does not depend on the inputs, but any other ridge function may.
    draft.free_directions[: ridges if spaced else variables, order:-1] = False
    for variable in range(min(variables, draft.sigmoids)):
        draft.sharpen(variable, unit_rates[variable], _FRICTION)
    if spaced:
        draft.sigmoids = ridges
        for ridge, knot in enumerate(np.sort(rng.uniform(-_KNOTS, _KNOTS, max(ridges - variables, 0))), variables):
            draft.sharpen(ridge, unit_rates[ridge % variables], _STEP)
            draft.directions[ridge, -1] -= _STEP * knot
    return draft.estimate()


def with_more_ridges(estimate: Estimate, rng: np.random.Generator) -> Estimate:
    """With further sigmoids and hinges of no effect as yet, parallel to the ridge functions that do most."""
    old = estimate.dynamics
    assert isinstance(old, RidgeDynamics)
    outputs, terms, ridges = old.order + old.measured, old.order + old.inputs + 1, old.sigmoids + old.hinges

    def tables(values: FloatArray) -> tuple[FloatArray, FloatArray]:
        whole = np.zeros(old.layout.size)
        whole[estimate.free] = values
        return whole[: -ridges * terms].reshape(outputs, -1), whole[-ridges * terms :].reshape(ridges, terms)

    mixing, directions = tables(estimate.unknowns)
    effect = np.linalg.norm(mixing[:, terms:], axis=0) * np.linalg.norm(directions[:, :-1], axis=1).clip(max=1) ** 2
    strongest = np.argsort(-effect, kind="stable")[np.arange(_ADDED) % min(ridges, 2)]
    # Half the new ones go before the old, as sigmoids, and half after them.
    sources = np.r_[strongest[: _ADDED // 2], :ridges, strongest[_ADDED // 2 :]]
    is_new = np.r_[np.ones(_ADDED // 2, bool), np.zeros(ridges, bool), np.ones(_ADDED // 2, bool)]

    def grown(values: FloatArray) -> tuple[FloatArray, FloatArray]:
        mixing, directions = tables(values)
        return mixing[:, np.r_[:terms, terms + sources]], directions[sources]

    mixing, directions = grown(estimate.unknowns)
    mixing[:, terms:][:, is_new] = 0
    sizes = np.linalg.norm(directions[is_new, :-1], axis=1, keepdims=True)
    directions[is_new] *= np.exp(rng.standard_normal((_ADDED, 1)) / 2) / np.sqrt(sizes.clip(1e-3))
    directions[is_new, -1] += _OFFSET_SD * rng.standard_normal(_ADDED)
    free = np.flatnonzero(np.append(*grown(np.ones(len(estimate.free)))))
    return dataclasses.replace(
        estimate,
        dynamics=dataclasses.replace(old, sigmoids=old.sigmoids + _ADDED // 2, hinges=old.hinges + _ADDED // 2),
        free=free,
        unknowns=np.append(mixing, directions)[free],
        prior_precision=np.append(*grown(estimate.prior_precision))[free],
        groups=np.append(*grown(estimate.groups.astype(float)))[free].astype(int),
    )
