"""Dates as numbers and back, so that a forecast carries on the calendar."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phasecast.arraytypes import FloatArray
from phasecast.errors import InputError

_MICROSECONDS = {"day": 86_400e6, "hour": 3_600e6, "minute": 60e6, "second": 1e6}
_MONTH_END = 31


@dataclass(frozen=True)
class Calendar:
    """Counts `unit`s (months, business days, days, hours, minutes or seconds) from `origin`."""

    unit: str
    origin: str
    #: For months: the day of the month, cut to the month's length.
    day: int = 1
    zone: str | None = None

    @classmethod
    def of(cls, dates: Any) -> "Calendar":
        """The calendar on which these dates are most nearly regular."""
        index = _as_index(dates)
        zone = None if index.tz is None else _zone_name(index)
        local = index.tz_localize(None).sort_values().unique()
        hours = np.median(np.diff(local.values) / np.timedelta64(1, "h")) if len(local) > 1 else 24.0
        one_a_month = local.to_period("M").is_unique
        if hours >= 28 * 24 and one_a_month and (local.is_month_end.all() or np.ptp(local.day) <= 3):
            day = _MONTH_END if local.is_month_end.all() else int(np.median(local.day))
            return cls("month", local[0].isoformat(), day, zone)
        if hours == 24 and len(local) > 10 and (local.day_of_week < 5).all() and local.normalize().is_unique:
            return cls("business day", local[0].isoformat(), zone=zone)
        unit = next((name for name, size in _MICROSECONDS.items() if hours * 3_600e6 >= size), "second")
        return cls(unit, local[0].isoformat(), zone=zone)

    @property
    def _follows_wall_clock(self) -> bool:
        """Days and months do, across daylight saving; shorter units count elapsed time."""
        return self.unit in ("month", "business day", "day")

    def numbers(self, dates: Any) -> FloatArray:
        index = _as_index(dates)
        if index.tz is None and self.zone and not self._follows_wall_clock:
            index = _in_zone(index, self.zone)
        if index.tz is not None:
            index = index.tz_convert(
                (self.zone or index.tz) if self._follows_wall_clock or not self.zone else "UTC"
            ).tz_localize(None)
        stamps, origin = index.values.astype("M8[us]"), np.datetime64(self.origin, "us")
        if self.unit == "month":
            return np.asarray(stamps.astype("M8[M]") - origin.astype("M8[M]"), dtype=float)
        if self.unit == "business day":
            return np.asarray(np.busday_count(origin.astype("M8[D]"), stamps.astype("M8[D]")), dtype=float)
        return np.asarray(stamps - origin, dtype=float) / _MICROSECONDS[self.unit]

    def dates(self, numbers: FloatArray) -> NDArray[np.datetime64]:
        """Without a zone: local time for days and months, and UTC for shorter units."""
        origin = np.datetime64(self.origin, "us")
        time_of_day, counts = origin - origin.astype("M8[D]"), np.rint(numbers).astype(np.int64)
        if self.unit == "month":
            months = origin.astype("M8[M]") + counts
            days = np.minimum(months.astype("M8[D]") + (self.day - 1), (months + 1).astype("M8[D]") - 1)
            return np.asarray(days + time_of_day)
        if self.unit == "business day":
            return np.asarray(np.busday_offset(origin.astype("M8[D]"), counts) + time_of_day)
        return origin + np.rint(numbers * _MICROSECONDS[self.unit]).astype("m8[us]")

    def index(self, numbers: FloatArray) -> Any:
        """A pandas index, in the data's time zone."""
        index = _as_index(self.dates(numbers))
        if self.zone is None:
            return index
        if self._follows_wall_clock:
            return _in_zone(index, self.zone)
        return index.tz_localize("UTC").tz_convert(self.zone)


def holds_dates(given: Any) -> bool:
    dtype = getattr(given, "dtype", None)
    if getattr(dtype, "kind", "O") != "O":
        return bool(dtype.kind == "M")  # type: ignore[union-attr]
    return np.ndim(given) == 1 and hasattr(next(iter(given), None), "year")


def _zone_name(index: Any) -> str:
    """A name by which pandas finds the zone again; for a zone with none, its latest offset."""
    if name := getattr(index.tz, "key", None) or getattr(index.tz, "zone", None):
        return str(name)
    _, found, name = str(getattr(index.tz, "_filename", "")).partition("zoneinfo/")
    offset = index[-1].strftime("%z")
    return name if found else "UTC" if offset == "+0000" else f"{offset[:3]}:{offset[3:5]}"


def _in_zone(index: Any, zone: str) -> Any:
    return index.tz_localize(zone, ambiguous=np.ones(len(index), bool), nonexistent="shift_forward")


def _as_index(dates: Any) -> Any:
    import pandas as pd

    index = pd.Index(dates)
    try:
        index = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else pd.DatetimeIndex(index)
    except (TypeError, ValueError) as error:
        raise InputError(f"The dates cannot be read: {error}") from None
    if index.hasnans:
        raise InputError(f"The date in row {index.isna().argmax()} is missing.")
    return index
