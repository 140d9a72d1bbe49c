"""Logarithms and square roots, for variables that rise in pulses from a floor, as populations and intensities do."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.fields import FieldState
from phasecast.preparation.transforms.transform import PointwiseTransform

# The skewness from which a scale is tried; and the powers, each with a cushion in standard deviations, that it may
# have. Both were chosen on the measured records.
_SKEWED = 0.5
_SHAPES = ((0.5, 0.03), (0.0, 0.3), (0.0, 0.1), (0.0, 0.03))
# A shape is judged by how well an autoregression of this order fits with it.
_ORDER = 3
# Keeps the exponential of a path that has run away finite.
_LARGEST_LOGARITHM = 50
_LEAST_SCALE = 1e-12


@dataclass(frozen=True, eq=False)
class PowerScale(PointwiseTransform):
    """Box and Cox's transform of 1 + height above the floor / cushion, standardised. Below the floor it is linear.

    Attributes
    ----------
    direction
        For each variable, 1 for pulses upwards, −1 for downwards, and 0 to leave it linear.
    power
        0 for the logarithm, or ½ for the square root.
    floor
        The least of direction × value.
    cushion
        How far beyond the floor the origin lies.
    centre, scale
        These standardise the result.
    """

    direction: FloatArray
    power: FloatArray
    floor: FloatArray
    cushion: FloatArray
    centre: FloatArray
    scale: FloatArray

    @classmethod
    def suited_to(cls, runs: Sequence[FloatArray]) -> "PowerScale | None":
        """None if no variable is skewed."""
        values = np.concatenate(runs)
        skewness = (((values - values.mean(axis=0)) / (values.std(axis=0) + _LEAST_SCALE)) ** 3).mean(axis=0)
        direction = np.sign(skewness) * (np.abs(skewness) > _SKEWED)
        if not direction.any() or len(values) < 4 * _ORDER:
            return None
        floor, ones = (direction * values).min(axis=0), np.ones(len(direction))
        tried = [cls(direction, power * ones, floor, cushion * ones, 0 * ones, ones) for power, cushion in _SHAPES]
        power, cushion = np.array(_SHAPES)[np.argmin([scale._misfit(values) for scale in tried], axis=0)].T
        unscaled = dataclasses.replace(tried[0], power=power, cushion=cushion)
        transformed = unscaled.forward(values)
        return dataclasses.replace(
            unscaled, centre=transformed.mean(axis=0), scale=transformed.std(axis=0) + _LEAST_SCALE
        )

    def forward(self, values: FloatArray) -> FloatArray:
        height = self._height(values)
        above = np.maximum(height, 0)
        curved = np.where(self.power, 2 * (np.sqrt(1 + above) - 1), np.log1p(above)) + np.minimum(height, 0)
        return (np.where(self.direction, curved, values) - self.centre) / self.scale

    def inverse(self, transformed: FloatArray) -> FloatArray:
        unscaled = self.centre + self.scale * transformed
        above = np.maximum(unscaled, 0)
        height = np.where(self.power, above + above**2 / 4, np.expm1(np.minimum(above, _LARGEST_LOGARITHM)))
        pulses = self.direction * (self.floor + self.cushion * (height + np.minimum(unscaled, 0)))
        return np.where(self.direction, pulses, unscaled)

    def slope(self, values: FloatArray) -> FloatArray:
        """The size of the derivative of `forward`."""
        curved = (1 + np.maximum(self._height(values), 0)) ** (self.power - 1) / self.cushion
        return np.where(self.direction, curved, 1) / self.scale

    def undo_noise(self, noise_sd: FloatArray) -> FloatArray:
        typical_level = self.inverse(np.zeros_like(noise_sd))
        return noise_sd / self.slope(typical_level)

    def undo_field(self, start: FieldState) -> None:
        return None

    def describe(self, inner: Mapping[str, object]) -> Mapping[str, object]:
        names = sorted({"root" if power else "log" for power in self.power[self.direction != 0]})
        # Any equations would be those of the transformed variables.
        kept = {topic: entry for topic, entry in inner.items() if topic != "equations"}
        return kept | {"method": f"{inner['method']}, on a {' or '.join(names)} scale"}

    def _height(self, values: FloatArray) -> FloatArray:
        return (self.direction * values - self.floor) / self.cushion

    def _misfit(self, values: FloatArray) -> FloatArray:
        """For each variable, minus the log likelihood of a row under a short autoregression on this scale."""
        lagged = np.lib.stride_tricks.sliding_window_view(self.forward(values), _ORDER + 1, axis=0)
        lagged = lagged - lagged.mean(axis=0)
        covariance = np.einsum("nvi,nvj->vij", lagged, lagged) / len(lagged) + _LEAST_SCALE * np.eye(_ORDER + 1)
        residual = np.linalg.slogdet(covariance)[1] - np.linalg.slogdet(covariance[:, :-1, :-1])[1]
        return np.asarray(residual / 2 - np.log(self.slope(values)).mean(axis=0))
