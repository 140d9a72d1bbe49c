"""Files of named arrays, whose arrays of one length are the columns of a table."""

import dataclasses
import io
import math
import struct
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from phasecast import checks
from phasecast.errors import InputError
from phasecast.reading import layouts
from phasecast.reading.archives import check_size, check_unpacked_size, extra_module, library_errors
from phasecast.reading.column_names import names_clock
from phasecast.reading.frames import frame_table
from phasecast.reading.read_options import ReadOptions, in_python_and_shell
from phasecast.reading.table import FEWEST_ROWS, Table

_HDF5_SIGNATURE = b"\x89HDF"
# MATLAB's version 7.3 is HDF5 after a header of this many bytes.
_MATLAB_HEADER = 512
# Where the format chunk of a .wav file has the bits of a sample.
_WAV_BITS = 22


def read_npy(label: str, data: bytes, options: ReadOptions) -> Table:
    with library_errors(label, "array of numbers"):
        array = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    if not array.dtype.names:
        checks.sample_table(array, label)
    return _table_of(label, dict(_flattened("", array)), options)


def read_npz(label: str, data: bytes, options: ReadOptions) -> Table:
    with library_errors(label, ".npz file"):
        check_unpacked_size(label, data)
        arrays = dict(_flattened("", np.load(io.BytesIO(data), allow_pickle=False)))
    return _table_of(label, arrays, options)


def read_matlab(label: str, data: bytes, options: ReadOptions) -> Table:
    from scipy.io import loadmat, whosmat

    if data.startswith(_HDF5_SIGNATURE, _MATLAB_HEADER):
        return read_hdf5(label, data, options)
    with library_errors(label, ".mat file"), warnings.catch_warnings(action="ignore"):
        check_size(label, sum(8 * math.prod(shape) for _, shape, _ in whosmat(io.BytesIO(data))))
        arrays = dict(_flattened("", loadmat(io.BytesIO(data), simplify_cells=True)))
    return _table_of(label, arrays, options)


def read_hdf5(label: str, data: bytes, options: ReadOptions) -> Table:
    h5py = extra_module("h5py", "hdf5", label)
    with library_errors(label, "HDF5 file"), h5py.File(io.BytesIO(data)) as file:
        items = {"": file}
        file.visititems(items.__setitem__)
        # MATLAB keeps its own bookkeeping under names that begin with "#".
        datasets = {name: item for name, item in items.items() if isinstance(item, h5py.Dataset) and name[0] != "#"}
        if any(dataset.external or dataset.is_virtual for dataset in datasets.values()):
            raise InputError(f"{label} keeps its data in other files. Save them in one.")
        check_size(label, sum(dataset.nbytes for dataset in datasets.values()))
        contents = {
            name: _in_its_units(dataset)
            for name, dataset in datasets.items()
            if dataset.attrs.get("MATLAB_class") != b"char"
        }
        settings = {
            f"{name}/{key}": value
            for name, item in items.items()
            for key, value in item.attrs.items()
            if np.size(value) == 1
        }
        arrays = dict(_flattened("", settings | contents))
    return _table_of(label, arrays, options)


def read_wav(label: str, data: bytes, options: ReadOptions) -> Table:
    from scipy.io import wavfile

    with library_errors(label, ".wav file"), warnings.catch_warnings(action="ignore"):
        rate, samples = wavfile.read(io.BytesIO(data))
        (bits,) = struct.unpack_from("<H", data, data.index(b"fmt ") + _WAV_BITS)
    if bits == 24:
        # SciPy puts such counts in the upper bytes of 32 bits.
        samples = samples >> 8
    # Every channel is a measurement, and one that is clipped has values that elsewhere would be taken for codes.
    channels = tuple(range(1, 1 + math.prod(samples.shape[1:])))
    as_measured = dataclasses.replace(options, columns=options.columns or channels, missing=(*options.missing, "NaN"))
    return _table_of(label, {"": samples, "sample rate": np.array(rate)}, as_measured)


def read_parquet(label: str, data: bytes, options: ReadOptions) -> Table:
    parquet = extra_module("pyarrow.parquet", "parquet", label)
    with library_errors(label, ".parquet file"):
        file = parquet.ParquetFile(io.BytesIO(data))
        stored = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
        check_size(label, max(stored, 8 * file.metadata.num_rows * file.metadata.num_columns))
        table = frame_table(file.read().to_pandas(), label, options)
    table.is_frame = False
    return table


