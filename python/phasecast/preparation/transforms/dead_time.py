"""Inputs that act only after a while, as through a pipe or on a belt. A small state cannot hold them for so long."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from phasecast.arraytypes import FloatArray, IntArray
from phasecast.preparation.least_squares import residuals
from phasecast.preparation.segment import Segment, positions_after
from phasecast.preparation.transforms.transform import InputTransform

# Each delay is tried in an autoregression of this order, up to so many samples and this part of the longest run.
_ORDER, _LONGEST, _RUN_PARTS = 4, 200, 6
# One counts from so many samples, if it leaves this share of the squared error. It is then taken as a little shorter.
_SHORTEST, _LEFT, _MARGIN = 5, 0.8, 2
# The lags before it may explain this share of the error, beyond what they would by chance.
_MISSED = 0.01
_MOST_ROWS, _LEAST_ERROR = 3000, 1e-10


@dataclass(frozen=True, eq=False)
class DeadTime(InputTransform):
    """Delays each input by its own number of samples. Before a segment, inputs are as at its start."""

    delays: IntArray

    @classmethod
    def found_in(cls, segments: Sequence[Segment], count: int) -> "DeadTime | None":
        """Among the first `count` inputs; None if none seems to have any."""
        longest = max(segments, key=len)[-_MOST_ROWS:]
        values, inputs = longest.filled(), longest.inputs_on_grid()
        reach = min(_LONGEST, len(values) // _RUN_PARTS)
        if reach <= _SHORTEST or not count:
            return None
        past, lagged = (sliding_window_view(own, _ORDER + 1, axis=0) for own in (values, inputs))
        present, past = past[reach:, :, -1], past[reach:, :, :-1].reshape(len(past) - reach, -1)

        def misfit(*taken: IntArray) -> float:
            """With each input at each of these delays."""
            pairs = {pair for delays in taken for pair in enumerate(delays.tolist())}
            own = [lagged[reach - delay : len(lagged) - delay, column] for column, delay in sorted(pairs)]
            errors = residuals(np.column_stack([np.ones(len(past)), past, *own]), present)
            return float(np.exp(np.log((errors**2).mean(axis=0) + _LEAST_ERROR).mean()))

        delays = np.zeros(inputs.shape[1], int)
        for alone in np.eye(count, len(delays), dtype=int):
            misfits = np.array([misfit(delays + delay * alone) for delay in range(reach)])
            best = int(misfits.argmin())
            if best < _SHORTEST or misfits[best] > _LEFT * misfits[0]:
                continue
            # A slow response has its peak late too, but its start would be missed.
            later, shorter = (delays + (best + shift) * alone for shift in (0, -_MARGIN))
            earlier = [delays + delay * alone for delay in range(0, best - _MARGIN, _ORDER + 1)]
            by_chance = len(earlier) * (_ORDER + 1) / len(past)
            if misfit(shorter, later, *earlier) > (1 - _MISSED - 2 * by_chance) * misfit(shorter, later):
                delays = shorter
        return cls(delays) if delays.any() else None

    @property
    def memory(self) -> int:
        return int(self.delays.max())

    def apply(self, segment: Segment) -> Segment:
        return Segment(segment.values, segment.positions, self._delayed(segment.inputs, segment.positions))

    def apply_to_plan(self, planned: FloatArray, past: Segment) -> FloatArray:
        positions = np.r_[past.positions, positions_after(past, len(planned))]
        return self._delayed(np.vstack([past.inputs, planned]), positions)[len(past) :]

    def describe(self, inner: Mapping[str, object]) -> Mapping[str, object]:
        return {**inner, "method": f"{inner['method']}, after a dead time of up to {self.memory} samples"}

    def _delayed(self, inputs: FloatArray, positions: FloatArray) -> FloatArray:
        pairs = zip(inputs.T, self.delays, strict=True)
        return np.column_stack([np.interp(positions - delay, positions, own) for own, delay in pairs])
