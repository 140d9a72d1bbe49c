"""The method of McGowan et al., with their field for many dimensions."""

from dataclasses import dataclass

from phasecast import checks
from phasecast.arraytypes import FloatArray
from phasecast.fields import LocalLinearField
from phasecast.methods.reconstruction import FieldMethod


@dataclass(frozen=True, kw_only=True)
class LocalLinear(FieldMethod):
    """As `Delaunay`, but the velocity is a linear fit to the nearest points, in any dimension."""

    neighbours: int = 30
    #: Neighbours often lie along one strand, which says little about the slopes across it.
    ridge: float = 1e-3

    def interpolate(self, points: FloatArray, velocities: FloatArray) -> LocalLinearField:
        return LocalLinearField(points, velocities, neighbours=self.neighbours, ridge=self.ridge)

    def dimensions(self) -> range:
        return range(1, checks.MAX_DIMENSION + 1)
