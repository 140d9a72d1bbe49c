import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp
from scipy.stats import norm, wasserstein_distance
from seeds import median_over_seeds

LORENZ_BOUNDS = [(-22, 22), (-30, 30), (0, 53)]


def lorenz_equations(states):
    x, y, z = states.T
    return np.column_stack([10 * (y - x), 28 * x - x * z - y, x * y - 8 / 3 * z])


def rotation(states):
    return states @ [[0, 1], [-1, 0]]


def middles(edges):
    return (edges[1:] + edges[:-1]) / 2


@pytest.mark.parametrize("field", [pc.systems.lorenz(), lorenz_equations])
def test_matrix_equals_an_independent_construction(field):
    found = pc.ulam(field, LORENZ_BOUNDS, boxes=(7, 8, 9), samples=11, step=0.1, tolerance=1e-9)
    points = found.sample_points().reshape(-1, 3)
    moved = solve_ivp(
        lambda _, x: lorenz_equations(x.reshape(-1, 3)).ravel(), (0, 0.1), points.ravel(), rtol=1e-11, atol=1e-11
    )
    pairs = np.hstack([points, moved.y[:, -1].reshape(-1, 3)])
    counts = np.histogramdd(pairs, (7, 8, 9) * 2, LORENZ_BOUNDS * 2)[0]
    assert_allclose(found.matrix.toarray(), counts.reshape(504, 504) / 11)
    assert found.escaped.max() > 0
    assert_allclose(found.matrix @ np.ones(504) + found.escaped, 1)


@pytest.mark.parametrize("dimension", range(1, 7))
def test_a_drift_of_one_box_shifts_every_box(dimension):
    found = pc.ulam(np.ones_like, [(0, 3)] * dimension, boxes=3**dimension, samples=5, step=1)
    targets = found.grid.box_of(found.grid.centres() + 1)
    assert_array_equal(found.matrix.toarray(), targets[:, None] == np.arange(3**dimension))


def test_results_do_not_depend_on_threads(lorenz):
    x = lorenz.simulate(600, noise=0.3)
    field = pc.DelaunayField(x, lorenz(x))
    one, three = (pc.ulam(field, LORENZ_BOUNDS, boxes=2**11, step=0.05, threads=n).matrix for n in (1, 3))
    assert (one != three).nnz == 0
    one, three = (pc.density(field, x[300], 100, dt=0.01, threads=n) for n in (1, 3))
    assert_array_equal(one.marginal(), three.marginal())


def test_a_rotation_carries_a_gaussian_round():
    def start(x):
        return np.exp(-((x - [1, 0]) ** 2).sum(axis=1) / (2 * 0.1**2))

    found = pc.density(rotation, start, 100, dt=0.05, bounds=[(-2, 2)] * 2, boxes=2**18, step=30)
    centre = np.column_stack([np.cos(found.t), np.sin(found.t)])
    for q in (0.1, 0.5, 0.9):
        assert_allclose(found.quantile(q), centre + 0.1 * norm.ppf(q), atol=0.01)
    assert_allclose(found.probability(lambda x: x[..., 0] > 0), norm.cdf(centre[:, 0] / 0.1), atol=0.02)
    assert np.ptp(found.entropy) < 0.02


def test_a_contraction_shrinks_a_density_and_its_entropy():
    found = pc.density(
        np.negative, np.linspace(0.5, 1.5, 50_000)[:, None], 20, dt=0.1, bounds=(0, 2), boxes=4096, step=5
    )
    assert_allclose(found.interval(0.8), np.outer([0.6, 1.4], np.exp(-found.t)), atol=0.004)
    assert_allclose(found.entropy, np.log(2048) - found.t, atol=0.02)


def test_mass_that_leaves_is_reported_and_never_renormalised():
    found = pc.density(np.ones_like, np.linspace(0, 0.999, 5000)[:, None], 15, dt=0.1, bounds=(0, 1), boxes=100, step=4)
    assert_allclose(found.escaped, np.minimum(found.t, 1), atol=0.005)
    assert_allclose(found.marginal().sum(axis=1) + found.escaped + found.dropped, 1)
    assert [edge[-1] for edge in found.interval()] == [0, 1]


def test_rows_on_demand_agree_with_the_whole_matrix(lorenz):
    whole, start = pc.ulam(lorenz, LORENZ_BOUNDS, boxes=2**12, step=0.1), [3, 4, 20]
    found = pc.density(lorenz, start, 60, dt=0.01, bounds=LORENZ_BOUNDS, boxes=2**12, step=10, cutoff=1e-300)
    expected = np.eye(1, 2**12, whole.grid.box_of(start))[0]
    for _ in range(6):
        expected = expected @ whole.matrix
    assert_allclose(found.marginal("z")[-1], expected.reshape(whole.grid.shape).sum(axis=(0, 1)), atol=1e-12)


def test_lorenz_density_matches_a_direct_ensemble(lorenz, rng):
    distances = []
    for start in lorenz.simulate(20, dt=2.3):
        found = pc.density(lorenz, start, 221, dt=0.01)
        box = found.grid.centres(found.grid.box_of(start)) + found.grid.width * rng.uniform(-0.5, 0.5, (2000, 3))
        direct = lorenz.integrate(box, [0, 0.55, 1.1, 2.21])[:, 1:, 0]
        marginals = zip(direct.T, found.marginal("x")[[54, 109, 220]], strict=True)
        distances.append(
            [wasserstein_distance(x, middles(found.edges("x")), None, mass) / 7.9 for x, mass in marginals]
        )
    assert (np.median(distances, axis=0) < [0.1, 0.1, 0.2]).all()


