"""The present format, as another program would read it: with zipfile, json and docs/model-file.md alone."""

import dataclasses
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import phasecast as pc
import pytest
import rigs
from numpy.testing import assert_allclose
from phasecast.storage import archive, codecs, schema

ROOT = Path(__file__).parents[1]


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


def read(path):
    with zipfile.ZipFile(path) as file:

        def with_array(found):
            if "entry" not in found:
                return found
            dtype = np.dtype(found["type"]).newbyteorder("<")
            return np.frombuffer(file.read(found["entry"]), dtype).reshape(found["shape"])

        return json.loads(file.read("model.json"), object_hook=with_array, parse_constant=refuse)["model"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory, lorenz):
    """Every kept model, and some fresh ones, in the present format."""
    folder = tmp_path_factory.mktemp("models")
    for path in (ROOT / "tests" / "models").glob("*.phasecast"):
        pc.load(path).save(folder / path.stem)
    pc.fit(lorenz.simulate(400, noise=0.1)).save(folder / "fresh")
    rng = np.random.default_rng(0)
    counts = rng.poisson(20 + 10 * np.sin(np.arange(300) / 2))
    pc.fit(counts, method="direct", seasons=[4 * np.pi], bounds={0: (0, None)}).save(folder / "direct")
    sensors = lorenz.simulate(400, dt=0.03) @ rng.standard_normal((3, 8)) + 0.1 * rng.standard_normal((400, 8))
    pc.fit(sensors).save(folder / "sensors")
    pc.fit(counts).save(folder / "mixture")
    pc.fit(rigs.delayed(0, 600), inputs="u", method=pc.StateSpace(order=2), seasons=[20]).save(folder / "rig")
    pc.fit(rigs.saturating(0, 300), inputs="u", method="direct").save(folder / "response")
    rotor = rigs.pendulum(0, 800)[["u", "angle"]]
    pc.fit(rotor, inputs="u", angles=["angle"], method=pc.DelayMap(window=4, centres=10)).save(folder / "rotor")
    return {path.name: path for path in folder.iterdir()}


def parts_of(codec, found):
    """Every codec that this one is made of, by identity."""
    if id(codec) not in found:
        found[id(codec)] = codec
        inner = [*getattr(codec, "entries", {}).values(), *getattr(codec, "kinds", {}).values()]
        for part in filter(None, [*inner, getattr(codec, "inner", None)]):
            parts_of(part, found)
    return list(found.values())


PARTS = parts_of(schema.MODEL, {})
KINDS = {kind for part in PARTS for kind in getattr(part, "kinds", ())}
KEYS = {key for part in PARTS for key in getattr(part, "entries", ())}


def texts(saved):
    return [zipfile.Path(path, "model.json").read_text() for path in saved.values()]


def test_the_manual_has_every_kind_and_key():
    documented = set(re.findall(r"`([\w-]+)`", (ROOT / "docs" / "model-file.md").read_text("utf-8")))
    assert (KINDS | KEYS) - documented == set()


def test_the_kept_models_have_every_kind_and_key(saved):
    used = set(re.findall(r'"([\w-]+)"', " ".join(texts(saved))))
    assert (KINDS | KEYS) - used == set()


def test_no_attribute_is_left_out_of_the_file():
    for record in (part for part in PARTS if isinstance(part, codecs.Record)):
        assert set(record.names) == {field.name for field in dataclasses.fields(record.type)}


def test_a_file_is_strict_json_and_names_no_private_class(saved):
    sources = "".join(path.read_text("utf-8") for path in (ROOT / "python").rglob("*.py"))
    private = set(re.findall(r"^class (\w+)", sources, re.MULTILINE)) - set(pc.__all__)
    for text in texts(saved):
        json.loads(text, parse_constant=refuse)
        assert private & set(re.findall(r"\w+", text)) == set()


@pytest.mark.parametrize(
    ("old", "new"),
    [('"seed": 3', '"seed": "3"'), ('"seed"', '"sown"'), ("autoregression", "oracle"), ("[2, 8]", "[4, 4]")],
)
def test_a_file_that_breaks_the_schema_is_refused_though_its_checksum_fits(old, new, saved, tmp_path):
    with zipfile.ZipFile(saved["1-dates"]) as source, zipfile.ZipFile(tmp_path / "edited", "w") as target:
        entries = {name: source.read(name) for name in source.namelist()}
        assert old.encode() in entries["model.json"]
        entries["model.json"] = entries["model.json"].replace(old.encode(), new.encode())
        for name, content in entries.items():
            target.writestr(name, content)
        target.comment = archive._digest(entries)
    with pytest.raises(pc.InputError, match="not a phasecast model"):
        pc.load(tmp_path / "edited")


