"""Angles that keep to one direction, as the wind or a pendulum does, but now and then slip by a whole turn.

Unwrapped, each slip would look like a lasting shift of level. So they are wrapped about that direction instead, and
the record is cut where they slip.
"""

import numpy as np

from phasecast.arraytypes import BoolArray, FloatArray
from phasecast.preparation.domain import Domain

# An angle keeps to a direction if its mean cosine from it is this much, with this many samples for each slip.
_LEAST_COSINE, _SAMPLES_PER_SLIP = 0.5, 50


def mean_directions(values: FloatArray, domain: Domain) -> FloatArray:
    """For each column; zero if it is no angle."""
    directions = np.zeros(values.shape[1])
    for column in np.flatnonzero(domain.turn):
        radians = 2 * np.pi / domain.turn[column]
        directions[column] = np.angle(np.nansum(np.exp(1j * radians * values[:, column]))) / radians
    return domain.wrapped(directions)


def steadied(values: FloatArray, domain: Domain, directions: FloatArray) -> FloatArray:
    """The unwrapped rows of one run, with each angle that keeps to its direction within half a turn of that."""
    if not domain.turn.any():
        return values
    values, turns = np.array(values), domain.whole_turns(values, directions - domain.turn / 2)
    for column in np.flatnonzero(domain.turn):
        known = np.isfinite(values[:, column])
        cosines = np.cos(2 * np.pi * (values[known, column] - directions[column]) / domain.turn[column])
        count = np.count_nonzero(np.diff(turns[known, column]))
        if cosines.sum() > _LEAST_COSINE * known.sum() and count * _SAMPLES_PER_SLIP <= known.sum():
            values[:, column] -= turns[:, column]
    return values


def slips_in(values: FloatArray, domain: Domain) -> BoolArray:
    """For each of the steadied rows, whether an angle has just slipped."""
    slipped = np.zeros(len(values), bool)
    for column in np.flatnonzero(domain.turn):
        known = np.flatnonzero(np.isfinite(values[:, column]))
        slipped[known[1:]] |= np.abs(np.diff(values[known, column])) > domain.turn[column] / 2
    return slipped
