"""What values, members and the horizon are said to be."""

import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from phasecast.evaluation.long_run import LongRun
from phasecast.methods import BY_NAME
from scipy.signal import lfilter
from scipy.stats import norm
from seeds import median_over_seeds


def first_order(seed, samples):
    return lfilter([0.6], [1, -0.8], np.random.default_rng(seed).standard_normal(samples))


@pytest.fixture(scope="module")
def partly_seen(lorenz):
    records = [lorenz.simulate(800, dt=0.03, noise=0.5, seed=seed)[:, 0] for seed in range(3)]
    return [(record, pc.forecast(record, 900)) for record in records]


@pytest.mark.parametrize("method", BY_NAME)
def test_a_longer_forecast_begins_as_a_shorter_one_does(method, lorenz):
    model = pc.fit(lorenz.simulate(400, dt=0.03, noise=0.5)[:, :2], method=method)
    longer = model.forecast(260, members=20)
    for steps in (1, 37, 150):
        shorter = model.forecast(steps, members=20)
        assert_array_equal(shorter.values, longer.values[:steps])
        assert_array_equal(shorter.quantile([0.1, 0.5]), longer.quantile([0.1, 0.5])[:, :steps])
        for name, horizon in longer.horizons_steps.items():
            assert shorter.horizons_steps[name] == (horizon if horizon is not None and horizon < steps else None)


def test_values_are_the_median_and_settle_past_the_horizon(partly_seen):
    def ranks_and_wander(seed):
        record, forecast = partly_seen[seed]
        low, high = forecast.interval()
        assert np.mean((forecast.values < low) | (forecast.values > high)) <= 0.005
        ranks = (forecast.members[..., 0] < forecast.values).mean(axis=0)
        return np.abs(ranks - 0.5).mean(), np.std(forecast.values[600:] - np.median(record)) / record.std()

    assert (median_over_seeds(ranks_and_wander, 3) < [0.08, 0.15]).all()


def test_members_make_no_jumps_and_copy_nothing(partly_seen):
    for record, forecast in partly_seen:
        members = forecast.members[..., 0]
        assert np.mean(np.abs(np.diff(members)).max(axis=1) > 1.5 * np.abs(np.diff(record)).max()) < 0.1
        stretches = np.lib.stride_tricks.sliding_window_view(record, 100)
        assert min(np.std(stretches - member[-100:], axis=1).min() for member in members[:50]) > 0.02 * record.std()


def test_members_stay_in_the_well_that_they_start_in():
    rossler = pc.systems.rossler()
    runs = [rossler.simulate(400, dt=0.2, noise=0.1, seed=k)[:, 0] + level for k, level in enumerate((-30, 30))]
    model = pc.fit(pc.Recording.from_runs(runs))
    assert np.mean(model.forecast(600).members.min(axis=1) < 0) < 0.02
    assert np.mean(model.forecast(600, run=0).members.max(axis=1) > 0) < 0.02


def test_members_pass_the_records_extremes_as_often_as_they_should():
    true_maxima = np.array([first_order(seed, 900).max() for seed in range(100, 600)])

    def chances(seed):
        record = first_order(seed, 300)
        ours = pc.forecast(record, 900).probability(lambda x: x[..., 0] > record.max(), cumulative=True)[-1]
        return ours, np.mean(true_maxima > record.max())

    ours, true = np.transpose([chances(seed) for seed in range(12)])
    # The greatest of 1200 samples is among the last 900 three times in four.
    assert ours.mean() == pytest.approx(0.75, abs=0.2)
    # And a record whose greatest value happens to be low is likelier to be passed.
    assert np.corrcoef(ours, true)[0, 1] > 0.5


def test_the_long_run_is_gaussian_only_where_the_record_could_be(rng):
    record = np.column_stack([first_order(0, 2000), rng.random(2000), rng.exponential(size=2000)])
    scores = np.array([[-4.0], [-1], [1], [4]])
    gaussian, uniform, exponential = LongRun.of([record], timescale=20).at(np.tile(scores, 3)).T
    assert_allclose(gaussian, record[:, 0].mean() + scores[:, 0] * record[:, 0].std())
    assert_allclose(uniform, norm.cdf(scores[:, 0]), atol=0.03)
    assert_allclose(exponential[:3], -np.log(norm.sf(scores[:3, 0])), atol=0.1)


def test_fine_quantiles_and_rare_events_draw_more_members():
    def tails(seed):
        forecast = pc.forecast(
            np.random.default_rng(seed).standard_normal(5000), 30, method=pc.Linear(order=1), members=50
        )
        assert forecast.members.shape[0] == 50
        assert (np.diff(forecast.quantile([0.0005, 0.02, 0.5, 0.98, 0.9995]), axis=0) >= 0).all()
        with pytest.raises(pc.LimitError, match="coarser"):
            forecast.interval(0.999_99)
        return forecast.quantile(0.9995).mean(), norm.isf(forecast.probability(lambda x: x[..., 0] > 3.5).mean())

    assert_allclose(median_over_seeds(tails), [norm.ppf(0.9995), 3.5], rtol=0.1)


@pytest.mark.slow
def test_a_column_of_noise_has_its_own_horizon_and_spoils_no_other(lorenz):
    def ratio(seed):
        x = lorenz.simulate(1500, dt=0.02, noise=0.25, seed=seed)[:, 0]
        alone, both = (pc.forecast(y, 800) for y in (x, np.c_[x, np.random.default_rng(seed).standard_normal(1500)]))
        assert both.horizons == {"x1": both.horizon, "x2": 0}
        return both.horizon / alone.horizon

    assert median_over_seeds(ratio) > 0.75


@pytest.mark.slow
def test_many_short_runs_give_a_long_horizon(lorenz):
    def horizon(seed):
        record = lorenz.simulate(20_000, dt=0.02, noise=0.25, seed=seed)
        model = pc.fit(pc.Recording.from_runs([record[400 * k :][:40] for k in range(50)]))
        return model.forecast(500, history=record[:500]).horizon or 500

    assert median_over_seeds(horizon) > 120


@pytest.mark.parametrize(("method", "said"), [("auto", True), ("linear", False), ("direct", False)])
def test_no_better_than_linear_is_said_only_if_a_nonlinear_model_lost(method, said):
    def is_said(seed):
        return "no better than linear" in pc.forecast(first_order(seed, 600), 5, method=method).verdict

    assert median_over_seeds(is_said, 3) == said


def test_a_forecast_that_runs_away_says_so():
    record = 1.05 ** np.arange(100)
    model = pc.fit(record, method=pc.Linear(order=1))
    (finding,) = (finding for finding in model.forecast(300).findings if finding.kind == "runs away")
    followed = model.forecast(finding.step - 1)
    assert "runs away" not in followed.verdict
    assert_allclose(followed.values, 1.05 ** np.arange(100, 99 + finding.step), rtol=1e-4)


def test_values_carry_on_smoothly_where_they_stop_following_members(rng, monkeypatch):
    monkeypatch.setattr("phasecast.evaluation.ensemble._MOST_VALUES_FOLLOWED", 3000)
    record = 0.05 * np.arange(300) + 0.3 * rng.standard_normal(300).cumsum()
    values = pc.forecast(record + 0.5 * np.arange(300), 3100, method="direct").values
    assert np.abs(np.diff(values[2900:])).max() < 0.01 * values[2999]
