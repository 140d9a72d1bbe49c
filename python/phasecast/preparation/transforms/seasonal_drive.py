"""Seasons as inputs that need no plan. They can then force a nonlinear model, as school terms force measles."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.preparation.segment import Segment, positions_after
from phasecast.preparation.transforms.seasonal_mean import waves
from phasecast.preparation.transforms.transform import InputTransform


@dataclass(frozen=True, eq=False)
class SeasonalDrive(InputTransform):
    """Adds the cosine and the sine of each frequency, in cycles a sample, to the inputs."""

    frequencies: FloatArray

    def apply(self, segment: Segment) -> Segment:
        return Segment(segment.values, segment.positions, self._with_waves(segment.inputs, segment.positions))

    def apply_to_plan(self, planned: FloatArray, past: Segment) -> FloatArray:
        return self._with_waves(planned, positions_after(past, len(planned)))

    def describe(self, inner: Mapping[str, object]) -> Mapping[str, object]:
        return {**inner, "method": f"{inner['method']}, forced by the seasons"}

    def _with_waves(self, inputs: FloatArray, positions: FloatArray) -> FloatArray:
        return np.hstack([inputs, waves(positions, self.frequencies)])
