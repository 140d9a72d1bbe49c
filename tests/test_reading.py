"""Files as people save them."""

import numpy as np
import pandas as pd
import phasecast as pc
import pytest
from numpy.testing import assert_allclose

T = 0.5 * np.arange(40)
VALUES = np.round(np.random.default_rng(0).standard_normal((40, 2)) * [1, 2000], 2)
FRAME = pd.DataFrame({"time": T, "a": VALUES[:, 0], "b °C": VALUES[:, 1]})
CLEAN = FRAME.to_csv(index=False)
HEADER, *ROWS = CLEAN.splitlines()


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(
            content
            if isinstance(content, bytes)
            else "\n".join(content).encode()
            if isinstance(content, list)
            else content.encode()
        )
        return pc.read(path, **options)

    return write_and_read


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "thousands": FRAME.map("{:,.2f}".format).to_csv(index=False),
    "aligned": ['time a "b °C"', *(f"{t:8} {a:9} {b:12}" for t, a, b in FRAME.to_numpy())],
    "spaces after commas": CLEAN.replace(",", ", "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "titles": ["Run of 3 May, by the night shift", "", HEADER, *ROWS, "", "End of data"],
    "padded title": ["Results,,", ",,", HEADER, *ROWS, ",,"],
    "comments": ["# a, b and c", HEADER, *ROWS[:9], "# paused", *ROWS[9:]],
    "commented header": [f"# {HEADER}", *ROWS],
    "units": [HEADER, "(s),(V),(K)", *ROWS],
    "bare units": [HEADER, "s,V,K", *ROWS],
    "a heading over the columns": ["Clock,Measured,Measured too", HEADER, *ROWS],
    "blank rows": CLEAN.replace("\n", "\n\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "row numbers": FRAME.to_csv(),
    "newest first": [HEADER, *ROWS[::-1]],
    "a column of labels": FRAME.assign(site="north").to_csv(index=False),
}


@pytest.mark.parametrize("name", SAME)
def test_reads_the_same_as_a_clean_file(name, read):
    found = read(SAME[name])
    assert (found.names, found.dt) == (("a", "b °C"), 0.5)
    assert_allclose(found.runs[0], VALUES)
    assert_allclose(found.times[0], T)


def test_no_header_npy_and_xlsx(read, tmp_path):
    np.save(tmp_path / "data.npy", FRAME.to_numpy())
    FRAME.to_excel(tmp_path / "data.xlsx", index=False, startrow=2)
    for found in (read(ROWS), pc.read(tmp_path / "data.npy"), pc.read(tmp_path / "data.xlsx")):
        assert found.dt == 0.5
        assert_allclose(found.runs[0], VALUES)


def test_gaps(read):
    cells = ["", "NA", "NaN", "#N/A", "n/d", "-999"]
    found = read(
        [HEADER, *(f"{t},{cell},1" for t, cell in zip(T, cells, strict=False)), *ROWS[6:]], missing=["n/d", -999]
    )
    assert np.isnan(found.runs[0][:, 0]).tolist() == [True] * 6 + [False] * 34


@pytest.mark.parametrize(
    "layout", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y%m%d", "%Y-%m-%dT%H:%M:%S", "%d-%b-%Y"]
)
def test_dates(layout, read):
    dates = pd.date_range("2020-01-01", periods=40)
    found = read(FRAME.assign(time=dates.strftime(layout)).to_csv(index=False))
    assert list(found.stamps(found.times[0])) == list(dates)


def test_runs_are_found_where_the_time_starts_again(read):
    found = read(FRAME.assign(time=np.arange(40) % 23, flask=np.arange(40) // 23).to_csv(index=False))
    assert [run.shape for run in found.runs] == [(23, 2), (17, 2)]


YEARS = [" ".join(map(str, [1990 + year, *np.round(np.sin(np.arange(12) + year), 2)])) for year in range(6)]


def test_a_year_to_a_row(read):
    lines = ["1990 1995", *YEARS[:-1], "1995 0.5" + " -99.99" * 11, "-99.99", "An index"]
    found = read(lines)
    assert found.runs[0].shape == (61, 1)
    assert found.stamps(found.times_ahead(1))[0] == np.datetime64("1995-02-01")


FIRSTS = pd.date_range("2020-01-01", periods=12, freq="MS").strftime("%d/%m/%Y")


@pytest.mark.parametrize(
    ("content", "message", "remedy", "shape"),
    [
        ([HEADER, *ROWS[:5], "2.5,n/d,1", *ROWS[6:]], r'line 7: column "a" holds "n/d"', {"missing": "n/d"}, (40, 2)),
        ([HEADER, *ROWS[:5], "2.5,-999,1", *ROWS[6:]], "line 7.*missing=-999", {"missing": -999}, (40, 2)),
        (["time,a", *ROWS], "header names 2 columns", {"columns": [2, 3]}, (40, 2)),
        ([f"{k % 7},{k * 37 % 100}" for k in range(40)], "decimal comma", {"decimal": ","}, (40, 1)),
        ([f"{k % 7},{k * 37 % 100}" for k in range(40)], "--separator", {"separator": ","}, (40, 2)),
        (
            ["t;a", *(f"{k};{k % 7 + 1},{100 + k}" for k in range(40))],
            "decimals or thousands",
            {"decimal": ","},
            (40, 1),
        ),
        (
            ["date,a", *(f"{date},{k % 5}" for k, date in enumerate(FIRSTS))],
            "day or the month",
            {"date_format": "%d/%m/%Y"},
            (12, 1),
        ),
        ([f"{k**1.5:.2f} {k % 7}" for k in range(40)], "could be the time", {"time": "none"}, (40, 2)),
        (YEARS, "year-rows", {"time": "year-rows"}, (72, 1)),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(content, message, remedy, shape, read):
    with pytest.raises(pc.InputError, match=message):
        read(content)
    assert read(content, **remedy).runs[0].shape == shape


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no data"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not a text"),
        ([HEADER, *ROWS, "20,1"], "line 42 has 2 columns"),
        ([HEADER, *ROWS[:3], "1.5,1,2,3", *ROWS[4:]], "line 5 has 4 columns"),
        ([HEADER, *ROWS[:9], *ROWS[5:]], "line 11: the time goes back"),
        ([HEADER, *ROWS[:9], *ROWS[8:]], "line 11: the time repeats"),
        ([HEADER, *ROWS[:5], "2.5,inf,1", *ROWS[6:]], "line 7.*infinite"),
    ],
)
def test_a_broken_file_is_refused_with_the_line(content, message, read):
    with pytest.raises(pc.InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("name", "options", "shapes"),
    [
        ("santafe_laser.npy", {}, [(10_093, 1)]),
        ("laser.dat", {}, [(9093, 1)]),
        ("Chua_ai0_6_10.dat", {}, [(20_000, 1)]),
        ("ibm_double_pendulum_0.csv", {}, [(17_782, 6)]),
        ("real_double_pend_h_1.txt", {"run": 1, "time": 2, "columns": [3, 4, 5, 6]}, [(819, 4), (701, 4)]),
        ("msBZ3D520.csv", {}, [(560, 1)]),
        ("nino34.long.data", {}, [(1825, 1)]),
        ("SN_m_tot_V2.0.csv", {"columns": 4}, [(3242, 1)]),
        ("blowflies.csv", {}, [(275, 1), (111, 1), (111, 1), (361, 1)]),
        ("ewmeas.csv", {}, [(991, 1)]),
        ("hudson-bay-lynx-hare.csv", {}, [(21, 2)]),
    ],
)
def test_published_recordings(name, options, shapes, recordings):
    assert [run.shape for run in pc.read(recordings / name, **options).runs] == shapes
    if options:
        with pytest.raises(pc.InputError, match="--columns"):
            pc.read(recordings / name)
