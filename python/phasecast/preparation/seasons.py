"""A record's seasons and trend, and the clock that they follow."""

import dataclasses
import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.data.calendar import DAYS_IN_A_YEAR
from phasecast.data.recording import Recording
from phasecast.errors import InputError
from phasecast.preparation.segment import Segment
from phasecast.preparation.spectral_lines import LineSearch
from phasecast.preparation.transforms.seasonal_mean import SeasonalMean

Season = str | float

_DAYS = {"day": 1.0, "week": 7.0, "year": DAYS_IN_A_YEAR}
# A season of the calendar is looked for only in a record that holds it this many times.
_FEWEST_REPEATS = 2
_MOST_SEARCHED, _MOST_SEASONS = 200_000, 12
# A phase is estimated from this many of the last samples, or of the longest periods, among at most so many shifts.
_PHASE_SAMPLES, _PHASE_PERIODS, _MOST_SHIFTS = 1000, 2, 50_000


@dataclass(frozen=True, eq=False)
class Seasons:
    """What follows the clock alone, in a `Training`'s variables.

    Attributes
    ----------
    periods
        In samples. There are none if the record has only a trend.
    mean
        Its positions count samples from `zero`.
    zero
        A time, as in `Recording.times`.
    starts
        The position of the first row of each run.
    """

    periods: FloatArray
    mean: SeasonalMean
    zero: float
    starts: FloatArray

    @classmethod
    def of(
        cls, recording: Recording, runs: Sequence[Segment], cycle: float, given: Sequence[float] | None, *, driven: bool
    ) -> "Seasons | None":
        """Those given; or else those of the calendar and the sharp spectral lines that show in the record.

        In a record that is `driven` by known inputs, lines and trends are as likely to be theirs, and are not taken.
        """
        longest = int(np.argmax([run.span for run in runs]))
        search = LineSearch(runs[longest].last(_MOST_SEARCHED).filled()[-_MOST_SEARCHED:])
        if given is not None:
            for period in given:
                search.take(period, certain=True)
        else:
            for period in _calendar_periods(recording).values():
                if 2 <= period <= runs[longest].span / _FEWEST_REPEATS:
                    search.take(period, certain=False)
            if not driven:
                search.search(cycle)
        # Separate runs with no clock say nothing of when each began, so a trend cannot be theirs in common.
        clocked = all(k == 0 or _has_clock(recording.part(k)) for k in range(len(runs)))
        trend = search.has_trend and clocked and not driven
        if not search.frequencies and not trend:
            return None
        mean = SeasonalMean.fitted([runs[longest]], np.array(search.frequencies), trend=trend)
        seasons = cls(np.array(search.periods, float), mean, float(recording.times[longest][0]), np.zeros(0))
        starts = [
            0.0
            if k == longest
            else seasons.start_of(recording.part(k), run, np.zeros(len(mean.level)), comparable=True)
            for k, run in enumerate(runs)
        ]
        return dataclasses.replace(seasons, starts=np.array(starts))

    @property
    def trend(self) -> SeasonalMean:
        """The mean without its seasons."""
        return dataclasses.replace(self.mean, frequencies=np.zeros(0), amplitudes=self.mean.amplitudes[:0])

    @property
    def samples_for_phase(self) -> int:
        return max(_PHASE_SAMPLES, round(_PHASE_PERIODS * self.periods.max(initial=0)))

    def start_of(self, run: Recording, standardised: Segment, turns: FloatArray, *, comparable: bool) -> float:
        """What to add to a run's positions: by its times if they are on our clock, or else by its phase.

        `turns` has a full turn of each standardised variable that is an angle, and zero for the others.
        """
        if comparable and _has_clock(run):
            return float((run.times[0][0] - self.zero) / run.dt - run.positions[0][0])
        tail = standardised.last(self.samples_for_phase)
        values, own = tail.filled(), float(tail.grid()[0])
        # Periods with no common multiple come round together only at the true time, which is often the run's own.
        reach = min(max(own, 4 * len(values), self.periods.max(initial=0)), _MOST_SHIFTS / 2) // 1
        first, level = own - reach, values.mean(axis=0)
        # The level says how far along a trend the run is, unless whole turns may be missing from it.
        if (slope := self.mean.slope * (turns == 0)).any():
            first += round(slope @ (level - self.mean.level) / (slope @ slope) - len(values) / 2 - own)
        profile = self.mean.at(first + np.arange(2 * reach + len(values)))
        profile -= level if self.mean.has_trend else self.mean.level
        return first + _best_shift(profile, values - level, turns) - own

    def describe(self, *, given: bool) -> str:
        found = []
        if len(self.periods):
            listed = ", ".join(f"{period:.6g}" for period in self.periods)
            found.append(f"{'a period' if len(self.periods) == 1 else 'periods'} of {listed} samples")
        parts = [f"{found.pop()}, as given"] if given else []
        if self.mean.has_trend:
            found.append("a steady trend")
        return "; ".join([*parts, f"{', and '.join(found)}, found in the record"] if found else parts)


def given_periods(recording: Recording, given: Iterable[Season]) -> tuple[float, ...]:
    """In samples, from the shortest."""
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if len(listed) > _MOST_SEASONS:
        raise InputError(f"There can be at most {_MOST_SEASONS} seasons, not {len(listed)}.")
    periods = []
    for season in listed:
        if isinstance(season, str) and season in _DAYS:
            if recording.calendar is None:
                raise InputError(f'The season "{season}" needs data with dates. Give its length in samples instead.')
            period = _calendar_periods(recording)[season]
        elif isinstance(season, numbers.Real) and not isinstance(season, bool) and np.isfinite(float(season)):
            period = float(season)
        else:
            raise InputError(f'A season is "day", "week", "year" or a number of samples, not {season!r}.')
        span = max(positions[-1] - positions[0] + 1 for positions in recording.positions)
        if not 2 <= period <= span:
            raise InputError(
                f"The season {season!r} lasts {period:.4g} samples. It needs at least 2, and at most the record's "
                f"{span:.0f}."
            )
        periods.append(period)
    return tuple(sorted(set(periods)))


def _calendar_periods(recording: Recording) -> dict[str, float]:
    if recording.calendar is None:
        return {}
    return {name: round(days * recording.calendar.units_in_a_day / recording.dt, 9) for name, days in _DAYS.items()}


def _has_clock(run: Recording) -> bool:
    """Times that start from zero are what data with none are given."""
    return run.calendar is not None or bool(run.times[0][0] != run.dt * run.positions[0][0])


def _best_shift(profile: FloatArray, values: FloatArray, turns: FloatArray) -> int:
    """The row of the profile from which it is nearest to the values, whose mean is zero; whole turns apart."""
    size, rows = len(profile), len(values)
    spectrum = np.fft.rfft(profile, axis=0) * np.fft.rfft(values, size, axis=0).conj()
    overlap = np.fft.irfft(spectrum.sum(axis=1), size)[: size - rows + 1]
    running = np.cumsum(np.pad([profile, profile**2], ((0, 0), (1, 0), (0, 0))), axis=1)
    means, squares = (running[:, rows:] - running[:, :-rows]) / rows
    apart = means - turns * np.rint(means / np.where(turns, turns, 1))
    return int((rows * (squares - means**2 + apart**2).sum(axis=1) - 2 * overlap).argmin())
