"""The forecasting algorithms of McGowan et al."""

import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from seeds import median_over_seeds

STATE = pc.Embedding(dimension=1)
TAKENS = pc.Embedding(dimension=3, delay=11)


def test_median_errors_on_the_papers_lorenz_case(lorenz_case):
    errors = []
    for measured, truth in map(lorenz_case, range(60)):
        full = pc.forecast(measured, 500, dt=0.01, method=pc.Delaunay(mu=1000, embedding=STATE)).values[:, 0]
        partial = pc.forecast(measured[:, 0], 500, dt=0.01, method=pc.Delaunay(mu=1000, embedding=TAKENS)).values
        forecasts = full, partial, np.full(500, measured[:, 0].mean())
        errors.append([pc.metrics.weighted_error(x, truth[1104:, 0], dt=0.01, lyapunov_time=1.104) for x in forecasts])
    full, partial, mean = np.median(errors, axis=0)
    assert full < 5.19  # The paper's own figure.
    assert full < partial <= 7.0 < mean


def test_algorithm_3_step_by_step(lorenz_case):
    def largest_difference(seed):
        x = lorenz_case(seed)[0][:, 0]
        smoothed = pc.smooth(x, dt=0.01, mu=1000)
        points, velocities = (pc.embed(values[:-10], embedding=TAKENS) for values in (smoothed.x, smoothed.u))
        back = 50 - np.linalg.norm(velocities[-50:], axis=1).argmin()
        times = 0.01 * np.r_[-9 - back, 1:51]
        # Converged, as the field's kinks hide part of each step's error from the usual tolerance.
        expected = pc.DelaunayField(points, velocities).integrate(points[-back], times, tolerance=1e-9)[1:, 0]
        found = pc.forecast(x, 50, dt=0.01, method=pc.Delaunay(mu=1000, embedding=TAKENS, lookback=60))
        assert_allclose(found.t, 11.03 + 0.01 * np.arange(1, 51))
        return np.abs(found.values - expected).max()

    assert median_over_seeds(largest_difference, 15) < 0.02


@pytest.mark.parametrize(
    ("columns", "method"),
    [
        (slice(None), pc.Delaunay(mu=(250, 250, 500, 50), embedding=STATE)),
        (slice(1), pc.Delaunay(mu=250, embedding=pc.Embedding(dimension=4, delay=35))),
    ],
)
def test_hyperchaotic_rossler_beats_the_mean_over_a_lyapunov_time(columns, method):
    system, errors = pc.systems.hyperchaotic_rossler(), []
    for seed in range(3):
        measured, truth = system.simulate(7143, noise=0.05**0.5, seed=seed), system.simulate(7322, seed=seed)
        values = pc.forecast(measured[:, columns], 179, dt=0.05, method=method).values
        errors.append(pc.metrics.nrmse(values[:, 0], truth[7143:, 0]))
    assert np.median(errors) < 1


@pytest.mark.parametrize(
    ("columns", "method"),
    [
        ([0], pc.Delaunay(embedding=pc.Embedding(delays=(0, 7, 20)))),
        ([0, 2], pc.Delaunay(embedding=pc.Embedding(delays=((0, 10), (0,))))),
        ([0, 2], pc.Delaunay()),
        ([0], pc.LocalLinear(embedding=pc.Embedding(dimension=8, delay=4))),
        ([0, 1, 2], pc.LocalLinear()),
        ([0], pc.Analogue()),
    ],
)
def test_other_states_forecast_well(columns, method, lorenz):
    def typical_error(seed):
        path = lorenz.simulate(5000, noise=0.03, seed=seed)[:, columns]
        model = pc.fit(path[:4000], method=method)
        errors = [model.forecast(50, history=path[:end]).values - path[end : end + 50] for end in range(4050, 4950, 60)]
        return np.median(np.abs(errors)) / path.std()

    assert median_over_seeds(typical_error) < 0.08


def test_embed_puts_the_newest_sample_first_and_never_joins_runs():
    runs = pc.Recording.from_runs([[0, 1, 2, 3], [10, 11, np.nan, 13, 14, 15]])
    assert_array_equal(pc.embed(runs, dimension=2, delay=2), [[2, 0], [3, 1], [13, 11], [15, 13]])
    assert_array_equal(pc.embed([[0, 5], [1, 6], [2, 7]], delays=((0, 2), (0,))), [[2, 0, 7]])


def test_derivative_coordinates_of_a_sine():
    t = np.arange(2000) * 0.01
    expected = np.column_stack([np.sin(2 * t), 2 * np.cos(2 * t), -4 * np.sin(2 * t)])
    assert_allclose(
        pc.embed(expected[:, 0], dimension=3, derivatives=True, dt=0.01)[50:-50], expected[50:-50], atol=1e-3
    )


def test_too_many_dimensions_point_to_local_linear(rng):
    with pytest.raises(pc.InputError, match="LocalLinear"):
        pc.fit(rng.standard_normal((200, 7)), method="delaunay")


@pytest.mark.parametrize("displacement", [False, True])
def test_analogue_is_the_papers_rule(displacement, henon):
    x = henon[:500]
    states = np.column_stack([x[1:], x[:-1]])
    then = 1 + np.linalg.norm(states[:-1] - states[-1], axis=1).argmin()
    method = pc.Analogue(embedding=pc.Embedding(dimension=2, delay=1), displacement=displacement)
    assert pc.forecast(x, 1, method=method).values[0] == pytest.approx(x[then + 1] + displacement * (x[-1] - x[then]))
