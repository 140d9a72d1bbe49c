"""The C++ filters against a textbook Kalman filter, finite differences and SciPy."""

import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from phasecast import _core, execution
from phasecast.preparation.segment import Segment
from phasecast.statespace.algebra import solve
from phasecast.statespace.basis import Basis, Gaussians, Sigmoids, monomials
from phasecast.statespace.flow_dynamics import FlowDynamics
from phasecast.statespace.kalman_filter import KalmanFilter
from phasecast.statespace.layout import Parametrisation
from phasecast.statespace.window_dynamics import AutoregressiveDynamics, MapDynamics, MapOutput
from scipy.integrate import solve_ivp

LEVELS = [level for level in _core.Simd.__members__.values() if level.value <= _core.available_simd().value]


@pytest.fixture(params=LEVELS, ids=lambda level: level.name, autouse=True)
def _each_instruction_set(request):
    with execution.using(simd=request.param):
        yield


def run(kalman, values, times=None, *, sensitivity=None, smooth=False):
    segment = Segment(values, np.arange(len(values), dtype=float) if times is None else times)
    return kalman.run(kalman.input_of(segment), sensitivity, smooth=smooth)


def random_basis(rng, dimension, degree):
    """Of every family, in numbers that fill no whole SIMD register."""
    points = rng.standard_normal((50, dimension))
    gaussians = Gaussians.covering(points, 5, 1.0) + Gaussians.along_axes(points, [3])
    return Basis(monomials(dimension, degree), gaussians, Sigmoids(*rng.uniform(0, 1, (3, 3))))


def terms_by_formula(basis, x):
    gaussians, sigmoids = basis.gaussians, basis.sigmoids
    s = sigmoids.rates * (x[:, None] - sigmoids.knots)
    return np.r_[
        (x**basis.powers).prod(axis=1),
        np.exp(-(((x - gaussians.centres) / gaussians.widths) ** 2).sum(axis=1) / 2),
        (s / np.sqrt(1 + sigmoids.softness * s**2)).ravel(),
    ]


def flow_of(basis, measured, sensor_basis=None):
    bounds = np.tile([-14.0, 14.0], (basis.dimension, 1))
    sensor_basis = sensor_basis or Basis.of(basis.dimension)
    return FlowDynamics(
        basis=basis, measured=measured, sensor_basis=sensor_basis, substeps=2, extent=bounds, bounds=bounds
    )


def random_flow(rng, dimension, measured, sensors):
    dynamics = flow_of(random_basis(rng, dimension, 3), measured, random_basis(rng, dimension, 2) if sensors else None)
    return dynamics, 0.004 * rng.standard_normal(dynamics.layout.size)


def random_map(rng):
    outputs = tuple(MapOutput(0.5 * rng.standard_normal((3, 10)), random_basis(rng, 3, degree)) for degree in (1, 2))
    dynamics = MapDynamics(outputs, np.tile([-5.0, 5.0], (2, 1)))
    return dynamics, 0.03 * rng.standard_normal(dynamics.layout.size)


def roll_out(dynamics, weights, start, steps):
    return dynamics.native.roll_out(weights[None], start[None], steps, np.zeros((0, 0)), execution.native())


@pytest.mark.parametrize(("dimension", "degree"), [(1, 4), (2, 0), (3, 3), (9, 2), (70, 1)])
def test_a_basis_follows_its_formulas(dimension, degree, rng):
    basis, points = random_basis(rng, dimension, degree), rng.standard_normal((20, dimension))
    assert_allclose(basis(points), [terms_by_formula(basis, x) for x in points], atol=1e-14)


def test_the_layout_gives_each_term_of_each_output_a_place_of_its_own(rng):
    flow, _ = random_flow(rng, 3, 2, True)
    bases = [flow.basis] * 3 + [flow.sensor_basis] * 2
    places = [flow.layout.places(output, np.arange(len(basis))) for output, basis in enumerate(bases)]
    assert_array_equal(np.concatenate(places), np.arange(flow.layout.size))


@pytest.mark.parametrize("kind", ["map", "autoregression"])
def test_a_linear_window_matches_the_joint_gaussian(kind, rng):
    coefficients, q, r, count = np.array([0.1, -0.6, 1.3]), 0.04, 0.01, 30
    bounds = np.array([[-9.0, 9.0]])
    if kind == "map":
        dynamics = MapDynamics((MapOutput(np.eye(3), Basis.of(3, powers=monomials(3, 1))),), bounds)
        weights = np.r_[0, coefficients]
    else:
        dynamics, weights = AutoregressiveDynamics(coefficients[None], bounds), np.zeros(1)
    kalman = KalmanFilter(dynamics, weights, np.array([q]), np.array([r]))
    # x = A⁻¹ e, where e holds the first window and the process noise.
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

    found = run(kalman, y[:, None])
    assert found.cost == pytest.approx(miss @ np.linalg.solve(total, miss) + np.linalg.slogdet(total)[1])
    assert_allclose(found.state, (mean + gain @ miss)[-3:])
    assert_allclose(found.covariance, (prior - gain @ prior[seen])[-3:, -3:])


