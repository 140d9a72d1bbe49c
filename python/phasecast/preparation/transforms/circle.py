"""An angle that goes right round, as its cosine and sine. Its dynamics then come back to states that they have seen."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.fields import FieldState
from phasecast.preparation.segment import Segment, latest_values
from phasecast.preparation.transforms.transform import Transform

# Gives each of the two about unit variance.
_RADIUS = np.sqrt(2)


@dataclass(frozen=True, eq=False)
class Circle(Transform):
    """Each such angle becomes its cosine, and the sines follow the last variable.

    Attributes
    ----------
    turns
        A full turn of each variable that is such an angle, and zero for the others.
    """

    turns: FloatArray

    @property
    def _units(self) -> FloatArray:
        """A radian of each angle."""
        return np.asarray(self.turns[self.turns > 0] / (2 * np.pi))

    def apply(self, segment: Segment) -> Segment:
        values, radians = np.array(segment.values), segment.values[:, self.turns > 0] / self._units
        values[:, self.turns > 0] = _RADIUS * np.cos(radians)
        return segment.with_values(np.hstack([values, _RADIUS * np.sin(radians)]))

    def undo_paths(self, paths: FloatArray, past: Segment, planned: FloatArray) -> FloatArray:
        values, radians = self._split(paths)
        start = np.broadcast_to(latest_values(past.values)[self.turns > 0] / self._units, radians[..., :1, :].shape)
        values[..., self.turns > 0] = (
            np.unwrap(np.concatenate([start, radians], axis=-2), axis=-2)[..., 1:, :] * self._units
        )
        return values

    def undo_signal(self, signal: FloatArray, segment: Segment) -> FloatArray:
        values, radians = self._split(signal)
        measured = np.column_stack([np.interp(segment.positions, segment.grid(), own) for own in segment.filled().T])
        turns = np.rint((measured[:, self.turns > 0] / self._units - radians) / (2 * np.pi))
        values[:, self.turns > 0] = (radians + 2 * np.pi * turns) * self._units
        return values

    def undo_noise(self, noise_sd: FloatArray) -> FloatArray:
        own, of_sines = np.split(noise_sd.copy(), [len(self.turns)])
        own[self.turns > 0] = np.hypot(own[self.turns > 0], of_sines) / _RADIUS * self._units
        return own

    def undo_field(self, start: FieldState) -> None:
        return None

    def describe(self, inner: Mapping[str, object]) -> Mapping[str, object]:
        kept = {topic: entry for topic, entry in inner.items() if topic not in ("noise", "equations")}
        return kept | {"method": f"{inner['method']}, in the cosine and sine of the angle"}

    def _split(self, transformed: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The variables with the cosines still in them, and the angles in radians."""
        values, sines = np.split(np.array(transformed), [len(self.turns)], axis=-1)
        return values, np.arctan2(sines, values[..., self.turns > 0])
