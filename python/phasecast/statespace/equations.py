"""A polynomial flow in the data's own names and units."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray, IntArray
from phasecast.preparation.training import Training
from phasecast.statespace.basis import Basis
from phasecast.statespace.flow_dynamics import FlowDynamics
from phasecast.statespace.kalman_filter import KalmanFilter, WeightPosterior

_SUPERSCRIPTS = ("", "", "²", "³", "⁴")
# A longer equation is a fit, and no longer an explanation.
_MOST_TERMS = 12
# A term is kept beyond this many standard errors. Chosen on noisy Lorenz records, where it leaves a small spurious
# term in about one of ten.
_STANDARD_ERRORS = 4
# A term this small beside the largest comes from rounding and sampling, however sure the fit is of it.
_NEGLIGIBLE = 1e-5
_MOST_POINTS, _GRAM_RIDGE = 2000, 1e-9


@dataclass(frozen=True, eq=False)
class Equations:
    """d(variable)/dt = coefficients @ monomials.

    Attributes
    ----------
    names
        Of the variables, in the data's order.
    inputs
        The names of the known inputs that they may hold.
    powers
        For each monomial, from the lowest degree up, a row with the exponents of the variables and then the inputs.
    coefficients
        As (variables, monomials). Those that the data cannot tell from zero are zero.
    """

    names: tuple[str, ...]
    inputs: tuple[str, ...]
    powers: IntArray
    coefficients: FloatArray

    def __str__(self) -> str:
        return "\n".join(
            f"d{name}/dt = {self._sum(row)}" for name, row in zip(self.names, self.coefficients, strict=True)
        )

    def _sum(self, coefficients: FloatArray) -> str:
        text = ""
        for coefficient, exponents in zip(coefficients, self.powers, strict=True):
            if not coefficient:
                continue
            named = zip(self.names + self.inputs, exponents, strict=True)
            factors = [name + _SUPERSCRIPTS[power] for name, power in named if power]
            if text:
                text += " − " if coefficient < 0 else " + "
            elif coefficient < 0:
                text += "−"
            text += " ".join([f"{abs(coefficient):.4g}", *factors])
        return text or "0"


def equations_of(kalman: KalmanFilter, posterior: WeightPosterior, training: Training) -> Equations | None:
    """None unless a short polynomial in the measured variables leaves nothing but noise."""
    flow, standardisation = kalman.dynamics, training.standardisation
    if not isinstance(flow, FlowDynamics) or not flow.basis.is_polynomial or flow.has_nonlinear_sensors or flow.hidden:
        return None
    if not kalman.leaves_only_noise or flow.dimension != len(standardisation.columns):
        return None
    sources = [(standardisation, standardisation.columns)]
    if training.drive:
        sources.append((training.drive.standardisation, training.drive.columns))
    mean, scale = np.hstack([[own.mean[columns], own.scale[columns]] for own, columns in sources])
    if len(mean) != flow.basis.dimension:
        # The seasons drive it, and their waves have no names.
        return None
    powers, expansion = _undo_centring(flow.basis.powers, mean / scale)
    gram_root = _gram_root(flow.basis, training)
    weight_errors = posterior.parametrisation.weights(posterior.root)
    coefficients = np.empty((flow.dimension, len(powers)))
    for variable in range(flow.dimension):
        places = flow.layout.places(variable, flow.basis.monomial_terms)
        errors = _with_pruned_terms(weight_errors[:, places], gram_root)
        significant = _significant(kalman.weights[places] @ expansion, errors @ expansion)
        coefficients[variable] = significant * (scale[variable] / training.dt / (scale**powers).prod(axis=1))
    if np.count_nonzero(coefficients, axis=1).max() > _MOST_TERMS:
        return None
    variables = np.argsort(standardisation.columns)
    inputs = np.argsort(training.drive.columns) if training.drive else variables[:0]
    factors = np.r_[variables, flow.dimension + inputs]
    terms = np.array(sorted(range(len(powers)), key=lambda term: (powers[term].sum(), *-powers[term, factors])))
    every = [own.names[column] for own, columns in sources for column in columns]
    names = tuple(every[factor] for factor in factors)
    return Equations(
        names[: flow.dimension],
        names[flow.dimension :],
        powers[np.ix_(terms, factors)],
        coefficients[np.ix_(variables, terms)],
    )


def _gram_root(basis: Basis, training: Training) -> FloatArray:
    """The Cholesky factor of the terms' mean products over the record."""
    points = np.concatenate([np.hstack([segment.values, segment.inputs]) for segment in training.segments])
    design = basis(np.nan_to_num(points[:: len(points) // _MOST_POINTS + 1]))
    return np.linalg.cholesky(design.T @ design / len(design) + _GRAM_RIDGE * np.eye(len(basis))).astype(float)


def _with_pruned_terms(errors: FloatArray, gram_root: FloatArray) -> FloatArray:
    """The covariance root of one equation's weights, with rows that give every term the error of a typical one.

    A small term that was pruned in standardised coordinates leaves its work to others, which then look certain.
    """
    variance_per_term = ((errors @ gram_root) ** 2).sum() / max(errors.any(axis=0).sum(), 1)
    return np.vstack([errors, np.sqrt(variance_per_term) * np.linalg.inv(gram_root)])


def _undo_centring(powers: IntArray, shift: FloatArray) -> tuple[IntArray, FloatArray]:
    """The monomials of y, and the matrix that expands those of (y − shift) in them."""
    expanded: dict[tuple[int, ...], FloatArray] = {}
    for row, term in enumerate(powers.tolist()):
        for lower in itertools.product(*(range(power + 1) for power in term)):
            factor = math.prod(math.comb(p, k) * (-s) ** (p - k) for p, k, s in zip(term, lower, shift, strict=True))
            expanded.setdefault(lower, np.zeros(len(powers)))[row] = factor
    return np.array(list(expanded)), np.column_stack(list(expanded.values()))


def _significant(values: FloatArray, errors: FloatArray) -> FloatArray:
    """Zero the terms that the data cannot tell from zero, one at a time, updating the others as each goes."""
    kept = np.ones(len(values), bool)
    floor = _NEGLIGIBLE * np.abs(values).max()
    while kept.any():
        standard_errors = np.linalg.norm(errors, axis=0)
        certainty = np.where(kept, np.abs(values) / np.maximum(standard_errors, floor + 1e-300), np.inf)
        weakest = certainty.argmin()
        if certainty[weakest] > _STANDARD_ERRORS:
            break
        if standard_errors[weakest] > floor:
            along = errors[:, weakest] @ errors / standard_errors[weakest] ** 2
            values, errors = values - values[weakest] * along, errors - np.outer(errors[:, weakest], along)
        kept[weakest] = False
    return np.where(kept, values, 0.0)