def terms(basis, x):
    gaussians, sigmoids = basis["gaussians"], basis["sigmoids"]
    s = sigmoids["rates"] * (x[:, None] - sigmoids["knots"])
    return np.r_[
        (x ** basis["powers"]).prod(axis=1),
        np.exp(-(((x - gaussians["centres"]) / gaussians["widths"]) ** 2).sum(axis=1) / 2),
        (s / np.sqrt(1 + sigmoids["softness"] * s**2)).ravel(),
    ]


def weights_by_output(estimate, bases):
    sizes = [len(terms(basis, np.zeros(basis["powers"].shape[1]))) for basis in bases]
    weights = np.zeros(sum(sizes))
    weights[estimate["free"]] = estimate["unknowns"]
    for run in estimate["mixing"]:
        mixed = slice(run["first"], run["first"] + len(run["matrix"]))
        weights[mixed] = run["matrix"] @ weights[mixed]
    return np.split(weights, np.cumsum(sizes)[:-1])


def last_state(predictor, past):
    kalman = predictor.estimate.kalman
    return kalman.run(kalman.input_of(past.last(predictor.memory))).state


def test_a_flow_with_nonlinear_sensors_can_be_followed_from_the_file(saved):
    file, model = read(saved["1-calibration"]), pc.load(saved["1-calibration"])
    (stored,) = file["predictor"]["predictors"]
    flow = stored["estimate"]["dynamics"]
    weights = weights_by_output(stored["estimate"], [flow["basis"]] * 3 + [flow["sensor_basis"]] * 3)

    def velocity(x):
        return np.array(weights[:3]) @ terms(flow["basis"], x.clip(*flow["bounds"].T))

    x, h, readings = last_state(model.predictor.predictors[0], model.training.segments[-1]), 1 / flow["substeps"], []
    for _ in range(10):
        for _ in range(flow["substeps"]):
            first = velocity(x)
            second = velocity(x + h / 2 * first)
            third = velocity(x + h / 2 * second)
            x = x + h / 6 * (first + 2 * second + 2 * third + velocity(x + h * third))
        readings.append(x + np.array(weights[3:]) @ terms(flow["sensor_basis"], x))
    assert_allclose(model.predictor.forecast(pc.Query(model.training.segments[-1], 10)), readings, atol=1e-8)


def test_a_map_on_a_log_scale_can_be_followed_from_the_file(saved):
    stored, model = read(saved["1-log-committee"])["predictor"]["predictors"][0], pc.load(saved["1-log-committee"])
    scale, (output,) = stored["transform"], stored["inner"]["estimate"]["dynamics"]["outputs"]
    (weights,) = weights_by_output(stored["inner"]["estimate"], [output["basis"]])
    predictor, past = model.predictor.predictors[0], model.training.segments[-1]

    height = (scale["direction"] * past.values - scale["floor"]) / scale["cushion"]
    logarithms = (np.log1p(height.clip(0)) + height.clip(max=0) - scale["centre"]) / scale["scale"]
    values = list(last_state(predictor.inner, pc.Segment(logarithms, past.positions)))
    for _ in range(5):
        values.append(weights @ terms(output["basis"], output["projection"] @ values[-output["projection"].shape[1] :]))
    unscaled = scale["centre"] + scale["scale"] * np.array(values[-5:])[:, None]
    height = np.expm1(unscaled.clip(0)) + unscaled.clip(max=0)
    expected = scale["direction"] * (scale["floor"] + scale["cushion"] * height)
    assert_allclose(predictor.forecast(pc.Query(past, 5)), expected, atol=1e-7)


def test_an_autoregression_can_be_followed_from_the_file_alone(saved):
    file = read(saved["1-dates"])
    stored, standard = file["predictor"], file["training"]["standardisation"]
    rows = ((file["recording"]["runs"][-1] - standard["mean"]) / standard["scale"])[:, standard["columns"]]
    values, coefficients = list(rows.ravel()), stored["dynamics"]["coefficients"]
    for row, intercept in list(zip(coefficients, stored["intercepts"], strict=True)) * 5:
        values.append(row @ values[-len(row) :] + intercept)
    expected = standard["mean"] + standard["scale"] * (np.reshape(values[-10:], (5, 2)) @ standard["expansion"])
    assert_allclose(pc.load(saved["1-dates"]).forecast(5).values, expected, atol=1e-3)
