"""Workbooks, containers and compressed files."""

import bz2
import datetime
import gzip
import io
import lzma
import re
import sys
import wave
import zipfile

import h5py
import numpy as np
import openpyxl
import pandas as pd
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat, wavfile

T = 0.5 * np.arange(80)
VALUES = np.round(np.c_[np.sin(T), 2 + np.cos(T**2)], 3)
FRAME = pd.DataFrame({"time": T, "a": VALUES[:, 0], "b": VALUES[:, 1]})


def save_hdf5(path, arrays, **settings):
    with h5py.File(path, "w", **settings) as file:
        for name, array in arrays.items():
            file[f"rig/{name}"] = array


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("folder/data.csv", data)
        archive.writestr("__MACOSX/._data.csv", "")
    return buffer.getvalue()


SAVERS = {
    "arrays.npz": lambda path, arrays: np.savez_compressed(path, **arrays),
    "arrays.mat": savemat,
    "struct.mat": lambda path, arrays: savemat(path, {"rig": arrays}, do_compression=True),
    "version_7.3.mat": lambda path, arrays: save_hdf5(
        path, {k: np.atleast_2d(v).T for k, v in arrays.items()}, userblock_size=512
    ),
    "arrays.h5": save_hdf5,
}
PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zip": zipped}


@pytest.fixture(params=SAVERS)
def saved(request, tmp_path):
    def save(**arrays):
        SAVERS[request.param](tmp_path / request.param, arrays)
        return tmp_path / request.param

    return save


def test_arrays_of_one_length_are_columns(saved):
    found = pc.read(saved(a=VALUES[:, 0], b=VALUES[:, 1], t=T, gain=3.0))
    assert (found.names, found.dt) == (("a", "b"), 0.5)
    assert_array_equal(found.runs[0], VALUES)


@pytest.mark.parametrize("matrix", [VALUES, VALUES.T])
def test_a_matrix_and_its_rate(matrix, saved):
    found = pc.read(saved(y=matrix, fs=250))
    assert found.dt == 0.004
    assert_array_equal(found.runs[0], VALUES)


def test_arrays_of_different_lengths_are_a_question(saved):
    path = saved(y=VALUES, t=T, test=VALUES[:30, 0])
    with pytest.raises(pc.InputError, match=r"different lengths.*columns=\['y'\]"):
        pc.read(path)
    found = pc.read(path, columns=["y"])
    assert (found.names, found.dt) == (("y1", "y2"), 0.5)
    assert_array_equal(pc.read(path, columns="test").runs[0], VALUES[:30, :1])


def test_records_sound_and_parquet(tmp_path):
    np.save(tmp_path / "records.npy", FRAME.to_records(index=False))
    FRAME.set_index("time").to_parquet(tmp_path / "data.parquet")
    for name in ("records.npy", "data.parquet"):
        found = pc.read(tmp_path / name)
        assert (found.names, found.dt) == (("a", "b"), 0.5)
        assert_array_equal(found.runs[0], VALUES)
    counts = (VALUES * 1000).astype(np.int16)
    wavfile.write(tmp_path / "sound.wav", 8000, counts)
    assert pc.read(tmp_path / "sound.wav").dt == 1 / 8000
    assert pc.read(tmp_path / "sound.wav", dt=2).dt == 2
    assert_array_equal(pc.read(tmp_path / "sound.wav").runs[0], counts)


def test_a_sound_of_24_bits_has_no_clock_and_no_fill_values(tmp_path):
    counts = np.c_[np.where(T == 9, 32767, VALUES[:, 0] * 100), 4 * T].astype("<i4")
    with wave.open(str(tmp_path / "click.wav"), "wb") as file:
        file.setparams((2, 3, 8000, 0, "NONE", ""))
        file.writeframes(counts.reshape(-1, 1).view(np.uint8)[:, :3].tobytes())
    assert_array_equal(pc.read(tmp_path / "click.wav").runs[0], counts)


def test_packed_values_in_hdf5(tmp_path):
    with h5py.File(tmp_path / "packed.h5", "w") as file:
        file["x"] = np.int16([7, -1, 12, 3, 9])
        file["x"].attrs.update({"scale_factor": 0.5, "add_offset": 20, "_FillValue": -1})
    assert_array_equal(pc.read(tmp_path / "packed.h5").runs[0][:, 0], [23.5, np.nan, 26, 21.5, 24.5])


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_text_within_the_limit_on_its_unpacked_size(suffix, read, monkeypatch):
    text = FRAME.to_csv(index=False).encode()
    assert_array_equal(read(PACKERS[suffix](text), f"data.csv.{suffix}").runs[0], VALUES)
    monkeypatch.setattr("phasecast.checks.MAX_FILE_BYTES", 10_000)
    with pytest.raises(pc.LimitError, match="unpack"):
        read(PACKERS[suffix](text + b"\n" * 10_000), f"data.csv.{suffix}")


@pytest.mark.parametrize("name", ["arrays.npz", "struct.mat", "arrays.h5"])
def test_the_limit_holds_for_compressed_arrays(name, tmp_path, monkeypatch):
    if name.endswith("h5"):
        with h5py.File(tmp_path / name, "w") as file:
            file.create_dataset("x", data=np.zeros(10_000), compression="gzip")
    else:
        SAVERS[name](tmp_path / name, {"x": np.zeros(10_000)})
    monkeypatch.setattr("phasecast.checks.MAX_FILE_BYTES", 20_000)
    with pytest.raises(pc.LimitError, match="unpacked size"):
        pc.read(tmp_path / name)


