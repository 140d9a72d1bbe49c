"""The held-out score, and the mixture that it sets."""

import dataclasses

import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose
from phasecast.evaluation.calibration import Calibration
from phasecast.evaluation.ensemble import Ensemble
from phasecast.evaluation.held_out import Folds, leads_worth_judging
from phasecast.evaluation.long_run import long_runs_of
from phasecast.evaluation.scores import crps, crps_products, least_on_simplex, weighted_quantiles
from phasecast.evaluation.trials import Entry
from phasecast.evaluation.weighing import weigh
from scipy.optimize import minimize
from scipy.signal import lfilter
from seeds import median_over_seeds


def test_a_mixtures_crps_is_quadratic_in_its_shares(rng):
    members = rng.standard_normal((2, 3000, 4)) * [[[1]], [[3]]] + [[[0]], [[2]]]
    observed, shares = rng.standard_normal(4), np.array([0.75, 0.25])
    pooled = np.concatenate([members[0], members[1, :1000]])
    assert_allclose(
        np.einsum("i,ijk,j->k", shares, crps_products(members, observed), shares), crps(pooled, observed), atol=0.05
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_least_on_the_simplex_is_nearly_scipys(seed):
    errors = np.random.default_rng(seed).standard_normal((5, 30)) + np.linspace(0, 1, 5)[:, None]
    products = errors @ errors.T
    best = minimize(
        lambda w: w @ products @ w,
        np.full(5, 0.2),
        bounds=[(0, 1)] * 5,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
    )
    shares = least_on_simplex(products, 0)
    assert shares.min() >= 0
    assert (shares.sum(), shares @ products @ shares) == pytest.approx((1, best.fun), rel=1e-3)


def test_weighted_quantiles_are_numpys(rng):
    values, weights, levels = rng.standard_normal((50, 3)), rng.random((50, 3)), [0.05, 0.5, 0.9]
    expected = np.quantile(values, levels, axis=0, weights=weights, method="inverted_cdf")
    assert_allclose(weighted_quantiles(values, weights, levels), expected)


class Told:
    """Knows the record's future, with an error of its own at each lead and place. It never learns."""

    shortest_past, memory, noise_sd = 1, 1, np.zeros(1)

    def __init__(self, training, error, claimed=1.0):
        self.truth, self.error, self.claimed = training.segments[0].values, error, claimed

    def members(self, query, count, spread, rng):
        now = int(query.past.positions[-1])
        future = self.truth.take(np.arange(now + 1, now + 1 + query.steps), axis=0, mode="clip")
        size = self.error(np.arange(query.steps)[:, None], now / len(self.truth))
        drawn = rng.standard_normal((count + 1, query.steps, 1))
        return future + size * (drawn[0] + self.claimed * spread * drawn[1:])

    def refit(self, training):
        return self


def training_of(values):
    return pc.fit(values, method="linear").training


def test_shares_spreads_and_the_fade_follow_the_scores_by_lead(rng):
    training = training_of(rng.standard_normal(1200))
    early = Told(training, lambda lead, _: np.where(lead < 4, 0.01, 5), claimed=0.4)
    later = Told(training, lambda lead, _: np.where(lead < 12, 0.1, 5))
    found = weigh([Entry(early, 1.0), Entry(later)], later, training)
    shares = found.calibration.shares[:, [found.kept.index(early), found.kept.index(later)]]
    assert shares[0, 0] > 0.9
    assert shares[1, 1] > 0.9
    assert found.calibration.fade[0] < 0.05 < 0.8 < found.calibration.fade[-1]
    modest = Told(training, lambda lead, _: 0.1 + 0 * lead, claimed=2.5)
    assert weigh([Entry(modest, 1.0)], modest, training).calibration.spreads == pytest.approx([0.4])


@pytest.mark.parametrize(("error", "fades"), [(0.1, False), (1.0, True)])
def test_past_the_folds_only_a_predictor_with_skill_left_is_followed(error, fades, rng):
    training = training_of(rng.standard_normal(1200))
    # An error as large as the record's spread leaves no skill.
    told = Told(training, lambda lead, _: np.where(lead < 4, 0.1, error))
    fade = weigh([Entry(told)], told, training).calibration.fade_at(3 * leads_worth_judging(training))
    assert (fade[0], fade[-1]) == (0, fades)


def test_members_keep_up_with_shares_that_change_within_a_long_cycle():
    training = training_of(np.sin(2 * np.pi * np.arange(1200) / 300))
    query = pc.Query(training.segments[0][:900], 60)
    wrong, right = (Told(training, lambda lead, _, size=size: size + 0 * lead) for size in (0.05, 0))
    calibration = dataclasses.replace(
        Calibration.neutral(1),
        spreads=np.ones(2),
        leads=np.array([10.0, 30.0]),
        shares=np.eye(2),
        fade=np.zeros(2),
        factors=np.ones((2, 1)),
        resting=np.zeros((2, 1)),
    )
    (long_run,) = long_runs_of(training)
    ensemble = Ensemble(predictors=[wrong, right], calibration=calibration, long_run=long_run, training=training)
    errors = ensemble.members(query, 20, seed=0).values - training.segments[0].values[900:960]
    assert errors[:, :10].all()
    assert_allclose(errors[:, 40:], 0, atol=1e-12)


def test_recent_folds_count_for_more_where_the_record_drifts(rng):
    def share_of_the_recent(values):
        training = training_of(values)
        old, recent = (
            Told(training, lambda _, place, k=k: 0.02 if (place > 0.68) == k else 0.06) for k in (False, True)
        )
        found = weigh([Entry(old), Entry(recent)], old, training)
        return dict(zip(found.kept, found.overall_shares, strict=True)).get(recent, 0)

    noise = rng.standard_normal(1200)
    assert share_of_the_recent(noise * np.linspace(1, 3, 1200)) > share_of_the_recent(noise) + 0.1


def test_no_fold_is_scored_on_what_it_learned_from(rng):
    training = training_of(rng.standard_normal(400))
    folds = Folds.of(training, 5)
    futures = np.split(folds.futures, np.cumsum(list(map(len, folds.origins)))[:-1])
    for rest, own in zip(folds.rests, futures, strict=True):
        assert np.isfinite(own).any()
        assert not np.isin(own, np.concatenate([segment.values for segment in rest.segments])).any()


def test_wild_samples_do_not_spoil_an_autoregression():
    def error(seed):
        rng = np.random.default_rng(seed)
        truth = lfilter([1], [1, -1.9, 0.95], rng.standard_normal(1400))
        record = truth[:1000].copy()
        record[rng.choice(np.arange(5, 950), 10)] += 8 * truth.std() * rng.choice([-1, 1], 10)
        models = [pc.fit(record, method=method) for method in ("auto", "linear")]
        return [
            np.std([m.forecast(1, history=truth[:end]).values - truth[end] for end in range(1100, 1400, 5)])
            for m in models
        ]

    assert (median_over_seeds(error, 3) < 1.2).all()


def steps_right(model, record, truth, origins):
    forecasts = ((model.forecast(300, history=record[:end]), truth[end : end + 300]) for end in origins)
    return np.median(
        [pc.metrics.valid_time(forecast, future, scale=truth.std(axis=0)) for forecast, future in forecasts]
    )


@pytest.mark.slow
@pytest.mark.parametrize("sensors", [16, 40])
def test_more_sensors_do_not_hurt(sensors, lorenz):
    def ratio(seed):
        rng = np.random.default_rng(seed)
        truth = np.tanh(lorenz.simulate(3000, dt=0.02, seed=seed) / 15 @ rng.standard_normal((3, sensors)))
        record = truth + 0.01 * rng.standard_normal(truth.shape)
        few, many = (
            steps_right(pc.fit(record[:2000, :k]), record[:, :k], truth[:, :k], range(2000, 2700, 70))
            for k in (3, sensors)
        )
        return many / few

    assert median_over_seeds(ratio, 3) > 0.9


def test_noisy_copies_of_one_signal_are_averaged(rng):
    truth = np.sin(np.arange(700) / 5) ** 3
    record = truth[:, None] + 0.3 * rng.standard_normal((700, 30))
    model = pc.fit(record[:600])
    assert np.std(model.forecast(100).values - truth[600:, None]) < 0.06


@pytest.mark.slow
def test_the_choice_is_made_on_the_whole_record(lorenz):
    def lasts(seed):
        record, truth = (lorenz.simulate(5000, dt=0.02, noise=noise, seed=seed) for noise in (0.25, 0))
        idle = [0, 0, 25] + 0.25 * np.random.default_rng(seed).standard_normal((6500, 3))
        return steps_right(pc.fit(pc.Recording.from_runs([record[:4000], idle])), record, truth, range(4000, 4700, 70))

    assert median_over_seeds(lasts, 3) > 150


def test_a_density_from_a_lesser_model_says_how_far_it_differs(lorenz):
    record = lorenz.simulate(600, dt=0.03, noise=0.3)
    model = pc.fit(record, method="direct")
    density = model.density(40, boxes=4096)
    gap = (np.abs(density.trajectory - model.forecast(40).values) / record.std(axis=0)).max()
    said = float(density.notes[0].split("up to ")[1].split()[0])
    assert said == pytest.approx(gap, rel=0.1)
    assert "differs from the forecast" in model.field.notes[0]
    assert pc.fit(record, method=pc.Flow(degree=2, sensors=False, centres=0)).field.notes == ()
