"""Dates as numbers and back, so that a forecast carries on the calendar."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phasecast.arraytypes import FloatArray, IntArray
from phasecast.errors import InputError

SECONDS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}
_PARTS_OF_MONTHS = ("month", "half month")
_MONTH_END, DAYS_IN_A_YEAR = 31, 365.2425
_MONDAY_TO_FRIDAY, _LONG_WEEKEND = (0, 1, 2, 3, 4), 3
# Dates that avoid some weekdays skip them on purpose if they fill this share of the others, for this many weeks.
_FILLED, _FEWEST_WEEKS = 0.7, 4
# The usual step is judged from this many.
_MOST_STEPS = 10_000


@dataclass(frozen=True)
class Calendar:
    """Counts `unit`s (months, half months, business days, days, hours, minutes or seconds) from `origin`."""

    unit: str
    origin: str
    #: For months and half months, the days of the month, cut to its length. For business days, the weekdays from 0.
    days: tuple[int, ...] = ()
    zone: str | None = None

    @classmethod
    def of(cls, runs: Sequence[Any]) -> "Calendar":
        """The calendar on which the dates of the last run are most nearly regular."""
        index = as_dates(runs[-1])
        if not len(index):
            raise InputError("t is empty.")
        zone = None if index.tz is None else _zone_name(index)
        origin = index[0].tz_localize(None).isoformat()
        steps = np.diff(index[-_MOST_STEPS:].tz_localize(None).unique().values) / np.timedelta64(1, "s")
        step = np.median(np.abs(steps)) if len(steps) else SECONDS["day"]
        if step < SECONDS["day"]:
            return cls(next((name for name, size in SECONDS.items() if step >= size), "second"), origin, (), zone)
        unit, days = _pattern_of_days(index.tz_localize(None).unique(), step / SECONDS["day"])
        calendar = cls(unit, origin, days, zone)
        # An earlier run may have dates in between.
        fits = all(len(np.unique(calendar.numbers(own))) == as_dates(own).nunique() for own in runs[:-1])
        return calendar if fits else cls("day", origin, (), zone)

    @property
    def counts_days(self) -> bool:
        """Days and months follow the wall clock across daylight saving. Shorter units count elapsed time."""
        return self.unit == "day" or self.unit not in SECONDS

    @property
    def units_in_a_day(self) -> float:
        if self.unit in SECONDS:
            return SECONDS["day"] / SECONDS[self.unit]
        return len(self.days) * (12 / DAYS_IN_A_YEAR if self.unit in _PARTS_OF_MONTHS else 1 / 7)

    def numbers(self, dates: Any) -> FloatArray:
        index = as_dates(dates)
        if index.tz is None:
            return self._counted(index if self.counts_days or not self.zone else _in_utc(_in_zone(index, self.zone)))
        if not self.zone:
            return self._counted(index.tz_localize(None))
        if not self.counts_days:
            return self._counted(_in_utc(index))
        converted, as_written = index.tz_convert(self.zone).tz_localize(None), index.tz_localize(None)
        # An offset says nothing of daylight saving, so a later midnight may come with another.
        keeps_its_hour = (as_written - as_written.normalize() == self._time_of_day).all()
        return self._counted(as_written if keeps_its_hour else converted)

    def dates(self, numbers: FloatArray) -> NDArray[np.datetime64]:
        """Without a zone: local time for days and months, and UTC for shorter units."""
        origin = np.datetime64(self.origin, "us")
        if self.unit in SECONDS:
            return origin + np.rint(numbers * (1e6 * SECONDS[self.unit])).astype("m8[us]")
        counts = np.rint(numbers).astype(np.int64)
        if self.unit in _PARTS_OF_MONTHS:
            import pandas as pd

            months, part = np.divmod(counts + self._parts_of_months(as_dates([origin])), len(self.days))
            periods = pd.PeriodIndex.from_ordinals(months, freq="M")
            day = np.minimum(np.array(self.days)[part], periods.days_in_month)
            days = (periods.asfreq("D", "start") + (np.asarray(day) - 1)).asi8.astype("M8[D]")
        else:
            days = np.busday_offset(origin.astype("M8[D]"), counts, weekmask=self._weekmask)
        return np.asarray(days + self._time_of_day)

    def index(self, numbers: FloatArray) -> Any:
        """A pandas index, in the data's time zone."""
        index = as_dates(self.dates(numbers))
        if self.zone is None:
            return index
        return _in_zone(index, self.zone) if self.counts_days else index.tz_localize("UTC").tz_convert(self.zone)

    def _counted(self, naive: Any) -> FloatArray:
        origin = np.datetime64(self.origin, "us")
        if self.unit in _PARTS_OF_MONTHS:
            return np.asarray(self._parts_of_months(naive) - self._parts_of_months(as_dates([origin])), dtype=float)
        if self.unit == "business day":
            days = naive.values.astype("M8[D]")
            return np.asarray(np.busday_count(origin.astype("M8[D]"), days, weekmask=self._weekmask), dtype=float)
        return (naive.values.astype("M8[us]", copy=False) - origin).view(np.int64) / (1e6 * SECONDS[self.unit])

    def _parts_of_months(self, naive: Any) -> IntArray:
        """Counted from January 1970."""
        part = np.searchsorted(self.days[:-1], _day_of_month(naive))
        return len(self.days) * naive.to_period("M").asi8 + part

    @property
    def _weekmask(self) -> list[bool]:
        return [weekday in self.days for weekday in range(7)]

    @property
    def _time_of_day(self) -> np.timedelta64:
        origin = np.datetime64(self.origin, "us")
        return origin - origin.astype("M8[D]")