def test_a_linear_flow_smooths_as_least_squares_does(rng):
    times = np.cumsum(rng.uniform(0.5, 1.5, 60))
    basis = np.column_stack([np.cos(0.1 * times), np.sin(0.1 * times)])
    y = basis @ [1, 0.5] + 0.01 * rng.standard_normal(60)
    dynamics = flow_of(Basis.of(2, powers=monomials(2, 1)), 1)
    kalman = KalmanFilter(dynamics, np.array([0, 0, 0.1, 0, -0.1, 0]), np.zeros(2), np.array([1e-4]))
    assert_allclose(
        run(kalman, y[:, None], times, smooth=True).signal[:, 0], basis @ np.linalg.lstsq(basis, y)[0], atol=2e-5
    )


@pytest.mark.parametrize("dimension", [2, 3, 5, 7])
def test_a_flows_roll_out_sensors_and_field_follow_their_formulas(dimension, rng):
    dynamics, weights = random_flow(rng, dimension, 2, True)
    coefficients, sensors = np.split(weights, [dimension * len(dynamics.basis)])

    def velocity(_, x):
        return coefficients.reshape(dimension, -1) @ terms_by_formula(dynamics.basis, x)

    start = 0.3 * rng.standard_normal(dimension)
    states = solve_ivp(velocity, (0, 10), start, t_eval=np.arange(1, 11), rtol=1e-11, atol=1e-11).y.T
    readings = [x[:2] + sensors.reshape(2, -1) @ terms_by_formula(dynamics.sensor_basis, x) for x in states]
    assert_allclose(roll_out(dynamics, weights, start, 10), readings, atol=1e-7)
    assert_allclose(dynamics.native.field(weights).evaluate(start[None], execution.native())[0], velocity(0, start))


def test_a_maps_roll_out_follows_its_formula(rng):
    dynamics, weights = random_map(rng)
    values = list(0.3 * rng.standard_normal(10))
    by_output = list(zip(dynamics.outputs, np.split(weights, [len(dynamics.outputs[0].basis)]), strict=True))
    for output, own in by_output * 8:
        values.append(own @ terms_by_formula(output.basis, output.projection @ values[-10:]))
    assert_allclose(roll_out(dynamics, weights, np.array(values[:10]), 8).ravel(), values[10:], atol=1e-13)


@pytest.mark.parametrize("kind", ["flow", "hidden", "sensors", "map", "autoregression"])
def test_sensitivities_match_finite_differences(kind, rng):
    """Where the data follow the model exactly the gain's own change has no effect, so the derivatives are exact."""
    if kind == "map":
        dynamics, unknowns = random_map(rng)
    elif kind == "autoregression":
        dynamics = AutoregressiveDynamics(0.1 * rng.standard_normal((2, 10)), np.tile([-5.0, 5.0], (2, 1)))
        unknowns = rng.standard_normal(2)
    else:
        dynamics, unknowns = random_flow(rng, 4, 2 if kind == "hidden" else 4, kind == "sensors")
    is_flow, size = isinstance(dynamics, FlowDynamics), min(len(unknowns), 5)
    mixing = (((len(unknowns) - size) // 10, np.eye(size) + 0.1 * rng.standard_normal((size, size))),)
    parametrisation = Parametrisation(dynamics.layout, np.arange(len(unknowns)), mixing)
    start = np.zeros(4) if is_flow else 0.3 * rng.standard_normal(10)
    path = roll_out(dynamics, parametrisation.weights(unknowns), start, 30)
    y = np.vstack([np.full_like(path[:1], np.nan) if is_flow else start.reshape(5, 2), path])
    variances = np.full(4 if is_flow else 2, 1e-3), np.full(path.shape[1], 1e-2)
    kalman = KalmanFilter(dynamics, parametrisation.weights(unknowns), *variances)

    change = 1e-6 * rng.standard_normal(len(unknowns))
    changed = dataclasses.replace(kalman, weights=parametrisation.weights(unknowns + change))
    found, moved = (run(each, y, sensitivity=parametrisation.sensitivity(pool=1)) for each in (kalman, changed))
    assert_allclose(moved.state - found.state, found.slope @ change, rtol=0.02, atol=1e-8)
    assert np.linalg.norm(moved.descent + found.curvature @ change) < 0.01 * np.linalg.norm(moved.descent)


def test_posterior_matches_numpy(rng):
    rows, precision, descent = rng.standard_normal((90, 130)), rng.uniform(1, 2, 130), rng.standard_normal(130)
    whole, found = rows.T @ rows + np.diag(precision), solve(rows.T @ rows, precision, descent)
    assert_allclose(found.step, np.linalg.solve(whole, descent))
    assert_allclose(found.root.T @ found.root, np.linalg.inv(whole), atol=1e-12)
    assert_allclose(found.variances, np.linalg.inv(whole).diagonal())
    assert found.log_determinant == pytest.approx(np.linalg.slogdet(whole)[1])
