"""The C++ models with known inputs, against their formulas, SciPy, the joint Gaussian and finite differences."""

import dataclasses
import itertools

import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose
from phasecast import execution
from phasecast.statespace.basis import Basis, monomials
from phasecast.statespace.flow_dynamics import FlowDynamics
from phasecast.statespace.kalman_filter import KalmanFilter
from phasecast.statespace.layout import Parametrisation
from phasecast.statespace.ridge_dynamics import RidgeDynamics
from phasecast.statespace.subspace import Subspace
from phasecast.statespace.window_dynamics import AutoregressiveDynamics, MapDynamics, MapOutput
from scipy.integrate import solve_ivp
from scipy.signal import dlsim, lfilter
from test_filtering import _each_instruction_set, random_basis, terms_by_formula  # noqa: F401 (a fixture)


def segment_of(values, inputs, times=None):
    return pc.Segment(values, np.arange(len(values), dtype=float) if times is None else times, inputs)


def roll_out(dynamics, weights, start, inputs):
    steps = len(inputs) - dynamics.shortest_past
    return dynamics.native.roll_out(weights[None], start[None], steps, np.zeros((0, 0)), execution.native(), inputs)


def random_state_space(rng, order, ridges):
    dynamics = RidgeDynamics(order=order, inputs=2, measured=3, sigmoids=ridges // 2, hinges=ridges - ridges // 2)
    mixing = 0.3 / np.sqrt(order + ridges) * rng.standard_normal((order + 3, order + 3 + ridges))
    mixing[:order, :order] -= 0.6 * np.eye(order)
    return dynamics, mixing, 0.5 * rng.standard_normal((ridges, order + 3))


@pytest.mark.parametrize(("order", "ridges"), [(1, 0), (2, 3), (3, 8), (4, 1), (5, 11), (6, 6), (8, 17), (16, 2)])
def test_a_state_space_model_follows_its_formula(order, ridges, rng):
    dynamics, mixing, directions = random_state_space(rng, order, ridges)
    inputs, start = rng.standard_normal((21, 2)), rng.standard_normal(order)
    state, readings = start, []
    for row in inputs:
        z = np.r_[state, row, 1]
        s = directions @ z
        outputs = mixing @ np.r_[z, np.where(np.arange(ridges) < ridges // 2, s / np.hypot(1, s), np.hypot(1, s) - 1)]
        state = state + outputs[:order]
        readings.append(outputs[order:])
    assert_allclose(roll_out(dynamics, np.append(mixing, directions), start, inputs), readings[1:], atol=1e-12)


def test_a_linear_state_space_filter_matches_the_joint_gaussian(rng):
    (dynamics, mixing, _), rows, q, r = random_state_space(rng, 2, 0), 15, np.array([0.02, 0.05]), np.full(3, 0.1)
    transition, reading, inputs = np.eye(2) + mixing[:2, :2], mixing[2:, :2], rng.standard_normal((rows, 2))
    system = transition, mixing[:2, 2:], reading, mixing[2:, 2:], 1
    mean = dlsim(system, np.c_[inputs, np.ones(rows)])[1].ravel()
    # The readings' response to the start, and then to each step's process noise.
    response = np.block(
        [
            [(k <= t) * reading @ np.linalg.matrix_power(transition, max(t - k, 0)) for k in range(rows)]
            for t in range(rows)
        ]
    )
    prior = response * np.r_[1, 1, np.tile(q, rows - 1)] @ response.T
    total = prior + np.diag(np.tile(r, rows))
    y = mean + np.linalg.cholesky(total) @ rng.standard_normal(len(mean))
    y[[4, 20, 21, 22]] = np.nan
    seen = np.isfinite(y)
    total, miss = total[np.ix_(seen, seen)], (y - mean)[seen]

    kalman = KalmanFilter(dynamics, mixing.ravel(), q, r)
    found = kalman.run(kalman.input_of(segment_of(y.reshape(rows, 3), inputs)), smooth=True)
    assert found.cost == pytest.approx(miss @ np.linalg.solve(total, miss) + np.linalg.slogdet(total)[1])
    assert_allclose(found.signal.ravel(), mean + prior[:, seen] @ np.linalg.solve(total, miss), atol=1e-10)


@pytest.mark.parametrize("mode", ["held gains", "free run"])
@pytest.mark.parametrize(("order", "ridges"), [(2, 0), (3, 5), (5, 9)])
def test_the_descent_is_the_costs_gradient(mode, order, ridges, rng):
    """Far from the data too, and with only some of the weights free."""
    dynamics, mixing, directions = random_state_space(rng, order, ridges)
    weights, y = np.append(mixing, directions), 0.5 * rng.standard_normal((40, 3))
    # With held gains it is exact only for sensors that take turns.
    y[np.arange(40)[:, None] % 3 != np.arange(3) if mode == "held gains" else (7, 1)] = np.nan
    free = np.flatnonzero(rng.random(len(weights)) < 0.7)
    kalman = KalmanFilter(dynamics, weights, np.full(order, 0.05), np.ones(3))
    given = kalman.input_of(segment_of(y, rng.standard_normal((40, 2))), burn_in=0)
    if mode == "held gains":
        own = kalman.run(dataclasses.replace(given, keep_gains=True))
        given = dataclasses.replace(given, gains=own.gains)
        assert kalman.run(given).cost == pytest.approx(own.cost)
    else:
        given = dataclasses.replace(given, free_run_variance=np.full(3, 2.0))
    change = np.zeros(len(weights))
    change[free] = 1e-6 * rng.standard_normal(len(free))
    up, down = (dataclasses.replace(kalman, weights=weights + sign * change).run(given).cost for sign in (1, -1))
    descent = kalman.run(given, Parametrisation(dynamics.layout, free).sensitivity(pool=1)).descent
    assert (up - down) / 2 == pytest.approx(-2 * descent @ change[free], rel=1e-5)


def test_a_free_run_is_scored_against_the_forecast_from_its_burn_in(rng):
    dynamics, mixing, directions = random_state_space(rng, 3, 4)
    kalman = KalmanFilter(dynamics, np.append(mixing, directions), np.full(3, 0.01), np.ones(3))
    whole = segment_of(0.5 * rng.standard_normal((40, 3)), rng.standard_normal((40, 2)))
    errors = kalman.forecast(pc.Query(whole[:10], 30, whole.inputs[10:])) - whole.values[10:]
    found = kalman.run(dataclasses.replace(kalman.input_of(whole, burn_in=10), free_run_variance=np.ones(3)))
    assert found.cost == pytest.approx((errors**2).sum())
    assert_allclose(found.persistence, (errors[1:] * errors[:-1]).sum(axis=0))


@pytest.mark.parametrize(("order", "inputs"), [(1, 1), (2, 1), (3, 2), (5, 3)])
def test_a_flows_inputs_move_in_straight_lines(order, inputs, rng):
    basis, bounds = random_basis(rng, order + inputs, 2), np.tile([-9.0, 9.0], (order, 1))
    none = Basis.of(order + inputs)
    dynamics = FlowDynamics(
        basis=basis, measured=order, sensor_basis=none, substeps=16, extent=bounds, bounds=bounds, inputs=inputs
    )
    weights, drive = 0.01 * rng.standard_normal((order, len(basis))), rng.standard_normal((8, inputs))

    def path(times):
        def velocity(t, x):
            return weights @ terms_by_formula(basis, np.r_[x, [np.interp(t, times, own) for own in drive.T]])

        states = [np.zeros(order)]
        for span in itertools.pairwise(times):
            states.append(solve_ivp(velocity, span, states[-1], rtol=1e-10, atol=1e-10).y[:, -1])
        return np.array(states)

    assert_allclose(roll_out(dynamics, weights.ravel(), np.zeros(order), drive), path(np.arange(8.0))[1:], atol=1e-6)
    kalman, uneven = (
        KalmanFilter(dynamics, weights.ravel(), np.zeros(order), np.ones(order)),
        np.cumsum(rng.uniform(0.5, 2, 8)),
    )
    unmeasured = segment_of(np.full((8, order), np.nan), drive, uneven)
    assert_allclose(kalman.run(kalman.input_of(unmeasured)).state, path(uneven)[-1], atol=1e-6)


@pytest.mark.parametrize("kind", ["map", "autoregression"])
def test_a_window_takes_its_inputs_as_a_filter_does(kind, rng):
    past, of_inputs, bounds = np.array([0.1, -0.5, 1.2]), rng.standard_normal((4, 2)), np.array([[-99.0, 99.0]])
    if kind == "map":
        output = MapOutput(past[None], Basis.of(1, powers=monomials(1, 1)), of_inputs.reshape(1, -1))
        dynamics, weights = MapDynamics((output,), bounds), np.array([0.0, 1.0])
    else:
        dynamics, weights = AutoregressiveDynamics(past[None], bounds, of_inputs.reshape(1, -1)), np.zeros(1)
    inputs = rng.standard_normal((30, 2))
    y = sum(lfilter(own[::-1], np.r_[1, -past[::-1]], u) for own, u in zip(of_inputs.T, inputs.T, strict=True))[:, None]
    known = segment_of(np.where(np.arange(20)[:, None] < 17, y[:20], np.nan), inputs[:20])
    kalman = KalmanFilter(dynamics, weights, np.full(1, 1e-3), np.full(1, 1e-3))
    assert_allclose(kalman.forecast(pc.Query(known, 10, inputs[20:])), y[20:], atol=1e-10)


@pytest.mark.parametrize("seed", range(4))
def test_the_subspace_estimate_has_a_linear_systems_poles(seed):
    rng = np.random.default_rng(seed)
    poles = np.r_[rng.uniform(0.3, 0.8), rng.uniform(0.7, 0.95) * np.exp(np.array([1j, -1j]) * rng.uniform(0.3, 1.5))]
    inputs = [rng.standard_normal((rows, 1)) for rows in (400, 300)]
    runs = [lfilter([0, 1, 0.3, 0.5], np.poly(poles).real, own, axis=0) for own in inputs]
    weights = Subspace.of(runs, inputs).linear_model(3).weights
    assert_allclose(np.sort(np.linalg.eigvals(np.eye(3) + weights[:3, :3])), np.sort(poles), atol=1e-3)


def test_inputs_that_do_not_fit_the_model_are_refused(rng):
    dynamics, mixing, _ = random_state_space(rng, 2, 0)
    for inputs, message in ((np.zeros((5, 1)), "fit the model"), (np.full((5, 2), np.nan), "finite")):
        with pytest.raises(pc.InputError, match=message):
            roll_out(dynamics, mixing.ravel(), np.zeros(2), inputs)
