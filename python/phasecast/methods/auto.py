"""The default: try what suits the record, and keep what its evidence favours."""

from dataclasses import dataclass

from phasecast.data.training import Training
from phasecast.learning.coarse import at_a_sensible_rate
from phasecast.learning.material import Material
from phasecast.learning.selection import Shape, choose, learn_in_rounds
from phasecast.learning.warping import on_a_log_scale
from phasecast.methods.delay_map import map_shapes
from phasecast.methods.flow import MOST_VARIABLES, FlowShape, flow_shapes
from phasecast.methods.linear import LinearShape
from phasecast.validation.protocol import Predictor

#: With fewer samples than this, only `Linear` is tried.
FEWEST_FOR_NONLINEAR = 60


@dataclass(frozen=True, kw_only=True)
class Auto:
    """Chooses among `Flow`, `DelayMap` and `Linear` by their evidence, and averages those that come close."""

    def fit(self, training: Training) -> Predictor:
        return at_a_sensible_rate(_learn, training)


def _learn(material: Material) -> Predictor:
    return choose([LinearShape().learn(material), *learn_in_rounds(_rounds(material), material)], material)


def _rounds(material: Material) -> list[list[Shape]]:
    variables = material.variables
    if material.samples < FEWEST_FOR_NONLINEAR or variables > MOST_VARIABLES:
        return []
    maps: list[Shape] = [*map_shapes(material)] if variables <= 8 else []
    rounds: list[list[Shape]] = (
        [[*shapes] for shapes in flow_shapes(material)] if material.is_smooth or not maps else [[]]
    )
    if variables >= 3 and material.is_smooth:
        # Several variables may still be only part of the state.
        rounds[-1] += [*[FlowShape(2, hidden=2)] * (variables <= 4), *maps[-1:]]
    else:
        rounds[-1] += [*maps, *on_a_log_scale([LinearShape(), *maps], material)]
    return rounds
