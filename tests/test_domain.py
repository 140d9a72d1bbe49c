"""Floors, counts, angles and overload codes."""

import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from phasecast.data.recording import as_recording
from phasecast.methods import BY_NAME
from phasecast.preparation.domain import Domain
from scipy.signal import lfilter
from seeds import median_over_seeds


def wrap(angle):
    return (angle + np.pi) % (2 * np.pi) - np.pi


def domain_of(values):
    return Domain.of(as_recording(values), None, None)


@pytest.mark.parametrize("method", BY_NAME)
def test_counts_stay_whole_and_not_negative(method, rng):
    counts = rng.poisson(60 * np.maximum(np.sin(2 * np.pi * np.arange(300) / 30), 0) ** 3)
    model = pc.fit(counts, method=method)
    forecast = model.forecast(40, members=40)
    assert "is a count, and never below 0" in model.describe()["data"]
    for values in (forecast.values, forecast.members):
        assert values.min() == 0
        assert_array_equal(values, values.round())


def test_dry_days_come_back_as_exact_zeros():
    def excess(seed):
        rain = np.maximum(lfilter([0.8], [1, -0.6], np.random.default_rng(seed).standard_normal(1000)) - 0.7, 0) ** 1.5
        members = pc.forecast(rain, 60).members[:, 20:]
        assert members.min() == 0
        return np.mean(members == 0) - np.mean(rain == 0)

    assert abs(median_over_seeds(excess, 3)) < 0.06


@pytest.mark.parametrize("method", ["auto", "linear"])
@pytest.mark.parametrize("whole", [True, False])
def test_rare_events_come_as_often_as_in_the_record(method, whole):
    def ratios(seed):
        rng = np.random.default_rng(seed)
        record = (rng.random(400) < 0.03) * (1 if whole else rng.gamma(2, size=400))
        members = pc.forecast(record, 20, method=method, members=400).members
        return np.mean(members > 0) / np.mean(record > 0), members.mean() / record.mean()

    assert_allclose(median_over_seeds(ratios, 3), 1, atol=0.35)


@pytest.mark.parametrize("method", ["auto", "linear", "direct"])
def test_the_median_of_mostly_dry_days_is_zero(method, rng):
    rain = rng.gamma(0.7, size=500) * (rng.random(500) < 0.2)
    assert np.mean(pc.forecast(rain, 40, method=method).values == 0) > 0.9


def test_limits_are_found_only_where_the_data_show_them(rng):
    noise = rng.standard_normal(500)
    found = domain_of(np.column_stack([noise, 20 + noise, np.exp(noise), noise.clip(-1, 1), (3 * noise).round()]))
    assert_array_equal(found.low, [-np.inf, -np.inf, 0, -1, -np.inf])
    assert_array_equal(found.high, [np.inf, np.inf, np.inf, 1, np.inf])


def test_bounds_overrule_and_a_history_lifts_only_what_was_found(rng):
    record = np.exp(rng.standard_normal(300) / 2)
    assert pc.forecast(record, 20, method=pc.Linear(order=1), bounds={}).members.min() < 0
    given = pc.forecast(record, 20, method=pc.Linear(order=1), bounds={"x": (-0.1, record.max())})
    assert given.members.min() == -0.1
    assert pc.fit(record, method=pc.Linear(order=1)).forecast(20, history=record - 1).members.min() < 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": {"x": (0, None)}}, "outside its bounds"),
        ({"bounds": {"x": (1, 0)}}, "a low and a higher limit"),
        ({"bounds": {"x": 0}}, "a low and a higher limit"),
        ({"bounds": (0, 1)}, "for each variable"),
        ({"bounds": {"y": (0, 1)}}, "no variable 'y'"),
        ({"angles": ["x"]}, "not an angle"),
    ],
)
def test_bad_bounds_and_angles_are_named(options, message, rng):
    with pytest.raises(pc.InputError, match=message):
        pc.fit(1000 * rng.standard_normal(100), **options)


@pytest.mark.parametrize("turn", [2 * np.pi, 360])
def test_a_rotor_is_forecast_round_the_circle(turn, rng):
    t = np.arange(1500)
    truth = 0.11 * t + 0.3 * np.sin(0.11 * t)
    record = (truth + 0.02 * rng.standard_normal(1500)) % (2 * np.pi) * turn / (2 * np.pi)
    model = pc.fit(record[:800])
    assert "is an angle" in model.describe()["data"]
    for end, forecast in ((800, model.forecast(200)), (1234, model.forecast(200, history=record[1000:1234]))):
        low, high = forecast.interval()
        assert np.abs(wrap(forecast.values * 2 * np.pi / turn - truth[end : end + 200])).max() < 0.1
        assert 0 <= forecast.members.min() < forecast.members.max() < turn
        assert ((low <= forecast.values) & (forecast.values <= high) & (high - low < turn / 10)).all()
    assert "angle" not in pc.fit(record[:800], method="linear", angles=()).describe()["data"]
    assert np.abs(wrap((model.filter(record) - record) * 2 * np.pi / turn)).max() < 0.15
    assert pc.backtest(record, 20, fits=1, origins=5, method="linear").error.max() < turn / 50


def test_a_rotors_history_finds_its_place_in_the_season(rng):
    t = np.arange(900)
    truth = 7.3 * t + 15 * np.sin(2 * np.pi * t / 31)
    record = (truth + rng.standard_normal(900)) % 360
    model = pc.fit(record[:500], method="linear", seasons=[31])
    for start, end in ((100, 500), (0, 630), (700, 850)):
        errors = model.forecast(50, history=record[start:end]).values - truth[end : end + 50]
        assert np.abs(wrap(np.radians(errors))).max() < np.radians(2)
    assert "unwrapped angle" in model.density(2).notes[-1]


