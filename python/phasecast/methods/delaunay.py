"""The method of McGowan et al."""

from dataclasses import dataclass

from phasecast.arraytypes import FloatArray
from phasecast.fields import DelaunayField
from phasecast.methods.reconstruction import FieldMethod


@dataclass(frozen=True, kw_only=True)
class Delaunay(FieldMethod):
    """Smooth by optimal control, and interpolate the velocities on a Delaunay triangulation.

    With `mu` and `embedding` given, this is exactly Algorithm 3 of McGowan et al.; `Embedding(dimension=1)`
    takes the variables themselves as the state, which is their Algorithm 2.
    """

    max_simplices: int | None = None

    def interpolate(self, points: FloatArray, velocities: FloatArray) -> DelaunayField:
        return DelaunayField(points, velocities, max_simplices=self.max_simplices)

    def dimensions(self) -> range:
        return range(2, 7)
