import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from seeds import median_over_seeds


@pytest.fixture(scope="module")
def record(lorenz):
    return lorenz.simulate(2400, dt=0.02, noise=0.3)


@pytest.mark.slow
def test_origins_never_see_the_future(record, rng):
    altered = record.copy()
    altered[1700:] = 50 * rng.standard_normal((700, 3))
    before, after = (pc.backtest(data, 30, origins=8, fits=2, method="flow") for data in (record, altered))
    early = before.origins < 1700
    assert 0 < early.sum() < 8
    assert_array_equal(before.forecasts[early], after.forecasts[early])


def test_scores_are_what_they_say():
    def scores(seed):
        x = 5 + 3 * np.random.default_rng(seed).standard_normal(4000)
        found = pc.backtest(x, 3, origins=400, fits=1, method="linear")
        rows, observed = found.origins.astype(int)[:, None], found.observed[..., 0]
        assert_array_equal(observed, x[rows + np.arange(1, 4)])
        assert_allclose(found.baselines["persistence"], np.sqrt(np.mean((x[rows] - observed) ** 2, axis=0)))
        assert found.verdict.startswith("not predictable")
        return found.error, found.crps, found.baseline_crps["mean"], found.coverage

    error, *crps, coverage = median_over_seeds(scores)
    assert_allclose(error, 3, rtol=0.1)
    assert_allclose(crps, 3 / np.sqrt(np.pi), rtol=0.1)
    assert_allclose(coverage, 0.9, atol=0.05)


@pytest.mark.slow
def test_the_true_equations_score_well_and_wrong_ones_badly(lorenz):
    def ratios(seed):
        record = lorenz.simulate(2400, dt=0.02, noise=0.3, seed=seed)
        true, wrong = (pc.backtest(record, 50, dt=0.02, fits=1, model=pc.systems.lorenz(epsilon=e)) for e in (0, 0.3))
        ours = 1.2 * true.error.mean()
        return true.baselines["model"].mean() / ours, ours / wrong.baselines["model"].mean(), true.verdict != ""

    true_over_ours, ours_over_wrong, warned = median_over_seeds(ratios, 9)
    assert true_over_ours < 1
    assert ours_over_wrong < 0.2
    assert not warned


def test_equations_that_blow_up_still_get_a_score(record):
    assert np.isfinite(pc.backtest(record, 50, fits=1, model=np.exp).baselines["model"]).all()


@pytest.mark.slow
def test_partly_observed_lorenz_gets_no_warning(lorenz):
    def warned(seed):
        return pc.backtest(lorenz.simulate(2400, dt=0.02, noise=0.3, seed=seed)[:, 0], 100, fits=1).verdict != ""

    assert not median_over_seeds(warned)


@pytest.mark.parametrize(
    ("make", "verdict"),
    [
        (lambda x, noise: lfilter([1], [1, -1.5, 0.8], noise), "no better than linear"),
        (lambda x, noise: x[:21], "too short"),
        (lambda x, noise: x * np.exp(-np.linspace(0, 2, len(x))), "drifting"),
        (lambda x, noise: x + np.linspace(0, 60, len(x)), "drifting"),
        (lambda x, noise: x + np.clip(np.arange(len(x)) - len(x) + 10, 0, None) * 5, "starting outside the range seen"),
    ],
)
@pytest.mark.slow
def test_verdicts(make, verdict, lorenz):
    def given(seed):
        x = lorenz.simulate(1500, dt=0.02, noise=0.3, seed=seed)[:, 0]
        data = make(x, np.random.default_rng(seed).standard_normal(1500))
        return verdict in pc.backtest(data, 10, fits=1).verdict, verdict in pc.forecast(data, 10).verdict

    assert median_over_seeds(given, 3).all()


def test_a_verdict_is_data_whatever_the_variable_is_called(rng):
    name = "a; b: c"
    rising = pc.Recording.from_runs([np.linspace(0, 8, 600) + rng.standard_normal(600)], names=[name])
    result = pc.backtest(rising, 3, fits=1, method="linear")
    drift = next(finding for finding in result.findings if finding.kind == "drifting")
    assert (drift.variable, drift.measure, drift.rises) == (name, "level", True)
    assert "b" not in result.plot().legends[0].get_title().get_text().split(", ")


@pytest.mark.parametrize(
    ("name", "options", "steps"),
    [
        ("laser.dat", {}, 50),
        ("Chua_ai0_6_10.dat", {}, 10),
        ("nino34.long.data", {}, 24),
        ("SN_m_tot_V2.0.csv", {"columns": 4}, 60),
    ],
)
@pytest.mark.slow
def test_bands_hold_on_real_recordings(name, options, steps, recordings):
    recording = pc.read(recordings / name, **options).part(0, slice(10_000))
    assert 0.82 <= pc.backtest(recording, steps, origins=100, fits=2).coverage.mean() <= 0.97


@pytest.mark.parametrize("gap", [slice(200, 330), slice(310), slice(400, 430)])
def test_a_gap_does_not_stop_a_backtest(gap, record):
    x = record[:600, 0].copy()
    x[gap] = np.nan
    assert np.isfinite(pc.backtest(x, 10, origins=60, fits=2, method="linear").error).all()


def test_a_column_that_comes_to_life_late_is_scored(record):
    x = record[:600].copy()
    x[:380, 2] = 0
    assert np.isfinite(pc.backtest(x, 10, method="linear").error).all()


def test_persistence_holds_each_sensors_last_value_when_they_take_turns(record):
    turns = np.where(np.arange(500)[:, None] % 2 == [0, 1, 0], record[:500], np.nan)
    found = pc.backtest(turns, 2, origins=40, fits=1, method="linear")
    last = np.array([np.nanmax(turns[row - 1 : row + 1], axis=0) for row in found.origins.astype(int)])
    assert_allclose(found.baselines["persistence"], np.sqrt(np.nanmean((last[:, None] - found.observed) ** 2, axis=0)))
