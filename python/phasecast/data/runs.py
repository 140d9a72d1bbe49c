"""Which rows of a table belong to which run."""

import enum
import itertools
from collections.abc import Sequence

import numpy as np

from phasecast.arraytypes import FloatArray, IntArray
from phasecast.data.columns import Columns
from phasecast.data.sampling import find_grid
from phasecast.data.stamps import NUMBER, Clock
from phasecast.data.timeline import LARGEST_TIME
from phasecast.errors import InputError
from phasecast.reading.cells import Kind
from phasecast.reading.column_names import names_any_part, names_clock, names_device, names_run
from phasecast.reading.read_options import NONE

Rows = IntArray | slice
ONE_RUN = (slice(None),)

#: As the value of `run`, begins a run wherever the time goes back.
RESTARTS = "restarts"
#: Runs have this many rows on average; or the second, where that is all that shows a column of numbers to mark them.
SHORTEST_RUN, SHORTEST_GUESSED_RUN = 4, 16
# Stamps that run one way in this share of their steps are a clock with a fault.
_MOSTLY = 0.9
# Interleaved runs make at least this share of the stamps repeat.
_MANY_REPEATS = 0.1
_MOST_LABELS_TRIED = 8
# A column is taken for a regular clock only if under this share of its steps are zero, and if it spans fewer than
# this many intervals for each row: any whole numbers that rise lie on a grid with enough rows missing.
_MOST_REPEATS, _MOST_SPAN = 0.7, 1.5


class Order(enum.IntEnum):
    """How nearly some stamps run one way within each run."""

    NONE = 0
    MOSTLY = 1
    WITH_REPEATS = 2
    STRICT = 3


def order_of(ticks: FloatArray, runs: Sequence[Rows] = ONE_RUN) -> Order:
    rising = falling = total = 0
    for rows in runs:
        own = ticks[rows]
        up, down = np.count_nonzero(own[1:] > own[:-1]), np.count_nonzero(own[1:] < own[:-1])
        if up + down < len(own) - 1 and np.isnan(own).any():
            own = own[~np.isnan(own)]
            up, down = np.count_nonzero(own[1:] > own[:-1]), np.count_nonzero(own[1:] < own[:-1])
        rising, falling, total = rising + int(up), falling + int(down), total + max(len(own) - 1, 0)
    if max(rising, falling) == total:
        return Order.STRICT
    if not (rising and falling):
        return Order.WITH_REPEATS if rising or falling else Order.NONE
    return Order.MOSTLY if max(rising, falling) > _MOSTLY * (rising + falling) else Order.NONE


def is_regular(ticks: FloatArray, runs: Sequence[Rows]) -> bool:
    """Whether the longest run's ticks, which run one way, are evenly spaced but for rounding and missing rows."""
    own = max((ticks[rows] for rows in runs), key=len)
    own = own[np.isfinite(own)]
    if len(own) < SHORTEST_RUN or np.abs(own[[0, -1]]).max() > LARGEST_TIME:
        return False
    own = own if own[-1] > own[0] else own[::-1]
    grid = find_grid(own) if np.mean(own[1:] == own[:-1]) < _MOST_REPEATS and (own[1:] >= own[:-1]).all() else None
    return grid is not None and grid.positions[-1] < _MOST_SPAN * len(own)


def runs_by(found: Columns, marks: Sequence[int], clock: Clock | None = None) -> list[Rows]:
    """The rows of each run, in the order in which the runs begin."""
    import pandas as pd

    if not marks:
        return [slice(None)]
    codes = found.codes(marks[0])
    for column in marks[1:]:
        codes = pd.factorize(codes * len(codes) + found.codes(column))[0]
    starts = np.flatnonzero(codes[1:] != codes[:-1]) + 1
    together = np.argsort(codes, kind="stable")
    groups: list[Rows] = list(np.split(together, np.flatnonzero(np.diff(codes[together])) + 1))
    # A label that comes back is the same run if its rows alternate with others, or if its time goes on.
    if SHORTEST_RUN * len(starts) >= len(codes) or (
        clock and order_of(clock.ticks, groups) is Order.STRICT and order_of(clock.ticks) is not Order.STRICT
    ):
        return groups
    return list(np.split(np.arange(len(codes)), starts))


def runs_between_restarts(clock: Clock) -> list[Rows]:
    rows = np.arange(len(clock.ticks))
    return list(np.split(rows, np.flatnonzero(clock.ticks[1:] < clock.ticks[:-1]) + 1))