@pytest.mark.parametrize("suffix", ["npy", "npz", "mat", "wav", "h5", "parquet", "xlsx", *PACKERS])
def test_a_damaged_file_is_named(suffix, read):
    with pytest.raises(pc.InputError, match=f"data.{suffix} is not a readable"):
        read("1,2\n3,4\n" * 50, f"data.{suffix}")


@pytest.mark.parametrize(
    ("module", "name", "extra"), [("h5py", "a.h5", "hdf5"), ("pyarrow.parquet", "a.parquet", "parquet")]
)
def test_a_missing_extra_is_named(module, name, extra, read, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(pc.InputError, match=rf"pip install 'phasecast\[{extra}\]'"):
        read("", name)


@pytest.fixture
def workbook(tmp_path):
    def write_and_read(rows, merged=(), others=None, **options):
        book = openpyxl.Workbook()
        for sheet, own in ((book.active, rows), *((book.create_sheet(k), v) for k, v in (others or {}).items())):
            for row in own:
                sheet.append(list(row))
        for cells in merged:
            book.active.merge_cells(cells)
        book.save(tmp_path / "book.xlsx")
        return pc.read(tmp_path / "book.xlsx", **options)

    return write_and_read


def test_merged_cells(workbook):
    rows = [["Trial of May"], ["flask", "time", "Measured"], [None, None, "a", "b"]]
    rows += [[None if k % 40 else f"F{k}", t % 20, *VALUES[k]] for k, t in enumerate(T)]
    found = workbook(rows, merged=["A1:D1", "A2:A3", "B2:B3", "C2:D2", "A4:A43", "A44:A83"])
    assert (found.names, found.time_name) == (("a", "b"), "time")
    assert_array_equal(found.runs, VALUES.reshape(2, 40, 2))


def test_a_formula_with_no_stored_value_is_not_a_gap(workbook):
    rows = [
        ["time", "a", "twice"],
        *([t, VALUES[k, 0], f"=2*B{k + 2}"] for k, t in enumerate(T)),
        ["Total", "=SUM(B2:B81)"],
    ]
    with pytest.raises(pc.InputError, match=r'line 2: column "twice" has a formula with no stored value'):
        workbook(rows)
    assert_array_equal(workbook(rows, columns="a").runs[0], VALUES[:, :1])


def test_numbers_are_not_read_again_as_text(workbook):
    rows = [["a", "b"], *([f"{a:.2f}".replace(".", ","), b] for a, b in VALUES)]
    for options in ({}, {"decimal": ","}):
        assert_allclose(
            workbook(rows, **options).runs[0], np.c_[[float(f"{a:.2f}") for a in VALUES[:, 0]], VALUES[:, 1]]
        )


def test_dates_times_and_empty_rows_on_a_sheet(workbook):
    hours = pd.date_range("2020-01-01", periods=80, freq="h")
    found = workbook(
        [["day", "at", "a"], *([own.date(), own.time(), a] for own, a in zip(hours, VALUES[:, 0], strict=True))]
    )
    assert list(found.index(found.times[0])) == list(hours)
    assert workbook([["t", "a"], *([datetime.timedelta(hours=t), 1 + t % 3] for t in T)]).dt == 1800
    assert_array_equal(np.isnan(workbook([["a"], *([None if t == 3 else t % 7] for t in T)]).runs[0][:, 0]), T == 3)


def test_a_format_in_a_far_corner_is_no_cell(tmp_path):
    book = openpyxl.Workbook()
    for row in VALUES:
        book.active.append(list(row))
    book.active["XFD100000"].number_format = "0.00"
    book.save(tmp_path / "book.xlsx")
    assert_array_equal(pc.read(tmp_path / "book.xlsx").runs[0], VALUES)


def test_a_row_beyond_the_sheet_is_refused(tmp_path):
    FRAME.to_excel(tmp_path / "plain.xlsx")
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as plain, zipfile.ZipFile(tmp_path / "book.xlsx", "w") as book:
        for name in plain.namelist():
            book.writestr(name, plain.read(name).replace(b'<row r="81"', b'<row r="99999999999"'))
    with pytest.raises(pc.InputError, match="damaged"):
        pc.read(tmp_path / "book.xlsx")


def test_a_formula_gives_its_stored_value(tmp_path):
    pd.DataFrame({"a": VALUES[:, 0], "b": "=A1"}).to_excel(tmp_path / "plain.xlsx", index=False)
    results = iter(
        [
            '<c r="B2" t="str"><f>A1</f><v></v></c>',
            *(f'<c r="B{k + 3}"><f>A1</f><v>{b}</v></c>' for k, b in enumerate(VALUES[1:, 1])),
        ]
    )
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as plain, zipfile.ZipFile(tmp_path / "book.xlsx", "w") as book:
        for name in plain.namelist():
            book.writestr(
                name, re.sub(r'<c r="B\d+"[^>]*><f>.*?</c>', lambda _: next(results), plain.read(name).decode())
            )
    assert_array_equal(pc.read(tmp_path / "book.xlsx").runs[0][:, 1], [np.nan, *VALUES[1:, 1]])


def test_one_of_several_sheets(workbook):
    notes, other = {"Notes": [["Some"], ["lines"], ["of"], ["plain"], ["words"]]}, {"June": -VALUES}
    assert_array_equal(workbook(VALUES, others=notes).runs[0], VALUES)
    with pytest.raises(pc.InputError, match=r"several sheets \(Sheet, June\).*sheet='Sheet'"):
        workbook(VALUES, others=other)
    for sheet in ("June", 2):
        assert_array_equal(workbook(VALUES, others=other, sheet=sheet).runs[0], -VALUES)
