"""Smoothing, triangulation and integration, beside the same algorithms on SciPy."""

import itertools
from collections.abc import Iterator

import numpy as np
import phasecast as pc
from scipy.integrate import solve_bvp, solve_ivp
from scipy.interpolate import CubicSpline, LinearNDInterpolator, make_smoothing_spline
from scipy.signal import savgol_filter
from scipy.spatial import cKDTree

from bench.speed.measure import in_new_process, race, row, second_thread

LORENZ = pc.systems.lorenz()
DT, MU = 0.01, 1000


def scipy_smooth(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    t, count = np.arange(len(y)) * DT, y.shape[1]
    spline, filtered = CubicSpline(t, y), savgol_filter(y, 13, 3, axis=0)
    end = (3 * filtered[-1] - 4 * filtered[-2] + filtered[-3]) / (2 * DT)
    solution = solve_bvp(
        lambda s, z: np.vstack([z[count:], MU * (z[:count] - spline(s).T)]),
        lambda a, b: np.r_[a[:count] - y[0], b[count:] - end],
        t,
        np.vstack([y.T, np.zeros_like(y.T)]),
        max_nodes=10**7,
    )
    x, u = np.split(solution.sol(t).T, 2, axis=1)
    return x, u


def scipy_field(x: np.ndarray, u: np.ndarray) -> LinearNDInterpolator:
    corners = (x.min(0) + x.max(0)) / 2 + np.ptp(x, axis=0) * list(itertools.product((-1, 1), repeat=x.shape[1]))
    return LinearNDInterpolator(np.vstack([x, corners]), np.vstack([u, 0 * corners]), fill_value=0)


def scipy_forecast(y: np.ndarray, steps: int) -> np.ndarray:
    x, u = (values[:-10] for values in scipy_smooth(y))
    field, back = scipy_field(x, u), 50 - np.linalg.norm(u[-50:], axis=1).argmin()
    t = DT * np.arange(1, steps + 1)
    return solve_ivp(lambda _, s: field(s)[0], (-DT * (9 + back), t[-1]), x[-back], t_eval=t, rtol=1e-6, atol=1e-6).y.T


def smoothing() -> Iterator[str]:
    for samples in (1104, 11_040):
        y = LORENZ.simulate(samples, noise=0.1**0.5)
        t = np.arange(samples) * DT
        yield race(
            f"`smooth`, μ = 1000, {samples:,} × 3",
            lambda: pc.smooth(y, dt=DT, mu=MU),
            {"`solve_bvp`": lambda: scipy_smooth(y)},
        )
        yield race(
            f"`smooth`, cross-validated, {samples:,} × 1",
            lambda: pc.smooth(y[:, 0], dt=DT),
            {"`make_smoothing_spline`": lambda: make_smoothing_spline(t, y[:, 0])},
        )


def forecasting() -> Iterator[str]:
    y = LORENZ.simulate(1104, noise=0.1**0.5)
    method = pc.Delaunay(mu=MU, embedding=pc.Embedding(dimension=1))
    peer = {"`solve_bvp`, Qhull, `solve_ivp`": lambda: scipy_forecast(y, 500)}
    yield race("`Delaunay` fit and 500 steps, 1,104 × 3", lambda: pc.forecast(y, 500, dt=DT, method=method), peer)


def triangulation() -> Iterator[str]:
    for dimension, points in ((2, 10_000), (2, 110_000), (3, 10_000), (3, 110_000), (4, 7000), (5, 2000), (6, 700)):
        setup = f"""from scipy.spatial import Delaunay
path = pc.systems.lorenz().simulate({points} + 99, dt={0.01 if dimension < 6 else 0.07}, noise=0.05)
x = pc.embed(path[:, 0], dimension={dimension}, delay=11 if {dimension} < 6 else 2)[:{points}]
corners = (x.min(0) + x.max(0)) / 2 + np.ptp(x, axis=0) * (2 * np.array(list(np.ndindex((2,) * {dimension}))) - 1)
vertices = np.vstack([x, corners]) / x.std(0)
pc.DelaunayField(x[:9], x[:9]), Delaunay(np.random.rand(20, 2))"""
        calls = ("assert not pc.DelaunayField(x, x, max_simplices=10**7).thinned", "Delaunay(vertices)")
        ours, qhull = (min(in_new_process(setup, call) for _ in range(3 if dimension < 5 else 1)) for call in calls)
        yield row(f"`DelaunayField`, {points:,} points in {dimension}-D", ours[0], "Qhull, the same vertices", qhull[0])
        if dimension > 3:
            yield row("the same, peak memory", ours[1], "Qhull", qhull[1], "MB")


def fields() -> Iterator[str]:
    x = LORENZ.simulate(11_000, noise=0.05)
    u, queries = LORENZ(x), np.random.default_rng(0).permutation(LORENZ.simulate(100_000, seed=1))
    ours, theirs, local, tree = pc.DelaunayField(x, u), scipy_field(x, u), pc.LocalLinearField(x, u), cKDTree(x)
    theirs(queries[:9])
    yield race(
        "Delaunay field at 100,000 shuffled states",
        lambda: ours(queries),
        {"`LinearNDInterpolator`": lambda: theirs(queries)},
    )

    def numpy_local_linear() -> np.ndarray:
        near = tree.query(queries, 30)[1]
        design = np.insert(x[near] - queries[:, None], 0, 1, axis=2)
        return np.linalg.solve(design.mT @ design, design.mT @ u[near])[:, 0]

    yield race("local-linear field at 100,000 states", lambda: local(queries), {"`cKDTree`, NumPy": numpy_local_linear})
    t = np.arange(500) * DT
    peer = {
        "`solve_ivp`": lambda: solve_ivp(lambda _, s: theirs(s)[0], (0, t[-1]), x[0], t_eval=t, rtol=1e-6, atol=1e-6)
    }
    yield race("`integrate`, one state, 5 time units", lambda: ours.integrate(x[0], t), peer)
    yield second_thread("`integrate`, 1,000 states", lambda threads: ours.integrate(x[:1000], t, threads=threads))


GROUPS = (smoothing, forecasting, triangulation, fields)
