"""Which column is the time, a run, a counter, a label or a variable, in files and frames alike."""

import numpy as np
import pandas as pd
import phasecast as pc
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

K = np.arange(120)
X = np.round(np.sin(K / 3) + np.sin(K**2) / 4, 3)
Y = np.round(np.cos(K / 2), 3)
DAYS = pd.date_range("2020-01-01", periods=120)


@pytest.fixture(params=["file", "frame"])
def recording_of(request, read):
    if request.param == "frame":
        return lambda frame: pc.Recording.from_runs([frame])
    return lambda frame: read(frame.to_csv(index=False))


BESIDE_THE_VARIABLE = {
    "a counter": ({"nr": K, "time": K / 4}, 0.25),
    "a counter of any name": ({"time": K / 4, "Messung": K + 100}, 0.25),
    "a counter that goes round": ({"time": K / 4, "packet": K % 64}, 0.25),
    "an id for each row": ({"id": 1000 + 3 * K + K % 2, "time": K / 4}, 0.25),
    "a counter and a clock of any name": ({"n": K, "aika": K / 4}, 0.25),
    "saved twice": ({"Unnamed: 0": K, "date": DAYS}, 1),
    "a counter alone": ({"ds": K}, 1),
    "two clocks": ({"timestamp": DAYS, "elapsed_s": K * 86_400.0, "unixTime": 1.5e9 + K * 86_400}, 1),
    "parts beside the date": ({"date": DAYS, "year": DAYS.year, "month": DAYS.month, "weekday": DAYS.day_of_week}, 1),
    "a second compact date": (
        {"date": DAYS.strftime("%Y%m%d").astype(int), "date_end": (DAYS + DAYS.freq).strftime("%Y%m%d").astype(int)},
        1,
    ),
    "the day of an experiment": ({"date": "2020-05-01", "t [s]": K / 4}, 0.25),
    "an hour alone": ({"hour": K % 24}, 1),
    "labels": (
        {"date": DAYS, "site": "north", "station_id": 17, "latitude": 52.1, "quality": np.where(K % 9, "A", "P")},
        1,
    ),
    "an empty column": ({"time": K / 4, "spare": np.nan}, 0.25),
    "the interval": ({"Ts": np.where(K, np.nan, 4)}, 4),
    "the rate": ({"fs": np.where(K, np.nan, 50)}, 0.02),
}


@pytest.mark.parametrize("name", BESIDE_THE_VARIABLE)
def test_a_clock_a_counter_or_a_label_is_never_forecast(name, recording_of):
    others, dt = BESIDE_THE_VARIABLE[name]
    found = recording_of(pd.DataFrame({**others, "x": X}))
    assert (found.names, found.dt) == (("x",), dt)
    assert_array_equal(found.runs, [X[:, None]])


MEASURED = {
    "T": 20 + 60 * np.exp(-K / 30),
    "total": np.cumsum(K % 5),
    "reaction time": 1 + Y / 2,
    "min": np.round(10 + 9 * Y),
    "mm": K**2 % 7 + 1,
    "valve": (K > 50) * 1,
    "constant": 5.0,
    "T_out": 20 + 60 * (1 - np.exp(-K / 30)),
    "Id": np.round(2 * Y),
    "hours": np.round(6 + 5 * Y),
    "sensor": np.round(3 * Y),
    "series": Y,
}


@pytest.mark.parametrize("name", MEASURED)
@pytest.mark.parametrize("clock", [{}, {"time": K / 4}, {"date": DAYS}])
def test_a_measurement_is_not_taken_for_anything_else(name, clock, recording_of):
    found = recording_of(pd.DataFrame({**clock, "x": X, name: MEASURED[name]}))
    assert (found.names, len(found.runs)) == (("x", name), 1)


