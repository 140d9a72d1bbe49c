"""The method of McGowan et al., with their field for many dimensions."""

from dataclasses import dataclass

from phasecast import checks
from phasecast.arraytypes import FloatArray
from phasecast.fields import LocalLinearField
from phasecast.methods.reconstruction import FieldMethod


@dataclass(frozen=True, kw_only=True)
class LocalLinear(FieldMethod):
    """As `Delaunay`, but the velocity is a linear fit to the nearest points, in any dimension.

    Parameters
    ----------
    mu
        The smoother's energy parameter, or one for each variable, as in `pc.smooth`. By default it is chosen by
        cross-validation.
    order
        The derivative that the smoother penalises, as in `pc.smooth`.
    embedding
        The state: a `pc.Embedding`, or the result of `pc.select_embedding`. By default it is chosen for prediction.
    lookback
        The forecast starts at the slowest of this many last samples; by default three quarters of a cycle.
    neighbours
        The points in each fit.
    ridge
        Damps the fitted slopes. Neighbours often lie along one strand, which says little about the slopes across it.

    References
    ----------
    McGowan et al., sections 2.1 to 2.3.

    Examples
    --------
    >>> import phasecast as pc
    >>> x = pc.systems.lorenz().simulate(1000)[:, 0]
    >>> pc.fit(x, method=pc.LocalLinear(embedding=pc.Embedding(dimension=8, delay=4))).field.dimension
    8
    """

    neighbours: int = 30
    ridge: float = 1e-3

    def interpolate(self, points: FloatArray, velocities: FloatArray) -> LocalLinearField:
        """The field through these points."""
        return LocalLinearField(points, velocities, neighbours=self.neighbours, ridge=self.ridge)

    def dimensions(self) -> range:
        """The state dimensions that the field can have."""
        return range(1, checks.MAX_DIMENSION + 1)
