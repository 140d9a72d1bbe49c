import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from phasecast.fields import function_field
from scipy.integrate import solve_ivp

EQUATIONS = {
    "lorenz": (
        pc.systems.lorenz(epsilon=0.05),
        lambda x, y, z: [10 * (y - x), 28 * x - 1.05 * x * z - y, 1.05 * x * y - 8 / 3 * z],
    ),
    "hyperchaotic rossler": (
        pc.systems.hyperchaotic_rossler(epsilon=0.05),
        lambda x, y, z, w: [-y - z, 1.05 * x + 0.25 * y + w, 3 + 1.05 * x * z, -0.5 * z + 0.05 * w],
    ),
    "rossler": (pc.systems.rossler(), lambda x, y, z: [-y - z, x + 0.398 * y, 2 + z * (x - 4)]),
}


@pytest.mark.parametrize("name", EQUATIONS)
def test_systems_follow_their_equations(name):
    system, equations = EQUATIONS[name]
    t = np.linspace(0, 2, 301)
    expected = solve_ivp(lambda _, x: equations(*x), (0, 2), system.start, "DOP853", t, rtol=1e-12, atol=1e-12).y.T
    assert_allclose(system.integrate(system.start, t), expected, atol=2e-3)
    assert_allclose(system.integrate(system.start, t, tolerance=1e-11), expected, atol=1e-7)


def test_a_rotation_on_a_triangulation_follows_the_closed_form(rng):
    points = rng.uniform(-2, 2, (300, 2))
    t = 1.7e9 + np.linspace(0, 10, 500)
    path = pc.DelaunayField(points, points @ [[0, 1], [-1, 0]]).integrate([1, 0], t)
    assert_allclose(path, np.column_stack([np.cos(t - t[0]), np.sin(t - t[0])]), atol=2e-5)


def test_an_ensemble_equals_its_members_on_any_thread_count(lorenz):
    starts, t = lorenz.simulate(200, dt=0.3), np.linspace(0, 3, 20)
    together = lorenz.integrate(starts, t, threads=3)
    assert_array_equal(together, lorenz.integrate(starts, t, threads=1))
    assert_allclose(together, [lorenz.integrate(start, t) for start in starts], atol=1e-8)


def test_blowing_up_is_an_error_not_a_hang():
    with pytest.raises(pc.InputError, match=r"blows up before t = 1\.5"):
        function_field(np.square, np.zeros(1), np.ones(1)).integrate([1.0], [0, 0.5, 1.5])


def test_times_must_increase(lorenz):
    with pytest.raises(pc.InputError, match="increasing"):
        lorenz.integrate(lorenz.start, [0, 2, 1])


def test_noise_leaves_the_simulated_path_alone(lorenz):
    assert (lorenz.simulate(5000, noise=0.5, seed=3) - lorenz.simulate(5000, seed=3)).std() == pytest.approx(0.5, 0.03)
