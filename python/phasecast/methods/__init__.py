"""The forecasting methods by name, and those that others fall back on."""

from phasecast.errors import InputError
from phasecast.methods.analogue import Analogue
from phasecast.methods.auto import Auto
from phasecast.methods.delaunay import Delaunay
from phasecast.methods.delay_map import DelayMap
from phasecast.methods.flow.method import Flow
from phasecast.methods.linear import Linear
from phasecast.methods.local_linear import LocalLinear
from phasecast.predictor import Method

BY_NAME: dict[str, type[Method]] = {
    "auto": Auto,
    "flow": Flow,
    "delay-map": DelayMap,
    "linear": Linear,
    "delaunay": Delaunay,
    "local-linear": LocalLinear,
    "analogue": Analogue,
}

#: What calibration, verdicts and backtests measure a forecast against.
BASELINE: Method = Linear()


def as_method(given: Method | str | None) -> Method:
    if given is None:
        return Auto()
    if isinstance(given, str) and given in BY_NAME:
        return BY_NAME[given]()
    if isinstance(given, type) or not isinstance(given, Method):
        raise InputError(
            f"method must be settings such as pc.Delaunay(), or one of {', '.join(BY_NAME)}; not {given!r}."
        )
    return given


def method_with_a_field(variables: int) -> Method:
    """One whose dynamics are sure to be a vector field in the measured variables."""
    # Fewer than three variables cannot be the whole state of a chaotic flow, so they are embedded.
    return Flow(sensors=False) if variables >= 3 else Delaunay(lookback=1)
