"""The Ulam builder, beside vectorised RK4 on SciPy's interpolator."""

from collections.abc import Iterator

import numpy as np
import phasecast as pc
from phasecast.transfer.boxes import BoxGrid
from scipy.interpolate import LinearNDInterpolator
from scipy.sparse import csr_matrix, vstack

from bench.speed.measure import in_new_process, row, second_thread, seconds

SETUP = """
record = pc.systems.lorenz().simulate(1104, noise=0.1**0.5)
model = pc.fit(record, dt=0.01, method=pc.Delaunay(mu=1000, embedding=pc.Embedding(dimension=1)))
"""


def scipy_rows(
    field: LinearNDInterpolator, grid: BoxGrid, offsets: np.ndarray, step: int, share: int = 1
) -> csr_matrix:
    """One in `share` of the slabs of the matrix, by RK4 steps of one sample."""
    slabs = []
    for boxes in np.arange(grid.size).reshape(grid.shape[0], -1)[share // 2 :: share]:
        x = (grid.centres(boxes)[:, None] + (offsets - 0.5) * grid.width).reshape(-1, 3)
        for _ in range(step):
            a = 0.01 * field(x)
            b = 0.01 * field(x + a / 2)
            c = 0.01 * field(x + b / 2)
            x = x + (a + 2 * b + 2 * c + 0.01 * field(x + c)) / 6
        targets = grid.box_of(x)
        inside = np.flatnonzero(targets >= 0)
        shares = np.full(len(inside), 1 / len(offsets))
        slabs.append(csr_matrix((shares, (inside // len(offsets), targets[inside])), (len(boxes), grid.size)))
    return vstack(slabs)


def papers_case() -> Iterator[str]:
    scope = {"pc": pc}
    exec(SETUP, scope)
    model, smoothed = scope["model"], pc.smooth(scope["record"], dt=0.01, mu=1000)
    field = pc.DelaunayField(smoothed.x[:-10], smoothed.u[:-10])
    peer = LinearNDInterpolator(field.vertices, field.velocities, fill_value=0)
    density = model.density(500)
    grid, offsets = density.grid, pc.ulam(field, density.grid.bounds, boxes=1, step=0.01).offsets

    def whole(threads: int) -> object:
        return pc.ulam(field, grid.bounds, boxes=2**20, step=0.01, threads=threads)

    yield row(
        "`ulam`, 2²⁰ boxes × 25, one sample",
        seconds(lambda: whole(1)),
        "RK4 on SciPy",
        seconds(lambda: scipy_rows(peer, grid, offsets, 1)),
    )
    yield second_thread("the same", whole)
    theirs = 32 * seconds(lambda: scipy_rows(peer, grid, offsets, density.step, 32))
    job = f"`model.density`, 5 time units, dropping {density.dropped[-1]:.1%}"
    yield row(job, seconds(lambda: model.density(500)), "its whole matrix on SciPy, from 1/32 of the rows", theirs)
    yield row("the same, peak memory", in_new_process(SETUP, "model.density(500)")[1], unit="MB")
    memory = in_new_process(SETUP, f"pc.ulam(model.field, {grid.bounds.tolist()}, boxes=2**20, step=0.01)")[1]
    yield row("`ulam`, peak memory", memory, unit="MB")


def four_dimensions() -> Iterator[str]:
    call = "pc.density(system, system.simulate(1)[0], 179, dt=0.05, boxes=2**24)"
    elapsed, memory = in_new_process("system = pc.systems.hyperchaotic_rossler()", call)
    yield row("`density`, hyperchaotic Rössler, 2²⁴ boxes, one Lyapunov time", elapsed)
    yield row("the same, peak memory", memory, unit="MB")


GROUPS = (papers_case, four_dimensions)
