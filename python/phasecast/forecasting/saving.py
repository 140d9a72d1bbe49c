"""The model file: a zip of one JSON description and the arrays that it refers to. Nothing in it is executed."""

import dataclasses
import hashlib
import io
import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from phasecast import checks
from phasecast.data.calendar import Calendar
from phasecast.data.recording import Recording
from phasecast.data.scaling import Scaling
from phasecast.data.stretch import Stretch
from phasecast.data.training import Training
from phasecast.embedding.selection import EmbeddingChoice
from phasecast.embedding.vectors import Embedding
from phasecast.errors import InputError, LimitError
from phasecast.files import replacing
from phasecast.forecasting.ensemble import Calibration
from phasecast.forecasting.model import Memo, Model
from phasecast.learning.coarse import Coarse
from phasecast.learning.committee import Committee
from phasecast.learning.dynamics import FlowDynamics, Gaussians, MapDynamics
from phasecast.learning.estimate import Estimate
from phasecast.learning.filtered import Filtered
from phasecast.learning.warping import Warp, Warped
from phasecast.methods import BY_NAME
from phasecast.methods.analogue import Library
from phasecast.methods.linear import Autoregression
from phasecast.methods.reconstruction import Reconstruction
from phasecast.smoothing import Smoother

#: These classes' names and fields are the format. A change to one needs a new version, a migration in `load`,
#: and a file in tests/models.
VERSION = 1
_PARTS: dict[str, Any] = {
    part.__name__: part
    for part in (
        *(Model, Memo, Calibration, Recording, Calendar, Training, Scaling, Stretch, Embedding, *BY_NAME.values()),
        *(Reconstruction, Smoother, Library, Coarse, Warped, Warp, Committee, Filtered, Autoregression),
        *(Estimate, FlowDynamics, MapDynamics, Gaussians),
    )
}
_DESCRIPTION = "model.json"
_MOST_BYTES = 8e9


def save(model: Model, path: str | os.PathLike[str]) -> None:
    entries: dict[str, bytes] = {}
    description = {"format": "phasecast model", "version": VERSION, "model": _encode(model, entries)}
    entries[_DESCRIPTION] = json.dumps(description).encode()
    with replacing(Path(path)) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content)
        archive.comment = _digest(entries)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that `Model.save` wrote. It forecasts the same numbers."""
    try:
        with zipfile.ZipFile(path) as archive:
            checks.within_limit(
                "The model's size in bytes", sum(e.file_size for e in archive.infolist()), _MOST_BYTES, ""
            )
            entries, digest = {name: archive.read(name) for name in archive.namelist()}, archive.comment
        description = json.loads(entries[_DESCRIPTION])
        if description["version"] > VERSION:
            raise LimitError(
                f"Its format, {description['version']}, is from a newer phasecast than this one. Upgrade phasecast."
            )
        if digest != _digest(entries):
            raise ValueError("its checksum does not match")
        model = _decode(description["model"], entries)
        with np.errstate(all="raise", under="ignore"):
            model.predictor.forecast(max(model.training.stretches, key=len).last(model.predictor.memory), 1)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except LimitError as error:
        raise InputError(f"Cannot open {path}. {error}") from None
    except Exception as error:
        raise InputError(f"{path} is not a phasecast model, or has been cut short or altered ({error}).") from error
    return model


def _digest(entries: dict[str, bytes]) -> bytes:
    digest = hashlib.sha256()
    for name in sorted(entries):
        digest.update(name.encode() + hashlib.sha256(entries[name]).digest())
    return digest.hexdigest().encode()


def _encode(value: Any, entries: dict[str, bytes]) -> Any:
    if isinstance(value, EmbeddingChoice):
        value = value.embedding
    if isinstance(value, np.ndarray):
        # Named by content, so that an array used twice is stored once.
        np.save(buffer := io.BytesIO(), value, allow_pickle=False)
        name = hashlib.sha256(buffer.getvalue()).hexdigest()[:16] + ".npy"
        entries[name] = buffer.getvalue()
        return {"array": name}
    if isinstance(value, tuple | list | range):
        return [_encode(item, entries) for item in value]
    if _PARTS.get(type(value).__name__) is type(value):
        fields = {field.name: _encode(getattr(value, field.name), entries) for field in dataclasses.fields(value)}
        return {"type": type(value).__name__, "fields": fields}
    if value is None or isinstance(value, str | int | float | np.generic):
        return value.item() if isinstance(value, np.generic) else value
    raise InputError(f"A model that holds a {type(value).__name__} cannot be saved; only phasecast's own methods can.")


def _decode(value: Any, entries: dict[str, bytes]) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item, entries) for item in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        array = np.load(io.BytesIO(entries[value["array"]]), allow_pickle=False)
        array.flags.writeable = False
        return array
    return _PARTS[value["type"]](**{name: _decode(item, entries) for name, item in value["fields"].items()})
