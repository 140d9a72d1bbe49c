"""The whole Ulam matrix of a region, and its spectrum."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from phasecast import _core, checks, execution
from phasecast.arraytypes import FloatArray
from phasecast.errors import InputError
from phasecast.transfer.boxes import MAX_MEMORY, AnyField, BoxGrid, as_field, check_memory, ulam_settings

_DENSE_SIZE = 400


@dataclass(frozen=True, eq=False)
class Ulam:
    """What `pc.ulam` gives: the shares of each box's points that land in each box.

    Attributes
    ----------
    matrix
        A SciPy CSR matrix. Rows are sources, so a density moves as `density @ matrix`.
    escaped
        The share of each box's points that left the region; with it every row adds up to one.
    grid
        The boxes, with their `bounds`, `shape` and `centres()`.
    step
        The time for which each point was followed.
    offsets
        Where the points lie in every box, as shares of its width.

    References
    ----------
    McGowan et al., equations 12 and 13.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> halving = pc.ulam(lambda x: -x, [(0, 1)], step=np.log(2), boxes=4, samples=10)
    >>> (np.full(4, 0.25) @ halving.matrix).round(6).tolist()
    [0.5, 0.5, 0.0, 0.0]
    """

    matrix: Any
    escaped: FloatArray
    grid: BoxGrid
    step: float
    offsets: FloatArray

    def sample_points(self, boxes: ArrayLike | None = None) -> FloatArray:
        """The points that were followed.

        Parameters
        ----------
        boxes
            The boxes' numbers; by default all.

        Returns
        -------
        array
            As (boxes, samples, dimension).

        Examples
        --------
        >>> import numpy as np, phasecast as pc
        >>> halving = pc.ulam(lambda x: -x, [(0, 1)], step=np.log(2), boxes=4, samples=10)
        >>> halving.sample_points([0, 3]).shape
        (2, 10, 1)
        """
        return self.grid.centres(boxes)[..., None, :] + (self.offsets - 0.5) * self.grid.width

    def spectrum(self, count: int = 6) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
        """The eigenvalues of largest modulus.

        Parameters
        ----------
        count
            How many at most.

        Returns
        -------
        values, vectors
            Complex. The left eigenvectors are the rows.

        Examples
        --------
        >>> import numpy as np, phasecast as pc
        >>> halving = pc.ulam(lambda x: -x, [(0, 1)], step=np.log(2), boxes=4, samples=10)
        >>> halving.spectrum(1)[0].real.round(6).tolist()
        [1.0]
        """
        return self._eigenpairs(checks.whole("count", count), "LM")

    def invariant_density(self) -> FloatArray:
        """The density that the matrix keeps, or loses most slowly.

        Returns
        -------
        array
            The mass in each box. Reshape it with `grid.shape`.

        Examples
        --------
        >>> import numpy as np, phasecast as pc
        >>> halving = pc.ulam(lambda x: -x, [(0, 1)], step=np.log(2), boxes=4, samples=10)
        >>> halving.invariant_density().round(6).tolist()
        [1.0, 0.0, 0.0, 0.0]
        """
        vector = np.abs(self._eigenpairs(1, "LR")[1][0])
        return vector / vector.sum()

    def _eigenpairs(self, count: int, which: str) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
        from scipy.sparse.linalg import eigs

        # Boxes that no cycle feeds carry none of any lasting density, and are most of the grid.
        fed = np.ones(self.grid.size, bool)
        while not np.array_equal(fed, still := fed @ self.matrix > 0):
            fed = still
        if not fed.any():
            raise InputError("Every point leaves the region in the end, so nothing is invariant. Widen bounds.")
        core = self.matrix[fed][:, fed].T
        if core.shape[0] <= max(_DENSE_SIZE, count + 1):
            values, vectors = np.linalg.eig(core.toarray())
        else:
            values, vectors = eigs(
                core, count, which=which, v0=np.ones(core.shape[0]), ncv=max(2 * count + 1, 30), tol=1e-10
            )
        order = np.lexsort((-values.real, -(np.abs(values) if which == "LM" else values.real).round(10)))[:count]
        whole = np.zeros((len(order), self.grid.size), complex)
        whole[:, fed] = vectors[:, order].T
        return values[order].astype(complex), whole


def ulam(
    field: AnyField,
    bounds: ArrayLike,
    *,
    step: float,
    boxes: int | Sequence[int] = 2**15,
    samples: int = 25,
    tolerance: float = 1e-3,
    max_memory: float = MAX_MEMORY,
    threads: int | None = None,
    progress: bool = False,
) -> Ulam:
    """The Ulam matrix of a field over a region, in 1 to 6 dimensions.

    Parameters
    ----------
    field
        One of phasecast's fields, or a function from (states, dimension) to velocities of that shape.
    bounds
        A pair (low, high) for each coordinate.
    step
        The time for which each point is followed.
    boxes, samples
        The number of boxes, in all or along each axis, and of points in each.
    tolerance
        The integration tolerance, as a share of a box's width.
    max_memory
        In bytes. Work that could need more is refused before it starts.
    threads, progress
        How many threads to use, by default all; and whether a long call shows a bar.

    Returns
    -------
    Ulam

    References
    ----------
    McGowan et al., section 2.4 and equation 12.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> halving = pc.ulam(lambda x: -x, [(0, 1)], step=np.log(2), boxes=4, samples=10)
    >>> halving.matrix.toarray().argmax(axis=1).tolist()
    [0, 0, 1, 1]
    """
    from scipy.sparse import csr_matrix

    grid = BoxGrid.of(bounds, boxes)
    settings = ulam_settings(step, samples, tolerance)
    check_memory(grid.size, samples, max_memory, "Lower boxes or samples.")
    with execution.running(threads, progress), execution.task("Ulam matrix"):
        *rows, escaped = _core.ulam(as_field(field, grid.bounds).native, grid.native(), settings, execution.native())
    matrix = csr_matrix(tuple(rows), shape=(grid.size, grid.size))
    return Ulam(matrix, escaped, grid, step, _core.sample_offsets(int(samples), len(grid.shape)))
