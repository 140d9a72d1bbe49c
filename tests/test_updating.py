import numpy as np
import pandas as pd
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from phasecast.forecasting.model import KEPT_ROWS
from phasecast.methods import BY_NAME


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


def test_refitting_improves_the_field(record, lorenz):
    model, states = pc.fit(record[:400], dt=0.02), record[::50]
    before, after = (
        np.linalg.norm(m.field(states) - lorenz(states)) for m in (model, model.update(record[400:], refit=True))
    )
    assert after < 0.5 * before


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
