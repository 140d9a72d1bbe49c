"""The state that the methods built on delay vectors use."""

import math

from phasecast.embedding.selection import EmbeddingChoice, for_forecasting
from phasecast.embedding.vectors import Embedding, Lags
from phasecast.errors import InputError
from phasecast.preparation.segment import Segment
from phasecast.preparation.training import Training

#: The samples beyond a delay vector's own that smoothing and bridging need.
SPARE_SAMPLES = 8
#: Members are perturbed as by noise of at least this standard deviation, so that they part on clean data too.
LEAST_PERTURBATION = 0.01
_MOST_COORDINATES_PER_VARIABLE = 7


def choose_lags(
    training: Training, given: Embedding | EmbeddingChoice | None, dimensions: range, method: str
) -> tuple[Lags, str]:
    """The lags of each coordinate, and a note on how they were chosen."""
    if isinstance(given, EmbeddingChoice):
        given = given.embedding
    if given is None:
        fewest = math.ceil(dimensions[0] / training.variables)
        most = min(max(dimensions[-1] // training.variables, 1), _MOST_COORDINATES_PER_VARIABLE)
        choice = for_forecasting(training, range(fewest, most + 1))
        lags, note = choice.best_guess.lags(training.variables), str(choice)
    elif isinstance(given, Embedding):
        lags = tuple(training.standardisation.per_coordinate("delays", given.lags(len(training.standardisation.names))))
        note = f"{given if given.dimension != 1 else 'the variables themselves'}, as given"
    else:
        raise InputError(f"embedding must be a pc.Embedding, not {given!r}.")
    if (dimension := sum(map(len, lags))) not in dimensions:
        raise InputError(
            f"{method} works in {dimensions[0]} to {dimensions[-1]} dimensions, and this state has {dimension}. "
            "Change the embedding, choose other columns, or use another method, such as LocalLinear."
        )
    return lags, note


def complete_part(past: Segment) -> tuple[Segment, float]:
    """The past up to its last complete row, and how many samples ago that was."""
    rows = len(past) - int(past.complete_rows()[::-1].argmax())
    return past[:rows], float(past.positions[-1] - past.positions[rows - 1])
