"""The one held-out score: from the predictors' CRPS in the folds, their shares and the fade to the long run.

The constants were tuned on the measured records and the skill benchmark together.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasecast import execution
from phasecast.arraytypes import BoolArray, FloatArray
from phasecast.evaluation.calibration import Calibration, interpolated
from phasecast.evaluation.held_out import Folds
from phasecast.evaluation.scores import crps_products, least_on_simplex, weighted_quantiles
from phasecast.evaluation.trials import Entry, Trial
from phasecast.predictor import Predictor
from phasecast.preparation.training import Training

# The leads are grouped up to these shares of the last.
_GROUP_ENDS = (0.03, 0.12, 0.4, 1.0)
# A group's shares are drawn this much to those of all the groups, among the sources within this factor of its best.
_POOLING, _POOLED_WITHIN = 0.3, 1.25
# Each source's own score counts this much more, which spreads the shares; and a share below the second is dropped.
_OWN_SCORE, _LEAST_SHARE = 0.1, 0.05
# A predictor is not worth its cost unless its share reaches this in some group.
_WORTH_KEEPING = 0.12
# An origin's scores are divided by this power of the best ones there, so that a few hard origins do not decide alone.
_LEVELLING, _BEST_ONES = 0.3, 3
# The factor at which the 90% band would have held is kept within these, and trusted to this power.
_FACTOR_RANGE, _FACTOR_TRUST = (0.35, 2.8), 0.5
# Nothing tests a predictor's own long run, which may settle outside the data or never pass their extremes. So if it
# has less than this skill left at the last leads, all its members have faded by this many times the last.
_LEAST_SKILL, _FADED_BY = 0.1, 2
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Weighing:
    """The outcome.

    Attributes
    ----------
    kept, overall_shares
        The predictors that earned a share, the most trusted first; and those shares, over all the leads together.
    scores
        Of every entry; infinite if it could not be tried.
    """

    kept: tuple[Predictor, ...]
    overall_shares: FloatArray
    calibration: Calibration
    scores: FloatArray


def weigh(entries: Sequence[Entry], baseline: Predictor, training: Training) -> Weighing | None:
    """None if the record is too short to hold any of it back. The baseline may be among the entries."""
    folds = Folds.of(training, max(own.shortest_past for own in (baseline, *(entry.predictor for entry in entries))))
    if folds is None:
        return None
    tried = execution.map_in_threads(lambda entry: Trial.of(entry, folds), entries)
    trials = list(filter(None, tried))
    if not trials:
        return None

    members, groups = np.array([*(trial.members for trial in trials), folds.long_run_members]), _lead_groups(folds)
    leads = np.array([np.average(folds.leads, weights=folds.lead_weights * group) for group in groups])
    shares, fade, skill = _shares(members, folds, groups)
    overall = np.array([folds.lead_weights @ group for group in groups]) @ shares
    order = [own for own in np.argsort(-overall, kind="stable").tolist() if shares[:, own].max() >= _WORTH_KEEPING]
    order = order or [int(overall.argmax())]
    among = shares[:, order] + _TINY * (np.arange(len(order)) == 0)
    among /= among.sum(axis=1, keepdims=True)

    members = members[[*order, -1]]
    by_lead = interpolated(leads, np.column_stack([among * (1 - fade[:, None]), fade]), folds.leads)
    weights = np.broadcast_to(by_lead.T[:, None, None, :, None], members.shape).reshape(-1, *members.shape[2:])
    members = members.reshape(weights.shape)
    linear = next((own for own in trials if own.entry.predictor is baseline), None) or Trial.of(Entry(baseline), folds)
    ours = np.average(members, axis=0, weights=weights)
    guesses = ours, folds.long_run_means, linear.members.mean(axis=0) if linear else ours
    calibration = Calibration(
        spreads=np.array([trials[own].spread for own in order]),
        leads=leads,
        shares=among,
        fade=fade,
        factors=_factors(members, weights, folds, groups),
        resting=np.array([trials[own].resting for own in order]),
        errors=np.array([folds.mean_over_origins((guess - folds.futures) ** 2) for guess in guesses]),
        keeps_fading=not training.inputs,
    )
    if skill < _LEAST_SKILL:
        calibration = calibration.faded_by(_FADED_BY * int(folds.leads[-1]))
    scores, kept_shares = np.array([trial.score if trial else np.inf for trial in tried]), overall[order] + _TINY
    kept = tuple(trials[own].entry.predictor for own in order)
    return Weighing(kept, kept_shares / kept_shares.sum(), calibration, scores)


def _lead_groups(folds: Folds) -> list[BoolArray]:
    share = folds.leads / folds.leads[-1]
    groups = [(share > first) & (share <= last) for first, last in itertools.pairwise((0, *_GROUP_ENDS))]
    return [group for group in groups if group.any()]


def _shares(members: FloatArray, folds: Folds, groups: list[BoolArray]) -> tuple[FloatArray, FloatArray, float]:
    """The predictors' shares and the fade that give the least CRPS in each group of leads; and the skill.

    The members are (sources, members, origins, leads, variables), with the long run last. The skill is the share of
    the long run's CRPS that the predictors remove in the last group.
    """
    products = np.nan_to_num(crps_products(members, folds.futures)).sum(axis=-1)
    by_origin = np.einsum("kkol,l->ko", products, folds.lead_weights).clip(_TINY)
    best = by_origin[np.argsort(np.log(by_origin).mean(axis=1))[:_BEST_ONES]].mean(axis=0)
    by_lead = np.einsum("ijol,o->ijl", products, folds.origin_weights / best**_LEVELLING)
    # Every lead counts alike, however small its errors.
    by_lead /= np.einsum("kkl->kl", by_lead).min(axis=0).clip(_TINY)
    grouped = np.array([by_lead @ (folds.lead_weights * group) for group in groups])
    scores = np.einsum("gkk->gk", grouped)[:, :-1]
    behind = scores / scores.min(axis=1, keepdims=True).clip(_TINY)
    spreading = grouped[:, :-1, :-1] + _OWN_SCORE * scores[:, None] * np.eye(scores.shape[1])
    shares = np.array([least_on_simplex(own, _LEAST_SHARE) for own in spreading])
    shares = (1 - _POOLING) * shares + _POOLING * shares.mean(axis=0) * (behind <= _POOLED_WITHIN)
    shares /= shares.sum(axis=1, keepdims=True)
    # The long run comes last, and gets only what it adds to the mixture of the others.
    pairs = np.zeros((len(groups), 2, len(members)))
    pairs[:, 0, :-1], pairs[:, 1, -1] = shares, 1
    fade = [least_on_simplex(pair @ own @ pair.T, _LEAST_SHARE)[1] for pair, own in zip(pairs, grouped, strict=True)]
    ours, long_run = np.diagonal(pairs[-1] @ grouped[-1] @ pairs[-1].T)
    # A member that has faded stays so.
    return shares, np.minimum.accumulate(fade[::-1])[::-1], float(1 - ours / max(long_run, _TINY))


def _factors(members: FloatArray, weights: FloatArray, folds: Folds, groups: list[BoolArray]) -> FloatArray:
    """On the mixture's spread, for each group and variable."""
    low, middle, high = weighted_quantiles(members, weights, [0.05, 0.5, 0.95])
    miss = np.nan_to_num(folds.futures - middle)
    needed = np.abs(miss) / (np.where(miss > 0, high - middle, middle - low) + _TINY)
    # A value at rest on its floor says nothing of the spread.
    counts = (miss != 0) * folds.origin_weights[:, None, None] + _TINY
    factors = []
    for group in groups:
        own, own_counts = (values[:, group].reshape(-1, needed.shape[2]) for values in (needed, counts))
        each = weighted_quantiles(own, own_counts, [0.9])[0].clip(*_FACTOR_RANGE)
        pooled = weighted_quantiles(own.ravel(), own_counts.ravel(), [0.9])[0].clip(*_FACTOR_RANGE)
        # One variable has few misses of its own, so all of them have half the say.
        factors.append(np.sqrt(each * pooled) ** _FACTOR_TRUST)
    return np.array(factors)
