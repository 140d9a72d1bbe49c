"""Putting the rows of a run in the order of time, or saying why they cannot be."""

import numpy as np

from phasecast.arraytypes import FloatArray, IntArray
from phasecast.data.runs import ONE_RUN, RESTARTS, SHORTEST_RUN, is_regular
from phasecast.data.sampling import find_grid
from phasecast.data.stamps import Clock, localised
from phasecast.data.timeline import LARGEST_TIME, precision_of
from phasecast.errors import InputError
from phasecast.reading.read_options import NONE
from phasecast.reading.table import Table, listed_lines

# One zone for each of the common rules of daylight saving.
_ZONES = ("Europe/Berlin", "Europe/London", "Europe/Athens", "America/New_York", "Australia/Sydney", "Pacific/Auckland")
_MOST_CHANGES_TRIED = 200
# In samples.
_OFF_THE_GRID = 0.01


def in_sequence(table: Table, clock: Clock, values: FloatArray, rows: IntArray) -> IntArray:
    """The rows that have a time, from the oldest, and each once. What was done is added to the table's notes."""
    taken = slice(None) if len(rows) == len(table) else rows
    ticks = clock.ticks[taken]
    if (ticks[1:] > ticks[:-1]).all() and not np.isnan(ticks[0]) and not np.isnan(values[taken, 0]).any():
        return rows
    rows = _timed_rows(table, clock, values, rows)
    ticks = clock.ticks[rows]
    # A frame that its user has reversed keeps its row numbers.
    reversible = not (clock.counts_rows and table.is_frame)
    if reversible and np.count_nonzero(ticks[1:] < ticks[:-1]) > np.count_nonzero(ticks[1:] > ticks[:-1]):
        rows, ticks = rows[::-1], ticks[::-1]
        table.notes.append("The newest row comes first, so the order was reversed.")
    rows = _without_events(table, ticks, values, rows)
    ticks = clock.ticks[rows]
    if (ticks[1:] > ticks[:-1]).all():
        return rows
    refuse_a_change_of_clocks(table, clock, rows)
    if (ticks[1:] < ticks[:-1]).any():
        raise InputError(_why_it_goes_back(table, ticks, rows))
    if max(-ticks[0], ticks[-1]) > LARGEST_TIME or _are_rounded(clock, rows):
        return rows
    repeats = np.flatnonzero(ticks[1:] == ticks[:-1]) + 1
    later, earlier = values[rows[repeats]], values[rows[repeats - 1]]
    differing = repeats[~((later == earlier) | (np.isnan(later) & np.isnan(earlier))).all(axis=1)]
    if len(differing):
        few = SHORTEST_RUN * len(differing) < len(rows)
        raise InputError(
            f"{table.row_place(rows[differing[0]])}: the time repeats, with other values. "
            f"{table.way_to_leave_out(rows[differing]) + ' ' if few else ''}If the rows are evenly spaced whatever "
            f"their stamps say, pass {table.advice(time=NONE)}, and their interval as dt."
        )
    table.notes.append(f"Skipped {_listed(table, rows[repeats])}, the same as the one before.")
    return np.delete(rows, repeats)


def refuse_a_change_of_clocks(table: Table, clock: Clock, rows: IntArray) -> None:
    """Local times have an hour twice each autumn, and only the zone can tell which is which."""
    if getattr(clock.stamps, "tz", "") is not None:
        return
    steps = np.diff(clock.ticks if len(rows) == len(table) and rows[0] == 0 else clock.ticks[rows])
    stalled = np.flatnonzero(steps <= 0)
    if not 0 < len(stalled) <= min(_MOST_CHANGES_TRIED, len(rows) / SHORTEST_RUN) or steps.min() < -3600:
        return
    for zone in _ZONES:
        local = localised(clock.stamps[rows], zone)
        if local is not None and local.is_monotonic_increasing and local.is_unique:
            raise InputError(
                f"{table.row_place(rows[stalled[0] + 1])}: an hour comes twice, as when clocks are put back. Give the "
                f"time zone, as with {table.advice(zone=zone)}."
            )


def _timed_rows(table: Table, clock: Clock, values: FloatArray, rows: IntArray) -> IntArray:
    untimed = np.isnan(clock.ticks[rows])
    if not untimed.any():
        return rows
    lost = untimed & ~np.isnan(values[rows]).all(axis=1)
    # Above or below a table, a few rows with no time are its counts, sums or means.
    inside = np.logical_or.accumulate(~untimed) & np.logical_or.accumulate(~untimed[::-1])[::-1]
    inside |= np.count_nonzero(lost) > SHORTEST_RUN
    if (lost & inside).any():
        first = rows[lost.argmax()]
        raise InputError(f"{table.place(first, clock.columns[-1])} has no time. {table.way_to_leave_out(rows[lost])}")
    if lost.any():
        table.notes.append(f"Skipped {_listed(table, rows[lost])}, with no time.")
    return rows[~untimed]


def _without_events(table: Table, ticks: FloatArray, values: FloatArray, rows: IntArray) -> IntArray:
    """A logger notes a pressed button in a row with no values. Unlike a gap, it is not on the samples' grid."""
    empty = np.isnan(values[rows]).all(axis=1)
    if not empty.any() or is_regular(ticks, ONE_RUN) or not is_regular(sampled := ticks[~empty], ONE_RUN):
        return rows
    grid = find_grid(sampled)
    places = (ticks - sampled[0]) / grid.interval if grid else np.zeros(len(ticks))
    events = empty & ((np.abs(places - np.rint(places)) > _OFF_THE_GRID) | np.isin(ticks, sampled))
    if not events.any():
        return rows
    table.notes.append(f"Skipped {_listed(table, rows[events])}, with no values and between the samples.")
    return rows[~events]


def _are_rounded(clock: Clock, rows: IntArray) -> bool:
    return find_grid(clock.ticks[rows], precision_of(clock.stamps[rows], clock.printed)) is not None


def _why_it_goes_back(table: Table, ticks: FloatArray, rows: IntArray) -> str:
    backs = np.flatnonzero(ticks[1:] < ticks[:-1]) + 1
    fault = f"{table.row_place(rows[backs[0]])}: the time goes back."
    if SHORTEST_RUN * len(backs) > len(rows):
        return f"{fault} Sort the rows."
    too_early = np.flatnonzero(ticks[1:] <= np.maximum.accumulate(ticks)[:-1]) + 1
    too_late = np.flatnonzero(ticks[:-1] >= np.minimum.accumulate(ticks[::-1])[-2::-1])
    out_of_place = min(too_early, too_late, key=len)
    restarts = (
        f"If a separate run begins there, pass {table.advice(run=RESTARTS)}, or name a column that marks the runs."
    )
    if 2 * SHORTEST_RUN * len(out_of_place) > len(rows):
        return f"{fault} {restarts} Otherwise sort the rows."
    return f"{fault} {table.way_to_leave_out(rows[out_of_place])} {restarts}"


def _listed(table: Table, rows: IntArray) -> str:
    if table.lines is None:
        return listed_lines(rows.tolist()).replace("line", "row")
    return listed_lines(table.lines[rows].tolist())
