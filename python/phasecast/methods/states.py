"""The state that the methods built on delay vectors use."""

from phasecast.data.stretch import Stretch
from phasecast.data.training import Training
from phasecast.embedding.selection import EmbeddingChoice, for_forecasting
from phasecast.embedding.vectors import Embedding, Lags
from phasecast.errors import InputError


def choose_lags(
    training: Training, given: Embedding | EmbeddingChoice | None, dimensions: range, method: str
) -> tuple[Lags, str]:
    """The lags of each coordinate, and the reason for them."""
    if isinstance(given, EmbeddingChoice):
        given = given.embedding
    if given is None:
        most = max(dimensions[-1] // training.variables, 1)
        choice = for_forecasting(training, range(-(-dimensions[0] // training.variables), min(most, 7) + 1))
        lags, reason = choice.best_guess.lags(training.variables), str(choice)
    elif isinstance(given, Embedding):
        lags = tuple(training.scaling.per_coordinate("delays", given.lags(len(training.scaling.names))))
        reason = f"{given if given.dimension != 1 else 'the variables themselves'}, as given"
    else:
        raise InputError(f"embedding must be a pc.Embedding, not {given!r}.")
    if (dimension := sum(map(len, lags))) not in dimensions:
        raise InputError(
            f"{method} works in {dimensions[0]} to {dimensions[-1]} dimensions, and this state has {dimension}. "
            "Change the embedding, choose other columns, or use another method, such as LocalLinear."
        )
    return lags, reason


def complete_part(past: Stretch) -> tuple[Stretch, float]:
    """The past up to its last complete row, and how many samples ago that was."""
    rows = len(past) - int(past.settled_rows()[::-1].argmax())
    return past[:rows], float(past.positions[-1] - past.positions[rows - 1])
