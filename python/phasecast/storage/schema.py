"""The format of the model file: every kind and key in it. docs/model-file.md says what each one means.

The strings here are the format, and no name of a class is. Once a format is released, a change to them needs a new
`VERSION`, a migration, and files in tests/models.
"""

from dataclasses import dataclass
from typing import Any

from phasecast.data.calendar import Calendar
from phasecast.data.recording import Recording
from phasecast.embedding.selection import EmbeddingChoice
from phasecast.embedding.vectors import Embedding
from phasecast.evaluation.calibration import Calibration
from phasecast.methods.analogue import Analogue, AnalogueLibrary
from phasecast.methods.auto import Auto
from phasecast.methods.choice.mixture import Mixture
from phasecast.methods.choice.reason import Ground, Reason
from phasecast.methods.delaunay import Delaunay
from phasecast.methods.delay_map import DelayMap
from phasecast.methods.direct.blend import DirectPredictor, Part
from phasecast.methods.direct.look_back import LookBack
from phasecast.methods.direct.settings import Direct
from phasecast.methods.flow.method import Flow
from phasecast.methods.linear import Autoregression, Linear
from phasecast.methods.local_linear import LocalLinear
from phasecast.methods.reconstruction import Reconstruction
from phasecast.methods.ridges.committee import Committee, Simulator
from phasecast.methods.ridges.state_space import StateSpace
from phasecast.predictor import Method, Predictor
from phasecast.preparation.domain import Domain
from phasecast.preparation.drive import Drive
from phasecast.preparation.hints import Hints
from phasecast.preparation.seasons import Seasons
from phasecast.preparation.segment import Segment
from phasecast.preparation.smoother import Smoother
from phasecast.preparation.training import Training
from phasecast.preparation.transforms.block_means import BlockMeans
from phasecast.preparation.transforms.circle import Circle
from phasecast.preparation.transforms.dead_time import DeadTime
from phasecast.preparation.transforms.input_response import InputResponse
from phasecast.preparation.transforms.power_scale import PowerScale
from phasecast.preparation.transforms.reduction import Reduction
from phasecast.preparation.transforms.seasonal_drive import SeasonalDrive
from phasecast.preparation.transforms.seasonal_mean import SeasonalMean
from phasecast.preparation.transforms.standardisation import Standardisation
from phasecast.statespace.basis import Basis, Gaussians, Sigmoids
from phasecast.statespace.estimate import Estimate
from phasecast.statespace.flow_dynamics import FlowDynamics
from phasecast.statespace.kalman_predictor import KalmanPredictor
from phasecast.statespace.ridge_dynamics import RidgeDynamics
from phasecast.statespace.window_dynamics import AutoregressiveDynamics, MapDynamics, MapOutput
from phasecast.storage.codecs import (
    Array,
    Codec,
    Converted,
    Keyed,
    ListOf,
    Nested,
    Nullable,
    OneOf,
    Record,
    Scalar,
    TextOr,
)
from phasecast.transformed import Transformed

VERSION = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Contents:
    """All that a file holds of a `Model`."""

    method: Method
    recording: Recording
    latest: Recording | None
    training: Training
    predictor: Predictor
    calibration: Calibration | None
    field_predictor: Predictor | None
    seed: int
    threads: int | None


TEXT, WHOLE, NUMBER, FLAG = Scalar(str), Scalar(int), Scalar(float), Scalar(bool)
VECTOR, MATRIX, INDICES = Array("float64", 1), Array("float64", 2), Array("int64", 1)

# The data.

