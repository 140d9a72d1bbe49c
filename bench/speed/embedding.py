"""The neighbour engine and the embedding tools, beside their peers."""

import itertools
from collections.abc import Iterator

import neurokit2
import numpy as np
import phasecast as pc
from phasecast import _core, execution
from pykdtree.kdtree import KDTree
from scipy.signal import correlate
from scipy.spatial import cKDTree
from teaspoon.parameter_selection import FNN_n, MI_delay

from bench.speed.measure import in_new_process, race, row, second_thread, seconds

LORENZ = pc.systems.lorenz()


def pykdtree_neighbours(x: np.ndarray, dimension: int, delay: int) -> np.ndarray:
    vectors = np.ascontiguousarray(np.lib.stride_tricks.sliding_window_view(x, (dimension - 1) * delay + 1)[:, ::delay])
    order = vectors[:, 0].argsort()
    nearest = np.empty(len(vectors), np.intp)
    nearest[order] = KDTree(vectors).query(vectors[order], k=2)[1][:, 1]
    return nearest


def pykdtree_map(x: np.ndarray, delays: range) -> np.ndarray:
    """Spared the exact restriction to common vectors: it searches each dimension only once."""
    shares, first = [], pykdtree_neighbours(x, 1, 1)
    for delay in delays:
        found = [first, *(pykdtree_neighbours(x, dimension, delay) for dimension in range(2, 9))]
        shares.append([np.mean(low[: len(high)] != high) for low, high in itertools.pairwise(found)])
    return 100 * np.transpose(shares)


def false_first_neighbours() -> Iterator[str]:
    for label, noise in (("clean", 0), ("2% noise", 0.16)):
        x = LORENZ.simulate(100_000, dt=0.005, noise=noise)[:, 0]
        theirs = seconds(lambda: pykdtree_map(x, range(1, 81)))
        for level in (_core.Simd.avx512, _core.Simd.avx2):
            if level.value <= _core.available_simd().value:
                with execution.using(simd=level):
                    job = f"`ffnn_map`, 80 × 7, 100,000 samples, {label}, {level.name.upper()}"
                    yield row(job, seconds(lambda: pc.ffnn_map(x)), "pykdtree, sorted queries", theirs)
    yield second_thread("`ffnn_map`", lambda threads: pc.ffnn_map(x, threads=threads))
    yield race(
        "`ffnn_map`, 2,000 samples",
        lambda: pc.ffnn_map(x[:2000]),
        {"pykdtree": lambda: pykdtree_map(x[:2000], range(1, 81))},
    )


