"""The migration from format 1 to format 2, and the only place that knows format 1.

Format 1 held each object as {"type": its class's name, "fields": {...}}, and each array as a .npy entry. It left
out the constants below. They are written out here, not imported, since they must stay as they were.
"""

import io
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from phasecast.arraytypes import FloatArray

VERSION = 1

Fields = dict[str, Any]

_SENSOR_SIGMOIDS = {
    "knots": np.array([-3.2, -1.6, -0.7, 0, 0.7, 1.6, 3.2, 0]),
    "rates": np.array([0.4, 0.7, 0.9, 1, 0.9, 0.7, 0.4, 0.5]),
    "softness": np.array([1.0, 1, 1, 1, 1, 1, 1, 0]),
}
_LOG_CUSHION = 0.3
_NO_INPUTS = np.zeros((0, 0))
# The bounds lay this many ranges beyond the extent.
_FLOW_MARGIN, _MAP_MARGIN = 3, 0.5


def migrate(stored: Any, entries: Mapping[str, bytes]) -> Any:
    """Any part of a document of format 1 as format 2 has it, with its arrays in place. The innermost go first."""
    if isinstance(stored, list):
        return [migrate(item, entries) for item in stored]
    if not isinstance(stored, dict):
        return stored
    if "array" in stored:
        array = np.load(io.BytesIO(entries[stored["array"]]), allow_pickle=False)
        array.flags.writeable = False
        return array
    return _BY_TYPE[stored["type"]]({name: migrate(item, entries) for name, item in stored["fields"].items()})


def _renaming(kind: str | None = None, **old_names: str) -> Callable[[Fields], Fields]:
    """For a part that keeps its meaning. Each keyword is a key of format 2."""
    new_names = {old: new for new, old in old_names.items()}

    def convert(fields: Fields) -> Fields:
        renamed = {new_names.get(name, name): value for name, value in fields.items()}
        return renamed if kind is None else {"kind": kind, **renamed}

    return convert


def _settings(kind: str) -> Callable[[Fields], Fields]:
    """These were stored as the user gave them: a count perhaps as 2.0, a flag as 1, and mu as an array."""

    def tidy(name: str, value: Any) -> Any:
        if name == "displacement":
            return bool(value)
        if value is None or name in ("embedding", "width", "ridge"):
            return value
        if name == "mu":
            return np.asarray(value, float).tolist()
        return bool(value) if name == "sensors" else int(value)

    return lambda fields: {"kind": kind, **{name: tidy(name, value) for name, value in fields.items()}}


def _model(fields: Fields) -> Fields:
    memo = fields.pop("memo")
    # The calibration was of other members, and is made afresh on first use.
    return fields | memo | {"calibration": None}


def _calendar(fields: Fields) -> Fields:
    days = {"month": [fields.pop("day")], "business day": [0, 1, 2, 3, 4]}
    return fields | {"days": days.get(fields["unit"], [])}


def _training(fields: Fields) -> Fields:
    fields["scaling"]["dt"] = fields["dt"]
    # It knew no floors, angles or seasons, and a refit is to look for none.
    columns = len(fields["scaling"]["names"])
    limits = {"low": np.full(columns, -np.inf), "high": np.full(columns, np.inf)}
    fields["domain"] = limits | dict.fromkeys(("step", "turn", "cut"), np.zeros(columns))
    fields |= {"timescale": fields["cycle"], "seasons": None, "hints": {"seasons": [], "bounds": [], "angles": []}}
    fields["drive"] = None
    return _renaming(segments="stretches", standardisation="scaling")(fields)


def _basis(dimension: int, **families: Any) -> Fields:
    empty = {
        "powers": np.zeros((0, dimension), np.int32),
        "gaussians": dict.fromkeys(("centres", "widths"), np.zeros((0, dimension))),
        "sigmoids": dict.fromkeys(_SENSOR_SIGMOIDS, np.zeros(0)),
    }
    return empty | families


def _bounds(extent: FloatArray, margin: float) -> FloatArray:
    return extent + margin * (extent[:, 1:] - extent[:, :1]) * [-1, 1]


def _flow_dynamics(fields: Fields) -> Fields:
    dimension = len(fields["extent"])
    return {
        "kind": "flow",
        "basis": _basis(dimension, powers=fields["powers"], gaussians=fields["gaussians"]),
        "measured": fields["measured"],
        "sensor_basis": _basis(dimension, sigmoids=_SENSOR_SIGMOIDS) if fields["bent_sensors"] else _basis(dimension),
        "substeps": fields["substeps"],
        "extent": fields["extent"],
        "bounds": _bounds(fields["extent"], _FLOW_MARGIN),
        "inputs": 0,
    }


