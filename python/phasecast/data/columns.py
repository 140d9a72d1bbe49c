"""Which of a table's columns are the time, the run and the variables."""

import functools
import itertools
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from phasecast.arraytypes import FloatArray, IntArray
from phasecast.data.sampling import find_grid
from phasecast.errors import InputError
from phasecast.reading import cells
from phasecast.reading.cells import names_time
from phasecast.reading.table import Table

_RUN_NAMES = ("run", "set", "trial", "replicate", "experiment", "series", "id")


@dataclass
class Columns:
    """A table's columns, converted when they are first needed."""

    table: Table
    missing: Collection[str]
    decimal: str | None
    date_format: str | None

    def __post_init__(self) -> None:
        self.kinds = [cells.kind_of(column) for _, column in self.table.cells.items()]
        self._numbers: dict[int, FloatArray] = {}
        header = self.table.header
        self.named = header is not None and len(header) == len(self.kinds)
        self.names = list(header) if header and self.named else [""] * len(self.kinds)

    def name(self, column: int) -> str:
        name = self.names[column]
        if not name:
            return "x" if len(self.names) == 1 else f"x{column + 1}"
        return name if self.names.count(name) == 1 else f"{name} ({column + 1})"

    def title(self, column: int) -> str:
        return f'"{self.names[column]}"' if self.names[column] else str(column + 1)

    def place(self, column: int) -> cells.Place:
        return lambda row: f"{self.table.label}, line {self.table.lines[row]}: column {self.title(column)}"

    def find(self, wanted: object) -> int:
        """A column by its name, or by its number counted from 1."""
        text = str(wanted).strip()
        if isinstance(wanted, str) and text in (names := [self.name(column) for column in range(len(self.names))]):
            return names.index(text)
        if text.isdecimal() and 1 <= int(text) <= len(self.names):
            return int(text) - 1
        known = f"{', '.join(map(self.title, range(len(self.names))))}, or " if self.named else ""
        raise InputError(
            f"{self.table.label} has no column {wanted!r}. Give {known}a number from 1 to {len(self.names)}."
        )

    def of_kind(self, *kinds: str) -> list[int]:
        return [column for column, kind in enumerate(self.kinds) if kind in kinds]

    @functools.cached_property
    def _decimal(self) -> str:
        numeric = [(self.table.cells[column], self.place(column)) for column in self.of_kind("number")]
        return self.decimal or cells.decimal_mark(numeric, self.table.separator)

    def numbers(self, column: int) -> FloatArray:
        if column not in self._numbers:
            given = self.table.cells[column]
            self._numbers[column] = cells.to_numbers(given, self._decimal, self.missing, self.place(column))
        return self._numbers[column]

    def stamps(self, time: list[int]) -> Any:
        """Times from one column, from a date and a time of day, or from a year, a month and perhaps a day."""
        import pandas as pd

        first, place = self.table.cells[time[0]], self.place(time[0])
        if self.kinds[time[0]] == "time of day":
            return cells.to_durations(first, place)
        if self.kinds[time[0]] != "number" or (self.date_format and len(time) == 1):
            dates = cells.to_dates(first, self.date_format, place)
            return dates + cells.to_durations(self.table.cells[time[1]], self.place(time[1])) if time[1:] else dates
        for column in time:
            if (absent := np.isnan(self.numbers(column))).any():
                raise InputError(f"{self.place(column)(int(absent.argmax()))} has no time. Mend or remove that line.")
        if len(time) == 1:
            return self._compact_dates(time[0])
        parts = {"day": 1} | dict(
            zip(("year", "month", "day", "hour", "minute"), map(self.numbers, time), strict=False)
        )
        dates = pd.DatetimeIndex(pd.to_datetime(pd.DataFrame(parts), errors="coerce"))
        if dates.hasnans:
            raise InputError(f"{place(int(dates.isna().argmax()))} and those after it do not make a date.")
        return dates

    def _compact_dates(self, column: int) -> Any:
        """20240131 and 202401 are dates if, as numbers, they jump at the turn of every month or year."""
        import pandas as pd

        numbers = self.numbers(column)
        for layout, low, high in (("%Y%m%d", 1e7, 2.3e7), ("%Y%m", 1e5, 2.3e5)):
            if ((low < numbers) & (numbers < high) & (numbers % 1 == 0)).all() and np.ptp(np.diff(numbers)) > 60:
                dates = pd.to_datetime(numbers.astype(int).astype(str), format=layout, errors="coerce")
                if not dates.hasnans:
                    return dates
        return numbers

    def run_starts(self, run: int | None) -> IntArray:
        """The rows, after the first, at which the run column changes."""
        if run is None:
            return np.zeros(0, int)
        labels = self.table.cells[run].to_numpy()
        return np.flatnonzero(labels[1:] != labels[:-1]) + 1

    def find_run(self, free: list[int]) -> int | None:
        """A column that is called a run, or that changes exactly where a column of times starts again."""
        for column in free:
            if self.names[column].lower() in _RUN_NAMES:
                return column
        for column in free:
            starts = self.run_starts(column)
            # Months restart with every year too, but a year of them is too short to be a run.
            if not 0 < len(starts) < len(self.table.lines) / 16 or names_time(self.names[column]):
                continue
            if any(self._restarts_at(other, starts) for other in free if self.kinds[other] in ("number", "date")):
                return column
        return None

    def _restarts_at(self, column: int, starts: IntArray) -> bool:
        try:
            stamps = np.asarray(self.stamps([column]))
        except InputError:
            return False
        return bool(np.array_equal(np.flatnonzero(stamps[1:] <= stamps[:-1]) + 1, starts))

    def find_time(self, free: list[int], run: int | None, *, sure_of_rest: bool) -> list[int]:
        """The columns that hold the time, among those that nothing else claims."""
        if dates := [column for column in free if self.kinds[column] in ("date", "time of day")]:
            return dates[:2] if [self.kinds[column] for column in dates[:2]] == ["date", "time of day"] else dates[:1]
        by_name = {self.names[column].lower(): column for column in free}
        parts = list(itertools.takewhile(by_name.__contains__, ("year", "month", "day", "hour", "minute")))
        if len(parts) > 1:
            return [by_name[part] for part in parts]
        numeric = [column for column in free if self.kinds[column] == "number"]
        if len(self.of_kind("number")) < 2:
            return []
        shapes = {column: self.clock_shape(column, run) for column in numeric}
        called = [column for column in numeric if names_time(self.names[column]) and shapes[column]]
        counters = [column for column in called if self.names[column].lower() in ("index", "step", "sample")]
        regular = [column for column in numeric if shapes[column] == "regular"]
        if choice := [column for column in called if column not in counters] or counters:
            return choice[:1]
        clocks = [column for column in numeric if shapes[column] and not self.names[column]]
        if len(regular) == 1 and (sure_of_rest or set(clocks) <= set(regular)):
            return regular
        if unsure := sorted({*regular, *clocks}):
            best, noun = (regular or unsure)[-1] + 1, "columns" if len(unsure) > 1 else "column"
            raise InputError(
                f"{self.table.label}: {noun} {', '.join(map(self.title, unsure))} could be "
                f"the time. Say which with time={best} (--time {best}), or --time none, and choose the variables "
                "with columns= (--columns). A column that numbers separate runs goes in run= (--run)."
            )
        return []

    def clock_shape(self, column: int, run: int | None) -> str | None:
        """Whether a column runs one way like a clock: "regular", "uneven" or None."""
        try:
            numbers = self.numbers(column)
        except InputError:
            return "uneven" if names_time(self.names[column]) else None
        pieces = [piece[np.isfinite(piece)] for piece in np.split(numbers, self.run_starts(run))]
        steps = np.concatenate([np.diff(piece) for piece in pieces])
        if len(steps) < 3 or not steps.any():
            return None
        direction = 1 if (steps > 0).sum() >= (steps < 0).sum() else -1
        if (direction * steps < 0).any():
            # A few steps back are a clock with a fault, which is reported rather than forecast.
            rising = steps[direction * steps > 0]
            steady = np.mean(np.abs(steps / np.median(rising) - 1) < 0.01) > 0.9
            called = names_time(self.names[column]) and len(rising) > 0.9 * len(steps)
            return "regular" if steady and column == 0 else "uneven" if called else None
        longest = direction * max(pieces, key=len)
        return "regular" if np.mean(steps == 0) < 0.7 and find_grid(longest) else "uneven"
