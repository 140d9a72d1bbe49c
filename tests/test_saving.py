import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from phasecast.methods import BY_NAME

KEPT = Path(__file__).with_name("models")
every_kept_model = pytest.mark.parametrize("path", sorted(KEPT.glob("*.phasecast")), ids=lambda path: path.stem)


@pytest.fixture(scope="module")
def frame(lorenz):
    return pd.DataFrame(
        lorenz.simulate(400, dt=0.03, noise=0.2)[:, :2], pd.date_range("1990", periods=400, freq="MS"), ["a", "b"]
    )


@pytest.fixture
def saved(frame, tmp_path):
    pc.fit(frame, method="linear").save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("method", BY_NAME)
def test_a_loaded_or_unpickled_model_forecasts_the_same(method, frame, tmp_path):
    model = pc.fit(frame[:390], method=method, seed=3).update(frame[390:])
    expected = model.forecast(30).to_frame(quantiles=[0.1])
    model.save(tmp_path / "model")
    for copy in (pc.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert copy.memo.calibration or copy.predictor.calibration
        assert (copy.method, repr(copy)) == (model.method, repr(model))
        assert copy.forecast(30).to_frame(quantiles=[0.1]).equals(expected)


def as_format_1_forecast(model, steps):
    """The mean of the middle 40% of its predictors' paths, by weight."""
    standardisation, predictor = model.training.standardisation, model.predictor
    query = pc.Query(standardisation.apply(model.forecast(1).outlook.query.past), steps)
    paths = np.array([own.forecast(query) for own in getattr(predictor, "predictors", [predictor])])
    order = paths.argsort(axis=0)
    sums = np.cumsum(getattr(predictor, "shares", np.ones(1))[order], axis=0).clip(0.3, 0.7)
    middle = (np.diff(sums, axis=0, prepend=0.3) / 0.4 * np.take_along_axis(paths, order, axis=0)).sum(axis=0)
    return model.recording.shaped(standardisation.inverse(middle))


@every_kept_model
def test_models_of_format_1_keep_what_they_learned_and_are_calibrated_afresh(path):
    """The expected numbers and text came from the release that wrote each file."""
    model, report = pc.load(path), json.loads((KEPT / "reports.json").read_text())[path.stem]
    assert model.memo.calibration is None
    forecast, before = model.forecast(5), json.loads((KEPT / "forecasts.json").read_text())[path.stem]
    low, high = forecast.interval()
    if not hasattr(model.predictor, "predictors"):
        assert_allclose(forecast.values, before, rtol=1e-5)
    elif '"averaged": true' not in zipfile.Path(path, "model.json").read_text():
        assert_allclose(as_format_1_forecast(model, 5), before, rtol=1e-5)
    # The median may differ from the old statistic, but not by more than the forecast's own doubt.
    assert (np.abs(forecast.values - before) <= (high - low) / 2 + 1e-5).all()
    assert model.describe() == report["description"]
    assert str(forecast.to_frame().index[-1]) == report["last_time"]


@every_kept_model
def test_models_of_every_format_can_be_saved_again_and_refitted(path, tmp_path):
    model = pc.load(path)
    model.save(tmp_path / "model")
    copy = pc.load(tmp_path / "model")
    assert (copy.method, repr(copy), copy.seed, copy.threads) == (model.method, repr(model), model.seed, model.threads)
    assert_array_equal(copy.forecast(5).values, model.forecast(5).values)
    refitted = copy.update(copy.recording.runs[-1][-9:], refit=True)
    assert np.isfinite(refitted.forecast(5).interval()).all()


def test_a_field_that_was_fitted_for_a_density_is_kept(tmp_path):
    model = pc.load(KEPT / "1-stand-in.phasecast")
    assert model.memo.field_predictor is not None
    model.save(tmp_path / "model")
    assert_array_equal(pc.load(tmp_path / "model").memo.field_predictor.points, model.memo.field_predictor.points)


@pytest.mark.parametrize(
    ("given", "loaded"),
    [
        (pc.Linear(order=3.0), pc.Linear(order=3)),
        (pc.Flow(degree=np.int64(1), hidden=0, sensors=0), pc.Flow(degree=1, hidden=0, sensors=False)),
        (pc.Delaunay(mu=np.array([5, 7]), order=np.int8(2)), pc.Delaunay(mu=(5, 7), order=2)),
        (pc.Delaunay(mu=np.float32(2)), pc.Delaunay(mu=2)),
        (pc.Analogue(embedding=pc.Embedding(delays=[[0, 2], [0]])),) * 2,
    ],
)
def test_settings_are_saved_in_whatever_type_they_came(given, loaded, frame, tmp_path):
    pc.fit(frame, method=given).save(tmp_path / "model")
    assert pc.load(tmp_path / "model").method == loaded


def test_a_chosen_embedding_is_saved_as_the_embedding(frame, tmp_path):
    choice = pc.select_embedding(frame["a"], purpose="prediction")
    pc.fit(frame["a"], method=pc.Analogue(embedding=choice)).save(tmp_path / "model")
    assert pc.load(tmp_path / "model").method.embedding == choice.embedding


def test_a_damaged_file_is_refused_or_unharmed(saved, rng):
    whole, expected = saved.read_bytes(), pc.load(saved).forecast(5).values
    for place in rng.integers(len(whole), size=150):
        saved.write_bytes(whole[:place])
        with pytest.raises(pc.InputError, match="cut short or altered"):
            pc.load(saved)
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        try:
            values = pc.load(saved).forecast(5).values
        except pc.InputError:
            continue
        assert_array_equal(values, expected)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [('"version": 2', '"version": 99', "newer phasecast"), ('"seed": 0', '"seed": 1', "checksum")],
)
def test_an_edited_or_newer_file_is_refused(old, new, message, saved, tmp_path):
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(tmp_path / "edited", "w") as target:
        target.comment = source.comment
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old.encode(), new.encode()))
    with pytest.raises(pc.InputError, match=message):
        pc.load(tmp_path / "edited")


def test_a_failed_save_leaves_the_earlier_file(saved, monkeypatch):
    model, before = pc.load(saved), saved.read_bytes()

    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(zipfile.ZipFile, "writestr", fail)
    with pytest.raises(pc.InputError, match="No space"):
        model.save(saved)
    assert saved.read_bytes() == before


def test_a_model_whose_last_run_is_too_short_to_forecast_still_opens(frame, tmp_path):
    pc.fit(pc.Recording.from_runs([frame.to_numpy(), frame.to_numpy()[:2]]), method="linear").save(tmp_path / "model")
    assert np.isfinite(pc.load(tmp_path / "model").forecast(3, run=0).values).all()
