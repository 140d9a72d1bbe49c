import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import phasecast as pc
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from phasecast.forecasting import saving
from phasecast.methods import BY_NAME

KEPT = Path(__file__).with_name("models")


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
        assert copy.memo.calibration is not None
        assert (copy.method, repr(copy)) == (model.method, repr(model))
        assert copy.forecast(30).to_frame(quantiles=[0.1]).equals(expected)


@pytest.mark.parametrize("path", sorted(KEPT.glob("*.phasecast")), ids=lambda path: path.stem)
def test_models_of_every_format_still_open(path):
    model = pc.load(path)
    assert_allclose(model.forecast(5).values, json.loads((KEPT / "forecasts.json").read_text())[path.stem], rtol=1e-5)
    assert np.isfinite(model.update(model.recording.runs[-1][-9:], refit=True).forecast(5).interval()).all()


def test_the_kept_models_cover_every_part_of_the_present_format():
    descriptions = "".join(zipfile.Path(path, "model.json").read_text() for path in KEPT.glob(f"{saving.VERSION}-*"))
    assert [name for name in saving._PARTS if f'"type": "{name}"' not in descriptions] == []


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
    [('"version": 1', '"version": 99', "newer phasecast"), ('"seed": 0', '"seed": 1', "checksum")],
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
