"""A polynomial flow written out in the data's own names and units."""

import itertools
import math

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.data.training import Training
from phasecast.learning.dynamics import FlowDynamics
from phasecast.learning.estimate import Estimate

_SUPERSCRIPTS = ("", "", "²", "³", "⁴")
_MOST_TERMS = 12


def written_out(estimate: Estimate, directions: FloatArray, training: Training) -> str | None:
    """One line for each variable; None unless a short polynomial in the measured variables explains the data."""
    flow, scaling = estimate.dynamics, training.scaling
    if not isinstance(flow, FlowDynamics) or len(flow.gaussians) or flow.bent_sensors or flow.dimension > flow.measured:
        return None
    if not estimate.explains_data:
        return None
    order, names = np.argsort(scaling.columns), scaling.coordinate_names
    mean, scale = scaling.mean[scaling.columns], scaling.scale[scaling.columns]
    powers, expansion = _undo_standardising(flow.powers, mean / scale)
    shape = (-1, flow.dimension, len(flow.powers))
    values, spreads = (estimate.weights_of(rows).reshape(shape) for rows in (estimate.unknowns, directions))
    sizes, root = _error_of_every_term(flow.powers, spreads, training)
    values = values @ expansion
    lines = []
    for variable in order:
        errors = np.vstack([spreads[:, variable], sizes[variable] * root])
        coefficients = _significant(values[0, variable], errors @ expansion)
        coefficients *= scale[variable] / training.dt / (scale**powers).prod(axis=1)
        kept = sorted(np.flatnonzero(coefficients), key=lambda term: (powers[term].sum(), *-powers[term, order]))
        if len(kept) > _MOST_TERMS:
            return None
        terms = [
            " ".join(
                [f"{coefficients[term]:+.4g}", *(names[k] + _SUPERSCRIPTS[p] for k in order if (p := powers[term, k]))]
            )
            for term in kept
        ]
        right = " ".join(f"{term[0].replace('-', '−')} {term[1:]}" for term in terms).removeprefix("+ ")
        lines.append(f"d{names[variable]}/dt = {'−' + right[2:] if right.startswith('−') else right or 0}")
    return "\n".join(lines)


def _error_of_every_term(
    powers: np.ndarray[tuple[int, ...], np.dtype[np.int32]], spreads: FloatArray, training: Training
) -> tuple[FloatArray, FloatArray]:
    """The fit's uncertainty, extended to the terms it pruned: a size for each equation, and a covariance root.

    A small term that was pruned in standardised coordinates leaves its work to others, which then look certain.
    """
    points = np.concatenate([stretch.values for stretch in training.stretches])
    points = np.nan_to_num(points[:: len(points) // 2000 + 1])
    design = np.column_stack([(points**term).prod(axis=1) for term in powers])
    factor = np.linalg.cholesky(design.T @ design / len(points) + 1e-9 * np.eye(len(powers)))
    variance = ((spreads @ factor) ** 2).sum(axis=(0, 2)) / np.maximum(spreads.any(axis=0).sum(axis=1), 1)
    return np.sqrt(variance), np.linalg.inv(factor)


def _undo_standardising(
    powers: np.ndarray[tuple[int, ...], np.dtype[np.int32]], shift: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The monomials of y, and the matrix that expands those of (y − shift) in them."""
    expanded: dict[tuple[int, ...], FloatArray] = {}
    for row, term in enumerate(powers.tolist()):
        for lower in itertools.product(*(range(power + 1) for power in term)):
            factor = math.prod(math.comb(p, k) * (-s) ** (p - k) for p, k, s in zip(term, lower, shift, strict=True))
            expanded.setdefault(lower, np.zeros(len(powers)))[row] = factor
    return np.array(list(expanded)), np.column_stack(list(expanded.values()))


def _significant(values: FloatArray, spreads: FloatArray) -> FloatArray:
    """Zero the terms that the data cannot tell from zero, one at a time, updating the others as each goes."""
    values, spreads, live = values.copy(), spreads.copy(), np.ones(len(values), bool)
    # A term that is tiny beside the largest comes from rounding and sampling, however sure the fit is of it.
    floor = 1e-5 * np.abs(values).max()
    while live.any():
        sizes = np.linalg.norm(spreads, axis=0)
        certainty = np.where(live, np.abs(values) / np.maximum(sizes, floor + 1e-300), np.inf)
        weakest = certainty.argmin()
        if certainty[weakest] > 4:
            break
        if sizes[weakest] > floor:
            along = spreads[:, weakest] @ spreads / sizes[weakest] ** 2
            values, spreads = values - values[weakest] * along, spreads - np.outer(spreads[:, weakest], along)
        live[weakest] = False
    return values * live
