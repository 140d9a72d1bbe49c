"""Scores of forecasts against what was observed."""

from collections.abc import Sequence

import numpy as np

from phasecast.arraytypes import FloatArray


def crps(members: FloatArray, observed: FloatArray) -> FloatArray:
    """The continuous ranked probability score, in the form that is fair to a small ensemble.

    The members lie along the first axis.
    """
    count = len(members)
    ranks = (2 * np.arange(count) - count + 1) / (count * (count - 1))
    # The ranks add up to zero, so taking one member from all changes nothing but the digits lost to an offset.
    half_mean_distance = np.einsum("m,m...->...", ranks, np.sort(members - members[:1], axis=0))
    return np.abs(members - observed).mean(axis=0) - half_mean_distance


def mean_by_lead(scores: FloatArray, observed: FloatArray) -> FloatArray:
    """Over the origins of (origins, leads, variables). A lead with no observation takes its neighbours' mean."""
    counts = np.isfinite(observed).sum(axis=0)
    means, leads = np.nansum(scores, axis=0) / np.maximum(counts, 1), np.arange(len(counts))
    for mean, seen in zip(means.T, counts.T > 0, strict=True):
        if seen.any():
            mean[:] = np.interp(leads, leads[seen], mean[seen])
    return means


def least_on_simplex(products: FloatArray, least: float) -> FloatArray:
    """Shares w that add up to one and make wᵀ products w least, each zero or at least `least`."""
    own_scores = np.abs(products.diagonal())
    scaled = products / max(own_scores.min(), 1e-9 * own_scores.max(), 1e-300) + 1e-9 * np.eye(len(products))
    kept = np.arange(len(products))
    while True:
        # With a multiplier for the sum, as the products need be positive only along the simplex.
        system = np.pad(scaled[np.ix_(kept, kept)], (0, 1), constant_values=1)
        system[-1, -1] = 0
        own = np.linalg.lstsq(system, np.eye(len(system))[-1])[0][:-1]
        if own.min() >= least or len(kept) == 1:
            break
        kept = np.delete(kept, own.argmin())
    shares = np.zeros(len(products))
    shares[kept] = own / own.sum()
    return shares


def middle_of(members: FloatArray) -> FloatArray:
    """The mean of the middle third. It estimates the median, and does not jump when two clusters trade places."""
    trimmed = len(members) // 3
    return np.asarray(np.sort(members, axis=0)[trimmed : len(members) - trimmed].mean(axis=0))


def crps_products(members: FloatArray, observed: FloatArray) -> FloatArray:
    """For (sources, members, ...), the P as (sources, sources, ...) for which a mixture's CRPS is wᵀ P w.

    The second half of each source's members may mirror the first, so a member is never compared with its twin.
    """
    sources, half = len(members), members.shape[1] // 2
    misses, distances = np.abs(members - observed).mean(axis=1), np.zeros((sources, sources, *observed.shape))
    shifts = [1, 2, half + 1, half + 2]
    for shift in shifts:
        others = np.roll(members, shift, axis=1)
        for source, own in enumerate(members):
            distances[source, source:] += np.abs(own - others[source:]).mean(axis=1) / len(shifts)
    for source in range(sources):
        distances[source:, source] = distances[source, source:]
    return np.asarray((misses[:, None] + misses - distances) / 2)


def weighted_quantiles(values: FloatArray, weights: FloatArray, levels: Sequence[float]) -> FloatArray:
    """Along the first axis."""
    order = values.argsort(axis=0)
    values, sums = (
        np.take_along_axis(values, order, axis=0),
        np.cumsum(np.take_along_axis(weights, order, axis=0), axis=0),
    )
    places = [(sums[:-1] < level * sums[-1]).sum(axis=0, keepdims=True) for level in levels]
    return np.concatenate([np.take_along_axis(values, place, axis=0) for place in places])
