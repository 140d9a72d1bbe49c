"""Methods written outside the package, from the exported protocols alone."""

import pickle

import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter


class FirstOrder:
    """x[n + 1] = gain x[n] + noise, for each variable. It can neither denoise nor give a field."""

    def fit(self, training):
        now = np.concatenate([run[:-1] for run in training.filled()])
        later = np.concatenate([run[1:] for run in training.filled()])
        gain = (now * later).sum(axis=0) / (now**2).sum(axis=0)
        return FirstOrderPredictor(gain, (later - gain * now).std(axis=0))


class FirstOrderPredictor:
    shortest_past, memory = 1, 10

    def __init__(self, gain, step_sd):
        self.gain, self.step_sd, self.noise_sd = gain, step_sd, np.zeros_like(gain)

    def forecast(self, query):
        return query.past.filled()[-1] * self.gain ** np.arange(1, query.steps + 1)[:, None]

    def members(self, query, count, spread, rng):
        errors = spread * self.step_sd * rng.standard_normal((count, query.steps, len(self.gain)))
        for step in range(1, query.steps):
            errors[:, step] += self.gain * errors[:, step - 1]
        return self.forecast(query) + errors

    def refit(self, training):
        return FirstOrder().fit(training)

    def describe(self, training):
        return {"method": "first order", "gain": round(float(self.gain[0]), 1)}


class Rotation:
    """A sine and a cosine of known period, with both optional protocols."""

    def __init__(self, period):
        self.turn = 2 * np.pi / period

    def fit(self, training):
        x = training.filled()[0]
        return RotationPredictor(self.turn * np.sign(np.sum(x[:-1, 0] * x[1:, 1] - x[:-1, 1] * x[1:, 0])))


class RotationPredictor(FirstOrderPredictor):
    def __init__(self, turn):
        super().__init__(np.ones(2), np.zeros(2))
        corners = np.array([[-3.0, -3], [-3, 3], [3, -3], [3, 3]])
        self.field = pc.DelaunayField(corners, corners @ [[0, turn], [-turn, 0]])

    def denoise(self, segment):
        return np.sqrt(2) * segment.values / np.linalg.norm(segment.values, axis=1, keepdims=True)

    def field_state(self, past):
        extent = np.tile([-1.5, 1.5], (2, 1))
        return pc.FieldState(field=self.field, state=past.values[-1], coordinates=[(0, 0), (1, 0)], extent=extent)


@pytest.fixture
def record(rng):
    return 100 + 5 * lfilter([1], [1, -0.8], rng.standard_normal(6000))


def test_it_is_fitted_forecast_updated_and_described_in_the_datas_units(record):
    model = pc.fit(record[:-100], method=FirstOrder()).update(record[-100:], refit=True)
    forecast = model.forecast(10)
    assert_allclose(forecast.values, 100 + (record[-1] - 100) * 0.8 ** np.arange(1, 11), atol=1.5)
    assert model.describe()["gain"] == "0.8"
    # Nothing says that it is nonlinear, so it is not said to have lost.
    assert forecast.verdict == ""
    assert_array_equal(pickle.loads(pickle.dumps(model)).forecast(10).members, forecast.members)


def test_it_is_backtested_and_scores_as_the_closed_form_says(record):
    found = pc.backtest(record, 5, origins=300, fits=2, method=FirstOrder(), model=np.zeros_like)
    assert_allclose(found.error, 5 * np.sqrt(np.cumsum(0.64 ** np.arange(5))), rtol=0.15)
    assert found.coverage.mean() == pytest.approx(0.9, abs=0.07)
    # With nothing to denoise it, equations start from the last measurement.
    assert_allclose(found.baselines["model"], found.baselines["persistence"])


def test_what_it_lacks_is_named_or_made_up_for(lorenz, tmp_path):
    record = lorenz.simulate(500, noise=0.1)
    model = pc.fit(record, method=FirstOrder())
    with pytest.raises(pc.InputError, match="FirstOrderPredictor has no denoise"):
        model.filter(record)
    with pytest.raises(pc.InputError, match="FirstOrder cannot be saved"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())
    assert "Flow was fitted" in repr(model.density(3))


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("forecast", lambda path: path[:, :1]),
        ("forecast", lambda path: path[1:]),
        ("forecast", np.ndarray.tolist),
        ("members", lambda paths: paths.swapaxes(0, 1)),
    ],
)
def test_an_answer_of_the_wrong_shape_is_named(name, spoil, lorenz, monkeypatch):
    working = getattr(FirstOrderPredictor, name)
    monkeypatch.setattr(FirstOrderPredictor, name, lambda *arguments: spoil(working(*arguments)))
    with pytest.raises(pc.InputError, match=rf"FirstOrderPredictor\.{name} must give an array of shape"):
        pc.fit(lorenz.simulate(100), method=FirstOrder())


def test_the_optional_protocols_are_used_in_the_datas_units():
    phase = 2 * np.pi * np.arange(420) / 40
    circle = np.column_stack([10 + 3 * np.cos(phase), -200 * np.sin(phase)])
    model = pc.fit(circle[:400], dt=0.5, method=Rotation(period=40))
    assert_allclose(model.filter([10, 0] + 1.2 * (circle - [10, 0])), circle, atol=1e-5)
    assert_allclose(model.field([13, 0]), [0, -200 * 2 * np.pi / 20], atol=1e-5)
    assert_allclose(model.density(20).trajectory, circle[400:], atol=0.01)
