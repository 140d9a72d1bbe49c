"""The choices and invariants of Krakovská et al., against published values and closed forms."""

import numpy as np
import phasecast as pc
import pytest
import sympy
from numpy.testing import assert_allclose
from seeds import median_over_seeds


@pytest.fixture(scope="module")
def rossler_record():
    return pc.systems.rossler().simulate(100_000)


@pytest.mark.slow
@pytest.mark.parametrize(("column", "window"), [(0, 140), (1, 156), (2, 330)])
def test_rosslers_best_windows(column, window):
    def best_window(seed):
        return pc.ffnn_map(pc.systems.rossler().simulate(100_000, seed=seed)[:, column]).window

    assert median_over_seeds(best_window) == pytest.approx(window, rel=0.2)


@pytest.mark.slow
def test_lorenzs_best_window_and_dimension(lorenz):
    def choices(seed):
        found = pc.ffnn_map(lorenz.simulate(100_000, dt=0.005, seed=seed)[:, 0])
        return found.window, found.best.dimension, found.lowest(16).dimension

    window, *dimensions = median_over_seeds(choices, 9)
    assert 45 <= window <= 95
    assert dimensions == [3, 5]


def test_rosslers_z_ranks_last(rossler_record):
    ranking = pc.rank_variables(pc.Recording.from_runs([rossler_record], names="xyz"), combine=2)
    assert ranking.names == ["y", "x", "z"]
    assert len(ranking) == 6


@pytest.mark.parametrize("columns", [slice(None), 0], ids=["full", "x"])
def test_invariants_of_lorenz(columns, lorenz):
    def invariants(seed):
        data = lorenz.simulate(100_000, dt=0.005, seed=seed)[:, columns]
        return pc.correlation_dimension(data).value, pc.lyapunov(data, dt=0.005).value

    dimension, exponent = median_over_seeds(invariants)
    assert dimension == pytest.approx(2.05, abs=0.07)
    assert exponent == pytest.approx(0.906, rel=0.15)


def test_invariants_of_henon(henon):
    assert pc.correlation_dimension(henon).value == pytest.approx(1.22, abs=0.05)
    assert pc.lyapunov(henon).value == pytest.approx(0.42, rel=0.1)
    assert pc.select_embedding(henon).embedding == pc.Embedding(dimension=2, delay=1)


def test_dimension_map_of_a_torus():
    t = np.arange(20_000)
    found = pc.dimension_map(np.sin(t / 7) + np.sin(t / 7 * 2**0.5), delays=[8, 11], dimensions=[1, 4, 5])
    assert np.isnan(found.values[0]).all()
    assert found.value == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("samples", [500, 5000])
def test_white_noise_gets_no_dimension(samples, rng):
    noise = rng.standard_normal(samples)
    assert pc.ffnn_map(noise, delays=range(1, 9)).best is None
    assert pc.kennel(noise).dimension is pc.cao(noise).dimension is None
    assert pc.correlation_dimension(noise).value is pc.correlation_dimension(noise, dimension=2).value is None
    assert pc.lyapunov(noise).value is None
    for purpose in ("unfolding", "prediction", "dimension"):
        assert pc.select_embedding(noise, purpose=purpose).dimension is None


@pytest.mark.parametrize("dt", [0.002, 0.01, 0.04])
@pytest.mark.parametrize("noise", [0, 0.02, 0.1])
def test_selection_holds_up_under_noise_at_any_sampling_rate(noise, dt, lorenz):
    x = lorenz.simulate(round(150 / dt), dt=dt, noise=7.9 * noise)[:, 0]
    for purpose in ("unfolding", "prediction"):
        choice = pc.select_embedding(x, purpose=purpose)
        assert 3 <= choice.dimension <= 5
        assert 0.03 < (choice.dimension - 1) * choice.delay * dt < 1.0


def test_an_exact_sine_unfolds_in_two_dimensions():
    sine = np.sin(2 * np.pi * np.arange(3000) / 50)
    assert pc.select_embedding(sine).dimension == pc.kennel(sine, delay=12).dimension == 2


def test_autocorrelation_is_the_direct_sum_within_runs(rng):
    runs = [rng.standard_normal(size).cumsum() for size in (3000, 20, 700)]
    centred = [run - np.concatenate(runs).mean() for run in runs]
    sums = np.array([sum(run[lag:] @ run[: max(len(run) - lag, 0)] for run in centred) for lag in range(41)])
    assert_allclose(pc.autocorrelation(pc.Recording.from_runs(runs), max_delay=40).values, sums / sums[0])


def test_mutual_information_of_a_gaussian_process(rng):
    x = np.convolve(rng.standard_normal(200_000), np.ones(4), "valid")
    correlation = np.array([0.75, 0.5, 0.25, 0])
    assert_allclose(pc.mutual_information(x, max_delay=4).values[1:], -np.log(1 - correlation**2) / 2, atol=0.015)


def test_classical_delays_are_a_quarter_cycle(rossler_record):
    for method in (pc.autocorrelation, pc.mutual_information):
        assert method(rossler_record[:, 1]).delay == pytest.approx(77, rel=0.1)


def test_a_theiler_window_that_leaves_nothing_names_both_numbers(henon):
    with pytest.raises(pc.InputError, match=r"500 .* 199 "):
        pc.ffnn_map(henon[:200], theiler=500)


def test_a_huge_map_is_refused(henon):
    with pytest.raises(pc.LimitError, match="delays"):
        pc.ffnn_map(henon, delays=range(1, 10**12))


def test_observability_determinants():
    x, y, z, a, b, c = sympy.symbols("x y z a b c")
    rossler = pc.observability({x: -y - z, y: x + a * y, z: b + z * (x - c)})
    lorenz = pc.observability([a * (y - x), b * x - y - x * z, x * y - c * z], [x, y, z])
    for found, expected in zip([*rossler.values(), lorenz["x"]], [x - a - c, 1, z**2, a**2 * x], strict=True):
        assert sympy.expand(found.determinant**2 - expected**2) == 0
    assert_allclose([found.coefficient for found in rossler.values()], [5 / 6 + 1 / 36, 1, 1 / 3 + 2 / 9])
    assert pc.observability({x: -x, y: x - y})["x"].coefficient == 0