@pytest.mark.parametrize("order", ["by run", "by time", "newest first"])
@pytest.mark.parametrize("clock", [{"date": np.tile(DAYS[:40], 3)}, {"time": np.tile(K[:40] / 4, 3)}])
@pytest.mark.parametrize(
    "marks",
    [
        {"unique_id": K // 40},
        {"gauge": np.repeat(list("abc"), 40)},
        {"farm": np.repeat(list("aab"), 40), "field": np.repeat(list("nsn"), 40)},
    ],
)
def test_a_long_table_becomes_runs(order, clock, marks, recording_of):
    frame = pd.DataFrame({**marks, **clock, "x": X})
    if order != "by run":
        frame = frame.sort_values(list(clock), ascending=order == "by time", kind="stable", ignore_index=True)
    found = recording_of(frame)
    assert (found.names, found.dt) == (("x",), 1 if "date" in clock else 0.25)
    assert_array_equal(found.runs, X.reshape(3, 40, 1))


@pytest.mark.parametrize("clock", [{"year": 1900 + K}, {"seconds": K / 4}])
def test_a_rising_t_gives_way_to_a_regular_clock(clock, recording_of):
    assert recording_of(pd.DataFrame({**clock, "t": np.sqrt(K), "x": X})).names == ("t", "x")


@pytest.mark.parametrize("name", ["min", "mm"])
@pytest.mark.parametrize("clock", [{"year": 1900 + K}, {"date": DAYS[K // 24], "hour": K % 24}])
def test_a_part_that_the_date_does_not_need_is_a_measurement(name, clock, recording_of):
    found = recording_of(pd.DataFrame({**clock, name: K**2 % 11 + 1, "x": X}))
    assert (found.names, found.dt) == ((name, "x"), 1)


def test_short_runs_and_runs_with_two_numbers(recording_of):
    for marks in ({"chick": K // 12}, {"store": K // 24, "item": K // 12 % 2}):
        found = recording_of(pd.DataFrame({**marks, "time": K % 12, "x": X}))
        assert_array_equal(found.runs, X.reshape(10, 12, 1))


def test_runs_are_found_where_the_time_starts_again(read):
    frame = pd.DataFrame({"time": K % 70, "x": X, "flask": K // 70 + 0.5})
    for found in (pc.read(frame), read(frame.to_csv(index=False)), read(frame.to_csv(index=False, header=False))):
        assert [run.shape for run in found.runs] == [(70, 1), (50, 1)]


def test_a_frames_rows_may_be_in_any_usual_state():
    frame = pd.DataFrame({"year": 1900 + K, "x": X})
    for data in (
        frame[::-1],
        frame.reindex(range(122)),
        frame.astype(str),
        frame.convert_dtypes(),
        frame.convert_dtypes(dtype_backend="pyarrow"),
        frame.set_index("year"),
        frame.astype({"year": "category"}),
    ):
        found = pc.Recording.from_runs([data])
        assert_array_equal(found.runs, [X[:, None]])
        assert_array_equal(found.times, [1900 + K])
    with pytest.raises(pc.InputError, match="Sort the rows"):
        pc.fit(frame.sample(frac=1, random_state=0, ignore_index=True))


def test_an_index_may_be_text_or_have_levels():
    assert pc.read(pd.Series(X, DAYS.strftime("%d/%m/%Y"))).time_unit == "days"
    for labels in (["a", "b"], [7, 9]):
        long = pd.Series(X, pd.MultiIndex.from_product([DAYS[:60], labels]))
        assert_array_equal(pc.read(long).runs, [X[::2, None], X[1::2, None]])


def test_dt_gives_a_counter_its_length(read):
    found = read(pd.DataFrame({"sample": K, "x": X}).drop(50).to_csv(index=False), dt=0.01)
    assert_allclose(found.times[0], 0.01 * np.delete(K, 50))


ZONED = pd.DataFrame({"when": pd.date_range("2024-03-01", periods=120, tz="Europe/Paris"), "x": X, "y": Y})
GRID = {"time": DAYS, "variable": ["x", "y"]}


@pytest.mark.parametrize(
    "data",
    [
        pl.from_pandas(ZONED),
        pl.from_pandas(ZONED).lazy(),
        pl.DataFrame({"day": DAYS.date.tolist(), "x": X, "y": Y, "site": "north"}),
        pa.Table.from_pandas(ZONED),
        pa.RecordBatch.from_pandas(ZONED),
        pa.table({"date": DAYS.strftime("%F").tolist(), "x": X, "y": Y}),
        xr.DataArray(np.c_[X, Y], GRID, list(GRID)),
        xr.DataArray(np.c_[X, Y], GRID, list(GRID)).T.assign_coords(height=2.0),
        xr.DataArray(np.c_[X, Y], GRID, list(GRID)).expand_dims(lat=[52.0]),
        xr.Dataset(
            {"x": ("time", X), "y": ("time", Y), "time_bnds": (("time", "nv"), np.c_[K, K + 1])}, {"time": DAYS}
        ),
        xr.Dataset({"x": ("obs", X), "y": ("obs", Y), "gain": 3}, {"when": ("obs", DAYS)}),
    ],
)
def test_other_libraries_frames_keep_their_names_and_dates(data):
    forecast = pc.forecast(data, 1, method="linear")
    assert forecast.names == ("x", "y")
    assert forecast.t[0] in (np.datetime64("2024-06-29"), np.datetime64("2020-04-30"))
    assert_array_equal(forecast.values, pc.forecast(np.c_[X, Y], 1, method="linear").values)
    assert pc.fit(data, method="linear").filter(data).shape == (120, 2)


def test_other_libraries_series_have_no_axis_for_variables():
    for data in (pl.Series("x", X), pa.chunked_array([X]), xr.DataArray(X, {"time": K / 4})):
        assert pc.forecast(data, 3, method="linear").values.shape == (3,)
    runs = xr.Dataset({"x": (("time", "member"), X.reshape(40, 3))}, {"time": DAYS[:40]})
    assert_array_equal(pc.read(runs).runs, X.reshape(40, 3).T[..., None])


def test_rows_that_continue_a_record_keep_its_roles():
    frame = pd.DataFrame({"aika": K / 4, "x": X, "y": Y})
    model, ramp = pc.fit(frame, method="linear"), {"aika": 30 + K[:5] / 4, "x": K[:5], "y": [1, *[np.nan] * 4]}
    for rows in (pd.DataFrame(ramp), pl.DataFrame(ramp, strict=False)):
        updated = model.update(rows)
        assert updated.forecast(1).t[0] == 31.25
        assert_array_equal(updated.latest.runs[0][-5:, 0], K[:5])


@pytest.mark.parametrize("rows", [1, 3, 20])
@pytest.mark.parametrize(
    ("clock", "dt"),
    [
        ({"n": K + 1}, None),
        ({"n": K + 1}, 0.5),
        ({"sample": K + 1}, 0.5),
        ({"date": DAYS[K // 24].strftime("%F"), "time": [f"{k % 24}:00" for k in K]}, None),
        ({"date": DAYS[K // 24], "hour": K % 24}, None),
        ({"time": [f"{k % 24}:00:00" for k in K]}, None),
    ],
)
def test_an_update_is_on_the_clock_of_the_whole_frame(clock, dt, rows):
    frame = pd.DataFrame({**clock, "x": X})
    updated = pc.fit(frame[:96], dt=dt, method="linear").update(frame[96 : 96 + rows])
    assert updated.forecast(1).t[0] == pc.forecast(frame[: 96 + rows], 1, dt=dt, method="linear").t[0]


def test_filtering_puts_each_row_of_a_long_table_back():
    frame = pd.DataFrame({"date": DAYS[:60].repeat(2), "site": ["a", "b"] * 60, "x": X})
    model = pc.fit(frame, method="linear")
    filtered = model.filter(frame[::-1])
    assert filtered.drop(columns="x").equals(frame[::-1].drop(columns="x"))
    assert_allclose(filtered["x"][filtered["site"] == "b"][::-1], model.filter(X[1::2]))
