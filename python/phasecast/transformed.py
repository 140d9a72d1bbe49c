"""The one wrapper that puts a transform around a predictor."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.fields import FieldState
from phasecast.predictor import Predictor, Query, denoise, field_state
from phasecast.preparation.segment import Segment
from phasecast.preparation.training import Training
from phasecast.preparation.transforms.transform import Transform


@dataclass(frozen=True, eq=False)
class Transformed:
    """A predictor of the data as they are, made from one of the transformed data."""

    transform: Transform
    inner: Predictor

    @property
    def shortest_past(self) -> int:
        return self.transform.past_needed(self.inner.shortest_past)

    @property
    def memory(self) -> int:
        return self.transform.block * self.inner.memory + self.transform.memory

    @property
    def noise_sd(self) -> FloatArray:
        return self.transform.undo_noise(self.inner.noise_sd)

    def answer(self, query: Query, predict: Callable[[Query], FloatArray]) -> FloatArray:
        """The paths that `predict` gives for the transformed query, with the transform undone."""
        planned = self.transform.apply_to_plan(query.planned, query.past)
        transformed = Query(self.transform.apply(query.past), len(planned), planned)
        return self.transform.undo_paths(predict(transformed), query.past, query.planned)

    def forecast(self, query: Query) -> FloatArray:
        return self.answer(query, self.inner.forecast)

    def members(self, query: Query, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        return self.answer(query, lambda transformed: self.inner.members(transformed, count, spread, rng))

    def denoise(self, segment: Segment) -> FloatArray:
        return self.transform.undo_signal(denoise(self.inner, self.transform.apply(segment)), segment)

    def field_state(self, past: Segment) -> FieldState | None:
        start = field_state(self.inner, self.transform.apply(past))
        return None if start is None else self.transform.undo_field(start)

    def refit(self, training: Training) -> "Transformed":
        transform = self.transform.refit(training.segments)
        return Transformed(transform, self.inner.refit(training.transformed(transform)))

    def describe(self, training: Training) -> Mapping[str, object]:
        return self.transform.describe(self.inner.describe(training.transformed(self.transform)))