RECORDING = Record(
    Recording,
    {
        "names": ListOf(TEXT),
        "runs": ListOf(MATRIX),
        "times": ListOf(VECTOR),
        "positions": ListOf(VECTOR),
        "dt": NUMBER,
        "time_name": TEXT,
        "calendar": Nullable(
            Record(Calendar, {"unit": TEXT, "origin": TEXT, "days": ListOf(WHOLE), "zone": Nullable(TEXT)})
        ),
        "one_dimensional": FLAG,
        "timed": FLAG,
        "row_time": NUMBER,
        "notes": ListOf(TEXT),
        "inputs": ListOf(TEXT),
    },
)
STANDARDISATION = Record(
    Standardisation,
    {"names": ListOf(TEXT), "mean": VECTOR, "scale": VECTOR, "columns": INDICES, "expansion": MATRIX, "dt": NUMBER},
)
SEASONAL_MEAN = Record(SeasonalMean, {"frequencies": VECTOR, "amplitudes": MATRIX, "level": VECTOR, "slope": VECTOR})
HINTS = Record(
    Hints,
    {
        "seasons": Nullable(ListOf(NUMBER)),
        "bounds": Nullable(ListOf(Keyed({"column": WHOLE, "low": Nullable(NUMBER), "high": Nullable(NUMBER)}))),
        "angles": Nullable(ListOf(WHOLE)),
    },
)
TRAINING = Record(
    Training,
    {
        "standardisation": STANDARDISATION,
        "segments": ListOf(Record(Segment, {"values": MATRIX, "positions": VECTOR, "inputs": MATRIX})),
        "cycle": NUMBER,
        "timescale": NUMBER,
        "bridge": NUMBER,
        "dt": NUMBER,
        "domain": Record(Domain, {"low": VECTOR, "high": VECTOR, "step": VECTOR, "turn": VECTOR, "cut": VECTOR}),
        "seasons": Nullable(
            Record(Seasons, {"periods": VECTOR, "mean": SEASONAL_MEAN, "zero": NUMBER, "starts": VECTOR})
        ),
        "hints": HINTS,
        "drive": Nullable(
            Record(
                Drive,
                {
                    "standardisation": STANDARDISATION,
                    "used": INDICES,
                    "extent": MATRIX,
                    "ties": MATRIX,
                    "slack": VECTOR,
                },
            )
        ),
        "notes": ListOf(TEXT),
    },
)

# The settings.


def _embedding_of(setting: Any) -> Any:
    return setting.embedding if isinstance(setting, EmbeddingChoice) else setting


SETTING = Nullable(WHOLE)
EMBEDDING = Converted(
    Nullable(Record(Embedding, {"dimension": SETTING, "delay": SETTING, "delays": Nullable(Nested(WHOLE))})),
    writing=_embedding_of,
)
FIELD_SETTINGS: dict[str, Codec] = {
    "mu": Nullable(Nested(NUMBER)),
    "order": SETTING,
    "embedding": EMBEDDING,
    "lookback": SETTING,
}
METHOD = OneOf(
    {
        "auto": Record(Auto, {}),
        "flow": Record(Flow, {"degree": SETTING, "centres": SETTING, "hidden": SETTING, "sensors": Nullable(FLAG)}),
        "delay-map": Record(
            DelayMap, {"window": SETTING, "components": SETTING, "centres": SETTING, "width": Nullable(NUMBER)}
        ),
        "state-space": Record(StateSpace, {"order": SETTING, "ridges": SETTING}),
        "direct": Record(Direct, {"window": SETTING, "leads": SETTING}),
        "linear": Record(Linear, {"order": SETTING}),
        "delaunay": Record(Delaunay, {**FIELD_SETTINGS, "max_simplices": SETTING}),
        "local-linear": Record(LocalLinear, {**FIELD_SETTINGS, "neighbours": WHOLE, "ridge": NUMBER}),
        "analogue": Record(Analogue, {"embedding": EMBEDDING, "displacement": FLAG}),
    }
)

# Learned dynamics.

BASIS = Record(
    Basis,
    {
        "powers": Array("int32", 2),
        "gaussians": Record(Gaussians, {"centres": MATRIX, "widths": MATRIX}),
        "sigmoids": Record(Sigmoids, {"knots": VECTOR, "rates": VECTOR, "softness": VECTOR}),
    },
)
DYNAMICS = OneOf(
    {
        "flow": Record(
            FlowDynamics,
            {
                "basis": BASIS,
                "measured": WHOLE,
                "sensor_basis": BASIS,
                "substeps": WHOLE,
                "extent": MATRIX,
                "bounds": MATRIX,
                "inputs": WHOLE,
            },
        ),
        "map": Record(
            MapDynamics,
            {
                "outputs": ListOf(
                    Record(MapOutput, {"projection": MATRIX, "basis": BASIS, "input_projection": MATRIX})
                ),
                "bounds": MATRIX,
            },
        ),
        "state-space": Record(
            RidgeDynamics, {"order": WHOLE, "inputs": WHOLE, "measured": WHOLE, "sigmoids": WHOLE, "hinges": WHOLE}
        ),
    }
)
ESTIMATE = Record(
    Estimate,
    {
        "dynamics": DYNAMICS,
        "free": INDICES,
        "mixing": ListOf(Keyed({"first": WHOLE, "matrix": MATRIX})),
        "unknowns": VECTOR,
        "process_variance": VECTOR,
        "noise_variance": VECTOR,
        "prior_precision": VECTOR,
        "groups": INDICES,
        "evidence": NUMBER,
        "scored": WHOLE,
    },
)

