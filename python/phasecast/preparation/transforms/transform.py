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

    @property
    def memory(self) -> int:
        """The earlier samples that each transformed one depends on."""
        return 0

    def past_needed(self, transformed_samples: int) -> int:
        """The samples to start from, for a predictor that needs this many of its own."""
        return transformed_samples

    def apply_to_plan(self, planned: FloatArray, past: Segment) -> FloatArray:
        """The transformed inputs, with a row for each transformed sample that has to be forecast."""
        return planned

    def refit(self, segments: Sequence[Segment]) -> "Transform":
        """The same transform, with anything in it that could foretell the data learned again from these."""
        return self

    @abc.abstractmethod
    def apply(self, segment: Segment) -> Segment: ...

    @abc.abstractmethod
    def undo_paths(self, paths: FloatArray, past: Segment, planned: FloatArray) -> FloatArray:
        """Transformed paths, as (..., steps, variables), brought to those that follow this past and plan."""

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
        return segment.with_values(self.forward(segment.values))

    def undo_paths(self, paths: FloatArray, past: Segment, planned: FloatArray) -> FloatArray:
        return self.inverse(paths)

    def undo_signal(self, signal: FloatArray, segment: Segment) -> FloatArray:
        return self.inverse(signal)


class InputTransform(Transform):
    """One that changes only the known inputs, and so has nothing to undo."""

    def undo_paths(self, paths: FloatArray, past: Segment, planned: FloatArray) -> FloatArray:
        return paths

    def undo_signal(self, signal: FloatArray, segment: Segment) -> FloatArray:
        return signal

    def undo_noise(self, noise_sd: FloatArray) -> FloatArray:
        return noise_sd

    def undo_field(self, start: FieldState) -> None:
        return None
