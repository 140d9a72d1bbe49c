"""From a predictor's raw paths to members that can be believed."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from phasecast.arraytypes import BoolArray, FloatArray
from phasecast.predictor import Predictor, Query
from phasecast.preparation.segment import Segment
from phasecast.preparation.training import Training

# A path this far beyond the data's range, as a share of that range, has left what the model knows.
_RUNAWAY = 0.75
# An ensemble with this share of the record's variance has no skill left, once its mean is the record's too.
_SATURATED = 0.85


@dataclass(frozen=True, eq=False)
class Calibration:
    """What held-back parts of the record said of a predictor's ensemble.

    Attributes
    ----------
    spread
        The factor on the predictor's own uncertainties.
    hazard
        The chance in each step that a member's dynamics fail it, and it takes to the record's long-run behaviour.
    lead_factors
        What remains to be done at each of the first leads, as a factor on the members' distance from their median.
    errors
        Mean squared errors in standardised variables, as (3, leads): the model's, the mean's and an autoregression's.

    Examples
    --------
    >>> import phasecast as pc
    >>> model = pc.fit(pc.systems.lorenz().simulate(600, noise=0.1), method="linear")
    >>> ours, mean, linear = model.calibration.errors
    >>> bool(ours[0] < mean[0])
    True
    """

    spread: float
    hazard: float
    lead_factors: FloatArray
    errors: FloatArray


def draw_members(
    predictor: Predictor, training: Training, calibration: Calibration, query: Query, count: int, seed: int
) -> FloatArray:
    """Possible future measurements, as (count, steps, variables)."""
    rng, steps = np.random.default_rng(seed), query.steps
    paths = predictor.members(query, count, calibration.spread, rng)
    long_run = long_run_paths(training, count, steps, rng)
    # Evenly spaced quantiles in a new order at each step keep the band's edges from trembling.
    levels = np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)])
    measured = paths + predictor.noise_sd * rng.permuted(np.broadcast_to(levels[:, None, None], paths.shape), axis=0)
    members = np.where(has_run_away(paths, training, query.past)[..., None], long_run, measured)
    window = max(round(training.cycle), 1)
    variance, signal = (
        moving_mean(values, window)
        for values in (members.var(axis=0).min(axis=1), (members.mean(axis=0) ** 2).mean(axis=1))
    )
    exhausted = np.maximum.accumulate(variance > _SATURATED + 5 * signal.clip(max=0.1))
    risk = np.cumsum(np.full(steps, calibration.hazard) + exhausted / window)
    endurance = -np.log((rng.permutation(count) + 0.5) / count)
    members = np.where((risk > endurance[:, None])[..., None], long_run, members)
    first = members[:, : len(calibration.lead_factors)]
    # The long-run spread needs no correction, so the factor fades as the ensemble nears it.
    fading = np.clip(1 - first.var(axis=0) / 0.6, 0, 1)
    first += (calibration.lead_factors[:steps, None] - 1) * fading * (first - np.median(first, axis=0))
    return members


def has_run_away(paths: FloatArray, training: Training, past: Segment | None = None) -> BoolArray:
    """For (paths, steps, variables), true from where each leaves the data's range on its way out of bounds."""
    low, high = training.extent.T
    if past is not None:
        low, high = np.fmin(low, np.fmin.reduce(past.values)), np.fmax(high, np.fmax.reduce(past.values))
    beyond = np.nan_to_num(np.maximum(low - paths, paths - high) / (high - low + 1e-9), nan=np.inf).max(axis=2)
    lost = np.maximum.accumulate(beyond > _RUNAWAY, axis=1)
    # Back to the last step that was inside the range.
    leaving = np.minimum.accumulate(((beyond > 0.1) | lost)[:, ::-1], axis=1)[:, ::-1]
    return leaving & lost[:, -1:]


def with_fallback(path: FloatArray, past: Segment, training: Training) -> FloatArray:
    """A point forecast that, if it runs away, instead sinks back to the record's mean."""
    lost = has_run_away(path[None], training, past)[0]
    if not lost.any():
        return path
    first = int(lost.argmax())
    last_good = path[first - 1] if first else np.nan_to_num(past.values[-1])
    decay = np.exp(-np.arange(1, len(path) - first + 1) / max(training.cycle / 4, 1))
    return np.vstack([path[:first], decay[:, None] * last_good])


def long_run_paths(training: Training, count: int, steps: int, rng: np.random.Generator) -> FloatArray:
    """Pieces of the record itself, from starts spread evenly over it."""
    record = np.concatenate(training.latest(max(50_000, round(100 * training.cycle))).filled())
    starts = ((rng.permutation(count) + rng.random(count)) * len(record) / count).astype(int)
    return record.take(starts[:, None] + np.arange(steps), axis=0, mode="wrap")


def moving_mean(values: FloatArray, window: int) -> FloatArray:
    """Centred, and shorter at the ends."""
    sums, steps = np.concatenate([[0], np.cumsum(values)]), np.arange(len(values))
    first, last = np.maximum(steps - window // 2, 0), np.minimum(steps + window // 2 + 1, len(values))
    return (sums[last] - sums[first]) / (last - first)