def _map_dynamics(fields: Fields) -> Fields:
    outputs = []
    for projection, gaussians in zip(fields["projections"], fields["gaussians"], strict=True):
        components = len(projection)
        # Each component, and then a constant, came before the Gaussians.
        powers = np.eye(components + 1, components, dtype=np.int32)
        basis = _basis(components, powers=powers, gaussians=gaussians)
        outputs.append({"projection": projection, "basis": basis, "input_projection": _NO_INPUTS})
    return {"kind": "map", "outputs": outputs, "bounds": _bounds(fields["extent"], _MAP_MARGIN)}


def _estimate(fields: Fields) -> Fields:
    fields["mixing"] = [{"first": first, "matrix": matrix} for first, matrix in fields["mixing"]]
    return _renaming(prior_precision="precision", process_variance="model_error", noise_variance="noise")(fields)


def _autoregression(fields: Fields) -> Fields:
    """It was a map with one component for each variable, whose two weights were a pinned 1 and the intercept."""
    estimate, dynamics = fields["estimate"], fields["estimate"]["dynamics"]
    coefficients = np.vstack([output["projection"] for output in dynamics["outputs"]])
    return {
        "kind": "autoregression",
        "dynamics": {"coefficients": coefficients, "bounds": dynamics["bounds"], "input_coefficients": _NO_INPUTS},
        "intercepts": estimate["unknowns"][1::2].copy(),
        "intercept_root": fields["directions"][:, 1::2].copy(),
        "innovation_variance": estimate["process_variance"],
        "noise_variance": estimate["noise_variance"],
        "memory": fields["memory"],
    }


def _coarse(fields: Fields) -> Fields:
    transform = {"kind": "block-means", "size": fields["factor"], "noise_sd": fields["noise"]}
    inner = fields["inner"]
    if inner["kind"] == "mixture":
        # A mixture is now always outermost.
        return inner | {"predictors": [_coarse(fields | {"inner": own}) for own in inner["predictors"]]}
    return {"kind": "transformed", "transform": transform, "inner": inner}


def _log_scale(fields: Fields) -> Fields:
    each = np.ones(len(fields["floor"]))
    return {"kind": "power-scale", "power": 0 * each, "cushion": _LOG_CUSHION * each, **fields}


def _committee(fields: Fields) -> Fields:
    """Its reason was only text, and stays so. Its baseline served only the old statistic, a mean."""
    return {"kind": "mixture", "calibration": None} | {key: fields[key] for key in ("predictors", "shares", "reason")}


def _library(fields: Fields) -> Fields:
    fields["displacement"] = bool(fields["displacement"])
    return _renaming("analogues", state_note="embedding_reason", noise_sd="noise", successors="followers")(fields)


_BY_TYPE: dict[str, Callable[[Fields], Fields]] = {
    "Model": _model,
    "Memo": _renaming(field_predictor="stand_in"),
    "Calibration": _renaming(),
    "Recording": lambda fields: fields | {"inputs": []},
    "Calendar": _calendar,
    "Training": _training,
    "Scaling": _renaming(),
    "Stretch": lambda fields: fields | {"inputs": _NO_INPUTS},
    "Embedding": _renaming(),
    "Auto": _settings("auto"),
    "Flow": _settings("flow"),
    "DelayMap": _settings("delay-map"),
    "Linear": _settings("linear"),
    "Delaunay": _settings("delaunay"),
    "LocalLinear": _settings("local-linear"),
    "Analogue": _settings("analogue"),
    "Reconstruction": _renaming("interpolated-field", state_note="embedding_reason", noise_sd="noise"),
    "Smoother": _renaming(),
    "Library": _library,
    "Coarse": _coarse,
    "Warped": _renaming("transformed", transform="warp"),
    "Warp": _log_scale,
    "Committee": _committee,
    "Filtered": _renaming("kalman", label="name", posterior_root="directions", burn_in="settling"),
    "Autoregression": _autoregression,
    "Estimate": _estimate,
    "FlowDynamics": _flow_dynamics,
    "MapDynamics": _map_dynamics,
    "Gaussians": _renaming(),
}
