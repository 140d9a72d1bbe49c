"""The whole Ulam matrix of a region, and its spectrum."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from phasecast import _core, checks, execution
from phasecast.arraytypes import FloatArray
from phasecast.errors import InputError
from phasecast.transfer.boxes import MAX_MEMORY, AnyField, BoxGrid, as_field, checked_settings

_DENSE_SIZE = 400


@dataclass(frozen=True, eq=False)
class Ulam:
    #: SciPy CSR. Rows are sources, so a density moves as `density @ matrix` (McGowan et al., eq. 13).
    matrix: Any
    #: The share of each box's points that left the region; with it every row adds up to one.
    escaped: FloatArray
    grid: BoxGrid
    step: float
    #: Where the points lie in every box, as shares of its width.
    offsets: FloatArray

    def sample_points(self, boxes: ArrayLike | None = None) -> FloatArray:
        """The points that were followed, as (boxes, samples, dimension)."""
        return self.grid.centres(boxes)[..., None, :] + (self.offsets - 0.5) * self.grid.width

    def spectrum(self, count: int = 6) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
        """The eigenvalues of largest modulus, and their left eigenvectors as rows."""
        return self._eigenpairs(checks.whole("count", count), "LM")

    def invariant_density(self) -> FloatArray:
        """The mass in each box that the matrix keeps, or loses most slowly. Reshape it with `grid.shape`."""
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
    """The Ulam matrix of a field over a region, in 1 to 6 dimensions (McGowan et al., eq. 12).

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
    """
    from scipy.sparse import csr_matrix

    grid = BoxGrid.of(bounds, boxes)
    settings = checked_settings(step, samples, tolerance, grid.size, max_memory, "Lower boxes or samples.")
    with execution.running(threads, progress), execution.task("Ulam matrix"):
        *rows, escaped = _core.ulam(as_field(field, grid.bounds).native, grid.native(), settings, execution.native())
    matrix = csr_matrix(tuple(rows), shape=(grid.size, grid.size))
    return Ulam(matrix, escaped, grid, step, _core.sample_offsets(int(samples), len(grid.shape)))
