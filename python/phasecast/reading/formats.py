"""Which reader a file goes to."""

from collections.abc import Callable
from pathlib import Path, PurePosixPath

from phasecast import checks
from phasecast.errors import InputError
from phasecast.reading import containers
from phasecast.reading.archives import unpacked
from phasecast.reading.read_options import ReadOptions
from phasecast.reading.table import Table
from phasecast.reading.text import read_text
from phasecast.reading.workbooks import read_workbook

_READERS: dict[str, Callable[[str, bytes, ReadOptions], Table]] = {
    ".xlsx": read_workbook,
    ".xlsm": read_workbook,
    ".npy": containers.read_npy,
    ".npz": containers.read_npz,
    ".mat": containers.read_matlab,
    ".wav": containers.read_wav,
    ".parquet": containers.read_parquet,
    ".h5": containers.read_hdf5,
    ".hdf5": containers.read_hdf5,
    ".hdf": containers.read_hdf5,
}


def read_table(path: Path, options: ReadOptions) -> Table:
    try:
        checks.within_limit(f"The size of {path.name} in bytes", path.stat().st_size, checks.MAX_FILE_BYTES, "Cut it.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    name, data = unpacked(path.name, data)
    return _READERS.get(PurePosixPath(name).suffix.lower(), read_text)(path.name, data, options)
