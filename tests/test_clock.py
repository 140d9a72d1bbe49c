"""Times as they are written, and how a forecast carries them on."""

import numpy as np
import pandas as pd
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal

X = np.round(np.sin(np.arange(400) / 3) + np.sin(np.arange(400) ** 2) / 4, 3)


def table(**stamps):
    frame = pd.DataFrame(stamps)
    return frame.assign(x=X[: len(frame)])


@pytest.fixture(params=["file", "frame"])
def recording_of(request, read):
    if request.param == "frame":
        return pc.read
    return lambda frame, **options: read(frame.to_csv(index=False), **options)


def dates_of(recording):
    return list(recording.index(recording.times[0]))


def next_dates(recording, steps):
    return list(recording.index(recording.times_ahead(steps)))


@pytest.mark.parametrize(
    ("frequency", "layout"),
    [
        *(
            ("D", layout)
            for layout in ("%F", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y%m%d", "%FT%T", "%d-%b-%Y", "%Y/%m/%d")
        ),
        *(
            ("D", layout)
            for layout in ("%d/%m/%y", "%m/%d/%y", "%y-%m-%d", "%d%b%Y", "%A, %B %d, %Y", "%d %b %y", "%Y-%j", "%Y%j")
        ),
        *(
            ("90min", layout)
            for layout in ("%m/%d/%y %I:%M:%S %p", "%d.%m.%y %R", "%Y%m%d%H%M", "%Y%m%dT%H%M%S", "%a %b %d %T %Y")
        ),
        *(("90min", layout) for layout in ("%T %d/%m/%Y", "%F_%T", "%d/%b/%Y:%T", "%F %T CET", "%Y%m%d %R")),
        *(
            ("MS", layout)
            for layout in ("%Y-%m", "%m/%Y", "%b-%y", "%B %Y", "%Y %b", "%Y%m", "%YM%m", "%d/%m/%Y", "%m/%d/%Y")
        ),
        ("1250ms", "%F %T.%f"),
        ("1250ms", "%d.%m.%Y %T,%f"),
        ("W-MON", "%G-W%V"),
        ("MS", "%Y.%m"),
        ("D", "%d. %m. %Y"),
        ("90min", "%Y%m%d %H%M%S"),
    ],
)
def test_dates_in_one_column(frequency, layout, recording_of):
    dates = pd.date_range("1999-12-28", periods=60, freq=frequency)
    if frequency == "1250ms":
        dates += pd.Timedelta(hours=3)
    assert dates_of(recording_of(table(when=dates.strftime(layout)).rename(columns={"when": "date"}))) == list(dates)


def test_a_given_layout_makes_dates_of_numbers(read):
    dates = pd.date_range("2001-01-01", periods=400)
    assert dates_of(read(table(day=dates.strftime("%d%m%y")).to_csv(index=False), date_format="%d%m%y")) == list(dates)


def test_pm_between_spaces(read):
    dates = pd.date_range("2021-06-13 09:00", periods=60, freq="30min")
    assert dates_of(read([f"{date:%m/%d/%Y %I:%M:%S %p} {x}" for date, x in zip(dates, X, strict=False)])) == list(
        dates
    )


def test_a_loggers_events_do_not_set_the_clock(recording_of):
    samples = table(date=pd.date_range("2021-06-13", periods=60, freq="15min"))
    samples.loc[[9, 59], "x"] = np.nan
    events = pd.DataFrame(
        {
            "date": pd.to_datetime(["2021-06-13 05:07:13", "2021-06-13 06:00:00", "2021-06-13 14:52:40"]),
            "button": "Logged",
        }
    )
    found = recording_of(pd.concat([samples, events]).sort_values("date", kind="stable", ignore_index=True))
    assert found.dt == 15
    assert_array_equal(found.runs[0][:, 0], samples["x"])


def test_times_given_as_text():
    days = pd.date_range("2020-01-01", periods=40)
    assert dates_of(pc.Recording.from_runs([X[:40]], t=[days.strftime("%d/%m/%Y").tolist()])) == list(days)
    with pytest.raises(pc.InputError, match=r't\[1\] holds "02/01/2020".*month first. Convert the times'):
        pc.Recording.from_runs([X[:9]], t=[days[:9].strftime("%d/%m/%Y")])


def test_a_gap_among_rounded_stamps_is_no_event():
    frame = table(time=np.round(np.arange(90) * 0.6))
    frame.loc[[11, 12, 40], "x"] = np.nan
    assert_array_equal(pc.read(frame).runs[0][:, 0], frame["x"])


def test_last_working_days_are_months():
    assert pc.read(pd.Series(X[:60], pd.date_range("2020", periods=60, freq="BME"))).time_unit == "months"


def test_quarters(recording_of):
    quarters = pd.period_range("1990", periods=30, freq="Q")
    for frame in (
        table(when=quarters.astype(str)),
        table(year=quarters.year, quarter=quarters.quarter),
        table(year=quarters.year, q=quarters.strftime("Q%q")),
    ):
        assert dates_of(recording_of(frame)) == list(quarters.to_timestamp())


def test_two_digit_years_are_in_the_past(recording_of):
    dates = pd.date_range("1949", periods=400, freq="MS")
    assert dates_of(recording_of(table(month=dates.strftime("%b-%y")))) == list(dates)


def test_dates_before_1677(read):
    found = read(table(date=[f"{1659 + k // 12}-{k % 12 + 1:02}-01" for k in range(30)]).to_csv(index=False))
    assert found.stamps(found.times_ahead(1))[0] == np.datetime64("1661-07-01")


@pytest.mark.parametrize(
    ("frequency", "parts"),
    [
        ("MS", {"YR": "%Y", "MON": "%m"}),
        ("MS", {"Month": "%b", "Year": "%Y"}),
        ("D", {"year": "%Y", "day": "%j"}),
        ("D", {"Jahr": "%Y", "Monat": "%m", "Tag": "%d"}),
        ("W-MON", {"year": "%G", "week": "%V"}),
        ("3h", {"YY": "%y", "MM": "%m", "DD": "%d", "hh": "%H", "mm": "%M"}),
        ("3h", {"date": "%F", "hour": "%H"}),
        ("3h", {"STN": "260", "MESS_DATUM": "%Y%m%d", "HH": "%H"}),
        ("3h", {"Date": "%d/%m/%Y", "Time": "%H.%M.%S"}),
        ("3h", {"Year": "%Y", "DoY": "%j", "Hour Ending": "%H"}),
        ("D", {"D": "%d", "M": "%m", "Y": "%Y"}),
        ("3h", {"date": "%Y%m%d", "time": "%T"}),
        ("90min", {"Date": "%d/%m/%Y", "Time": "%I:%M %p"}),
        ("90min", {"Year": "%Y", "DOY": "%j", "Hour": "%H%M"}),
        ("90min", {"year": "%Y", "month": "%m", "day": "%d", "time": "%R"}),
        ("45s", {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "minute": "%M", "second": "%S"}),
    ],
)
def test_dates_over_several_columns(frequency, parts, recording_of):
    dates = pd.date_range("1999-12-28", periods=70, freq=frequency)
    found = recording_of(table(**{name: dates.strftime(layout) for name, layout in parts.items()}))
    assert (found.names, dates_of(found)) == (("x",), list(dates))


def test_parts_with_no_names(read):
    dates = pd.date_range("1999-12-28", periods=70, freq="6h")
    lines = [f"{date:%Y %m %d %H} {x}" for date, x in zip(dates, X, strict=False)]
    for options in ({}, {"time": [1, 2, 3, 4]}):
        found = read(lines, **options)
        assert (found.names, dates_of(found)) == (("x",), list(dates))


def test_a_day_written_once_and_midnight_as_24(recording_of):
    dates = pd.date_range("2020-01-13 06:00", periods=40, freq="6h")
    days = pd.Series((dates - pd.Timedelta(hours=1)).strftime("%F"))
    frame = table(date=days.mask(days.duplicated(), ""), time=dates.strftime("%R").str.replace("00:00", "24:00"))
    assert dates_of(recording_of(frame)) == list(dates)


def test_running_seasons_stand_for_their_middle_months(recording_of):
    seasons = ["DJF", "JFM", "FMA", "MAM", "AMJ", "MJJ", "JJA", "JAS", "ASO", "SON", "OND", "NDJ"]
    found = recording_of(table(SEAS=seasons * 3, YR=np.repeat([1990, 1991, 1992], 12)))
    assert dates_of(found) == list(pd.date_range("1990", periods=36, freq="MS"))


@pytest.mark.parametrize(
    ("start", "step", "text"),
    [
        ("23:40:00", 60, lambda t: f"{pd.Timestamp(0) + t:%T}"),
        ("18:00:00", 21_600, lambda t: f"{pd.Timestamp(0) + t:%R}"),
        ("23:00:00", 600, lambda t: f"{pd.Timestamp(0) + t:%I:%M %p}"),
        ("00:59:50", 0.5, lambda t: f"{pd.Timestamp(0) + t:%M:%S.%f}"[:7]),
        ("00:59:50", 1, lambda t: f"{pd.Timestamp(0) + t:%M:%S}"),
        ("20:00:00", 3600.5, str),
        ("20:00:00", 3600, lambda t: str(t.to_pytimedelta())),
        ("20:00:00", 3600, lambda t: f"{t.total_seconds() // 3600:.0f}:00:00"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_times_of_day_and_durations(start, step, text, order, recording_of):
    times = pd.Timedelta(start) + pd.to_timedelta(step * np.arange(60), "s")
    found = recording_of(table(Time=list(map(text, times)))[::order].reset_index(drop=True))
    assert found.dt == step
    assert_array_equal(found.positions[0], np.arange(60))
    assert_array_equal(found.runs[0][:, 0], X[:60])


@pytest.mark.parametrize("frequency", ["D", "h", "MS"])
def test_times_with_offsets_keep_their_wall_clock(frequency, recording_of):
    dates = pd.date_range("2024-03-29", periods=64, freq=frequency, tz="Europe/Berlin")
    found = recording_of(table(date=dates[:61].astype(str)))
    assert_array_equal(found.positions[0], np.arange(61))
    assert next_dates(found, 3) == list(dates[61:])
    assert next_dates(found, 1)[0].hour == dates[61].hour


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata", "America/St_Johns"])
def test_one_offset_on_all_rows_or_on_all_but_one(zone, read):
    dates = pd.date_range("2024-01-01", periods=400, freq="1500ms", tz=zone)
    stamps = [date.isoformat().replace("+00:00", "Z") for date in dates]
    for odd in (stamps[190], dates[190].tz_convert("Asia/Tokyo").isoformat()):
        stamps[190] = odd
        found = read(table(date=stamps).to_csv(index=False))
        assert dates_of(found) == list(dates)
        assert next_dates(found, 1)[0].utcoffset() == dates[0].utcoffset()


def test_a_zone_tells_the_hour_that_comes_twice(recording_of):
    dates = pd.date_range("2021-10-30", periods=60, freq="30min", tz="Europe/Berlin") + pd.Timedelta(hours=12)
    found = recording_of(table(date=dates.strftime("%F %R"), tz=dates.strftime("%Z")), zone="Europe/Berlin")
    assert (found.dt, dates_of(found)) == (30, list(dates))


@pytest.mark.parametrize("zone", ["America/New_York", None])
def test_update_keeps_the_wall_clock(zone):
    hours = pd.date_range("2024-06-01", periods=202, freq="h", tz="America/New_York")
    index = hours if zone else hours.tz_localize(None)
    model = pc.fit(pd.Series(X[:200], index[:200]), method="linear").update(0.5, t=hours[200].isoformat())
    assert model.forecast(1).to_frame().index[0] == index[201]


def test_update_after_the_clocks_have_changed(read):
    days = pd.date_range(end="2024-11-01", periods=106, freq="D", tz="Europe/Berlin")
    model = pc.fit(read(table(date=days[:100].astype(str)).to_csv(index=False)), method="linear")
    later = model.update(X[:5], t=list(days[100:105].astype(str)))
    assert later.forecast(1).t[0] == np.datetime64("2024-11-01")


def test_one_row_given_twice_leaves_the_interval(recording_of):
    for stamps in (pd.date_range("2020", periods=60), np.arange(60), np.arange(60) / 10):
        frame = table(time=stamps)
        found = recording_of(frame.iloc[np.r_[:30, 29:60]].reset_index(drop=True))
        assert found.dt == recording_of(frame).dt
        assert_array_equal(found.runs[0][:, 0], X[:60])


def test_repeats_are_rounding_only_if_the_last_digit_explains_them(read):
    def stamped(layout, times):
        return read(["time,x", *(f"{layout.format(t)},{x}" for t, x in zip(times, X, strict=False))])

    minutes = pd.date_range("2020", periods=30, freq="min").repeat(4)
    found = stamped("{:%F %R}", minutes)
    assert dates_of(found) == list(pd.date_range("2020", periods=120, freq="15s"))
    assert stamped("{:.0f}", np.arange(60) // 2).dt == 0.5
    for layout, times in (
        ("{:%F %T}", minutes),
        ("{:%F}", pd.date_range("2020", periods=30).repeat(2)),
        ("{:.3f}", np.arange(60) // 2),
    ):
        with pytest.raises(pc.InputError, match="line 3: the time repeats"):
            stamped(layout, times)


def test_a_year_that_is_given_for_each_of_its_months_begins_on_time():
    found = pc.read(table(year=1990 + np.arange(3, 120) // 12))
    assert_allclose([found.times[0][0], found.times_ahead(1)[0]], [1990.25, 2000])


@pytest.mark.parametrize("seed", range(10))
def test_missing_rows_leave_the_interval(seed):
    rng = np.random.default_rng(seed)
    patterns = (rng.random(400) > rng.uniform(0.01, 0.7), np.arange(400) % rng.choice([8, 9, 10, 25, 50]) > 0)
    for kept in map(np.flatnonzero, patterns):
        for t, dt in (
            (kept, 1),
            (kept / 10, 0.1),
            *((pd.date_range("2020", periods=400, freq=own)[kept], 1) for own in ("D", "h", "MS")),
        ):
            found = pc.Recording.from_runs([X[kept]], t=[t])
            assert found.dt == pytest.approx(dt)
            assert_array_equal(found.positions[0], kept - kept[0])


@pytest.mark.parametrize(
    "offset",
    ["SMS", "SME", *(pd.offsets.CustomBusinessDay(weekmask=days) for days in ("1111110", "1010100", "1111001"))],
)
def test_the_forecast_keeps_to_the_days_of_the_record(offset, tmp_path):
    dates = pd.date_range("2000-01-03", periods=130, freq=offset)
    pc.fit(pd.Series(X[:100], dates[:100]), method="linear").save(tmp_path / "model")
    assert list(pc.load(tmp_path / "model").forecast(30).to_frame().index) == list(dates[100:])


def test_uneven_dates_carry_on_at_midnight(rng):
    dates = pd.Timestamp("2020") + pd.to_timedelta(np.cumsum(rng.integers(5, 12, 100)), "D")
    assert pd.DatetimeIndex(next_dates(pc.read(pd.Series(X[:100], dates)), 9)).is_normalized


def test_office_hours_are_refused_for_their_gaps():
    with pytest.raises(pc.InputError, match="gaps: they split its 300 samples into 38 pieces of at most 8"):
        pc.fit(pd.Series(X[:300], pd.date_range("2022-01-03 09:00", periods=300, freq="bh")))
