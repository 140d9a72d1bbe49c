"""The interface of every transform. `Transformed` puts one around any predictor."""

import abc
from collections.abc import Mapping, Sequence

from phasecast.arraytypes import FloatArray
from phasecast.fields import FieldState
from phasecast.preparation.segment import Segment


class Transform(abc.ABC):
    """Takes data to where a predictor works on them, and takes its answers back."""

    @property
    def block(self) -> int:
        """The samples behind each transformed one."""
        return 1

    def past_needed(self, transformed_samples: int) -> int:
        """The samples to start from, for a predictor that needs this many of its own."""
        return transformed_samples

    def steps_needed(self, steps: int) -> int:
        """The transformed samples to forecast, so as to give this many."""
        return steps

    def refit(self, segments: Sequence[Segment]) -> "Transform":
        """The same transform, with anything in it that could foretell the data learned again from these."""
        return self

    @abc.abstractmethod
    def apply(self, segment: Segment) -> Segment: ...

    @abc.abstractmethod
    def undo_paths(self, paths: FloatArray, transformed_past: Segment, steps: int) -> FloatArray:
        """Paths that continue a transformed past, as (..., steps, variables)."""

    @abc.abstractmethod
    def undo_signal(self, signal: FloatArray, segment: Segment) -> FloatArray:
        """A signal at the rows of `apply(segment)`, brought to those of the segment."""

    @abc.abstractmethod
    def undo_noise(self, noise_sd: FloatArray) -> FloatArray: ...

    @abc.abstractmethod
    def undo_field(self, start: FieldState) -> FieldState | None:
        """None if the field cannot be expressed in the variables before the transform."""

    def describe(self, inner: Mapping[str, object]) -> Mapping[str, object]:
        """A predictor's description, amended to hold for the data before the transform."""
        return inner


class PointwiseTransform(Transform):
    """One that changes each row by itself. The last axis of its arrays runs over the variables."""

    @abc.abstractmethod
    def forward(self, values: FloatArray) -> FloatArray: ...

    @abc.abstractmethod
    def inverse(self, transformed: FloatArray) -> FloatArray: ...

    def apply(self, segment: Segment) -> Segment:
        return Segment(self.forward(segment.values), segment.positions)

    def undo_paths(self, paths: FloatArray, transformed_past: Segment, steps: int) -> FloatArray:
        return self.inverse(paths)

    def undo_signal(self, signal: FloatArray, segment: Segment) -> FloatArray:
        return self.inverse(signal)
