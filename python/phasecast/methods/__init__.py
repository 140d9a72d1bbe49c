"""The forecasting methods by name, and those that others fall back on."""

from phasecast.data.recording import Recording
from phasecast.errors import InputError
from phasecast.methods.analogue import Analogue
from phasecast.methods.auto import Auto
from phasecast.methods.choice.comparison import weighed_again
from phasecast.methods.choice.mixture import Mixture
from phasecast.methods.choice.view import View
from phasecast.methods.delaunay import Delaunay
from phasecast.methods.delay_map import DelayMap
from phasecast.methods.direct.settings import Direct
from phasecast.methods.flow.method import Flow
from phasecast.methods.flow.specification import FEWEST_COORDINATES
from phasecast.methods.linear import Linear, PlainLinear
from phasecast.methods.local_linear import LocalLinear
from phasecast.methods.ridges.state_space import StateSpace
from phasecast.predictor import Method, Predictor
from phasecast.preparation.hints import Hints
from phasecast.preparation.training import Training

BY_NAME: dict[str, type[Method]] = {
    "auto": Auto,
    "flow": Flow,
    "delay-map": DelayMap,
    "state-space": StateSpace,
    "direct": Direct,
    "linear": Linear,
    "delaunay": Delaunay,
    "local-linear": LocalLinear,
    "analogue": Analogue,
}

_OURS = Auto | Flow | DelayMap | StateSpace | Direct | Linear

#: What calibration, verdicts and backtests measure a forecast against.
BASELINE: Method = PlainLinear()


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


def learn(method: Method, training: Training) -> Predictor:
    """Any method that makes nothing of given seasons by itself learns what is left about them."""
    if isinstance(method, _OURS) or not training.hints.seasons:
        return method.fit(training)
    view = View(training).about_the_seasons()
    return view.around(method.fit(view.training))


def require_inputs_taken(method: Method) -> None:
    if not getattr(method, "takes_inputs", False):
        able = ", ".join(own.__name__ for own in BY_NAME.values() if getattr(own, "takes_inputs", False))
        own = (
            ""
            if type(method) in BY_NAME.values()
            else " A method of your own says that it does with takes_inputs = True."
        )
        raise InputError(f"{type(method).__name__} cannot take known inputs. These can: {able}.{own}")


def learn_again(predictor: Predictor, training: Training) -> Predictor:
    refitted = predictor.refit(training)
    if isinstance(refitted, Mixture) and refitted.calibration:
        return weighed_again(refitted, BASELINE.fit(training), training)
    return refitted


def training_for(method: Method, recording: Recording, hints: Hints, like: Training | None = None) -> Training:
    """Only `Auto` finds seasons, as only held-out forecasts tell one from a steady rhythm of the dynamics.

    Only it leaves out inputs, too. So any other method is a way to keep them all.
    """
    is_auto = isinstance(method, Auto)
    return Training.of(recording, hints, find_seasons=is_auto, screen_inputs=is_auto, like=like)


def gives_the_median(method: Method) -> bool:
    """The papers' methods, and any from outside, give their single path instead."""
    return isinstance(method, _OURS)


def tries_nonlinear_models(method: Method) -> bool:
    """Of a method from outside, nothing is known."""
    return type(method) in BY_NAME.values() and not isinstance(method, Linear | Direct)


def method_with_a_field(variables: int) -> Method:
    """One whose dynamics are sure to be a vector field in the measured variables."""
    # Fewer variables cannot be the whole state of a chaotic flow, so they are embedded.
    return Flow(sensors=False) if variables >= FEWEST_COORDINATES else Delaunay(lookback=1)
