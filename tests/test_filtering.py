"""The C++ filters against a textbook Kalman filter, finite differences and SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from phasecast import _core, execution
from phasecast.data.stretch import Stretch
from phasecast.learning.dynamics import FlowDynamics, Gaussians, MapDynamics, solve
from phasecast.learning.estimate import Estimate
from phasecast.methods.flow import monomials
from scipy.integrate import solve_ivp

LEVELS = [level for level in _core.Simd.__members__.values() if level.value <= _core.available_simd().value]


@pytest.fixture(params=LEVELS, ids=lambda level: level.name, autouse=True)
def _each_instruction_set(request):
    with execution.using(simd=request.param):
        yield


def estimate_of(dynamics, weights, model_error, noise, mixing=()):
    count = len(weights)
    return Estimate(
        dynamics, np.arange(count), weights, mixing, np.ones(count), np.zeros(count, int), model_error, noise
    )


def run(estimate, values, times=None, **options):
    stretch = Stretch(values, np.arange(len(values), dtype=float) if times is None else times)
    return estimate.filter(estimate.dynamics.feed(stretch, estimate.noise, 0), **options)


def random_flow(rng, dimension, measured, sensors):
    gaussians = Gaussians.covering(rng.standard_normal((50, dimension)), 5, 1.0) + Gaussians.along_axes(
        rng.standard_normal((50, dimension)), [3]
    )
    dynamics = FlowDynamics(
        monomials(dimension, 3), gaussians, 2, np.tile([-2.0, 2.0], (dimension, 1)), measured, sensors
    )
    return dynamics, 0.004 * rng.standard_normal(dynamics.weight_count)


def test_a_linear_map_matches_the_joint_gaussian(rng):
    coefficients, q, r, count = np.array([0.1, -0.6, 1.3]), 0.04, 0.01, 30
    none = Gaussians(np.zeros((0, 3)), np.zeros((0, 3)))
    estimate = estimate_of(
        MapDynamics((np.eye(3),), (none,), np.array([[-9.0, 9.0]])),
        np.r_[coefficients, 0],
        np.array([q]),
        np.array([r]),
    )
    # x = A⁻¹ e, where e holds the first window and the kicks.
    recursion = np.eye(count)
    for row in range(3, count):
        recursion[row, row - 3 : row] = -coefficients
    inverse = np.linalg.inv(recursion)
    y = inverse @ (0.2 * rng.standard_normal(count)) + 0.1 * rng.standard_normal(count)
    y[[10, 11, 29]] = np.nan
    seen = np.isfinite(y) & (np.arange(count) >= 3)
    mean, prior = inverse[:, :3] @ y[:3], inverse * np.r_[[r] * 3, [q] * (count - 3)] @ inverse.T
    total, miss = prior[np.ix_(seen, seen)] + r * np.eye(seen.sum()), (y - mean)[seen]
    gain = np.linalg.solve(total, prior[seen]).T

    found = run(estimate, y[:, None])
    assert found.cost == pytest.approx(miss @ np.linalg.solve(total, miss) + np.linalg.slogdet(total)[1])
    assert_allclose(found.state, (mean + gain @ miss)[-3:])
    assert_allclose(found.covariance, (prior - gain @ prior[seen])[-3:, -3:])


def test_a_linear_flow_smooths_as_least_squares_does(rng):
    times = np.cumsum(rng.uniform(0.5, 1.5, 60))
    basis = np.column_stack([np.cos(0.1 * times), np.sin(0.1 * times)])
    y = basis @ [1, 0.5] + 0.01 * rng.standard_normal(60)
    dynamics = FlowDynamics(monomials(2, 1), Gaussians.along_axes(basis, []), 2, np.tile([-2.0, 2.0], (2, 1)), 1, False)
    estimate = estimate_of(dynamics, np.array([0, 0, 0.1, 0, -0.1, 0]), np.zeros(2), np.array([1e-4]))
    assert_allclose(
        run(estimate, y[:, None], times, smooth=True).signal[:, 0], basis @ np.linalg.lstsq(basis, y)[0], atol=2e-5
    )


@pytest.mark.parametrize("dimension", [2, 3, 5, 7])
def test_a_flows_roll_out_and_field_follow_its_formula(dimension, rng):
    dynamics, weights = random_flow(rng, dimension, dimension, False)

    def velocity(_, x):
        return weights.reshape(dimension, -1) @ np.r_[(x**dynamics.powers).prod(axis=1), dynamics.gaussians(x[None])[0]]

    start = 0.3 * rng.standard_normal(dimension)
    expected = solve_ivp(velocity, (0, 10), start, t_eval=np.arange(1, 11), rtol=1e-11, atol=1e-11).y.T
    native = dynamics.native()
    assert_allclose(
        native.roll_out(weights[None], start[None], 10, np.zeros((0, 0)), execution.native()), expected, atol=1e-7
    )
    assert_allclose(native.field(weights).evaluate(start[None], execution.native())[0], velocity(0, start))


def random_map(rng):
    gaussians = tuple(Gaussians.covering(rng.standard_normal((50, 3)), 9, 1.0) for _ in range(2))
    dynamics = MapDynamics(tuple(0.5 * rng.standard_normal((2, 3, 10))), gaussians, np.tile([-5.0, 5.0], (2, 1)))
    return dynamics, 0.1 * rng.standard_normal(dynamics.weight_count)


@pytest.mark.parametrize("kind", ["flow", "hidden", "sensors", "map"])
def test_sensitivities_match_finite_differences(kind, rng):
    """Where the data follow the model exactly the gain's own change has no effect, so the derivatives are exact."""
    dynamics, weights = (
        random_map(rng) if kind == "map" else random_flow(rng, 4, 2 if kind == "hidden" else 4, kind == "sensors")
    )
    mixing = ((4, np.eye(5) + 0.1 * rng.standard_normal((5, 5))),)
    size = dynamics.measured if kind == "map" else 4
    estimate = estimate_of(dynamics, weights, np.full(size, 1e-3), np.full(dynamics.measured, 1e-2), mixing)
    start = 0.3 * rng.standard_normal(10) if kind == "map" else np.zeros(4)
    path = dynamics.native().roll_out(estimate.weights[None], start[None], 30, np.zeros((0, 0)), execution.native())
    y = np.vstack([start.reshape(5, 2) if kind == "map" else np.full((1, dynamics.measured), np.nan), path])

    change = 1e-6 * rng.standard_normal(len(weights))
    found, moved = run(estimate, y, pool=1), run(estimate.replace(unknowns=weights + change), y, pool=1)
    assert_allclose(moved.state - found.state, found.slope @ change, rtol=0.02, atol=1e-8)
    assert np.linalg.norm(moved.descent + found.curvature @ change) < 0.01 * np.linalg.norm(moved.descent)


def test_posterior_matches_numpy(rng):
    rows, precision, descent = rng.standard_normal((90, 130)), rng.uniform(1, 2, 130), rng.standard_normal(130)
    whole, found = rows.T @ rows + np.diag(precision), solve(rows.T @ rows, precision, descent)
    assert_allclose(found.step, np.linalg.solve(whole, descent))
    assert_allclose(found.root.T @ found.root, np.linalg.inv(whole), atol=1e-12)
    assert_allclose(found.variances, np.linalg.inv(whole).diagonal())
    assert found.log_determinant == pytest.approx(np.linalg.slogdet(whole)[1])
