"""A logarithmic scale for variables that rise in pulses from a floor, as populations and intensities do."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.data.stretch import Stretch
from phasecast.data.training import Training
from phasecast.learning.material import Material
from phasecast.learning.selection import Candidate, Shape
from phasecast.validation.protocol import Predictor

_SKEWED = 0.7
# The logarithm's origin lies this many standard deviations beyond the floor.
_CUSHION = 0.3


@dataclass(frozen=True, eq=False)
class Warp:
    #: 1 for pulses upwards, −1 for downwards, and 0 for a variable that is left alone.
    direction: FloatArray
    floor: FloatArray
    #: These standardise the logarithm.
    centre: FloatArray
    scale: FloatArray

    @classmethod
    def suited_to(cls, material: Material) -> "Warp | None":
        values = np.concatenate(material.cleaned)
        skewness = (((values - values.mean(axis=0)) / (values.std(axis=0) + 1e-12)) ** 3).mean(axis=0)
        direction = np.sign(skewness) * (np.abs(skewness) > _SKEWED)
        if not direction.any():
            return None
        plain = cls(direction, (direction * values).min(axis=0), np.zeros_like(direction), np.ones_like(direction))
        logarithms = plain.apply(values)
        return dataclasses.replace(plain, centre=logarithms.mean(axis=0), scale=logarithms.std(axis=0) + 1e-12)

    def _height(self, values: FloatArray) -> FloatArray:
        return (self.direction * values - self.floor) / _CUSHION

    def apply(self, values: FloatArray) -> FloatArray:
        """Below the floor it carries on in a straight line."""
        height = self._height(values)
        logarithm = np.log1p(np.maximum(height, 0)) + np.minimum(height, 0)
        return (np.where(self.direction, logarithm, values) - self.centre) / self.scale

    def undo(self, warped: FloatArray) -> FloatArray:
        plain = self.centre + self.scale * warped
        height = np.expm1(np.clip(plain, 0, 50)) + np.minimum(plain, 0)
        return np.where(self.direction, self.direction * (self.floor + _CUSHION * height), plain)

    def slope(self, values: FloatArray) -> FloatArray:
        return np.where(self.direction, 1 / _CUSHION / (1 + np.maximum(self._height(values), 0)), 1) / self.scale

    def stretch(self, stretch: Stretch) -> Stretch:
        return Stretch(self.apply(stretch.values), stretch.positions)

    def training(self, training: Training) -> Training:
        return dataclasses.replace(training, stretches=tuple(map(self.stretch, training.stretches)))


@dataclass(frozen=True, eq=False)
class Warped:
    """A predictor that works on the logarithmic scale."""

    inner: Predictor
    warp: Warp

    @property
    def shortest_past(self) -> int:
        return self.inner.shortest_past

    @property
    def memory(self) -> int:
        return self.inner.memory

    @property
    def noise(self) -> FloatArray:
        """At a typical level of the signal."""
        return self.inner.noise / self.warp.slope(self.warp.undo(np.zeros_like(self.inner.noise)))

    def forecast(self, past: Stretch, steps: int) -> FloatArray:
        return self.warp.undo(self.inner.forecast(self.warp.stretch(past), steps))

    def members(self, past: Stretch, steps: int, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        return self.warp.undo(self.inner.members(self.warp.stretch(past), steps, count, spread, rng))

    def denoise(self, stretch: Stretch) -> FloatArray:
        return self.warp.undo(self.inner.denoise(self.warp.stretch(stretch)))

    def flow_state(self, past: Stretch) -> None:
        return None

    def refit(self, training: Training) -> "Warped":
        return Warped(self.inner.refit(self.warp.training(training)), self.warp)

    def describe(self, training: Training) -> dict[str, str]:
        found = self.inner.describe(training)
        return found | {"method": found["method"] + ", on a log scale"}


@dataclass(frozen=True, eq=False)
class _WarpedCandidate(Candidate):
    inner: Candidate
    warp: Warp
    material: Material

    def predictor(self, material: Material) -> Warped:
        return Warped(self.inner.predictor(self.material), self.warp)


@dataclass(frozen=True, eq=False)
class _WarpedShape:
    inner: Shape
    warp: Warp
    material: Material

    def learn(self, material: Material) -> Candidate:
        found = self.inner.learn(self.material)
        # The change of variables puts the evidence on the scale of the unwarped candidates'.
        scored = np.concatenate([stretch.values[material.lesson.settling :] for stretch in material.lesson.stretches])
        jacobian = np.nanmean(np.log(self.warp.slope(scored))) * found.estimate.scored
        estimate = found.estimate.replace(evidence=found.estimate.evidence + jacobian)
        return _WarpedCandidate(found.name, estimate, found.memory, found, self.warp, self.material)


def on_a_log_scale(shapes: list[Shape], material: Material) -> list[Shape]:
    """These shapes on the logarithmic scale; none, if no variable is skewed."""
    warp = Warp.suited_to(material)
    if warp is None:
        return []
    warped = Material.of(warp.training(material.training), material.lesson.settling)
    return [_WarpedShape(shape, warp, warped) for shape in shapes]
