"""Scores of forecasts against what was observed."""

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