def holds_dates(given: Any) -> bool:
    dtype = getattr(given, "dtype", None)
    if getattr(dtype, "kind", "O") != "O":
        return bool(dtype.kind == "M")  # type: ignore[union-attr]
    return np.ndim(given) == 1 and hasattr(next(iter(given), None), "year")


def as_dates(dates: Any) -> Any:
    import pandas as pd

    try:
        index = pd.Index(dates)
        index = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else pd.DatetimeIndex(index)
    except (TypeError, ValueError) as error:
        raise InputError(f"The dates cannot be read: {error}") from None
    if index.hasnans:
        raise InputError(f"The date in row {index.isna().argmax()} is missing.")
    return index


def instants(index: Any) -> NDArray[np.datetime64]:
    """Of a DatetimeIndex; in UTC, if it has a zone."""
    return np.asarray(index if index.tz is None else _in_utc(index))


def _pattern_of_days(dates: Any, step: float) -> tuple[str, tuple[int, ...]]:
    """The unit and its days, for different dates that are this many days apart, and one at least."""
    of_month = _day_of_month(dates)
    if step >= 28 and dates.to_period("M").is_unique:
        # The first or last working day of a month varies by up to a long weekend.
        if np.ptp(dates.day) <= _LONG_WEEKEND and not dates.is_month_end.all():
            return "month", (int(np.median(dates.day)),)
        if (dates.days_in_month - dates.day <= _LONG_WEEKEND).all():
            return "month", (_MONTH_END,)
    if 13 <= step <= 18 and len(dates) > 4 and len(twice := np.unique(of_month)) == 2:
        return "half month", tuple(twice.tolist())
    weekdays = tuple(np.unique(dates.day_of_week).tolist())
    weeks = ((dates.max() - dates.min()).days + 1) / 7
    long_enough = len(dates) > 10 if weekdays == _MONDAY_TO_FRIDAY else weeks >= _FEWEST_WEEKS
    filled = len(dates) >= _FILLED * weeks * len(weekdays) or (step == 1 and weekdays == _MONDAY_TO_FRIDAY)
    if 1 < len(weekdays) < 7 and long_enough and filled and dates.normalize().is_unique:
        return "business day", weekdays
    return "day", ()


def _day_of_month(dates: Any) -> IntArray:
    return np.where(dates.is_month_end, _MONTH_END, dates.day)


def _zone_name(index: Any) -> str:
    """A name by which pandas finds the zone again; for a zone with none, its latest offset."""
    if name := getattr(index.tz, "key", None) or getattr(index.tz, "zone", None):
        return str(name)
    _, found, name = str(getattr(index.tz, "_filename", "")).partition("zoneinfo/")
    offset = index[-1].strftime("%z")
    return name if found else "UTC" if offset == "+0000" else f"{offset[:3]}:{offset[3:5]}"


def _in_zone(index: Any, zone: str) -> Any:
    return index.tz_localize(zone, ambiguous=np.ones(len(index), bool), nonexistent="shift_forward")


def _in_utc(index: Any) -> Any:
    return index.tz_convert(None)
