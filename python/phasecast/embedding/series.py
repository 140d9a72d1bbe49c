"""A record as the neighbour searches take it."""

import dataclasses
import itertools
from dataclasses import dataclass

import numpy as np

from phasecast import _core, checks
from phasecast.arraytypes import Data, FloatArray, IntArray
from phasecast.data.recording import as_recording
from phasecast.embedding.vectors import Lags, delay_vectors, span_of
from phasecast.errors import InputError
from phasecast.preparation.cycle import SHORTEST_FLOW_CYCLE
from phasecast.preparation.segment import SHORTEST_SEGMENT, Segment
from phasecast.preparation.smoother import cross_validate
from phasecast.preparation.training import Training

# Smoothing needs this many samples a cycle. Outside this range of relative noise it has nothing to remove, or would
# remove the signal.
_FINELY_SAMPLED, _LEAST_NOISE, _MOST_NOISE = 12, 1e-4, 0.6


@dataclass(frozen=True, eq=False)
class Series:
    """Regular runs with no gaps, of shape (samples, variables)."""

    runs: list[FloatArray]
    cycle: float
    dt: float = 1.0
    #: One variable's values are its measurements divided by this. Several are standardised.
    unit: float = 1.0

    @classmethod
    def of(cls, data: Data, *, dt: float | None = None, several: bool = False) -> "Series":
        recording = as_recording(data, dt=dt)
        if len(recording.names) > 1 and not several:
            raise InputError(
                f"This takes one variable, and the data have {len(recording.names)}. Choose a column; "
                "pc.rank_variables says which is best."
            )
        training = Training.of(recording)
        if len(recording.names) > 1:
            return cls(training.filled(), training.timescale, recording.dt)
        # A power of two keeps equal distances equal, so that ties fall as they do in the data.
        unit = 2.0 ** np.round(np.log2(training.standardisation.scale[0]))
        return cls(
            [piece.filled() / unit for piece in training.measured(recording)], training.timescale, recording.dt, unit
        )

    @property
    def values(self) -> FloatArray:
        return np.concatenate(self.runs)[:, 0]

    @property
    def samples(self) -> int:
        return sum(map(len, self.runs))

    @property
    def is_flow(self) -> bool:
        """Whether its samples lie along a curve, unlike a map's."""
        return self.cycle >= SHORTEST_FLOW_CYCLE

    def native(self) -> _core.Series:
        return _core.Series(self.values, [len(run) for run in self.runs])

    @property
    def variables(self) -> int:
        return int(self.runs[0].shape[1])

    def vectors(self, lags: Lags, ahead: int = 0) -> tuple[FloatArray, IntArray]:
        """The delay vectors with `ahead` samples to follow, and each one's newest row in the joined runs."""
        span, starts = span_of(lags), np.cumsum([0, *map(len, self.runs)])
        rows = [np.arange(first + span, end - ahead) for first, end in itertools.pairwise(starts)]
        return np.concatenate(
            [delay_vectors(run[: max(len(run) - ahead, 0)], lags) for run in self.runs]
        ), np.concatenate(rows)

    def clock(self, rows: IntArray, theiler: int) -> FloatArray:
        """Times for these rows, on which a Theiler window cannot reach into another run."""
        run = np.searchsorted(np.cumsum(list(map(len, self.runs))), rows, side="right")
        return np.asarray(rows + theiler * run, dtype=float)

    def resolution(self) -> float:
        """The smallest step between two different values."""
        return float(np.diff(np.unique(self.values)).min())

    def latest(self, samples: int) -> "Series":
        kept = []
        for run in reversed(self.runs):
            if samples > 0:
                kept.append(run[-samples:])
            samples -= len(run)
        return dataclasses.replace(self, runs=kept[::-1])

    def denoised(self) -> tuple["Series", float]:
        """The series smoothed, if it is sampled finely enough for that, and the relative noise left in it."""
        if self.cycle < _FINELY_SAMPLED:
            return self, 0.0
        segments = [Segment(run, np.arange(len(run), dtype=float)) for run in self.runs if len(run) >= SHORTEST_SEGMENT]
        found = cross_validate(segments, order=3)
        noise = float((found.noise_sd / np.concatenate(self.runs).std(axis=0).clip(1e-300)).max())
        if not _LEAST_NOISE < noise < _MOST_NOISE:
            return self, 0.0
        smoothed = dataclasses.replace(self, runs=[found.smoother(segment)[0] for segment in segments])
        return smoothed, noise / np.sqrt(3 * max(found.smoother.reach, 1))

    def window(self, theiler: int | None, span: int) -> int:
        """A checked Theiler window, by default one cycle, for vectors that need `span` further samples."""
        counts = [len(run) - span for run in self.runs if len(run) > span]
        if sum(counts) < 2:
            longest = max(map(len, self.runs))
            raise InputError(
                f"These delays and dimensions need at least {span + 2} samples in a row; there are {longest}."
            )
        if theiler is None:
            return min(round(self.cycle), sum(counts) // 10)
        window = checks.whole("theiler", theiler, minimum=0)
        if len(counts) == 1 and window >= counts[0] - 1:
            raise InputError(f"A Theiler window of {window} leaves no neighbours among {counts[0]} delay vectors.")
        return min(window, self.samples)
