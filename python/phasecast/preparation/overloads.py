"""Values that no measurement gave: an instrument's overload code, or a file's fill value."""

import dataclasses

import numpy as np

from phasecast.arraytypes import BoolArray, FloatArray, IntArray
from phasecast.data.recording import Recording
from phasecast.reporting import counted

# Such values lie this many times further from the median than all the rest, and are at most this share.
_TIMES_FURTHER, _MOST_SHARE = 100, 0.1
# The rest must hold this many different values, or the far ones may be the whole signal, as in a train of pulses.
_FEWEST_LEVELS = 8
# They take at most this many different values, and do not come at so many equal intervals; or else they are this many
# times the size of the rest.
_MOST_CODES, _FEWEST_INTERVALS, _BEYOND_DOUBT = 3, 3, 1e9


def without_overloads(recording: Recording) -> Recording:
    """With a gap for each, and a note for each variable that had any."""
    values = np.asfortranarray(np.concatenate(recording.runs))
    notes = []
    for name, column in zip(recording.names, values.T, strict=True):
        if len(far := _overloaded_rows(column)):
            notes.append(
                f'"{name}" has {counted(len(far), "value")} far beyond all others, such as {column[far[0]]:g}, '
                f"taken as {'a gap' if len(far) == 1 else 'gaps'}."
            )
            column[far] = np.nan
    if not notes:
        return recording
    runs = np.split(np.ascontiguousarray(values), np.cumsum(list(map(len, recording.runs)))[:-1])
    return dataclasses.replace(recording, runs=tuple(runs), notes=(*recording.notes, *notes))


def beyond_belief(values: FloatArray, low: FloatArray, high: FloatArray) -> BoolArray:
    """The same values in other data, given the range of a record with none."""
    with np.errstate(invalid="ignore"):
        far = (np.maximum(low / 2 - values / 2, values / 2 - high / 2) / _TIMES_FURTHER > high / 2 - low / 2) & (
            high > low
        )
    for column in np.flatnonzero(far.any(axis=0)):
        rows = np.flatnonzero(far[:, column])
        far[:, column] &= len(rows) < len(far) and _are_codes(
            values[:, column], rows, high[column] / 2 - low[column] / 2
        )
    return np.asarray(far)


def _are_codes(column: FloatArray, rows: IntArray, usual_size: float) -> bool:
    """Pulses and shifts of level carry noise of their own, or keep a rhythm. A code does neither."""
    far = column[rows]
    if np.abs(far).min() / _BEYOND_DOUBT > usual_size + np.abs(np.nanmedian(np.delete(column, rows))):
        return True
    intervals = np.diff(rows[np.diff(rows, prepend=-2) > 1])
    rhythmic = len(intervals) >= _FEWEST_INTERVALS and np.ptp(intervals) <= 1
    return len(np.unique(far)) <= _MOST_CODES and not rhythmic


def _overloaded_rows(column: FloatArray) -> IntArray:
    known = column[np.isfinite(column)]
    none = np.zeros(0, int)
    if len(known) <= _FEWEST_LEVELS:
        return none
    # Halved, so that the largest numbers do not overflow.
    middle = np.partition(known, len(known) // 2)[len(known) // 2] / 2
    distances, ordinary = np.abs(known / 2 - middle), int((1 - _MOST_SHARE) * len(known))
    furthest = np.sort(np.partition(distances, ordinary - 1)[ordinary - 1 :])
    leaps = np.flatnonzero((furthest[1:] / _TIMES_FURTHER > furthest[:-1]) & (furthest[:-1] > 0))
    if not len(leaps) or len(np.unique(known[distances <= furthest[leaps[0]]])) < _FEWEST_LEVELS:
        return none
    rows = np.flatnonzero(np.abs(column / 2 - middle) > furthest[leaps[0]])
    return rows if _are_codes(column, rows, furthest[leaps[0]]) else none
