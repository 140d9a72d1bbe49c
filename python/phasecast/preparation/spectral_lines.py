"""Finding periods that a record keeps exactly, and a trend that it keeps steadily."""

import numpy as np

from phasecast.arraytypes import FloatArray

# The background at a frequency is the median power within this many bins of it, and at least this share of the bins.
_BACKGROUND_BINS, _BACKGROUND_SHARE = 12, 0.01
# Over the background, the power of a line that is searched for exceeds this plus twice the logarithm of the number
# of bins. That of a calendar's period, or of a harmonic, exceeds the other.
_SEARCHED, _EXPECTED = 6.0, 6.0
# A line is sharp if one steady wave leaves, in this many bins on either side, at most so many backgrounds and a share
# of its power. A rhythm that merely wanders slowly leaves more; but one that keeps to a whole number of samples
# follows the clock, even if its strength varies.
_BESIDE_BINS, _BACKGROUNDS_LEFT, _LEFT_BESIDE, _LEFT_IF_WHOLE = 3, 2.5, 1e-4, 0.25
# A line is worth having with this share of the variance, and a harmonic with this share.
_LEAST_LINE, _LEAST_HARMONIC = 2e-3, 1e-5
_FEWEST_REPEATS, _MOST_LINES, _MOST_HARMONICS = 4, 8, 40
# A whole number of samples is the period if it loses less power than this many backgrounds, or this share of what a
# period that is off by this much of a sample does; and if that loses more.
_WHOLE_NUMBER_COST, _WHOLE_NUMBER_SHARE, _BESIDE_WHOLE = 3.0, 0.002, 0.4
# A trend is steady if, over this many blocks, it leaves this share of the variance of their means.
_TREND_BLOCKS, _LEFT_BY_TREND = 12, 0.04
# It is worth having if it moves a variable this many standard deviations.
_LEAST_RISE = 0.5
# An exact trend leaves only the rounding of the standardised values, which has patterns of its own.
_ROUNDING = 1e-5


