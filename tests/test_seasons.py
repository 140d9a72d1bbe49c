"""Seasons, trends and the cycle, on records that are made with them."""

import numpy as np
import pandas as pd
import phasecast as pc
import pytest
from numpy.testing import assert_allclose
from phasecast.data.recording import as_recording
from phasecast.preparation.hints import Hints
from phasecast.preparation.training import Training
from scipy.signal import lfilter
from seeds import median_over_seeds

T = np.arange(1600)


def prepared(data):
    return Training.of(as_recording(data), Hints(), find_seasons=True)


def wave(period, t=T):
    return np.sin(2 * np.pi * t / period)


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


@pytest.mark.parametrize(
    ("signal", "period"),
    [(np.exp(-0.5 * ((T % 72 - 36) / 1.5) ** 2), 72), (T % 50 / 50, 50), (T % 31 == 0, 31), (wave(40), 40)],
    ids=["pulses", "sawtooth", "single samples", "sine"],
)
def test_the_cycle_is_the_fundamental_period(signal, period, rng):
    assert prepared(signal + 0.03 * rng.standard_normal(len(T))).cycle == pytest.approx(period, rel=0.05)


def test_a_pulse_train_has_no_horizon_and_no_warning(rng):
    forecast = pc.forecast(np.exp(-0.5 * ((T % 72 - 36) / 1.5) ** 2) + 0.03 * rng.standard_normal(len(T)), 200)
    assert (forecast.horizon, forecast.verdict) == (None, "")


@pytest.mark.parametrize("seed", range(5))
def test_sharp_lines_are_found(seed):
    rng = np.random.default_rng(seed)
    periods = np.array([rng.uniform(5, 12), rng.uniform(40, 60)])
    found = prepared(wave(periods[0]) + 0.7 * wave(periods[1]) + 0.5 * rng.standard_normal(len(T))).seasons
    assert_allclose(np.sort(found.periods), periods, rtol=2e-3)


def test_chance_makes_few_seasons_or_trends(rng):
    records = [lfilter([1], [1, -pole], rng.standard_normal(500)) for pole in (0, 0.9, 1) for _ in range(20)]
    assert sum(prepared(record).seasons is not None for record in records) <= 4


def test_the_calendar_gives_seasons_too_weak_or_slow_to_search_for(rng):
    t = np.arange(900)
    values = wave(365.2425, t) + 0.3 * (t % 7 == 0) + 0.3 * rng.standard_normal(900)
    found = prepared(pd.Series(values, pd.date_range("2020", periods=900))).seasons
    assert_allclose(found.periods, [7, 365.2425])


@pytest.mark.parametrize("method", ["auto", "linear", "direct", "delay-map", "analogue"])
def test_a_given_season_is_carried_on_by_any_method(method, rng):
    truth = 3 * wave(300) + wave(100)
    model = pc.fit((truth + 0.1 * rng.standard_normal(len(T)))[:700], method=method, seasons=[300])
    assert "300 samples, as given" in model.describe()["seasons"]
    assert rms(model.forecast(400).values - truth[700:1100]) < 0.2


@pytest.mark.parametrize("dated", [False, True])
def test_a_history_finds_its_place_in_the_season(dated, rng):
    truth = 0.01 * T + 2 * wave(52) + wave(26)
    record = truth + 0.2 * rng.standard_normal(len(T))
    if dated:
        record = pd.Series(record, pd.date_range("1990", periods=len(T), freq="7D"))
    model = pc.fit(record[:400], method="linear", seasons=[52])
    for start in (613, 1000):
        assert rms(model.forecast(80, history=record[start : start + 90]).values - truth[start + 90 :][:80]) < 0.2


def test_a_historys_index_is_no_clock_for_a_model_that_had_none(rng):
    truth = rng.standard_normal(24)[T % 24]
    record = truth + 0.1 * rng.standard_normal(len(T))
    model = pc.fit(record[5:500], method="linear", seasons=[24])
    assert rms(model.forecast(24, history=pd.Series(record)[607:700]).values - truth[700:724]) < 0.1


def test_runs_with_no_clock_and_updates_keep_their_phase(rng):
    record = wave(60) + 0.1 * rng.standard_normal(len(T))
    model = pc.fit(pc.Recording.from_runs([record[:500], record[713:900]]), method="linear", seasons=[60])
    assert rms(model.forecast(60).values - wave(60)[900:960]) < 0.05
    for refit in (False, True):
        assert rms(model.update(record[900:917], refit=refit).forecast(60).values - wave(60)[917:977]) < 0.05


def test_a_trend_is_followed_however_long_the_forecast():
    truth = 315 + 0.12 * T + 3 * wave(12)

    def error(seed):
        forecast = pc.forecast(truth[:240] + 0.3 * np.random.default_rng(seed).standard_normal(240), 480)
        assert forecast.horizon is None
        assert "takes that to go on" in forecast.verdict
        return rms(forecast.values - truth[240:720])

    assert median_over_seeds(error, 3) < 0.3


def test_steady_growth_is_followed():
    def error(seed):
        record = np.exp(0.02 * T[:200] + 0.02 * np.random.default_rng(seed).standard_normal(200))
        return np.abs(np.log(pc.forecast(record, 80).values) - 0.02 * T[200:280]).max()

    assert median_over_seeds(error, 3) < 0.3


def test_a_flow_that_cannot_follow_growth_says_so(rng):
    record = np.exp(0.02 * T[:200] + 0.02 * rng.standard_normal(200))
    forecast = pc.forecast(record, 150, method="flow")
    assert "runs away" in forecast.verdict or forecast.values[-1] > 10 * record.max()


def test_a_straight_line_has_no_season():
    assert not len(prepared(np.arange(100.0)).seasons.periods)


def test_no_seasons_are_used_if_none_are_wanted(rng):
    assert "seasons" not in pc.fit(wave(12)[:200] + rng.standard_normal(200), seasons=()).describe()


def test_the_seasonal_baseline_is_the_value_a_season_ago(rng):
    record = wave(12)[:300] + 0.3 * rng.standard_normal(300)
    found = pc.backtest(record, 12, fits=1, method="linear")
    ahead = found.origins.astype(int)[:, None] + np.arange(1, 13)
    assert_allclose(found.baselines["seasonal"], np.sqrt(np.mean((record[ahead] - record[ahead - 12]) ** 2, axis=0)))
    assert "seasonal" not in pc.backtest(record, 12, fits=1, method="linear", seasons=()).baselines


@pytest.mark.parametrize(
    ("seasons", "message"),
    [(["year"], "needs data with dates"), (["month"], "A season is"), ([1], "at least 2"), ([999], "at most")],
)
def test_a_bad_season_is_named(seasons, message):
    with pytest.raises(pc.InputError, match=message):
        pc.fit(wave(12)[:200], seasons=seasons)


def test_pulses_of_one_sample_are_not_written_off_as_outliers(rng):
    pulses = 5.0 * (T[:440] % 20 == 0)
    assert_allclose(pc.forecast(pulses[:400] + 0.01 * rng.standard_normal(400), 40).values, pulses[400:], atol=0.5)