def test_invariant_density_matches_a_long_trajectory(lorenz):
    found, z = pc.ulam(lorenz, LORENZ_BOUNDS, step=0.2), lorenz.simulate(100_000, dt=0.03)[:, 2]
    marginal = found.invariant_density().reshape(found.grid.shape).sum(axis=(0, 1))
    assert wasserstein_distance(z, middles(found.grid.edges(2)), None, marginal) < 0.1 * z.std()
    values, vectors = found.spectrum(3)
    assert values[0] == pytest.approx(1)
    assert_allclose(vectors @ found.matrix, values[:, None] * vectors, atol=1e-8)


def test_hyperchaotic_band_holds_the_true_trajectory():
    system = pc.systems.hyperchaotic_rossler()

    def share_held(seed):
        found = pc.density(system, system.simulate(1, seed=seed)[0], 179, dt=0.05, boxes=2**24)
        low, high = found.interval(0.9)
        return np.mean((low <= found.trajectory) & (found.trajectory <= high))

    assert median_over_seeds(share_held) > 0.9


@pytest.mark.parametrize("columns", [[2, 0, 1], [0]])
def test_a_models_density_follows_its_forecast_in_the_datas_units(columns, lorenz):
    def largest_differences(seed):
        data = 1000 + lorenz.simulate(4000, noise=0.05, seed=seed)[:, columns] * [1, 10, 100][: len(columns)]
        model = pc.fit(data, dt=0.01, method="delaunay")
        # The median tends to the forecast as the first box shrinks. From a coarse one, a noisy field scatters it.
        found, forecast = model.density(30, boxes=2**36), model.forecast(30)
        assert_array_equal(found.t, forecast.t)
        of_median = np.abs(found.quantile(0.5) - forecast.values) / data.std(axis=0)
        return of_median.max(), np.abs(found.trajectory[:, found.axis(0)] - forecast.values[:, 0]).max()

    of_median, of_trajectory = median_over_seeds(largest_differences, 7)
    assert of_median < 0.2
    assert of_trajectory < 0.1


@pytest.mark.parametrize("method", [pytest.param("auto", marks=pytest.mark.slow), "flow"])
@pytest.mark.parametrize("columns", [1, 2])
def test_the_density_of_a_partly_observed_state_holds_the_truth(method, columns, lorenz):
    held, escaped = [], []
    for seed in range(8):
        truth = lorenz.simulate(2050, seed=seed)[2000:, :columns]
        found = pc.fit(lorenz.simulate(2000, noise=0.3, seed=seed)[:, :columns], method=method).density(50)
        low, high = found.interval(0.9)
        held.append(np.mean((low <= truth) & (truth <= high)))
        escaped.append(found.escaped[-1])
    assert np.mean(escaped) < 0.1
    assert np.mean(held) > 0.85


def test_a_density_starts_as_wide_as_the_filter_is_unsure(lorenz):
    """On a fine grid, one step ahead, the marginals have the spread of the filter's own prediction."""

    def spread_ratios(seed):
        record = lorenz.simulate(1500, noise=1.0, seed=seed)
        model = pc.fit(record, method=pc.Flow(degree=2, sensors=False))
        kalman, past = model.predictor.predictors[0].estimate.kalman, model.training.segments[-1]
        unmeasured = pc.Segment(np.vstack([past.values, np.full(3, np.nan)]), np.arange(1501.0))
        now, ahead = (kalman.run(kalman.input_of(rows)) for rows in (past, unmeasured))
        standardisation = model.training.standardisation
        expected = np.sqrt(ahead.covariance.diagonal())[standardisation.columns.argsort()] * record.std(axis=0)
        ends = np.sort(standardisation.inverse(np.array([now.state, ahead.state])), axis=0)
        found = model.density(1, bounds=ends.T + 6 * np.outer(expected, [-1, 1]), boxes=(500, 500, 500))
        return (found.quantile(norm.cdf(1)) - found.quantile(norm.cdf(-1)))[0] / 2 / expected

    assert_allclose(median_over_seeds(spread_ratios), 1, atol=0.1)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_a_models_density_does_not_depend_on_the_units(unit, lorenz):
    record, method = lorenz.simulate(600, dt=0.02, noise=1.0), pc.Flow(degree=2, sensors=False)
    plain, scaled = (pc.fit(data, method=method).density(3, boxes=2**27) for data in (record, unit * record))
    assert_allclose(np.array(scaled.interval()) / unit, plain.interval(), atol=0.01)


def test_after_a_long_gap_a_density_starts_wide_but_near_the_attractor(lorenz):
    def width_and_reach(seed):
        record = lorenz.simulate(1000, dt=0.02, noise=0.3, seed=seed)
        found = pc.fit(record).density(1, history=np.vstack([record, np.full((600, 3), np.nan)]))
        low, high = found.interval()
        extent = np.ptp(record, axis=0)
        return ((high - low) / extent).max(), (np.ptp(found.grid.bounds, axis=1) / extent).max()

    width, reach = median_over_seeds(width_and_reach)
    assert width > 0.3
    assert reach < 1.3


def test_a_model_with_no_field_fits_one_and_says_so(lorenz):
    assert "Delaunay was fitted" in repr(pc.fit(lorenz.simulate(1000)[:, 0], method="analogue").density(10))


def test_too_much_memory_is_refused_with_the_setting_to_lower(lorenz):
    with pytest.raises(pc.LimitError, match="Lower boxes"):
        pc.ulam(lorenz, LORENZ_BOUNDS, boxes=2**30, step=0.1)
    with pytest.raises(pc.LimitError, match="samples"):
        pc.density(lorenz, lorenz.start, 100, dt=0.01, samples=5000)
