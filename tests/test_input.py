"""Arrays and frames as people bring them, for every method."""

import datetime

import numpy as np
import pandas as pd
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from phasecast.methods import BY_NAME
from seeds import median_over_seeds

every_method = pytest.mark.parametrize("method", BY_NAME)
# LocalLinear's members cost far more than any other method's, and come from the same code as Delaunay's.
every_methods_bands = pytest.mark.parametrize(
    "method", [pytest.param(name, marks=[pytest.mark.slow] if name == "local-linear" else []) for name in BY_NAME]
)


@pytest.fixture(scope="module")
def record(lorenz):
    return lorenz.simulate(500, dt=0.03, noise=0.2)


def is_sound(model, steps, members):
    """Whether a forecast and its band stay near the data, and rest on what the predictor gave.

    A path that is NaN is replaced by a fallback, so the predictor is asked too.
    """
    forecast, data = model.forecast(steps, members=members), np.concatenate(model.recording.runs)
    low, high = np.nanmin(data), np.nanmax(data)
    # A trend is followed, and so may add the record's range again for each length of the record.
    reach = (2 + steps / len(data)) * (high - low)
    near = np.abs(np.array([forecast.values, *forecast.interval()]) - (low + high) / 2) <= reach
    predictor, training = model.predictor, model.training
    query = pc.Query(training.standardisation.apply(forecast.outlook.query.past), steps)
    own = [predictor.forecast(query), *predictor.members(query, 4, 1.0, np.random.default_rng(0))]
    return bool(near.all() and np.isfinite(own).all()) and isinstance(forecast.verdict, str)


@pytest.mark.parametrize("broken", ["forecast", "members"])
def test_a_predictor_that_gives_nan_is_not_sound(broken, record, monkeypatch):
    model = pc.fit(record, method="linear")
    assert is_sound(model, 10, 20)
    working = getattr(type(model.predictor), broken)
    monkeypatch.setattr(type(model.predictor), broken, lambda *arguments: np.nan * working(*arguments))
    assert not is_sound(model, 10, 20)


@every_methods_bands
@pytest.mark.parametrize("variables", [1, 3])
def test_offset_units_and_column_order_change_nothing_else(method, variables, record, rng):
    data, order = record[:, :variables], rng.permutation(variables)
    unit, offset = 10.0 ** rng.uniform(-6, 6, variables), rng.uniform(-100, 100, variables)
    plain, changed = (pc.forecast(y, 25, method=method) for y in (data, ((data + offset) * unit)[:, order]))
    for first, second in ((plain.values, changed.values), (plain.quantile(0.9), changed.quantile(0.9))):
        assert_allclose(second[:, order.argsort()] / unit - offset, first, atol=1e-4 * data.std())


@every_method
def test_a_huge_offset_with_a_tiny_spread(method, lorenz, monkeypatch):
    # On a field with kinks the integrator's own error is about 1e-4, which would hide any that the offset makes.
    monkeypatch.setattr("phasecast.methods.reconstruction._FORECAST_TOLERANCE", 1e-11)

    def largest_change(seed):
        record = lorenz.simulate(500, dt=0.03, noise=0.2, seed=seed)
        x = record / record.std(axis=0)
        plain, shifted = (pc.forecast(y, 25, method=method).values for y in (x, 1e6 + 1e-3 * x))
        return np.abs((shifted - 1e6) * 1e3 - plain).max()

    assert median_over_seeds(largest_change, 3) < 1e-4


@every_methods_bands
def test_threads_change_nothing(method, record):
    one, three = (pc.forecast(record[:, 0], 50, method=method, threads=threads) for threads in (1, 3))
    assert_array_equal(one.members, three.members)
    assert_array_equal(one.values, three.values)


@every_method
def test_constant_and_equal_columns(method, record):
    data = np.column_stack([record, np.full(500, 0.1), 2 * record[:, 0] + 1])
    values = pc.forecast(data, 20, method=method).values
    assert_allclose(values[:, 3], 0.1)
    assert_allclose(values[:, 4], 2 * values[:, 0] + 1)


