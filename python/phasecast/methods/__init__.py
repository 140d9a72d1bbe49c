"""The forecasting methods, one to a file."""

from phasecast.errors import InputError
from phasecast.methods.analogue import Analogue
from phasecast.methods.auto import Auto
from phasecast.methods.delaunay import Delaunay
from phasecast.methods.delay_map import DelayMap
from phasecast.methods.flow import Flow
from phasecast.methods.linear import Linear
from phasecast.methods.local_linear import LocalLinear
from phasecast.validation.protocol import Method

BY_NAME: dict[str, type[Method]] = {
    "auto": Auto,
    "flow": Flow,
    "delay-map": DelayMap,
    "linear": Linear,
    "delaunay": Delaunay,
    "local-linear": LocalLinear,
    "analogue": Analogue,
}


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
