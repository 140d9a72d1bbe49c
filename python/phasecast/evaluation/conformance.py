"""Checking that a predictor from outside the package answers in the shapes that the protocol asks for."""

import numpy as np

from phasecast.errors import InputError
from phasecast.evaluation.rolling import probe_query
from phasecast.predictor import Predictor
from phasecast.preparation.training import Training

# Different from each other, so that swapped axes show.
_STEPS, _MEMBERS = 5, 4


def check_shapes(predictor: Predictor, training: Training) -> None:
    """NumPy would broadcast many a wrong shape into a wrong forecast."""
    query, variables = probe_query(training, _STEPS).recent(predictor.memory), training.variables

    def expect(name: str, answer: object, axes: str, shape: tuple[int, ...]) -> None:
        if not isinstance(answer, np.ndarray) or answer.shape != shape:
            given = f"shape {answer.shape}" if isinstance(answer, np.ndarray) else f"a {type(answer).__name__}"
            raise InputError(
                f"{type(predictor).__name__}.{name} must give an array of shape {axes}, here {shape}, but gave {given}."
            )

    expect("noise_sd", predictor.noise_sd, "(variables,)", (variables,))
    expect("forecast", predictor.forecast(query), "(steps, variables)", (_STEPS, variables))
    members = predictor.members(query, _MEMBERS, 1.0, np.random.default_rng(0))
    expect("members", members, "(count, steps, variables)", (_MEMBERS, _STEPS, variables))