def scaling() -> Iterator[str]:
    for label, noise in (("clean", 0), ("2% noise", 0.16)):
        setup = f"x = pc.systems.lorenz().simulate(10**6, dt=0.005, noise={noise})[:, 0].copy()"
        small, large = (in_new_process(setup, f"pc.ffnn_map(x[:{n}], delays=[5, 20, 40, 70])") for n in (10**5, 10**6))
        yield row(f"`ffnn_map`, 4 delays, 100,000 samples, {label}", small[0], "a million samples", large[0])
    yield row("a million samples, peak memory", large[1], unit="MB")
    x = LORENZ.simulate(100_000, dt=0.005)[:, 0]
    stuck = np.where((np.arange(len(x)) // 25_000) % 3 == 0, x, x[25_000])
    peer = {"half of it stuck": lambda: pc.ffnn_map(stuck, delays=range(4, 81, 10))}
    yield race("`ffnn_map`, 8 delays, an ordinary record", lambda: pc.ffnn_map(x, delays=range(4, 81, 10)), peer)


def classical() -> Iterator[str]:
    for samples in (2000, 20_000):
        x = LORENZ.simulate(samples, noise=0.05)[:, 0]

        def neurokit(method: str, x: np.ndarray = x) -> object:
            return neurokit2.complexity_dimension(x, delay=16, dimension_max=8, method=method)

        # With a threshold of zero teaspoon does not stop early, and so tests the same dimensions.
        peers = {"neurokit2": lambda: neurokit("fnn"), "teaspoon": lambda: FNN_n.FNN_n(x, 16, maxDim=8, threshold=0)}
        yield race(f"`kennel`, {samples:,} samples", lambda: pc.kennel(x, delay=16), peers)
        peers = {
            "neurokit2": lambda: neurokit("afnn"),
            "teaspoon": lambda: FNN_n.FNN_n(x, 16, maxDim=8, threshold=0, method="cao"),
        }
        yield race(f"`cao`, {samples:,} samples", lambda: pc.cao(x, delay=16), peers)
        peers = {"neurokit2": lambda: neurokit2.fractal_correlation(x, delay=16, dimension=3)}
        yield race(
            f"`correlation_dimension`, {samples:,} samples",
            lambda: pc.correlation_dimension(x, dimension=3, delay=16),
            peers,
        )
        peers = {"neurokit2": lambda: neurokit2.complexity_lyapunov(x, delay=12, dimension=5)}
        yield race(f"`lyapunov`, {samples:,} samples", lambda: pc.lyapunov(x), peers)
        peers = {
            "neurokit2": lambda: neurokit2.complexity_delay(x, delay_max=50),
            "teaspoon": lambda: [MI_delay.MI_basic(x[:-d], x[d:]) for d in range(1, 51)],
        }
        yield race(
            f"`mutual_information`, 50 delays, {samples:,} samples",
            lambda: pc.mutual_information(x, max_delay=50),
            peers,
        )
        peers = {
            "neurokit2": lambda: neurokit2.signal_autocor(x),
            "SciPy": lambda: correlate(x - x.mean(), x - x.mean()),
        }
        yield race(f"`autocorrelation`, {samples:,} samples", lambda: pc.autocorrelation(x), peers)


def choices() -> Iterator[str]:
    path = LORENZ.simulate(20_000, noise=0.05)
    x, delays = path[:, 0].copy(), range(2, 41, 4)
    peer = {"pykdtree's searches alone": lambda: pykdtree_map(x, delays)}
    yield race(
        "`prediction_map`, 10 × 8, 20,000 samples",
        lambda: pc.prediction_map(x, delays=delays, dimensions=range(1, 9)),
        peer,
    )

    def scipy_sums() -> None:
        for dimension in range(2, 8):
            vectors = pc.embed(x, dimension=dimension, delay=16)
            cKDTree(vectors[::20]).count_neighbors(cKDTree(vectors), np.geomspace(1e-3, 4, 57), cumulative=False)

    peer = {"`cKDTree.count_neighbors`": scipy_sums}
    yield race(
        "`dimension_map`, 6 cells, 20,000 samples",
        lambda: pc.dimension_map(x, delays=[16], dimensions=range(2, 8)),
        peer,
    )
    peer = {
        "neurokit2's delay and dimension": lambda: neurokit2.complexity_dimension(
            x, neurokit2.complexity_delay(x)[0], 8
        )
    }
    yield race("`select_embedding`, 20,000 samples", lambda: pc.select_embedding(x), peer)

    def scipy_ranking() -> None:
        for column in path.T:
            for delay in range(6, 37, 6):
                vectors = pc.embed(column, dimension=3, delay=delay)
                cKDTree(vectors).query(vectors[::10], 8)

    yield race(
        "`rank_variables`, 20,000 × 3", lambda: pc.rank_variables(path), {"`cKDTree`'s searches alone": scipy_ranking}
    )
    windows = np.lib.stride_tricks.sliding_window_view
    yield race(
        "`embed`, 20,000 × 5",
        lambda: pc.embed(x, dimension=5, delay=16),
        {"NumPy": lambda: windows(x, 65)[:, ::-16].copy()},
    )


GROUPS = (false_first_neighbours, scaling, classical, choices)
