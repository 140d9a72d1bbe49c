"""Flow, DelayMap, Linear and Auto, on records whose future is known."""

import re

import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.signal import lfilter
from seeds import median_over_seeds


def lasts(model, record, truth, origins, steps):
    """The median number of steps for which forecasts from later parts of the record stay right."""
    scale = truth.std(axis=0)
    forecasts = ((model.forecast(steps, history=record[:end]), truth[end : end + steps]) for end in origins)
    return np.median([pc.metrics.valid_time(forecast, future, scale=scale) for forecast, future in forecasts])


def noisy(truth, level, rng):
    return truth + level * truth.std(axis=0) * rng.standard_normal(truth.shape)


def logistic(_):
    x = [0.3]
    while len(x) < 3600:
        x.append(3.9 * x[-1] * (1 - x[-1]))
    return np.array(x)


def mackey_glass(_):
    x = [1.2] * 171
    while len(x) < 113_000:
        x.append(x[-1] + 0.1 * (0.2 * x[-171] / (1 + x[-171] ** 10) - 0.1 * x[-1]))
    return np.array(x[5000::30])


def lorenz_96(_):
    def velocity(_, x):
        return (np.roll(x, -1) - np.roll(x, 2)) * np.roll(x, 1) - x + 8

    return solve_ivp(
        velocity, (0, 200), np.sin(np.arange(10)), t_eval=20 + 0.05 * np.arange(3600), rtol=1e-8, atol=1e-8
    ).y.T


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize(
    "system",
    [lambda henon: henon[:3600], logistic, mackey_glass, lorenz_96],
    ids=["henon", "logistic", "mackey-glass", "lorenz-96"],
)
@pytest.mark.slow
def test_far_better_than_linear(system, noise, henon):
    whole = system(henon)

    def steps_right(seed):
        truth = whole[300 * seed :]
        record = noisy(truth, noise, np.random.default_rng(seed))
        models = (pc.fit(record[:2000], method=method) for method in ("auto", "linear"))
        return [lasts(model, record, truth, range(2000, 2700, 50), 300) for model in models]

    ours, linear = median_over_seeds(steps_right, 3)
    assert ours >= max(4 * linear, 5)


@pytest.mark.slow
def test_the_papers_lorenz_case(lorenz_case):
    def error(values, truth):
        return pc.metrics.weighted_error(values, truth[1104:, 0], dt=0.01, lyapunov_time=1.104)

    cases = [lorenz_case(seed) for seed in range(120)]
    assert np.median([error(pc.forecast(y, 500).values[:, 0], truth) for y, truth in cases]) <= 0.5
    assert np.median([error(pc.forecast(y[:, 0], 500).values, truth) for y, truth in cases[:15]]) <= 3.2


LORENZ_TERMS = {("a", "a"): -10, ("a", "b"): 10, ("b", "a"): 28, ("b", "b"): -1, ("b", "a c"): -0.1}
LORENZ_TERMS |= {("c", "c"): -8 / 3, ("c", "a b"): 10}


def printed_terms(model):
    return {
        (line[1], term.strip()): float(sign.replace("−", "-") + size)
        for line in model.describe().get("equations", "").splitlines()
        for sign, size, term in re.findall(r"([−+]?) ?(\d[\d.e+-]*)([ abc²³]*)", line)
    }


@pytest.mark.parametrize(
    ("noise", "records", "share"), [(0, 6, 1), pytest.param(0.1, 96, 5 / 6, marks=pytest.mark.slow)]
)
def test_prints_the_equations_in_the_users_names_and_units(noise, records, share, lorenz):
    exact = 0
    for seed in range(records):
        record = lorenz.simulate(3000, noise=noise, seed=seed) * [1, 1, 10]
        if found := printed_terms(pc.fit(pc.Recording.from_runs([record], dt=0.01, names="abc"))):
            assert_allclose([found[term] for term in LORENZ_TERMS], list(LORENZ_TERMS.values()), rtol=0.03)
        exact += found.keys() == LORENZ_TERMS.keys()
    # Noise now and then makes a small term look real, or a model that prints nothing look as good.
    assert exact >= share * records


def test_the_equations_and_the_reason_are_data(lorenz):
    model = pc.fit(lorenz.simulate(3000)[:, ::-1], dt=0.01)
    described, states = model.predictor.describe(model.training), lorenz.simulate(20, dt=0.3)
    equations, reason = described["equations"], described["why"]
    monomials = (states[:, None, ::-1] ** equations.powers).prod(axis=2)
    assert_allclose(monomials @ equations.coefficients.T, lorenz(states)[:, ::-1], atol=0.05)
    assert (reason.leader, reason.ground) == ("Flow", "leaves-only-noise")
    assert dict(reason.leads)["Linear"] > 0


def with_gaps(y, rng):
    y = np.where(rng.random(y.shape) < 0.1, np.nan, y)
    y[700:900] = np.nan
    return y


def with_outliers(y, rng):
    return np.where(rng.random(y.shape) < 0.01, y + 40 * rng.choice([-1, 1], y.shape), y)


