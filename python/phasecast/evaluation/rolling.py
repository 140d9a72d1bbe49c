"""The one held-out loop: forecast from many points of a record."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from phasecast import execution
from phasecast.predictor import Query
from phasecast.preparation.segment import POSITION_TOLERANCE, Segment
from phasecast.preparation.training import Training

Prediction = TypeVar("Prediction")


class Origin(NamedTuple):
    segment: int
    #: How many of its rows are known.
    rows: int


def spread_origins(
    segments: Sequence[Segment], count: int, *, shortest: int, room: int, within: tuple[float, float] = (0.0, 1.0)
) -> list[Origin]:
    """Evenly spaced over a share of the record, at complete rows with `shortest` before and `room` after."""
    lengths = list(map(len, segments))
    segment = np.repeat(np.arange(len(lengths)), lengths)
    known = np.concatenate([np.arange(1, length + 1) for length in lengths])
    spans = np.concatenate([s.positions - s.positions[0] + 1 + POSITION_TOLERANCE for s in segments])
    usable = np.concatenate([s.complete_rows() for s in segments])
    seen = np.cumsum(usable)
    first, last = (round(share * seen[-1]) for share in within)
    ahead = np.minimum(np.array(lengths)[segment] - known, last - seen)
    # Not just after a long gap either. Some records have values on only a few of their rows all through.
    unbroken = 2 * (seen - np.pad(seen, (shortest, 0))[: len(seen)]) > shortest * usable.mean()
    possible = np.flatnonzero(
        (seen >= first) & (np.minimum(known, spans) >= shortest) & usable & unbroken & (ahead >= 1)
    )
    if not len(possible):
        return []
    # In a short record, origins with less room are better than too few.
    roomy = possible[ahead[possible] >= min(room, ahead[possible].max() // 2 + 1)]
    chosen = roomy[np.unique(np.linspace(0, len(roomy) - 1, count).round().astype(int))]
    return [Origin(int(segment[row]), int(known[row])) for row in chosen]


def roll(
    predict: Callable[[Origin, Query], Prediction],
    segments: Sequence[Segment],
    origins: Sequence[Origin],
    steps: int,
) -> list[Prediction]:
    """What `predict` makes of each origin's query."""

    def ask(origin: Origin) -> Prediction:
        return predict(origin, _query_at(segments[origin.segment], origin.rows, steps))

    return execution.in_turn(ask, origins)


def probe_query(training: Training, steps: int = 1) -> Query:
    """From the end of the longest segment, which any predictor fitted to these data can start from."""
    longest = max(training.segments, key=len)
    return _query_at(longest, len(longest), steps)


def _query_at(segment: Segment, rows: int, steps: int) -> Query:
    return Query(segment[:rows], steps, segment.inputs_after(rows, steps))
