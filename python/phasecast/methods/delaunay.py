"""The method of McGowan et al."""

from dataclasses import dataclass

from phasecast.arraytypes import FloatArray
from phasecast.fields import DelaunayField
from phasecast.methods.reconstruction import FieldMethod


@dataclass(frozen=True, kw_only=True)
class Delaunay(FieldMethod):
    """Smooth by optimal control, and interpolate the velocities on a Delaunay triangulation.

    With `mu` and `embedding` given, this is exactly Algorithm 3 of McGowan et al.; `Embedding(dimension=1)`
    takes the variables themselves as the state, which is their Algorithm 2. The state has 2 to 6 coordinates.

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
    max_simplices
        Points are thinned to keep within this, as in `pc.DelaunayField`.

    References
    ----------
    McGowan et al., sections 2.1 to 2.3.

    Examples
    --------
    >>> import phasecast as pc
    >>> x = pc.systems.lorenz().simulate(1104, noise=0.3)[:, 0]
    >>> method = pc.Delaunay(mu=1000, embedding=pc.Embedding(dimension=3, delay=11))
    >>> pc.fit(x, dt=0.01, method=method).field.names
    ('x', 'x(t − 11)', 'x(t − 22)')
    """

    max_simplices: int | None = None

    def interpolate(self, points: FloatArray, velocities: FloatArray) -> DelaunayField:
        """The field through these points."""
        return DelaunayField(points, velocities, max_simplices=self.max_simplices)

    def dimensions(self) -> range:
        """The state dimensions that the field can have."""
        return range(2, 7)
