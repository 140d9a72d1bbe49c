import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from phasecast.methods import BY_NAME
from scipy.signal import lfilter
from scipy.stats import norm


@pytest.fixture(scope="module")
def record(lorenz):
    return lorenz.simulate(12_000, dt=0.02, noise=0.3)


@pytest.fixture(scope="module")
def model(record):
    return pc.fit(record[:1500], dt=0.02)


@pytest.mark.parametrize("method", BY_NAME)
def test_every_methods_band_holds(method, record):
    x = record[:, 0]
    model, held = pc.fit(x[:1500], method=method), []
    for end in range(1600, 11_800, 170):
        low, high = model.forecast(150, history=x[:end], members=100).interval(0.9)
        held.append((low <= x[end : end + 150]) & (x[end : end + 150] <= high))
    for leads in np.split(np.array(held), [20, 70], axis=1):
        assert 0.8 < leads.mean() < 0.98


def test_an_autoregressions_band_and_horizon_match_the_closed_form(rng):
    x = lfilter([1], [1, -0.9], rng.standard_normal(20_000))
    x[-1], leads = 2.3, np.arange(1, 31)
    forecast = pc.fit(x, method=pc.Linear(order=1)).forecast(30, members=4000)
    centre, spread = 2.3 * 0.9**leads, np.sqrt((1 - 0.81**leads) / 0.19)
    # Calibration has only so many origins, which leaves the width uncertain by a tenth or so.
    assert_allclose((forecast.interval(0.9) - centre) / spread, np.tile(norm.ppf([[0.05], [0.95]]), 30), rtol=0.15)
    assert_allclose(forecast.probability(lambda x: x[..., 0] > 0), norm.cdf(centre / spread), atol=0.06)
    # One standard deviation out, the share of the mean's squared error that is removed is 0.81 ** lead.
    assert forecast.horizon_steps == pytest.approx(np.log(0.1) / np.log(0.81), abs=3)


def test_once_skill_is_gone_the_band_is_the_long_run_spread(model, record):
    forecast = model.forecast(3000)
    assert 100 < forecast.horizon_steps < 800
    assert forecast.horizon == pytest.approx(0.02 * forecast.horizon_steps)
    late = np.mean([edge[2000:] for edge in forecast.interval(0.9)], axis=1)
    assert_allclose(late, np.quantile(record[:1500], [0.05, 0.95], axis=0), atol=0.7)
    assert model.forecast(20).horizon is None


def test_the_band_is_wide_where_the_true_system_is_sensitive(model, record, lorenz, rng):
    truth, widths, growths = lorenz.simulate(12_000, dt=0.02), [], []
    for end in range(2000, 11_000, 200):
        low, high = model.forecast(150, history=record[:end]).interval()
        widths.append((high - low)[-25:].mean())
        cloud = truth[end - 1] + 0.02 * rng.standard_normal((100, 3))
        growths.append(lorenz.integrate(cloud, 0.02 * np.arange(151))[:, -25:].std(axis=0).mean())
    assert np.corrcoef(np.log(widths), np.log(growths))[0, 1] > 0.6


def test_shapes_seeds_and_cumulative_probability(model, record):
    forecast = model.forecast(300, members=50)
    assert forecast.members.shape == (50, 300, 3)
    assert_array_equal(forecast.members, model.forecast(300, members=50).members)
    assert not np.array_equal(forecast.members, pc.fit(record[:1500], seed=1).forecast(300, members=50).members)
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