@pytest.mark.parametrize("direction", [0, 180])
def test_a_steady_direction_is_kept_after_whole_turns(direction, rng):
    t = np.arange(800)
    turns = np.clip((t - 200) / 12, 0, 1) + np.clip((t - 400) / 12, 0, 1)
    wind = (direction + lfilter([10], [1, -0.8], rng.standard_normal(800)) + 360 * turns) % 360
    model = pc.fit(wind[:600])
    for forecast in (model.forecast(200), model.forecast(200, history=wind[:440])):
        low, high = forecast.interval()
        assert np.abs(wrap(np.radians(forecast.values[50:] - direction))).max() < np.radians(25)
        assert np.median(high - low) < 120
    assert np.median(np.abs(wrap(np.radians(model.filter(wind) - wind)))) < np.radians(10)


def test_an_angle_may_follow_from_another(rng):
    first = 0.3 * np.arange(400) + 0.02 * rng.standard_normal(400)
    values = pc.forecast(wrap(np.c_[first, first + 1]), 30, method="linear").values
    assert_allclose(wrap(values[:, 1] - values[:, 0]), 1)


def test_given_bounds_overrule_a_found_angle():
    record = 7.3 * np.arange(300) % 360
    assert "never below 0 or above 360" in pc.fit(record, method="linear", bounds={0: (0, 360)}).describe()["data"]
    with pytest.raises(pc.InputError, match="outside its bounds"):
        pc.fit(record, bounds={0: (0, 100)})
    with pytest.raises(pc.InputError, match="cannot both"):
        pc.fit(record, bounds={0: (0, 360)}, angles=[0])


def test_spikes_switches_and_noise_are_not_angles(rng):
    spikes, switch = 350 * rng.random(300) ** 12, 6.2 * (np.arange(300) // 20 % 2) + 0.02 * rng.random(300)
    assert not domain_of(
        np.column_stack([spikes, rng.uniform(-np.pi, np.pi, 300), 3.1 * np.sin(np.arange(300))])
    ).turn.any()
    assert not domain_of(switch / 1.1).turn.any()


def test_an_angle_is_differentiated_across_its_wraps(rng):
    t = 0.05 * np.arange(300)
    smoothed = pc.smooth(wrap(2 * t + 0.5 * np.sin(t) + 0.02 * rng.standard_normal(300)), dt=0.05)
    assert np.std(smoothed.u - 2 - 0.5 * np.cos(t)) < 0.05
    assert np.abs(smoothed.x).max() <= np.pi


@pytest.mark.parametrize("code", [9.9e37, -1e20, 99_999.0])
def test_an_overload_code_is_a_gap_in_a_record_or_a_history(code, lorenz):
    record = lorenz.simulate(600, dt=0.02, noise=0.25)
    coded, gappy = record.copy(), record.copy()
    coded[[300, 597], 0], gappy[[300, 597], 0] = code, np.nan
    model, expected = (pc.fit(data, method="linear") for data in (coded, gappy))
    assert "2 values far beyond all others" in model.describe()["data"]
    assert_allclose(model.forecast(20).values, expected.forecast(20).values)
    assert_allclose(expected.forecast(20, history=coded).values, expected.forecast(20).values)


def test_an_overload_code_is_a_gap_in_a_backtest_and_in_smoothing(rng):
    coded, gappy = np.tile(np.sin(np.arange(400) / 4) + 0.1 * rng.standard_normal(400), (2, 1))
    coded[50], gappy[50] = 9.9e37, np.nan
    found, expected = (pc.backtest(data, 12, origins=5, fits=1, method="linear") for data in (coded, gappy))
    assert_allclose(found.relative(found.error), expected.relative(expected.error))
    assert "far beyond all others" in found.describe()["data"]
    assert_allclose(pc.smooth(coded).x, pc.smooth(gappy).x)


def test_a_wild_value_sets_neither_centre_nor_scale(rng):
    record = rng.standard_normal(1000)
    record[500] = 150
    standardisation = pc.fit(record, method="linear").training.standardisation
    assert_allclose([standardisation.mean, standardisation.scale], [[0], [1]], atol=0.15)


def test_rare_pulses_are_not_overloads(rng):
    record = np.where(rng.random(500) < 0.03, 1e6 * rng.random(500), 0.0)
    assert "far beyond" not in pc.fit(record, method="linear").describe()["data"]


@pytest.mark.parametrize("kind", ["noisy pulses", "exact pulses", "a late shift"])
def test_a_signal_far_above_the_noise_is_no_overload(kind, rng):
    t, noise = np.arange(400), 0.01 * rng.standard_normal(400)
    record = {
        "noisy pulses": noise + 50 * (rng.random(400) < 0.05),
        "exact pulses": np.where(t % 20, noise, 50),
        "a late shift": noise + 50 * (t >= 370),
    }[kind]
    assert "far beyond" not in pc.fit(record, method="linear").describe()["data"]


def test_days_of_the_week_are_not_radians():
    assert not domain_of(np.arange(300) % 7).turn.any()


def test_an_angle_that_is_never_negative_wraps_at_zero(rng):
    record = 20 + 0.5 * np.arange(300) + 0.1 * rng.standard_normal(300)
    assert pc.forecast(record, 40, method="linear", angles=[0]).values[-1] == pytest.approx(189.5, abs=2)


def test_a_history_outside_given_bounds_is_refused(rng):
    record = rng.random(200)
    with pytest.raises(pc.InputError, match="outside its bounds"):
        pc.fit(record, method="linear", bounds={0: (0, 1)}).forecast(3, history=record + 5)
