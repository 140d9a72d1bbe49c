"""The neighbour engine against brute force."""

import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from phasecast import _core, execution

LEVELS = [level for level in _core.Simd.__members__.values() if level.value <= _core.available_simd().value]


@pytest.fixture(
    params=[(level, threads) for level in LEVELS for threads in (1, 3)], ids=lambda p: f"{p[0].name}-{p[1]}"
)
def native(request):
    with execution.using(simd=request.param[0], threads=request.param[1]):
        yield execution.native()


@pytest.fixture(params=["clean", "noisy", "8-bit", "stuck"])
def x(request, lorenz):
    x = lorenz.simulate(603, dt=0.03, noise=float(request.param == "noisy"))[:, 0]
    if request.param == "stuck":
        x[200:500] = x[200]
    return np.round(x * 2) if request.param == "8-bit" else x


def distances(a, b, maximum=False):
    """Squared for the Euclidean norm, summed in the order of the coordinates."""
    total = np.zeros((len(a), len(b)))
    for gap in (a[:, k, None] - b[:, k] for k in range(a.shape[1])):
        total = np.maximum(total, np.abs(gap)) if maximum else total + gap * gap
    return total


def brute_force(x, lengths, dimension, delay, needed, theiler, maximum=False):
    """The starts of the vectors with `needed` samples after them, and their neighbours' starts."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    starts = np.flatnonzero(np.arange(len(x)) + needed < np.cumsum(lengths)[run])
    vectors = x[starts[:, None] + delay * np.arange(dimension)]
    table = distances(vectors, vectors, maximum)
    table[(np.abs(starts[:, None] - starts) <= theiler) & (run[starts, None] == run[starts])] = np.inf
    return starts, starts[table.argmin(axis=1)]


@pytest.mark.parametrize(
    ("lengths", "theiler", "norm"), [([603], 0, "euclidean"), ([300, 9, 294], 12, "euclidean"), ([603], 5, "maximum")]
)
def test_delay_neighbours(x, native, lengths, theiler, norm):
    found = _core.delay_neighbours(_core.Series(x, lengths), 4, 9, 4, theiler, getattr(_core.Norm, norm), native)
    for dimension, row in enumerate(found.index, 1):
        starts, expected = brute_force(x, lengths, dimension, 4, 4 * dimension, theiler, norm == "maximum")
        assert_array_equal(np.flatnonzero(row >= 0), starts)
        assert_array_equal(row[starts], expected)


@pytest.mark.usefixtures("native")
def test_ffnn_map(x):
    found = pc.ffnn_map(pc.Recording.from_runs([x[:400], x[400:]]), delays=[1, 30], dimensions=[1, 2, 4, 7], theiler=2)
    for dimension in found.dimensions:
        for delay in found.delays:
            low, high = (
                brute_force(x, [400, 203], m, delay, dimension * delay, 2)[1] for m in (dimension, dimension + 1)
            )
            assert found.at(dimension=dimension, delay=delay) == pytest.approx(100 * np.mean(low != high))


def test_k_nearest(x, native):
    points, clock = pc.embed(x, dimension=3, delay=2), np.arange(599.0)
    table = distances(points, points)
    table[np.abs(clock[:, None] - clock) <= 3] = np.inf
    found = _core.NeighbourSearch(points, clock).nearest(points, 11, clock, 3, native)
    assert_array_equal(found.index, table.argsort(axis=1, kind="stable")[:, :11])
    assert_array_equal(found.distance, np.sqrt(np.sort(table, axis=1)[:, :11]))


def test_pair_counts(x, native):
    points, clock, radii = pc.embed(x, dimension=3, delay=2), np.arange(599.0), np.array([0, 1, 2, 3, 5, 13, 30, 500.0])
    apart = distances(points, points)[np.abs(clock[:, None] - clock) > 7]
    search = _core.NeighbourSearch(points, clock)
    found, sampled = (search.count_pairs(radii, 7, references, native) for references in (599, 300))
    assert found.pairs == len(apart)
    assert_array_equal(found.within, (apart[:, None] <= radii**2).sum(axis=0))
    assert_allclose(sampled.within / sampled.pairs, found.within / found.pairs, atol=0.04)


@pytest.mark.parametrize("seed", range(30))
def test_small_random_sets_with_many_ties(seed):
    rng = np.random.default_rng(seed)
    points = rng.integers(0, 3, (rng.integers(1, 70), rng.integers(1, 12))) * 10.0 ** rng.integers(-50, 50)
    count = int(rng.integers(1, len(points) + 1))
    found = _core.NeighbourSearch(points, np.zeros(0)).nearest(points, count, np.zeros(0), 0, execution.native())
    assert_array_equal(found.index, distances(points, points).argsort(axis=1, kind="stable")[:, :count])


@pytest.mark.parametrize("displacement", [False, True])
def test_prediction_map(x, displacement):
    starts, nearest = brute_force(x, [603], 3, 5, 10 + 4, 9)
    error = x[starts + 14] - x[nearest + 14] - displacement * (x[starts + 10] - x[nearest + 10])
    found = pc.prediction_map(x, delays=[5], dimensions=[3], lead=4, theiler=9, displacement=displacement)
    assert found.values[0, 0] == pytest.approx(np.sqrt(np.mean(error**2)) / x[starts + 14].std())


def test_kennel_and_cao(lorenz):
    x = lorenz.simulate(600, dt=0.03, noise=0.5)[:, 0]
    kennel, cao = (method(x, delay=5, max_dimension=4, theiler=10) for method in (pc.kennel, pc.cao))

    def separations(dimension, maximum):
        starts, nearest = brute_force(x, [600], dimension, 5, 5 * dimension, 10, maximum)
        gaps = np.abs(np.array([x[starts + 5 * k] - x[nearest + 5 * k] for k in range(dimension + 1)]))
        return gaps[:-1].max(axis=0) if maximum else np.linalg.norm(gaps[:-1], axis=0), gaps[-1]

    false = [
        (gap > 10 * near) | (np.hypot(near, gap) > 2 * x.std())
        for near, gap in (separations(m, False) for m in range(1, 5))
    ]
    assert_allclose(kennel.values, [100 * share.mean() for share in false])
    means = np.array(
        [
            ((np.maximum(near, gap) / near).mean(), gap.mean())
            for near, gap in (separations(m, True) for m in range(1, 6))
        ]
    )
    assert_allclose(np.column_stack([cao.e1, cao.e2]), means[1:] / means[:-1])
