"""The default: try what suits the record, and keep what its evidence favours."""

from dataclasses import dataclass

from phasecast.data.training import Training
from phasecast.learning.coarse import at_a_sensible_rate
from phasecast.learning.committee import Committee, Shape, learn_in_rounds
from phasecast.learning.material import Material
from phasecast.methods.delay_map import map_shapes
from phasecast.methods.flow import MOST_VARIABLES, FlowShape, flow_shapes
from phasecast.methods.linear import linear_candidate
from phasecast.validation.protocol import Predictor

#: With fewer samples than this, only `Linear` is tried.
FEWEST_FOR_NONLINEAR = 60


@dataclass(frozen=True, kw_only=True)
class Auto:
    """Chooses among `Flow`, `DelayMap` and `Linear` by their evidence, and averages those that come close."""

    def fit(self, training: Training) -> Predictor:
        return at_a_sensible_rate(_learn, training)


def _learn(material: Material) -> Committee:
    return Committee.of([linear_candidate(material), *learn_in_rounds(_rounds(material), material)], material)


def _rounds(material: Material) -> list[list[Shape]]:
    variables = material.variables
    if material.samples < FEWEST_FOR_NONLINEAR or variables > MOST_VARIABLES:
        return []
    maps = map_shapes(material) if variables <= 8 else []
    if not material.is_smooth and maps:
        return [[*maps]]
    *earlier, last = flow_shapes(material)
    if variables < 3:
        return [*map(list, earlier), [*last, *maps]]
    # Several variables may still be only part of the state.
    partial = [FlowShape(2, hidden=2)] if variables <= 4 else []
    return [*map(list, earlier), [*last, *partial, *maps[-1:]]]
