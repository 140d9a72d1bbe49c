"""Files as people save them."""

import numpy as np
import pandas as pd
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal

T = 0.5 * np.arange(40)
VALUES = np.round(np.random.default_rng(0).standard_normal((40, 2)) * [1, 2000], 2)
FRAME = pd.DataFrame({"time": T, "a": VALUES[:, 0], "b °C": VALUES[:, 1]})
CLEAN = FRAME.to_csv(index=False)
HEADER, *ROWS = CLEAN.splitlines()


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
    "a label that is misspelt once": FRAME.assign(site=["north"] * 39 + ["nort"]).to_csv(index=False),
    "rules": ["=" * 20, HEADER, *ROWS[:9], "-" * 20, *ROWS[9:], "+-----+-----+"],
    "a serial number on the first row": [HEADER + ",Serial", ROWS[0] + ",10012", *ROWS[1:]],
    "a setting that names a time": ["Start time,Monday,morning", "", HEADER, *ROWS],
    "a yearly total": [HEADER, *ROWS, "2021 Total,1,2"],
    "a station's number": FRAME.assign(site_no="00123").to_csv(index=False),
    "Windows-1252": CLEAN.encode("cp1252"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "single quotes": [",".join(f"'{cell}'" for cell in line.split(",")) for line in (HEADER, *ROWS)],
    "a line break in the header": ['time,a,"b\n°C"', *ROWS],
    "names with spaces over aligned columns": ["time    a    b °C", *(row.replace(",", "  ") for row in ROWS)],
    "a header in a comment, with commas": ["% time, a, b °C", "", *(row.replace(",", " ") for row in ROWS)],
    "a header that begins with #": FRAME.to_csv(index_label="#", quoting=2),
    "R's row names": FRAME.set_axis([f"{k + 5}" for k in range(40)]).to_csv(sep=" ", index_label=False, quoting=2),
    "a rule under the header": [HEADER, "----,----,----", *ROWS],
    "a message under the header": [HEADER, "Sensor ready", *ROWS],
    "settings of the same width": ["Gain,2,2", "Offset,0,0", HEADER, *ROWS],
    "a table of settings": ["gain,offset,rate", "2,0,50", "", HEADER, *ROWS],
    "a count of rows": ["40", HEADER, *ROWS],
    "a cut first line": ["3,-1.5", HEADER, *ROWS],
    "a cut last line": [HEADER, *ROWS, "20,1"],
    "a cut last number": FRAME.to_csv(index=False, float_format="%.2f") + "20.00,1.00,17",
    "messages": [HEADER, *ROWS[:9], "Buffer full", "error,5,retrying", "4.2,battery low", *ROWS[9:]],
    "a message with an open quotation mark": [HEADER, *ROWS[:9], '"Hello', *ROWS[9:]],
    "repeated headers": ["Logger 5", HEADER, *ROWS[:9], "", "Logger 5", HEADER, *ROWS[9:]],
    "summary rows": [HEADER, *ROWS, "", "Mean,0.1,3", "Std. dev.,1,2"],
    "sums with no label": [HEADER, *ROWS, ",12.5,800"],
    "stray separators": [HEADER, *ROWS[:9], ROWS[9] + ",,", "," + ROWS[10], *ROWS[11:]],
    "remarks on some rows": [HEADER + ",Comment", *ROWS[:9], ROWS[9] + ",door opened", *ROWS[10:]],
    "empty rows": [HEADER, *ROWS[:9], ",,", *ROWS[9:]],
    "a row given twice": [HEADER, *ROWS[:9], *ROWS[8:]],
    "an end-of-file mark and padding": CLEAN + "\x1a" + "\0" * 50,
    "units in the cells": [HEADER, *(f"{t} s,{a} V,{b} °C" for t, a, b in FRAME.to_numpy())],
    "Fortran's exponents": [HEADER, *(f"{t:.3E},{a:.5E},{b:.7E}".replace("E", "D") for t, a, b in FRAME.to_numpy())],
    "two decimal marks": [
        HEADER.replace(",", ";"),
        *(f"{t};" + f"{a};{b}".replace(".", ",") for t, a, b in FRAME.to_numpy()),
    ],
    "an empty first column": ["," + line for line in (HEADER, *ROWS)],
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


@pytest.mark.parametrize("layout", ["{!r}", "{:+.17e}", '"{:.6f}"', " {:.3g} "])
def test_numbers_are_read_exactly(layout, read, rng):
    cells = [layout.format(float(own)) for own in rng.standard_normal(20_000) * 10.0 ** rng.integers(-9, 9, 20_000)]
    assert_array_equal(read(["x", *cells], missing="NaN").runs[0][:, 0], [float(cell.strip('"')) for cell in cells])


def test_a_fault_deep_in_a_long_file_is_placed_on_its_line(read):
    lines = ["time,x", *(f"{k},{k * k % 101}" for k in range(30_000))]
    lines[12_345:12_345] = ["", "Buffer full"]
    lines[20_000] = lines[20_000].partition(",")[0] + ",n/d"
    with pytest.raises(pc.InputError, match="line 20001"):
        read(lines)
    found = read(lines, missing="n/d")
    assert (found.notes, np.flatnonzero(np.isnan(found.runs[0])).tolist()) == (("Skipped line 12347.",), [19_997])


def test_too_many_columns_are_refused(read):
    with pytest.raises(pc.LimitError, match="columns is 10,001"):
        read([",".join(["1.5"] * 10_001)])


def test_gaps(read):
    cells = ["", "NA", "NaN", "#N/A", "n/d", "-999"]
    found = read(
        [HEADER, *(f"{t},{cell},1" for t, cell in zip(T, cells, strict=False)), *ROWS[6:]], missing=["n/d", -999]
    )
    assert np.isnan(found.runs[0][:, 0]).tolist() == [True] * 6 + [False] * 34


def test_a_row_of_empty_cells_is_a_gap_where_there_is_no_time(read):
    frame = FRAME.drop(columns="time")
    frame.iloc[[7, 20, 21]] = np.nan
    for part in (frame, frame[["a"]]):
        found = read(part.to_csv(index=False))
        assert_array_equal(found.runs[0], part)
        assert "3 rows with no values are gaps." in found.notes


def test_dashes_for_units_are_not_a_row(read):
    assert_array_equal(read(["a,b", "-,-", *(f"{a},{b}" for a, b in VALUES)]).runs[0], VALUES)


def test_the_notes_say_which_lines_were_skipped(read):
    assert read(["Logger 5", HEADER, *ROWS[:9], "Buffer full", *ROWS[9:], "20,1"]).notes == (
        "Skipped lines 1, 12, 44.",
    )


@pytest.mark.parametrize("layout", ["ax:{},ay:{}", "ax: {} ay: {}", "ax={}\tay={}"])
def test_labels_on_every_line_are_the_names(layout, read):
    found = read([layout.format(*row) for row in VALUES])
    assert found.names == ("ax", "ay")
    assert_array_equal(found.runs[0], VALUES)


def test_the_column_numbers_that_pandas_writes_are_not_a_sample(read):
    for values in (VALUES, VALUES[:, :1] + 50, np.c_[VALUES, VALUES**2]):
        for index in (False, True):
            assert_array_equal(read(pd.DataFrame(values).to_csv(index=index)).runs[0], values)
    assert read([f"{t:g},{np.cos(t):g}" for t in T]).samples == 40


@pytest.mark.parametrize("name", ["T (°C)", "Größe µm", "débit m³/s", "‰ – €", "Ångström"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_names_keep_their_letters(name, encoding, read):
    assert read(CLEAN.replace("b °C", name).encode(encoding)).names == ("a", name)


def test_encoding_skip_and_header(read):
    assert read(CLEAN.replace("b °C", "поток").encode("cp1251"), encoding="cp1251").names == ("a", "поток")
    lines = ["1,2,3"] * 5 + ["10,20,30", *ROWS]
    assert_array_equal(read(lines, skip=6).runs[0], VALUES)
    assert read(lines, header=6).names == ("20", "30")
    assert read([HEADER, *ROWS], header="none").names == ("x2", "x3")


def test_a_line_that_is_left_out_leaves_a_gap(read):
    assert_array_equal(np.isnan(read(list(VALUES[:, 0]), skip=[1, 5]).runs[0][:, 0]), np.arange(39) == 3)


@pytest.mark.parametrize("code", ["9.9e+37", "-9.9E37", "9.96921e36", "1e20", "-3.4028235e38"])
@pytest.mark.parametrize("missing", [None, "n/d"])
def test_an_overload_code_is_a_gap(code, missing, read):
    found = read([HEADER, *ROWS[:5], f"2.5,{code},1", *ROWS[6:]], missing=missing)
    assert_array_equal(np.isnan(found.runs[0][:, 0]), T == 2.5)
    assert "1 fill value" in found.summary()


@pytest.mark.parametrize("code", [-999, -6999, -99.99, 9999, 32767])
def test_a_fill_value_is_never_a_measurement_unless_it_is_said_to_be(code, read):
    lines = [HEADER, *ROWS[:5], f"2.5,{code},1", *ROWS[6:]]
    with pytest.raises(pc.InputError, match=r"line 7.*far from its other values"):
        read(lines)
    assert np.isnan(read(lines, missing="n/d").runs[0][5, 0])
    assert np.isnan(pc.read(FRAME.replace(VALUES[5, 0], code)).runs[0][5, 0])
    assert read(lines, missing="NaN").runs[0][5, 0] == code


def test_a_fill_value_among_flows_of_a_wide_range(read):
    with pytest.raises(pc.InputError, match="missing=-999"):
        read(["flow", *np.abs(VALUES[:, 1]), -999])
    assert read(["level", *VALUES[:, 1], -999]).runs[0][-1, 0] == -999


def test_a_low_pressure_is_no_code(read):
    assert read(["p", *(1013 + VALUES[:, 0]), 999.9]).runs[0][-1, 0] == 999.9


def test_large_measurements_are_no_codes(read):
    for values in (
        1e22 * (2 + VALUES[:, 0]),
        np.exp(np.arange(40.0) * 2 + VALUES[:, 0])[::-1],
        990.0 + np.arange(40) % 10 * 7 % 10,
    ):
        assert_array_equal(read(["x", *values]).runs[0][:, 0], values)


YEARS = [" ".join(map(str, [1990 + year, *np.round(np.sin(np.arange(12) + year), 2)])) for year in range(6)]


def test_a_year_to_a_row(read):
    lines = ["1990 1995", *YEARS[:-1], "1995 0.5" + " -99.99" * 11, "-99.99", "An index"]
    found = read(lines)
    assert found.runs[0].shape == (61, 1)
    assert found.stamps(found.times_ahead(1))[0] == np.datetime64("1995-02-01")


def test_a_year_to_a_row_with_named_months(read):
    months = "Year Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
    whole = read([months, *YEARS]).runs[0]
    for lines, count in (
        ([months, *YEARS[:3], "", months, *YEARS[3:], "1996 0.5" + " ****" * 11, months], 73),
        ([months, *YEARS, "1996 0.5 0.6"], 74),
        ([f"{months} Annual", *(f"{line} 0.1" for line in YEARS[::-1])], 72),
    ):
        found = read(lines)
        assert (found.samples, found.dt, found.time_unit) == (count, 1, "months")
        assert_array_equal(found.runs[0][:72], whole)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no data"),
        (["only", "words here"], "no columns of numbers"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not a text"),
        ([HEADER, *ROWS[:3], "1.5,1,2,3", *ROWS[4:]], "line 5 has 4 columns"),
        ([*ROWS, *(f"{row},1" for row in ROWS[:5])], "line 41 has 4 columns"),
        ([HEADER, *(row.rpartition(",")[0] for row in ROWS[:9]), *ROWS[9:]], "line 2 has 2 columns"),
        (["month,a", *(f"{month} 1990,1.5" for month in ("Jan", "Feb", "Mär", "Apr", "Jun"))], "line 4.*Mär"),
        (["day;count", *(f"{k + 1:02}.01.2021;9.{700 + k}" for k in range(20))], "decimals or thousands"),
        ([f'{{"t": {t}, "a": {a}, "b": {b}}}' for t, a, b in FRAME.to_numpy()], "not a number"),
        ([HEADER, *ROWS[:9], *ROWS[5:]], "line 11: the time goes back"),
        ([HEADER, *ROWS[:9], "4.0,1,2", *ROWS[9:]], "line 11: the time repeats"),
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