class LineSearch:
    """Takes steady waves, one period at a time, out of a regular run with no gaps.

    Attributes
    ----------
    periods, frequencies
        The periods taken out so far, and all their harmonics that count.
    """

    def __init__(self, run: FloatArray) -> None:
        self._time = np.arange(len(run)) - (len(run) - 1) / 2
        self._rising = self._time @ run / (self._time @ self._time)
        self._left = run - run.mean(axis=0) - np.outer(self._time, self._rising)
        self._left_scale = self._left.std(axis=0) + _ROUNDING
        self._left = self._left / self._left_scale
        # Leakage from a strong line would hide its neighbours without a taper.
        self._taper = np.hanning(len(run) + 2)[1:-1, None]
        self.periods: list[float] = []
        self.frequencies: list[float] = []
        self._survey()

    def take(self, period: float, *, certain: bool) -> None:
        """The harmonics of a period that stand out; and if it is certain, at least the first."""
        samples, taken = len(self._left), False
        for harmonic in range(1, min(int(period / 2), _MOST_HARMONICS) + 1):
            frequency = harmonic / period
            if any(abs(frequency - other) < 0.5 / samples for other in self.frequencies):
                continue
            nearest = min(round(frequency * samples), len(self._power) - 1)
            floor = max(_EXPECTED * self._background[nearest], _LEAST_HARMONIC * samples)
            # Between bins a line shows about half its power.
            stands_out = self._power[nearest] > floor / 3 and self._power_at(frequency) > floor
            if stands_out or (certain and harmonic == 1):
                self._left = self._left - self._wave(frequency)
                self.frequencies.append(frequency)
                taken = True
        if taken or certain:
            self.periods.append(period)
            self._survey()

    def search(self, cycle: float) -> None:
        """Takes out each sharp line, from the strongest, until one is not."""
        samples = len(self._left)
        for _ in range(_MOST_LINES):
            threshold = np.maximum((_SEARCHED + 2 * np.log(samples / 2)) * self._background, _LEAST_LINE * samples / 2)
            standing = np.where(self._power > threshold, self._power, 0)
            standing[:_FEWEST_REPEATS] = 0
            # The last bin has no sine, so noise reaches twice as high in it.
            standing[-1] *= standing[-1] > 2 * threshold[-1]
            if not standing.any():
                return
            peak = int(standing.argmax())
            frequency = self._sharpened(peak / samples)
            # The strongest line of a spiky record need not be its first harmonic.
            harmonic = max(round(frequency * cycle), 1)
            harmonic = harmonic if not self.periods and abs(frequency * cycle / harmonic - 1) < 0.02 else 1
            period, before = harmonic / frequency, len(self.frequencies)
            is_whole = self._keeps_whole(period, harmonic, self._background[peak])
            if not self._is_sharp(frequency, peak, _LEFT_IF_WHOLE if is_whole else _LEFT_BESIDE):
                return
            self.take(round(period) if is_whole else period, certain=False)
            if len(self.frequencies) == before:
                return

    @property
    def has_trend(self) -> bool:
        samples = len(self._left)
        if samples < 3 * _TREND_BLOCKS:
            return False
        wander = np.var([block.mean(axis=0) for block in np.array_split(self._left, _TREND_BLOCKS)], axis=0)
        rise = np.abs(self._rising) * samples / self._left_scale
        return bool(((wander < _LEFT_BY_TREND * rise**2 / 12) & (rise > _LEAST_RISE)).any())

    def _survey(self) -> None:
        self._power = self._periodogram(self._left)
        reach = max(_BACKGROUND_BINS, round(_BACKGROUND_SHARE * len(self._power)))
        centres = np.arange(0, len(self._power) + reach // 2, reach // 2)
        around = np.lib.stride_tricks.sliding_window_view(np.pad(self._power, (reach, 2 * reach), "reflect"), 2 * reach)
        # The periodogram of noise is exponential, so its mean is its median over log 2.
        medians = np.median(around[centres], axis=1) / np.log(2)
        self._background = np.exp(np.interp(np.arange(len(self._power)), centres, np.log(medians + 1e-300)))

    def _periodogram(self, values: FloatArray) -> FloatArray:
        tapered = np.abs(np.fft.rfft(values * self._taper, axis=0)) ** 2
        return np.asarray(tapered.mean(axis=1) / (self._taper**2).sum())

    def _power_at(self, frequency: float) -> float:
        return float(np.mean(np.abs(np.exp(-2j * np.pi * frequency * self._time) @ self._left) ** 2)) / len(self._left)

    def _wave(self, frequency: float) -> FloatArray:
        phases = 2 * np.pi * frequency * self._time
        design = np.column_stack([np.cos(phases), np.sin(phases)])
        # Time is centred, so the two are orthogonal.
        return np.asarray(design @ (design.T @ self._left / ((design**2).sum(axis=0)[:, None] + 1e-9)))

    def _sharpened(self, frequency: float) -> float:
        """The top of the peak, by parabolas through ever closer points."""
        for step in np.array([0.4, 0.3, 0.05, 0.005]) / len(self._left):
            below, at, above = ((self._wave(frequency + side * step) ** 2).sum() for side in (-1, 0, 1))
            bend = 2 * at - below - above
            frequency += step * (np.clip((above - below) / (2 * bend), -1, 1) if bend > 0 else np.sign(above - below))
        return min(frequency, 0.5)

    def _keeps_whole(self, period: float, harmonic: int, background: float) -> bool:
        """Whether the period is a whole number of samples, in a record that could show that it is not."""
        best, whole = self._power_at(harmonic / period), round(period)
        at, *beside = (best - self._power_at(harmonic / (whole + side * _BESIDE_WHOLE)) for side in (0, -1, 1))
        allowed = max(_WHOLE_NUMBER_COST * background, _WHOLE_NUMBER_SHARE * min(beside))
        return bool(at < allowed < min(beside))

    def _is_sharp(self, frequency: float, peak: int, allowed: float) -> bool:
        beside = slice(peak - _BESIDE_BINS, peak + _BESIDE_BINS + 1)
        left = (
            self._periodogram(self._left - self._wave(frequency))[beside] - _BACKGROUNDS_LEFT * self._background[beside]
        )
        return bool(left.sum() < allowed * self._power[beside].sum())