# Predictors. Some hold others, so the kinds are filled in after the name exists.

TRANSFORM = OneOf(
    {
        "power-scale": Record(
            PowerScale,
            {
                "direction": VECTOR,
                "power": VECTOR,
                "floor": VECTOR,
                "cushion": VECTOR,
                "centre": VECTOR,
                "scale": VECTOR,
            },
        ),
        "block-means": Record(BlockMeans, {"size": WHOLE, "noise_sd": VECTOR}),
        "seasonal-mean": SEASONAL_MEAN,
        "dead-time": Record(DeadTime, {"delays": INDICES}),
        "circle": Record(Circle, {"turns": VECTOR}),
        "seasonal-drive": Record(SeasonalDrive, {"frequencies": VECTOR}),
        "input-response": Record(InputResponse, {"impulses": Array("float64", 3)}),
        "reduction": Record(
            Reduction,
            {"encoder": MATRIX, "bounds": MATRIX, "powers": Array("int64", 2), "decoder": MATRIX, "noise_sd": VECTOR},
        ),
    }
)
CALIBRATION = Record(
    Calibration,
    {
        "spreads": VECTOR,
        "leads": VECTOR,
        "shares": MATRIX,
        "fade": VECTOR,
        "factors": MATRIX,
        "resting": MATRIX,
        "errors": Array("float64", 3),
        "keeps_fading": FLAG,
    },
)
LOOK_BACK = Record(
    LookBack, {"window": WHOLE, "pool": WHOLE, "local": FLAG, "projection": MATRIX, "offset": VECTOR, "centres": MATRIX}
)
REASON = Record(
    Reason,
    {
        "ground": Converted(TEXT, reading=Ground),
        "candidates": WHOLE,
        "leader": TEXT,
        "leads": ListOf(Keyed({"family": TEXT, "shortfall": NUMBER})),
    },
)
DELAY_STATE: dict[str, Codec] = {
    "lags": ListOf(ListOf(WHOLE)),
    "state_note": TEXT,
    "smoother": Record(Smoother, {"order": WHOLE, "mu": VECTOR}),
    "noise_sd": VECTOR,
}
PREDICTOR = OneOf({})
PREDICTOR.kinds.update(
    {
        "kalman": Record(
            KalmanPredictor,
            {"label": TEXT, "estimate": ESTIMATE, "posterior_root": MATRIX, "burn_in": WHOLE, "memory": WHOLE},
        ),
        "committee": Record(
            Committee,
            {
                "fits": ListOf(Record(Simulator, {"estimate": ESTIMATE, "spread": NUMBER})),
                "burn_in": WHOLE,
                "widening": NUMBER,
            },
        ),
        "autoregression": Record(
            Autoregression,
            {
                "dynamics": Record(
                    AutoregressiveDynamics, {"coefficients": MATRIX, "bounds": MATRIX, "input_coefficients": MATRIX}
                ),
                "intercepts": VECTOR,
                "intercept_root": MATRIX,
                "innovation_variance": VECTOR,
                "noise_variance": VECTOR,
                "memory": WHOLE,
            },
        ),
        "direct": Record(
            DirectPredictor,
            {
                "parts": ListOf(
                    Record(Part, {"look_back": LOOK_BACK, "shares": VECTOR, "ridges": VECTOR, "weights": MATRIX})
                ),
                "group_ends": ListOf(WHOLE),
                "errors": MATRIX,
                "states": MATRIX,
                "chances": VECTOR,
            },
        ),
        "mixture": Record(
            Mixture,
            {
                "predictors": ListOf(PREDICTOR),
                "shares": VECTOR,
                "calibration": Nullable(CALIBRATION),
                "reason": TextOr(REASON),
            },
        ),
        "transformed": Record(Transformed, {"transform": TRANSFORM, "inner": PREDICTOR}),
        "interpolated-field": Record(
            Reconstruction, {**DELAY_STATE, "method": METHOD, "lookback": WHOLE, "points": MATRIX, "velocities": MATRIX}
        ),
        "analogues": Record(
            AnalogueLibrary, {**DELAY_STATE, "displacement": FLAG, "states": MATRIX, "successors": MATRIX}
        ),
    }
)

MODEL = Record(
    Contents,
    {
        "method": METHOD,
        "recording": RECORDING,
        "latest": Nullable(RECORDING),
        "training": TRAINING,
        "predictor": PREDICTOR,
        "calibration": Nullable(CALIBRATION),
        "field_predictor": Nullable(PREDICTOR),
        "seed": WHOLE,
        "threads": Nullable(WHOLE),
    },
)
