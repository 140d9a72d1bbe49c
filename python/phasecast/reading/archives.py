"""Unpacking a file within the limit on its size, and what the libraries that open files may raise."""

import contextlib
import importlib
import io
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from phasecast import checks
from phasecast.errors import InputError, LimitError

_DECOMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


@contextlib.contextmanager
def library_errors(label: str, kind: str) -> Iterator[None]:
    """On a damaged file, the libraries raise almost anything."""
    try:
        yield
    except (InputError, LimitError):
        raise
    except Exception as error:
        raise InputError(f"{label} is not a readable {kind}: {error}") from None


def extra_module(module: str, extra: str, label: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(f"Reading {label} needs the {extra} extra: pip install 'phasecast[{extra}]'.") from None


def check_size(label: str, size: float) -> None:
    checks.within_limit(f"The unpacked size of {label} in bytes", size, checks.MAX_FILE_BYTES, "Cut it.")


def check_unpacked_size(label: str, zipped: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(zipped)) as archive:
        check_size(label, sum(member.file_size for member in archive.infolist()))


def unpacked(name: str, data: bytes) -> tuple[str, bytes]:
    """The name and the bytes of what a compressed file holds. Any other is returned as it is."""
    suffix = PurePosixPath(name).suffix.lower()
    with library_errors(name, f"{suffix} file"):
        if suffix == ".zip":
            return _only_member(name, data)
        if suffix not in _DECOMPRESSORS:
            return name, data
        with importlib.import_module(_DECOMPRESSORS[suffix]).open(io.BytesIO(data)) as file:
            # The size that such a file states cannot be trusted.
            parts, size = [], 0
            while part := file.read(1 << 24):
                parts.append(part)
                if (size := size + len(part)) > checks.MAX_FILE_BYTES:
                    raise LimitError(
                        f"{name} unpacks to more than the limit of {checks.MAX_FILE_BYTES:,} bytes. Cut it."
                    )
        return name[: -len(suffix)], b"".join(parts)


def _only_member(name: str, data: bytes) -> tuple[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # macOS adds hidden files of its own.
        members = [
            own
            for own in archive.infolist()
            if not own.is_dir() and not PurePosixPath(own.filename).name.startswith(".")
        ]
        if len(members) != 1:
            raise InputError(f"{name} holds {len(members)} files. Unpack the one that you want.")
        check_size(name, members[0].file_size)
        return members[0].filename, archive.read(members[0])
