"""The settings of `Flow`."""

import dataclasses
from dataclasses import dataclass
from typing import Any, ClassVar

from phasecast import checks
from phasecast.methods.choice.candidate import Candidate
from phasecast.methods.choice.comparison import best_on_a_power_scale, learn_in_rounds
from phasecast.methods.choice.view import View
from phasecast.methods.choice.within_family import chosen_among
from phasecast.methods.flow.hidden_coordinates import MOST_HIDDEN
from phasecast.methods.flow.specification import MOST_COORDINATES, flow_rounds
from phasecast.predictor import Predictor
from phasecast.preparation.training import Training

# These bound the number of weights: the degree, for few variables and for more; and centres × variables.
_FEW_VARIABLES, _HIGHEST_DEGREE, _HIGHEST_DEGREE_OF_MANY = 8, 4, 2
_MOST_RADIAL_WEIGHTS = 3000


@dataclass(frozen=True, kw_only=True)
class Flow:
    """dx/dt = a sparse polynomial plus Gaussian radial functions, fitted through a Kalman filter.

    It suits smooth dynamics with 6 or more samples a cycle, in up to 24 variables and inputs. A setting that is
    left out is tried several ways, and the best are kept.

    Parameters
    ----------
    degree
        Of the polynomial: 1 to 4, or at most 2 past eight variables.
    centres
        The number of radial functions.
    hidden
        The number of coordinates that were not measured, up to 6.
    sensors
        Whether each sensor may respond nonlinearly, and pick up the other variables.

    References
    ----------
    It minimises the cost of McGowan et al., section 2.1, but charges only for the control that the learned field
    does not explain.

    Examples
    --------
    >>> import phasecast as pc
    >>> lorenz = pc.systems.lorenz()
    >>> model = pc.fit(lorenz.simulate(2000, noise=0.01), dt=0.01, method=pc.Flow(degree=2, sensors=False))
    >>> model.field([1, 2, 21]).round().tolist(), lorenz([1, 2, 21]).round().tolist()
    ([10.0, 5.0, -54.0], [10.0, 5.0, -54.0])
    """

    takes_inputs: ClassVar[bool] = True
    degree: int | None = None
    centres: int | None = None
    hidden: int | None = None
    sensors: bool | None = None

    def fit(self, training: Training) -> Predictor:
        """As `Method.fit`; `pc.fit` calls it."""
        variables = training.variables + training.inputs
        checks.within_limit("For Flow, the number of variables", variables, MOST_COORDINATES, "Choose fewer.")
        highest_degree = _HIGHEST_DEGREE if variables <= _FEW_VARIABLES else _HIGHEST_DEGREE_OF_MANY
        checks.setting("degree", self.degree, most=highest_degree)
        checks.setting("centres", self.centres, least=0, most=_MOST_RADIAL_WEIGHTS // variables)
        checks.setting("hidden", self.hidden, least=0, most=min(MOST_HIDDEN, MOST_COORDINATES - variables))
        first, *others = View(training).both_ways()
        room = MOST_COORDINATES - int(self.hidden or 0)
        views = [first, *(own for own in others if own.training.variables + own.training.inputs <= room)]
        return chosen_among([self._candidates(own.at_a_sensible_rate()) for own in views], training)

    def _candidates(self, view: View) -> list[Candidate]:
        given: dict[str, Any] = {name: int(value) for name, value in vars(self).items() if value is not None}
        if self.centres == 0:
            given["bumps"] = False
        # With the settings imposed, some specifications become the same.
        imposed = [[dataclasses.replace(usual, **given) for usual in usuals] for usuals in flow_rounds(view.guess)]
        rounds = [
            [own for own in dict.fromkeys(specifications) if not any(own in earlier for earlier in imposed[:place])]
            for place, specifications in enumerate(imposed)
        ]
        candidates = learn_in_rounds(rounds, view)
        # Linear sensors are asked for so as to have a field in the measured variables, which a power scale has not.
        scaled = [] if self.sensors is False else best_on_a_power_scale(candidates, view)
        return candidates + scaled