def in_runs(y, _):
    return pc.Recording.from_runs([y[1200:], y[:500], y[600:1100]], dt=0.01)


@pytest.mark.parametrize("columns", [slice(None), slice(1), slice(0, 3, 2)], ids=["full", "x", "x and z"])
@pytest.mark.parametrize("spoil", [with_gaps, with_outliers, in_runs])
@pytest.mark.slow
def test_awkward_records_are_learned_from(spoil, columns, lorenz):
    def steps_right(seed):
        truth, rng = lorenz.simulate(5000, seed=seed)[:, columns], np.random.default_rng(seed)
        record = noisy(truth, 0.03, rng)
        return lasts(pc.fit(spoil(record[:2500], rng), dt=0.01), record, truth, range(2600, 4400, 150), 600)

    assert median_over_seeds(steps_right) > 200


def test_uneven_times_are_all_used(lorenz):
    def largest_error(seed):
        rng = np.random.default_rng(seed)
        t = np.cumsum(rng.uniform(0.004, 0.026, 2000))
        path = lorenz.integrate(lorenz.simulate(1, seed=seed)[0], t, tolerance=1e-10)
        forecast = pc.forecast(noisy(path, 0.01, rng), 100, t=t)
        return np.abs(forecast.values - lorenz.integrate(path[-1], np.r_[t[-1], forecast.t])[1:]).max()

    assert median_over_seeds(largest_error) < 1


@pytest.mark.slow
@pytest.mark.parametrize(("dt", "noise", "time"), [(0.002, 0.03, 3), (0.1, 0.03, 2), (0.01, 0.3, 1), (0.01, 0, 8)])
def test_any_sampling_rate_and_noise_level(dt, noise, time, lorenz):
    samples, steps = max(round(30 / dt), 1500), round(12 / dt)
    origins = np.linspace(samples, 3 * samples - steps, 12).astype(int)

    def time_right(seed):
        truth = lorenz.simulate(3 * samples, dt=dt, seed=seed)
        record = noisy(truth, noise, np.random.default_rng(seed))
        return lasts(pc.fit(record[:samples]), record, truth, origins, steps) * dt

    assert median_over_seeds(time_right) > time


def test_nonlinear_sensors_are_seen_through(lorenz):
    def gain(seed):
        truth = np.tanh((lorenz.simulate(5000, dt=0.015, seed=seed) - [0, 0, 24]) / 15)
        record = noisy(truth, 0.03, np.random.default_rng(seed))
        models = (pc.fit(record[:2000], method=pc.Flow(sensors=sensors, centres=0)) for sensors in (True, False))
        with_sensors, without = (lasts(model, record, truth, range(2100, 4400, 150), 600) for model in models)
        return with_sensors / without

    assert median_over_seeds(gain) > 1.5


def test_linear_is_least_squares(rng):
    x = lfilter([1], [1, -1.5, 0.8], rng.standard_normal(2000))
    weights = np.linalg.lstsq(np.column_stack([x[1:-1], x[:-2], np.ones(1998)]), x[2:])[0]
    assert pc.forecast(x, 1, method=pc.Linear(order=2)).values[0] == pytest.approx(
        weights @ [x[-1], x[-2], 1], rel=1e-4
    )


@pytest.mark.parametrize("poles", [[1], [1, -0.95], [1, -1.5, 0.8], [1, -1.95, 0.96]])
@pytest.mark.slow
def test_auto_is_no_worse_than_linear_on_a_linear_process(poles):
    def error_ratio(seed):
        x = lfilter([1], poles, np.random.default_rng(seed).standard_normal(2500))
        models = [pc.fit(x[:800], method=method) for method in ("auto", "linear")]
        auto, linear = (
            np.std([m.forecast(20, history=x[:end]).values - x[end : end + 20] for end in range(800, 2400, 20)])
            for m in models
        )
        return auto / linear

    assert median_over_seeds(error_ratio, 15) < 1.1


@pytest.mark.parametrize("method", ["auto", "flow", "delay-map"])
def test_a_record_that_blows_up_gives_a_forecast_near_its_range(method):
    x = 1 / (1.02 - np.linspace(0, 1, 400))
    forecast = pc.forecast(x, 2000, method=method)
    assert np.abs([forecast.values, *forecast.interval()]).max() < 2 * x.max()


def test_filtering_leaves_half_the_smoothers_error(lorenz_case):
    def error_ratio(seed):
        measured, truth = lorenz_case(seed)
        filtered, smoothed = pc.fit(measured).filter(measured), pc.smooth(measured).x
        return np.linalg.norm(filtered - truth[:1104]) / np.linalg.norm(smoothed - truth[:1104])

    assert median_over_seeds(error_ratio) <= 0.5


def test_the_laser(recordings):
    x = np.load(recordings / "santafe_laser.npy").astype(float).ravel()

    def steps_right(seed):
        """A dither within the digitiser's step stands in for another machine's rounding."""
        dither = np.random.default_rng(seed).uniform(-0.01, 0.01, 1000)
        return lasts(pc.fit(x[:1000] + dither), x, x, range(1000, 9000, 250), 400)

    assert median_over_seeds(steps_right, 3) > 60
