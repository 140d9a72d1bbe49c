"""The vector field behind a model's density, and what to say if the forecast does not rest on it."""

import numpy as np

from phasecast import checks
from phasecast.errors import InputError
from phasecast.fields import FieldState
from phasecast.forecasting.fitted import Fitted
from phasecast.forecasting.outlook import Outlook
from phasecast.methods import method_with_a_field
from phasecast.methods.choice.mixture import Mixture
from phasecast.predictor import Predictor, Query, field_state
from phasecast.preparation.history import recent_past
from phasecast.preparation.segment import Segment
from phasecast.transfer.boxes import MAX_DIMENSION
from phasecast.transformed import Transformed

# A path has parted from the forecast once it is this many standard deviations from it.
_PARTED = 0.4


def field_of(model: Fitted, run: Segment, steps: int) -> tuple[FieldState, tuple[str, ...]]:
    """That of the most trusted predictor that has one, in the data's units; or else one that is fitted for it.

    Unless it is the most trusted of all, a note says how far it strays from the forecast in so many steps.
    """
    training = model.training
    if training.drive:
        raise InputError("A model with inputs has no fixed vector field, and so no density. Use a forecast's members.")

    def past_for(predictor: Predictor) -> Segment:
        return recent_past(training, run, predictor.shortest_past, predictor.memory)

    def state_of(predictor: Predictor) -> FieldState | None:
        return field_state(Transformed(training.standardisation, predictor), past_for(predictor))

    mixture = model.predictor if isinstance(model.predictor, Mixture) else None
    for place, predictor in enumerate(mixture.predictors if mixture else [model.predictor]):
        if found := state_of(predictor):
            if place == 0:
                return found, ()
            assert mixture
            source = f"The field is from a model that has only {mixture.shares[place]:.0%} of the forecast."
            break
    else:
        checks.within_limit(
            "For a density, the number of variables", training.variables, MAX_DIMENSION, "Choose fewer."
        )
        method = method_with_a_field(training.variables)
        predictor = model.memo.field_predictor = model.memo.field_predictor or method.fit(training.without_seasons())
        found = state_of(predictor)
        name = type(method).__name__
        source = f"The model has no vector field in the measured variables, so {name} was fitted to give one."
    assert found is not None
    ours = Outlook(model, Query(past_for(model.predictor), steps)).values.values
    theirs = Transformed(training.standardisation, predictor).forecast(Query(past_for(predictor), steps))
    gaps = np.nan_to_num(np.abs(theirs - ours) / training.standardisation.scale, nan=np.inf).max(axis=1)
    parts = f", and passes {_PARTED} at step {int((gaps > _PARTED).argmax()) + 1:,}" if gaps.max() > _PARTED else ""
    differs = f"its path differs from the forecast by up to {gaps.max():.2g} standard deviations{parts}"
    return found, (f"{source} Over {steps:,} steps {differs}.",)
