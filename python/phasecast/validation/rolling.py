"""The one rolling-origin loop: forecast from many points of a record, and collect what came next."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from phasecast import execution
from phasecast.arraytypes import FloatArray
from phasecast.data.stretch import Stretch

Prediction = TypeVar("Prediction")


class Origin(NamedTuple):
    stretch: int
    #: How many of its rows are known.
    rows: int


def spread_origins(
    stretches: Sequence[Stretch], count: int, *, shortest: int, room: int, within: tuple[float, float] = (0.0, 1.0)
) -> list[Origin]:
    """Evenly spaced over a share of the record, at complete rows with `shortest` before and `room` after."""
    lengths = list(map(len, stretches))
    stretch = np.repeat(np.arange(len(lengths)), lengths)
    known = np.concatenate([np.arange(1, length + 1) for length in lengths])
    spans = np.concatenate([s.positions - s.positions[0] + 1 + 1e-6 for s in stretches])
    usable = np.concatenate([s.settled_rows() for s in stretches])
    seen = np.cumsum(usable)
    first, last = (round(share * seen[-1]) for share in within)
    ahead = np.minimum(np.array(lengths)[stretch] - known, last - seen)
    # Not just after a long gap either.
    unbroken = 2 * (seen - np.pad(seen, (shortest, 0))[: len(seen)]) > shortest
    possible = np.flatnonzero(
        (seen >= first) & (np.minimum(known, spans) >= shortest) & usable & unbroken & (ahead >= 1)
    )
    if not len(possible):
        return []
    # In a short record, origins with less room are better than too few.
    roomy = possible[ahead[possible] >= min(room, ahead[possible].max() // 2 + 1)]
    chosen = roomy[np.unique(np.linspace(0, len(roomy) - 1, count).round().astype(int))]
    return [Origin(int(stretch[row]), int(known[row])) for row in chosen]


def roll(
    predict: Callable[[Origin, Stretch], Prediction],
    stretches: Sequence[Stretch],
    origins: Sequence[Origin],
    steps: int,
) -> tuple[list[Prediction], FloatArray]:
    """What `predict` makes of the past of each origin; and the (origins, steps, variables) that followed, or NaN."""
    predictions = execution.in_turn(lambda origin: predict(origin, stretches[origin.stretch][: origin.rows]), origins)
    return predictions, np.array([stretches[stretch].after(rows, steps) for stretch, rows in origins])
