"""How likely a filter finds the data of a fit, and the Gauss–Newton equations for making them likelier."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from phasecast import _core, execution
from phasecast.arraytypes import FloatArray
from phasecast.preparation.segment import Segment
from phasecast.preparation.training import Training
from phasecast.statespace.dynamics import FilterInput
from phasecast.statespace.kalman_filter import KalmanFilter

# The burn-in lasts so many cycles, within these numbers of samples, and at most a quarter of a typical segment.
# It also bounds a delay map's window. Tuned on the skill benchmark.
_BURN_IN_CYCLES, _SHORTEST_BURN_IN, _LONGEST_BURN_IN, _BURN_INS_PER_SEGMENT = 1.6, 40, 200, 4
# From this many samples a cycle, pairs of rows differ so little that the curvature may average them.
# On the skill benchmark, averaging four did not pay.
_POOLING_CYCLE, _POOL = 30, 2
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class FitData:
    """The rows that a fit is scored on. Fits to the same ones have comparable evidence.

    Attributes
    ----------
    burn_in
        How many first samples of each segment only find the state.
    pool
        The successive rows that the curvature of a large model may average.
    """

    segments: Sequence[Segment]
    burn_in: int
    pool: int

    @classmethod
    def of(cls, training: Training, burn_in: int | None = None) -> "FitData":
        burn_in = usual_burn_in(training) if burn_in is None else burn_in
        long_enough = [segment for segment in training.segments if min(segment.span, len(segment)) > burn_in + 1]
        pool = _POOL if training.timescale >= _POOLING_CYCLE else 1
        return cls(long_enough or [max(training.segments, key=len)], burn_in, pool)

    @functools.cached_property
    def measurements(self) -> int:
        return sum(int(np.isfinite(segment.values).sum()) for segment in self.segments)

    def inputs_for(self, kalman: KalmanFilter) -> list[FilterInput]:
        return [kalman.input_of(segment, self.burn_in) for segment in self.segments]


def usual_burn_in(training: Training) -> int:
    wanted = min(max(_BURN_IN_CYCLES * training.cycle, _SHORTEST_BURN_IN), _LONGEST_BURN_IN)
    return int(min(wanted, training.typical_span // _BURN_INS_PER_SEGMENT))


@dataclass(frozen=True, eq=False, kw_only=True)
class Likelihood:
    """A filter's sums over its inputs.

    Attributes
    ----------
    cost, scored, outliers
        Minus twice the log likelihood, up to a constant; the measurements that it is of; and the outliers among them.
    excess
        The factor by which each variable's squared innovations exceed their expected size.
    persistence
        The correlation between each variable's successive innovations.
    curvature, descent
        The Gauss–Newton step solves curvature @ step = descent. Both are empty without a sensitivity.
    gains
        For each input, if it asks for them to be kept.
    """

    cost: float
    scored: int
    outliers: int
    excess: FloatArray
    persistence: FloatArray
    curvature: FloatArray
    descent: FloatArray
    gains: list[FloatArray]

    @classmethod
    def of(
        cls, kalman: KalmanFilter, inputs: Sequence[FilterInput], sensitivity: _core.Sensitivity | None = None
    ) -> "Likelihood":
        execution.report(0.0)
        # Summed as they come, since each segment has a whole matrix of curvature.
        parts = (kalman.run(given, sensitivity) for given in inputs)
        first = next(parts)
        cost, scored, scatter, precision = first.cost, first.scored, first.scatter, first.precision
        curvature, descent, products = first.curvature, first.descent, first.persistence
        gains, outliers = [first.gains], first.outliers
        for part in parts:
            gains.append(part.gains)
            cost, scored = cost + part.cost, scored + part.scored
            scatter, precision = scatter + part.scatter, precision + part.precision
            curvature, descent = curvature + part.curvature, descent + part.descent
            products, outliers = products + part.persistence, outliers + part.outliers
        excess = (scatter + _TINY) / (precision + _TINY)
        return cls(
            cost=cost,
            scored=scored,
            outliers=outliers,
            excess=excess,
            persistence=products / (scatter + _TINY),
            curvature=curvature,
            descent=descent,
            gains=gains,
        )