def named_marks(found: Columns, free: Sequence[int]) -> list[int]:
    """The columns that are called a run, a station or the like, and have few enough values to be one."""
    names, levels = found.table.names, found.table.index_levels

    def is_called_so(column: int) -> bool:
        if found.kinds[column] is not Kind.TEXT:
            return names_run(names[column]) and _is_whole(found, column) and _comes_in_turn(found.codes(column))
        # A serial monitor may print each sensor on a line of its own.
        is_prompt = all(str(cell).endswith(":") for cell in found.table.examples(column))
        return names_run(names[column]) or names_device(names[column]) or column < levels or is_prompt

    def has_two_runs(column: int) -> bool:
        """A name that is misspelt in one row makes none."""
        return bool(np.count_nonzero(np.bincount(found.codes(column).clip(0)) >= SHORTEST_RUN) > 1)

    labels = [column for column in free if is_called_so(column) and _is_label(found, column, SHORTEST_RUN)]
    return list(filter(has_two_runs, labels))


def separating_marks(found: Columns, free: Sequence[int], marks: list[int], clock: Clock) -> list[int]:
    """Further columns within whose values a clock that repeats or goes back runs one way; none if there are none."""
    before = order_of(clock.ticks, runs := runs_by(found, marks, clock))
    if before is Order.STRICT:
        return []
    if before is Order.WITH_REPEATS:
        repeats = sum(np.count_nonzero(np.diff(clock.ticks[rows]) == 0) for rows in runs)
        if repeats < _MANY_REPEATS * len(clock.ticks):
            return []

    names = found.table.names

    def is_surely_a_label(column: int) -> bool:
        return found.kinds[column] is Kind.TEXT or column < found.table.index_levels or names_run(names[column])

    is_guessed = NUMBER in clock.parts and not names_clock(names[clock.columns[0]])
    shortest = {
        column: SHORTEST_GUESSED_RUN if is_guessed and not is_surely_a_label(column) else SHORTEST_RUN
        for column in free
    }
    candidates = [column for column in free if _is_label(found, column, shortest[column])]
    labels = sorted(candidates, key=is_surely_a_label, reverse=True)[:_MOST_LABELS_TRIED]
    for tried in [*([column] for column in labels), *map(list, itertools.combinations(labels, 2))]:
        runs = runs_by(found, marks + tried, clock)
        if SHORTEST_RUN * len(runs) > len(clock.ticks) or order_of(clock.ticks, runs) <= max(before, Order.MOSTLY):
            continue
        if all(is_surely_a_label(column) and not names_any_part(names[column]) for column in tried):
            return tried
        if before is not Order.WITH_REPEATS:
            # Where a label comes back, as an item does in each store, another tells its runs apart.
            comes_back = len(runs) > found.codes(tried[0]).max() + 1
            return [own for own in labels if own in tried or (comes_back and _is_fixed_within(found.codes(own), runs))]
        # Depths and sensors look no different from hours and shifts.
        table, references = found.table, list(map(found.reference, marks + tried))
        raise InputError(
            f"{table.label} has each time once for each value of {table.titles(tried)}. If that marks separate runs, "
            f"pass {table.advice(run=references if references[1:] else references[0])}. If the rows are one series, "
            f"pass {table.advice(time=NONE, run=NONE)}."
        )
    return []


def _comes_in_turn(codes: IntArray) -> bool:
    """Whether labels come in blocks, or round and round. Measurements that are whole numbers do neither."""
    count, blocks = codes.max() + 1, np.count_nonzero(np.diff(codes)) + 1
    in_blocks = blocks == count or SHORTEST_GUESSED_RUN * blocks <= len(codes)
    return bool(in_blocks or np.array_equal(codes[count:], codes[:-count]))


def _is_fixed_within(codes: IntArray, runs: Sequence[Rows]) -> bool:
    return not any(np.ptp(codes[rows]) for rows in runs)


def _is_label(found: Columns, column: int, shortest_run: int) -> bool:
    if found.kinds[column] not in (Kind.TEXT, Kind.NUMBER):
        return False
    cells = found.table.columns[column].to_numpy()
    # Most labels never change, and that is quicker to see.
    if cells[0] == cells[-1] and (cells == cells[0]).all():
        return False
    count = found.codes(column).max() + 1
    return bool(count > 1 and shortest_run * count <= len(found.table))


def _is_whole(found: Columns, column: int) -> bool:
    numbers = found.numbers_or_none(column)
    return numbers is None or not (numbers[np.isfinite(numbers)] % 1).any()