@every_method
def test_an_exact_sine_is_continued(method):
    sine = np.sin(2 * np.pi * np.arange(700) / 50)
    assert_allclose(pc.forecast(sine[:600], 100, method=method).values, sine[600:], atol=0.06)


@every_method
def test_a_gap_at_the_end_is_crossed(method, lorenz):
    def largest_difference(seed):
        record = lorenz.simulate(500, dt=0.03, noise=0.2, seed=seed)
        data = record.copy()
        data[-5:] = np.nan
        gappy, cut = pc.forecast(data, 10, dt=0.5, method=method), pc.forecast(record[:-5], 15, method=method)
        assert gappy.t[0] == 250
        return np.abs(gappy.values - cut.values[5:]).max()

    assert median_over_seeds(largest_difference, 3) < 1.5


def awkward_record(rng, lorenz):
    """Some signal, spoilt in a few of the ways that records are."""
    samples, variables = int(rng.choice([17, 30, 70, 150, 400])), int(rng.choice([1, 1, 2, 3]))
    signals = [
        lorenz.simulate(samples, dt=rng.choice([0.001, 0.02, 0.3]), seed=int(rng.integers(99)))[:, :variables],
        rng.standard_cauchy((samples, variables)),
        rng.standard_normal((samples, variables)).cumsum(axis=0),
        np.arange(samples)[:, None] ** rng.integers(1, 4, variables) * 1.0,
        (np.arange(samples)[:, None] // rng.integers(1, 9, variables)) % 2 * 1.0,
        rng.poisson(0.1, (samples, variables)) + np.eye(samples, variables),
    ]
    x = signals[rng.integers(len(signals))]
    if rng.random() < 0.3:
        x = np.round(8 * (x - x.min()) / np.ptp(x))
    if rng.random() < 0.3:
        x[samples // 2 : rng.integers(samples // 2, samples + 1)] = x[samples // 2]
    if rng.random() < 0.3:
        x[rng.random(x.shape) < 0.08] = np.nan
    if rng.random() < 0.2:
        start = rng.integers(samples)
        x[start : start + samples // 5] = np.nan
    t = np.cumsum(rng.exponential(1, samples) + 0.01) if rng.random() < 0.25 else np.arange(samples)
    cuts = [samples // 3] * (rng.random() < 0.3)
    return pc.Recording.from_runs(np.split(x * 10.0 ** rng.choice([-100, 0, 100]), cuts), t=np.split(t, cuts))


@every_method
@pytest.mark.parametrize("seed", range(15))
def test_no_record_gives_a_crash_or_a_nan(method, seed, lorenz):
    recording = awkward_record(np.random.default_rng(seed), lorenz)
    try:
        model = pc.fit(recording, method=method)
        sound = is_sound(model, 40, 40)
    except pc.InputError as error:
        assert "too short" in str(error) or "constant" in str(error)  # noqa: PT017
    else:
        assert sound
        assert np.isfinite(
            model.filter(recording).reshape(recording.samples, -1)[np.isfinite(np.concatenate(recording.runs))]
        ).all()


def test_a_run_of_many_rows_in_too_short_a_time_is_left_unfiltered(record):
    burst, x = record[:12, 0], record[:, 0]
    runs = pc.Recording.from_runs([burst, x], t=[np.linspace(0, 3, 12), np.arange(500)])
    assert_array_equal(pc.fit(x, method=pc.Linear(order=8)).filter(runs)[:12], burst)


def test_integers_lists_and_odd_arrays_give_the_same(record):
    whole = np.round(record[:, 0] * 5)
    frozen = np.repeat(whole, 2)
    frozen.flags.writeable = False
    expected = pc.forecast(whole, 5, method="linear").values
    for data in (
        whole.astype(np.int8),
        whole.astype(np.float32),
        whole.tolist(),
        frozen[::2],
        pd.Series(whole, dtype="Int64"),
    ):
        assert_array_equal(pc.forecast(data, 5, method="linear").values, expected)
    assert_array_equal(whole, frozen[::2])


def test_the_report_says_which_gaps_were_bridged(record):
    data = record.copy()
    data[100], data[200:260] = np.nan, np.nan
    assert (
        "1 short gap (up to 5 samples) bridged. 1 long gap splits" in pc.fit(data, method="linear").describe()["data"]
    )


def test_rounded_stamps_are_regular_and_missing_rows_are_gaps():
    x = np.sin(np.arange(300))
    rounded = pc.Recording.from_runs([x], t=[np.round(np.arange(300) * 0.6)])
    assert_array_equal(rounded.positions[0], np.arange(300))
    assert rounded.dt == pytest.approx(0.6, rel=1e-3)
    kept = np.delete(np.arange(301), 150)
    assert_array_equal(pc.Recording.from_runs([x], t=[kept]).positions[0], kept)


@pytest.mark.parametrize("zone", [None, "Europe/Paris", datetime.timezone(datetime.timedelta(hours=2), "CEST")])
@pytest.mark.parametrize("frequency", ["MS", "ME", "QS", "YS", "W", "D", "B", "h", "250ms"])
def test_the_forecast_carries_on_the_calendar(frequency, zone, record):
    dates = pd.date_range("2001-01-01", periods=160, freq=frequency, tz=zone)
    series = pd.Series(record[:100, 0], dates[:100], name="level")
    frame = pc.forecast(series, 60, method="linear").to_frame()
    assert list(frame.index) == list(dates[100:])
    assert list(frame.columns) == ["level"]


@every_methods_bands
def test_sparse_and_alternating_samples(method, record):
    turns = np.where(np.arange(500)[:, None] % 2 == [0, 1, 0], record, np.nan)
    alone = np.r_[record[:, 0], np.full(200, np.nan), 1.0]
    for data, options in ((turns, {}), (alone, {}), (record[:300, 0], {"t": 5.0 * np.arange(300), "dt": 1})):
        assert is_sound(pc.fit(data, method=method, **options), 10, 20)


def test_years_and_months_in_a_frame(record):
    dates = pd.date_range("1990", periods=300, freq="MS")
    frame = pd.DataFrame({"year": dates.year, "month": dates.month, "v": record[:300, 0]})
    for data in (frame, frame.drop(columns="month").set_index(dates)):
        assert pc.forecast(data, 1, method="linear").t[0] == np.datetime64("2015-01-01")


def test_no_data_column_is_taken_for_time(record):
    frame = pd.DataFrame({"rising": np.arange(500.0) ** 1.1, "t": record[:, 0]})
    assert pc.forecast(frame, 3, method="linear").names == ("rising", "t")
    assert pc.forecast(frame.assign(t=2.0 * np.arange(500)), 3, method="linear").t.tolist() == [1000, 1002, 1004]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.ones((3, 2000)), {}, "transpose"),
        (np.ones(100), {}, "constant"),
        ([1, 2, 3], {}, "at least 16 samples"),
        ([], {}, "empty"),
        ([1, 2, np.inf] * 9, {}, r"data\[2\] is inf"),
        ([1, 2, "n/d"] * 9, {}, r"data\[2\] is not a number: 'n/d'"),
        (np.arange(30) * 1j, {}, r"data\[0\] is complex"),
        ([[1, 2, 3], [1, 2]], {}, "from_runs"),
        ("file.csv", {}, r"pc\.read"),
        (pd.DataFrame({"a": range(30), "b": "word"}), {}, r"data\['b'\]\[0\]"),
        (np.arange(30), {"dt": np.arange(30)}, "t="),
        (np.arange(30), {"t": np.arange(29)}, "30 rows"),
        (np.arange(30), {"t": np.arange(30) % 20}, "row 20: the time goes back"),
        (np.arange(30), {"method": pc.Flow}, "method must be"),
    ],
)
def test_bad_input_is_named(data, options, message):
    with pytest.raises(pc.InputError, match=message):
        pc.fit(data, **options)


def test_filtering_keeps_a_frames_labels_whatever_their_type(record):
    frame = pd.DataFrame(record)
    assert pc.fit(frame, method="linear").filter(frame).columns.equals(frame.columns)


def test_filtering_does_not_overwrite_a_constant_that_has_changed(record):
    model = pc.fit(np.c_[record, np.full(500, 5.0)], method="linear")
    with pytest.raises(pc.InputError, match="has changed"):
        model.filter(np.c_[record, np.linspace(0, 100, 500)])
