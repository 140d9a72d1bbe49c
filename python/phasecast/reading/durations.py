"""Times of day and elapsed times out of a column of text."""

import re
from typing import Any

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.reading.cells import WRAPPING

_DURATION = re.compile(
    r"(?:(?P<days>-?\d{1,5}) days?,?\s?\+?)?(?:(?P<minus>-)?(?P<first>\d{1,6}):(?P<second>[0-5]\d)"
    r"(?::(?P<third>[0-5]\d|60))?(?:[.,:](?P<fraction>\d+))?\s?(?:(?P<half>[ap])\.?m\.?)?)?",
    re.IGNORECASE,
)
DOTTED_TIME = re.compile(r"[0-2]?\d\.[0-5]\d\.[0-5]\d")
_HOUR, DAY = 3600.0, 86_400.0
# A step back is the clock going round if it then becomes at most this share of a turn, or this many usual steps.
_SHARE_OF_A_TURN, _USUAL_STEPS = 1 / 24, 3


def to_seconds(cells: Any, *, minutes_first: bool = False) -> FloatArray:
    """NaN where a cell is no such time. Two fields are hours and minutes, unless told otherwise."""
    import pandas as pd

    codes, different = pd.factorize(cells)
    return np.array([*(_seconds(str(cell), minutes_first) for cell in different), np.nan])[codes]


def counts_minutes(cells: Any) -> bool:
    """Whether a column of two fields is mm:ss, as it must be if it has fractions or goes round after 59."""
    text = "\n".join(map(str, cells))
    if re.search(r"\.\d\d\.|:\d\d:|[aApP]", text):
        return False
    return bool(re.search(r"\d[.,]\d|59:\d\d\n0?0:|^0?0:\d\d\n59:", text, re.MULTILINE))


def carried_round(seconds: FloatArray, *, minutes_first: bool = False) -> FloatArray:
    """With a day added each time that midnight passes; for mm:ss, an hour."""
    turn = _HOUR if minutes_first else DAY
    known = np.flatnonzero(np.isfinite(seconds))
    steps = np.diff(seconds[known])
    if not steps.any() or seconds[known].max() > turn:
        return seconds
    # The newest row may come first.
    direction = 1 if (steps % turn < turn / 2 + 1)[steps != 0].mean() >= 0.5 else -1
    ahead = (direction * steps) % turn
    longest = longest_step(turn, float(np.median(ahead)))
    carried = seconds.copy()
    carried[known[1:]] += direction * turn * np.cumsum((direction * steps < 0) & (ahead <= longest))
    return carried


def longest_step(turn: float, usual: float) -> float:
    return max(_SHARE_OF_A_TURN * turn, _USUAL_STEPS * usual)


def _seconds(cell: str, minutes_first: bool) -> float:
    found = _DURATION.fullmatch(cell.replace(".", ":") if DOTTED_TIME.fullmatch(cell) else cell.strip(WRAPPING))
    if not found or not (found["days"] or found["first"]):
        return np.nan
    fields = [int(found[field] or 0) for field in ("first", "second", "third")]
    hours, minutes, seconds = [0, *fields[:2]] if minutes_first else fields
    if found["half"]:
        hours = hours % 12 + (12 if found["half"].lower() == "p" else 0)
    within_day = _HOUR * hours + 60 * minutes + seconds + float(f"0.{found['fraction'] or 0}")
    return DAY * int(found["days"] or 0) + (-within_day if found["minus"] else within_day)
