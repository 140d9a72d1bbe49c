import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose
from phasecast import _core
from scipy.integrate import solve_bvp
from scipy.interpolate import CubicSpline, make_smoothing_spline
from scipy.signal import savgol_filter


def test_agrees_with_solve_bvp_on_the_papers_case(lorenz_case):
    measured, _ = lorenz_case()
    t, mu = np.arange(len(measured)) * 0.01, np.array([1000, 250, 4000])
    ours, spline = pc.smooth(measured, dt=0.01, mu=mu), CubicSpline(t, measured)
    reference = solve_bvp(
        lambda s, y: np.vstack([y[3:], mu[:, None] * (y[:3] - spline(s).T)]),
        lambda a, b: np.r_[a[:3] - measured[0], b[3:] - ours.u[-1]],
        t,
        np.zeros((6, len(t))),
        max_nodes=10**6,
    )
    x, u = np.split(reference.sol(t).T, 2, axis=1)
    assert (np.abs(ours.x - x).max(axis=0) < 1e-3 * x.std(axis=0)).all()
    assert (np.abs(ours.u - u).max(axis=0) < 1e-2 * u.std(axis=0)).all()


def test_terminal_derivative_is_a_backward_difference_of_savitzky_golay(lorenz_case):
    measured = lorenz_case()[0][:, 0]
    filtered = savgol_filter(measured, 13, 3)
    expected = (3 * filtered[-1] - 4 * filtered[-2] + filtered[-3]) / 0.02
    assert pc.smooth(measured, dt=0.01, mu=1000).u[-1] == pytest.approx(expected)


@pytest.mark.parametrize("warp", [0.0, 0.2])
def test_converges_at_fourth_order(warp):
    mu, omega, errors = 30.0, 5.0, []
    gain = mu / (mu + omega**2)
    for samples in (41, 81, 161):
        s = np.linspace(0, 2, samples)
        t = s + warp * np.sin(np.pi * s) / np.pi
        x, u = gain * np.sin(omega * t), gain * omega * np.cos(omega * t)
        found = _core.smooth(t, np.sin(omega * t), mu, u[-1])
        errors.append([np.abs(found.x - x).max(), np.abs(found.u - u).max()])
    assert (-np.diff(np.log2(errors), axis=0) > 3.7).all()


def test_order_two_is_the_cubic_smoothing_spline_on_uneven_times(rng):
    t = np.cumsum(rng.uniform(0.02, 0.1, 200))
    y = np.sin(t) + 0.1 * rng.standard_normal(200)
    spline = make_smoothing_spline(t, y, lam=1 / (50 * np.diff(t).mean()))
    ours = pc.smooth(y, t=t, mu=50, order=2)
    assert_allclose(ours.x, spline(t), atol=1e-6)
    assert_allclose(ours.u, spline(t, 1), atol=1e-5)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_passes_a_frequency_with_the_stated_gain(order):
    t = np.arange(4000) * 0.01
    found = pc.smooth(np.sin(3 * t), dt=0.01, mu=2 * 9.0**order, order=order)
    assert_allclose(found.u[1000:3000], 2 * np.cos(3 * t[1000:3000]), atol=1e-4)


@pytest.mark.parametrize("order", [2, 3])
def test_cross_validation_uses_the_smoothers_true_trace(order, rng):
    t, y, mu = np.cumsum(rng.uniform(0.5, 1.5, 40)), rng.standard_normal(40), 0.03
    hat = np.column_stack([_core.smooth_natural(t, unit, mu, order).x for unit in np.eye(40)])
    found = _core.smoothing_residuals(t, y, np.array([mu]), order)
    assert found.freedom[0] == pytest.approx(40 - np.trace(hat), rel=1e-5)
    assert found.sum_of_squares[0] == pytest.approx(((y - hat @ y) ** 2).sum(), rel=1e-5)


def test_default_derivative_is_far_better_than_the_papers(lorenz, lorenz_case):
    ratios = []
    for seed in range(20):
        measured, truth = lorenz_case(seed)
        default, paper = (pc.smooth(measured, dt=0.01, mu=mu).u - lorenz(truth[:1104]) for mu in (None, 1000))
        ratios.append(np.linalg.norm(default) / np.linalg.norm(paper))
    assert np.median(ratios) <= 0.35


@pytest.mark.parametrize("mu", [None, 1000])
def test_units_and_offset_change_nothing(mu, lorenz_case):
    measured = lorenz_case()[0]
    plain, shifted = pc.smooth(measured, dt=0.01, mu=mu), pc.smooth(1e6 + 1e-3 * measured, dt=0.01, mu=mu)
    assert_allclose(shifted.u * 1e3, plain.u, atol=1e-3)


def test_a_gap_affects_only_its_neighbourhood(lorenz_case):
    whole = lorenz_case()[0][:, 0]
    gappy = whole.copy()
    gappy[300:302] = gappy[600:700] = np.nan
    expected, found = (pc.smooth(y, dt=0.01, mu=1000).x for y in (whole, gappy))
    assert np.isnan(found).nonzero()[0].tolist() == list(range(600, 700))
    assert_allclose(found[300:302], expected[300:302], atol=0.5)
    far = np.r_[:250, 350:550, 750:1104]
    assert_allclose(found[far], expected[far], atol=1e-5)


def test_runs_are_smoothed_apart():
    found = pc.smooth(pc.Recording.from_runs([np.arange(50.0), 100 - 2 * np.arange(30.0)]), mu=1, order=2)
    assert_allclose(found.u, np.repeat([1, -2], [50, 30]), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"mu": -1}, "positive"), ({"mu": [1, 2]}, "2 entries"), ({"order": 4}, "order"), ({"dt": [1, 2]}, "t=")],
)
def test_bad_options_are_named(options, message, rng):
    with pytest.raises(pc.InputError, match=message):
        pc.smooth(rng.standard_normal((50, 3)), **options)
