"""The container: a zip of one JSON document and the arrays that it refers to. Nothing in it is executed."""

import hashlib
import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from phasecast import checks
from phasecast.errors import InputError, LimitError
from phasecast.evaluation.rolling import probe_query
from phasecast.files import replacing
from phasecast.storage import format_1
from phasecast.storage.schema import MODEL, VERSION, Contents

_DOCUMENT = "model.json"
_MOST_BYTES = 8e9
_ARRAY_TYPES = {"float64": "<f8", "int64": "<i8", "int32": "<i4"}
_ARRAY_KEYS = {"entry", "type", "shape"}


def write_model(contents: Contents, path: str | os.PathLike[str]) -> None:
    entries: dict[str, bytes] = {}

    def refer_to(array: np.ndarray[Any, Any]) -> dict[str, Any]:
        content = array.astype(_ARRAY_TYPES[array.dtype.name], copy=False).tobytes(order="C")
        # Named by content, so that an array used twice is stored once.
        name = f"arrays/{hashlib.sha256(content).hexdigest()[:16]}"
        entries[name] = content
        return {"entry": name, "type": array.dtype.name, "shape": array.shape}

    document = {"format": "phasecast model", "version": VERSION, "model": MODEL.write(contents)}
    entries[_DOCUMENT] = json.dumps(document, default=refer_to, allow_nan=False).encode()
    with replacing(Path(path)) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content)
        archive.comment = _digest(entries)


def read_model(path: str | os.PathLike[str]) -> Contents:
    try:
        contents: Contents = MODEL.read(_read_document(path))
        # The schema knows each array's type, but only a forecast shows that their sizes agree.
        query = probe_query(contents.training)
        with np.errstate(all="raise", under="ignore"):
            contents.predictor.forecast(query.recent(contents.predictor.memory))
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except LimitError as error:
        raise InputError(f"Cannot open {path}. {error}") from None
    except Exception as error:
        raise InputError(f"{path} is not a phasecast model, or has been cut short or altered ({error}).") from error
    return contents


def _read_document(path: str | os.PathLike[str]) -> Any:
    """The model in the present format, with its arrays in place."""
    with zipfile.ZipFile(path) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
        checks.within_limit("The model's size in bytes", size, _MOST_BYTES, "")
        entries, digest = {name: archive.read(name) for name in archive.namelist()}, archive.comment
    document = json.loads(entries[_DOCUMENT])
    version = document["version"]
    if version > VERSION:
        raise LimitError(f"Its format, {version}, is from a newer phasecast than this one. Upgrade phasecast.")
    if digest != _digest(entries):
        raise ValueError("its checksum does not match")
    if version == format_1.VERSION:
        return format_1.migrate(document["model"], entries)
    return _with_arrays(document["model"], entries)


def _with_arrays(stored: Any, entries: Mapping[str, bytes]) -> Any:
    if isinstance(stored, list):
        return [_with_arrays(item, entries) for item in stored]
    if not isinstance(stored, dict):
        return stored
    if stored.keys() == _ARRAY_KEYS:
        return np.frombuffer(entries[stored["entry"]], _ARRAY_TYPES[stored["type"]]).reshape(stored["shape"])
    return {key: _with_arrays(item, entries) for key, item in stored.items()}


def _digest(entries: Mapping[str, bytes]) -> bytes:
    digest = hashlib.sha256()
    for name in sorted(entries):
        digest.update(name.encode() + hashlib.sha256(entries[name]).digest())
    return digest.hexdigest().encode()