def _in_its_units(dataset: Any) -> Any:
    """By netCDF's conventions, which many HDF5 files follow."""
    values, stated = np.squeeze(dataset[()]), dataset.attrs
    if values.dtype.kind not in "iuf" or not {"_FillValue", "scale_factor", "add_offset"} & set(stated):
        return values
    known = np.where(values == np.squeeze(stated.get("_FillValue", np.nan)), np.nan, values)
    return known * np.squeeze(stated.get("scale_factor", 1)) + np.squeeze(stated.get("add_offset", 0))


def _flattened(path: str, item: Any) -> Iterator[tuple[str, Any]]:
    """The arrays in nested structures and records, each with its path."""
    if isinstance(item, Mapping):
        fields = {name: part for name, part in item.items() if not name.startswith("__")}
    elif names := getattr(getattr(item, "dtype", None), "names", None):
        fields = {name: item[name] for name in names}
    elif isinstance(item, list):
        return
    else:
        yield path, np.asarray(item)
        return
    for name, part in fields.items():
        yield from _flattened(f"{path}/{name}" if path else name, part)


def _table_of(label: str, found: dict[str, Any], options: ReadOptions) -> Table:
    import pandas as pd

    scalars = {path: array.item() for path, array in found.items() if array.size == 1 and array.dtype.kind in "iuf"}
    arrays = _by_short_name(
        {path: array for path, array in found.items() if array.size > 1 and array.dtype.kind in "biufcmMSU"}
    )
    check_size(label, sum(array.nbytes for array in arrays.values()))
    length = _common_length(label, arrays, options)
    table = Table(label, [], [], options)
    table.timing = layouts.timing_in("\n".join(f"{path.split('/')[-1]}|{value!r}" for path, value in scalars.items()))
    taken = {name: array for name, array in arrays.items() if array.ndim <= 2 and length in array.shape}
    for name, array in taken.items():
        if len(array) != length:
            table.notes.append(f"Time was taken to run along the columns of {name}.")
        matrix = array.reshape(length, -1) if len(array) == length else array.T
        if matrix.dtype.kind == "S":
            matrix = np.char.decode(matrix, "utf-8", "replace")
        count, alone = matrix.shape[1], len(arrays) == 1 and (array.ndim == 2 or name in ("", "arr_0"))
        table.matrices[name] = list(range(len(table.columns), len(table.columns) + count))
        table.columns += [pd.Series(column.astype(column.dtype.newbyteorder("="), copy=False)) for column in matrix.T]
        table.names += [""] * count if alone else [name] if count == 1 else [f"{name}{k + 1}" for k in range(count)]
    if others := [name for name in arrays if name not in taken]:
        table.notes.append(f"Left out {', '.join(others)}, of another length.")
    return table


def _by_short_name(arrays: dict[str, Any]) -> dict[str, Any]:
    """By the last part of its path, where no other array has the same."""
    counts = Counter(path.split("/")[-1] for path in arrays)
    return {last if counts[last := path.split("/")[-1]] == 1 else path: array for path, array in arrays.items()}


def _common_length(label: str, arrays: dict[str, Any], options: ReadOptions) -> int:
    vectors = {len(array) for array in arrays.values() if array.ndim == 1}

    def length_of(array: Any) -> int:
        """MATLAB, and those who follow it, often keep time along the columns."""
        rows, columns = len(array), array.shape[-1]
        along_columns = columns > rows and (columns > checks.MAX_VARIABLES or columns in vectors)
        return int(columns if along_columns else rows)

    lengths = {name: length_of(array) for name, array in arrays.items() if array.ndim <= 2}
    if not lengths:
        raise InputError(f"{label} holds no array of numbers with one or two dimensions.")
    wanted = {
        name: length
        for name, length in lengths.items()
        if name in options.columns or name.strip() in (str(own).rstrip("0123456789") for own in options.columns)
    }
    rivals = wanted or {name: length for name, length in lengths.items() if length >= FEWEST_ROWS} or lengths
    if len(set(rivals.values())) == 1:
        return next(iter(rivals.values()))
    longest = [name for name, length in rivals.items() if length == max(rivals.values()) and not names_clock(name)]
    listed = ", ".join(f"{name} ({' × '.join(map(str, arrays[name].shape))})" for name in rivals)
    raise InputError(
        f"{label} holds arrays of different lengths: {listed}. Choose some of one length, as with "
        f"{in_python_and_shell(columns=longest or list(rivals)[:1])}."
    )
