import numpy as np
import pandas as pd
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from phasecast.forecasting.model import KEPT_ROWS
from phasecast.methods import BY_NAME
from seeds import median_over_seeds


@pytest.fixture(scope="module")
def record(lorenz):
    return lorenz.simulate(8000, dt=0.02, noise=0.4)


@pytest.mark.parametrize("method", BY_NAME)
def test_updating_row_by_row_equals_giving_the_history(method, record):
    model = updated = pc.fit(record[:600], dt=0.02, method=method)
    before = model.forecast(20).values
    for row in record[600:630]:
        updated = updated.update(row)
    assert_array_equal(updated.forecast(20).values, model.forecast(20, history=record[:630]).values)
    assert updated.forecast(1).t[0] == pytest.approx(630 * 0.02)
    assert_array_equal(model.forecast(20).values, before)
    assert updated.update(record[630:700], refit=True).recording.samples == 700


def test_what_is_kept_is_bounded(record):
    model = pc.fit(record[:600, 0], method="linear")
    for rows in np.split(record[600:, 0], 74):
        model = model.update(rows)
    assert model.update(1.0).latest.samples == KEPT_ROWS
    assert model.update(1.0).latest.runs[0].base.shape == (KEPT_ROWS + 1, 1)


def test_refitting_improves_the_field(lorenz):
    def error_ratio(seed):
        record = lorenz.simulate(8000, dt=0.02, noise=0.4, seed=seed)
        model, states = pc.fit(record[:400], dt=0.02), record[::50]
        refitted = model.update(record[400:], refit=True)
        before, after = (np.linalg.norm(each.field(states) - lorenz(states)) for each in (model, refitted))
        return after / before

    assert median_over_seeds(error_ratio) < 0.5


def test_new_rows_keep_their_dates_and_names(record):
    frame = pd.DataFrame(record[:300], pd.date_range("2000", periods=300, freq="MS"), ["x", "y", "z"])
    model = pc.fit(frame[:280], method="linear")
    late = model.update(frame[["z", "x", "y"]][285:-1]).update(frame.iloc[-1])
    assert late.forecast(1).t[0] == np.datetime64("2025-01-01")
    assert_allclose(late.forecast(3).values, model.forecast(3, history=frame).values, atol=1e-3)
    with pytest.raises(pc.InputError, match="already has"):
        model.update(frame[270:])
    with pytest.raises(pc.InputError, match="learned from x, y, z"):
        model.update(frame.rename(columns={"z": "w"})[280:])
    assert model.filter(frame).index.equals(frame.index)


def test_any_run_can_be_forecast(record):
    runs = [record[:500], record[1000:1300]]
    model = pc.fit(pc.Recording.from_runs(runs))
    assert_array_equal(model.forecast(9, run=0).values, model.forecast(9, history=runs[0]).values)
    with pytest.raises(pc.InputError, match="no run 2"):
        model.forecast(9, run=2)


def test_a_strided_index_keeps_its_scale(record):
    series = pd.Series(record[:, 0]).iloc[::2]
    assert pc.fit(series.iloc[:300], method="linear").update(series.iloc[300:310]).forecast(1).t[0] == 620


def test_history_on_another_kind_of_clock_keeps_its_own(record):
    dated = pd.Series(record[:400, 0], pd.date_range("2020", periods=400, freq="6h", tz="Asia/Tokyo"))
    model = pc.fit(record[:300, 0], method="linear")
    found = model.forecast(2, history=dated)
    assert_array_equal(found.values, model.forecast(2, history=record[:400, 0]).values)
    assert found.to_frame().index[0] == dated.index[-1] + pd.Timedelta("6h")
    with pytest.raises(pc.InputError, match="times are numbers"):
        model.update(dated[300:])
    local = pc.fit(dated[:300], method="linear").update(dated[300:].tz_localize(None))
    assert local.forecast(2).to_frame().index.equals(found.to_frame().index)


def test_single_rows_and_other_names(record):
    frame = pd.DataFrame({"level": record[:300, 0]}, pd.date_range("2020", periods=300))
    model = pc.fit(frame[:298], method="linear")
    assert model.update(frame.iloc[298]).update(1.5, t="2020-10-26").forecast(1).t[0] == np.datetime64("2020-10-27")
    with pytest.raises(pc.InputError, match="learned from level"):
        model.forecast(1, history=frame.rename(columns={"level": "pressure"}))


def test_a_constant_column_that_comes_to_life(record):
    data = np.column_stack([record[:500, 0], np.arange(500) >= 400])
    model = pc.fit(data[:400], method="linear")
    with pytest.raises(pc.InputError, match="refit=True"):
        model.update(data[400:]).forecast(1)
    assert model.update(data[400:], refit=True).forecast(1).values[0, 1] == pytest.approx(1, abs=0.1)


def test_a_trend_is_followed_out_of_the_range_seen_with_a_warning(rng):
    y = 0.05 * np.arange(720) + np.sin(np.arange(720) / 3) + 0.01 * rng.standard_normal(720)
    forecast = pc.fit(y[:300], method="linear").update(y[300:700]).forecast(20)
    assert_allclose(forecast.values, y[700:], atol=0.3)
    assert "outside the range seen" in forecast.verdict
