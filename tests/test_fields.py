import pickle

import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import LinearNDInterpolator

DIMENSIONS = range(2, 7)


def cycle(dimension, samples=600, period=47.3):
    """A clean closed curve with as many harmonics as fit, and its velocity."""
    phase = 2 * np.pi * np.arange(samples)[:, None] / period
    harmonic, shift = np.arange(dimension) // 2 + 1, np.arange(dimension) % 2 * np.pi / 2
    return np.sin(harmonic * phase + shift), harmonic * np.cos(harmonic * phase + shift)


@pytest.mark.parametrize("budget", [None, 0.6])
@pytest.mark.parametrize("dimension", DIMENSIONS)
def test_agrees_with_scipy_on_the_same_vertices(dimension, budget, rng):
    units = 10.0 ** rng.uniform(-3, 3, dimension)
    points, velocities = 5 + rng.standard_normal((120, dimension)), rng.standard_normal((120, dimension))
    field = pc.DelaunayField(points * units, velocities)
    if budget:
        allowed = int(budget * len(field.simplices))
        field = pc.DelaunayField(points * units, velocities, max_simplices=allowed)
        assert 0.7 * allowed < len(field.simplices) <= allowed
    assert len(field.vertices) == 120 - field.thinned + 2**dimension
    queries = (5 + 0.8 * rng.standard_normal((200, dimension))) * units
    reference = LinearNDInterpolator((field.vertices - field.centre) / field.scale, field.velocities)
    assert_allclose(field(queries), reference((queries - field.centre) / field.scale), atol=1e-8)


@pytest.mark.parametrize("dimension", DIMENSIONS)
def test_a_linear_field_is_exact_in_every_inner_simplex(dimension, rng):
    points, matrix = rng.standard_normal((80, dimension)), rng.standard_normal((dimension, dimension))
    field = pc.DelaunayField(points, points @ matrix + 1)
    inner = field.simplices[(field.simplices < 80).all(axis=1)]
    queries = np.einsum("sc,sck->sk", rng.dirichlet(np.ones(dimension + 1), len(inner)), field.vertices[inner])
    assert len(inner) > 50
    assert_allclose(field(queries), queries @ matrix + 1, atol=1e-9)


def test_auxiliary_points_are_at_rest_at_twice_the_extent(rng):
    points = rng.uniform(size=(50, 3))
    field = pc.DelaunayField(points, points + 1)
    assert_allclose(np.ptp(field.vertices[-8:], axis=0), 2 * np.ptp(points, axis=0))
    assert not field.velocities[-8:].any()
    assert not field([[1e300, 0, 0], [0.5, 0.5, -3]]).any()


def test_equal_points_share_their_mean_velocity(rng):
    points, velocities = rng.standard_normal((40, 3)), rng.standard_normal((3, 40, 3))
    field = pc.DelaunayField(np.tile(points, (3, 1)), velocities.reshape(-1, 3))
    assert_allclose(field(points), velocities.mean(axis=0), atol=1e-9)


@pytest.mark.parametrize("period", [47.3, 50])
@pytest.mark.parametrize("dimension", DIMENSIONS)
def test_a_clean_cycle_gives_its_own_velocities(dimension, period):
    points, velocities = cycle(dimension, 150, period)
    field = pc.DelaunayField(points, velocities, max_simplices=60_000)
    assert_allclose(field(field.vertices[: -(2**dimension)]), field.velocities[: -(2**dimension)], atol=1e-7)
    corners = np.insert(field.vertices[field.simplices], 0, 1, axis=2).transpose(0, 2, 1)
    solid = np.abs(np.linalg.det(corners)) > 1e-11
    for query in cycle(dimension, 4, period / 3.37)[0][1:] * 1.001:
        weights = np.linalg.solve(corners[solid], np.r_[1, query])
        home = weights.min(axis=1).argmax()
        assert_allclose(field(query), weights[home] @ field.velocities[field.simplices[solid][home]], atol=1e-7)


@pytest.mark.parametrize("noise", [0, 1e-13, 1e-9, 1e-6])
@pytest.mark.parametrize("dimension", [3, 4, 5])
def test_flat_data_are_interpolated_within_their_plane(dimension, noise, rng):
    plane = np.linalg.qr(rng.standard_normal((dimension, 2)))[0].T
    points = cycle(2, 200)[0] @ plane + noise * rng.standard_normal((200, dimension))
    matrix = rng.standard_normal((dimension, dimension))
    field = pc.DelaunayField(points, points @ matrix)
    queries = np.vstack([points, rng.uniform(-0.6, 0.6, (100, 2)) @ plane])
    # A query that the noise leaves outside the hull feels the auxiliary points, in proportion.
    assert_allclose(field(queries), queries @ matrix, atol=1e-8 + 10 * noise * np.abs(matrix).max())


def test_a_constant_coordinate_and_a_single_point_are_allowed(rng):
    points = np.column_stack([rng.standard_normal((30, 2)), np.full(30, 0.1)])
    assert_allclose(pc.DelaunayField(points, 2 * points)(points), 2 * points, atol=1e-9)
    assert_allclose(pc.DelaunayField([[1, 2]], [[3, 4]])([1, 2]), [3, 4])


def test_a_cycle_with_quadratically_many_simplices_is_thinned():
    field = pc.DelaunayField(*cycle(4, 20_000, 471.123), max_simplices=20_000)
    assert len(field.simplices) <= 20_000
    assert "thinned" in repr(field)


@pytest.mark.parametrize("dimension", [1, 3, 9])
def test_local_linear_reproduces_a_linear_field_and_fades_far_away(dimension, rng):
    points, matrix = rng.standard_normal((400, dimension)), rng.standard_normal((dimension, dimension))
    field = pc.LocalLinearField(points, points @ matrix + 1)
    queries = rng.uniform(-1, 1, (100, dimension))
    assert_allclose(field(queries), queries @ matrix + 1, atol=1e-6)
    assert not field(np.full(dimension, 50.0)).any()


def test_local_linear_is_continuous(rng):
    field = pc.LocalLinearField(rng.standard_normal((200, 2)), rng.standard_normal((200, 2)))
    coarse, fine = (np.abs(np.diff(field(np.linspace([-1, -1], [1, 1], n)), axis=0)).max() for n in (2000, 20_000))
    assert fine < 0.15 * coarse


@pytest.mark.parametrize("kind", [pc.DelaunayField, pc.LocalLinearField])
def test_threads_and_pickling_change_nothing(kind, rng):
    field, queries = kind(*rng.standard_normal((2, 500, 3))), rng.standard_normal((10_000, 3))
    assert_array_equal(field(queries, threads=1), pickle.loads(pickle.dumps(field))(queries, threads=3))


def test_bad_input_is_named(rng):
    with pytest.raises(pc.InputError, match="2 to 6"):
        pc.DelaunayField(*rng.standard_normal((2, 30, 7)))
    with pytest.raises(pc.InputError, match=r"velocities\[1, 0\] is nan"):
        pc.DelaunayField(np.eye(2), [[0, 0], [np.nan, 0]])
    with pytest.raises(pc.LimitError, match="max_simplices"):
        pc.DelaunayField(*rng.standard_normal((2, 30, 5)), max_simplices=10)
    with pytest.raises(pc.InputError, match="2 coordinates"):
        pc.DelaunayField(np.eye(2), np.eye(2))([1, 2, 3])
