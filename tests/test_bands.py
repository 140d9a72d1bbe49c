import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from phasecast.methods import BY_NAME
from scipy.signal import lfilter
from scipy.stats import norm
from seeds import median_over_seeds


@pytest.fixture(scope="module")
def record(lorenz):
    return lorenz.simulate(1500, dt=0.02, noise=0.3)


@pytest.fixture(scope="module")
def model(record):
    return pc.fit(record, dt=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("method", BY_NAME)
def test_every_methods_band_holds(method, lorenz):
    def coverage_by_lead(seed):
        x = lorenz.simulate(12_000, dt=0.02, noise=0.3, seed=seed)[:, 0]
        model, held = pc.fit(x[:1500], method=method), []
        for end in range(1600, 11_800, 170):
            low, high = model.forecast(150, history=x[:end], members=100).interval(0.9)
            held.append((low <= x[end : end + 150]) & (x[end : end + 150] <= high))
        return [leads.mean() for leads in np.split(np.array(held), [20, 70], axis=1)]

    for coverage in median_over_seeds(coverage_by_lead):
        assert 0.8 < coverage < 0.98


def test_an_autoregressions_band_and_horizon_match_the_closed_form():
    leads = np.arange(1, 31)
    centre, spread = 2.3 * 0.9**leads, np.sqrt((1 - 0.81**leads) / 0.19)
    forecasts = []
    for seed in range(9):
        x = lfilter([1], [1, -0.9], np.random.default_rng(seed).standard_normal(20_000))
        x[-1] = 2.3
        forecasts.append(pc.fit(x, method=pc.Linear(order=1)).forecast(30, members=4000))
    band = np.median([forecast.interval(0.9) for forecast in forecasts], axis=0)
    above = np.median([forecast.probability(lambda x: x[..., 0] > 0) for forecast in forecasts], axis=0)
    # Calibration has only so many origins, which leaves the width uncertain by a tenth or so.
    assert_allclose((band - centre) / spread, np.tile(norm.ppf([[0.05], [0.95]]), 30), rtol=0.15)
    assert_allclose(above, norm.cdf(centre / spread), atol=0.06)
    # One standard deviation out, the share of the mean's squared error that is removed is 0.81 ** lead.
    horizon = np.median([forecast.horizon_steps for forecast in forecasts])
    assert horizon == pytest.approx(np.log(0.1) / np.log(0.81), abs=3)


@pytest.fixture(scope="module")
def cases(lorenz):
    """For each seed, a long record and a model of its start."""
    records = [lorenz.simulate(12_000, dt=0.02, noise=0.3, seed=seed) for seed in range(5)]
    return [(record, pc.fit(record[:1500], dt=0.02)) for record in records]


def test_once_skill_is_gone_the_band_is_the_long_run_spread(cases):
    def horizon_and_miss(seed):
        record, model = cases[seed]
        forecast = model.forecast(3000)
        assert forecast.horizon == pytest.approx(0.02 * forecast.horizon_steps)
        assert model.forecast(20).horizon is None
        late = np.mean([edge[2000:] for edge in forecast.interval(0.9)], axis=1)
        return forecast.horizon_steps, np.abs(late - np.quantile(record, [0.05, 0.95], axis=0)).max()

    horizon, miss = median_over_seeds(horizon_and_miss)
    assert 100 < horizon < 800
    assert miss < 0.7


def test_the_band_is_wide_where_the_true_system_is_sensitive(cases, lorenz, rng):
    def correlation(seed):
        (record, model), truth = cases[seed], lorenz.simulate(12_000, dt=0.02, seed=seed)
        widths, growths = [], []
        for end in range(2000, 11_000, 200):
            low, high = model.forecast(150, history=record[:end]).interval()
            widths.append((high - low)[-25:].mean())
            cloud = truth[end - 1] + 0.02 * rng.standard_normal((100, 3))
            growths.append(lorenz.integrate(cloud, 0.02 * np.arange(151))[:, -25:].std(axis=0).mean())
        return np.corrcoef(np.log(widths), np.log(growths))[0, 1]

    assert median_over_seeds(correlation) > 0.6


def test_shapes_seeds_and_cumulative_probability(model, record):
    forecast = model.forecast(300, members=50)
    assert forecast.members.shape == (50, 300, 3)
    assert_array_equal(forecast.members, model.forecast(300, members=50).members)
    assert not np.array_equal(forecast.members, pc.fit(record, seed=1).forecast(300, members=50).members)
    ever = forecast.probability(lambda x: x[..., 2] > 40, cumulative=True)
    assert ever[-1] == (forecast.members[..., 2] > 40).any(axis=1).mean()
    assert (np.diff(ever) >= 0).all()
    assert list(forecast.to_frame(quantiles=[0.05]).columns[:3]) == ["x1", "x1 5%", "x2"]
    with pytest.raises(pc.InputError, match="booleans of shape"):
        forecast.probability(lambda x: x > 0)


def test_a_point_forecast_does_not_calibrate(record):
    model = pc.fit(record[:500])
    assert np.isfinite(model.forecast(10).values).all()
    assert model.memo.calibration is None


def test_too_many_members_are_refused(model):
    with pytest.raises(pc.LimitError, match="fewer members"):
        model.forecast(10_000, members=10**6).interval()
