"""A logarithmic scale for variables that rise in pulses from a floor, as populations and intensities do."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.fields import FieldState
from phasecast.preparation.transforms.transform import PointwiseTransform

# The skewness from which the scale is tried, and its cushion. Both were chosen with the Santa Fe laser in view.
_SKEWED, _CUSHION = 0.7, 0.3
# Keeps the exponential of a path that has run away finite.
_LARGEST_LOGARITHM = 50
_LEAST_SCALE = 1e-12


@dataclass(frozen=True, eq=False)
class LogScale(PointwiseTransform):
    """log(1 + height above the floor / cushion), standardised. Below the floor it carries on in a straight line.

    Attributes
    ----------
    direction
        For each variable, 1 for pulses upwards, −1 for downwards, and 0 to leave it linear.
    floor
        The least of direction × value.
    cushion
        How far beyond the floor the logarithm's origin lies.
    centre, scale
        These standardise the result.
    """

    direction: FloatArray
    floor: FloatArray
    cushion: float
    centre: FloatArray
    scale: FloatArray

    @classmethod
    def suited_to(cls, values: FloatArray) -> "LogScale | None":
        """None if no variable is skewed."""
        skewness = (((values - values.mean(axis=0)) / (values.std(axis=0) + _LEAST_SCALE)) ** 3).mean(axis=0)
        direction = np.sign(skewness) * (np.abs(skewness) > _SKEWED)
        if not direction.any():
            return None
        floor = (direction * values).min(axis=0)
        unscaled = cls(direction, floor, _CUSHION, np.zeros_like(floor), np.ones_like(floor))
        logarithms = unscaled.forward(values)
        return dataclasses.replace(
            unscaled, centre=logarithms.mean(axis=0), scale=logarithms.std(axis=0) + _LEAST_SCALE
        )

    def forward(self, values: FloatArray) -> FloatArray:
        height = self._height(values)
        logarithm = np.log1p(np.maximum(height, 0)) + np.minimum(height, 0)
        return (np.where(self.direction, logarithm, values) - self.centre) / self.scale

    def inverse(self, transformed: FloatArray) -> FloatArray:
        unscaled = self.centre + self.scale * transformed
        height = np.expm1(np.clip(unscaled, 0, _LARGEST_LOGARITHM)) + np.minimum(unscaled, 0)
        return np.where(self.direction, self.direction * (self.floor + self.cushion * height), unscaled)

    def slope(self, values: FloatArray) -> FloatArray:
        """The size of the derivative of `forward`."""
        return np.where(self.direction, 1 / self.cushion / (1 + np.maximum(self._height(values), 0)), 1) / self.scale

    def undo_noise(self, noise_sd: FloatArray) -> FloatArray:
        typical_level = self.inverse(np.zeros_like(noise_sd))
        return noise_sd / self.slope(typical_level)

    def undo_field(self, start: FieldState) -> None:
        return None

    def describe(self, inner: Mapping[str, object]) -> Mapping[str, object]:
        # Any equations would be those of the logarithms.
        kept = {topic: entry for topic, entry in inner.items() if topic != "equations"}
        return kept | {"method": f"{inner['method']}, on a log scale"}

    def _height(self, values: FloatArray) -> FloatArray:
        return (self.direction * values - self.floor) / self.cushion
