"""Inputs and plans through every call and command."""

import json
import pickle

import numpy as np
import pandas as pd
import phasecast as pc
import pytest
import rigs
from numpy.testing import assert_allclose, assert_array_equal
from phasecast.methods import BY_NAME

ABLE = ["auto", "flow", "delay-map", "state-space", "direct", "linear"]
KNOWN, STEPS = 500, 100


def error_of(values, truth):
    return np.sqrt(np.mean(((np.asarray(values) - np.asarray(truth)) / np.asarray(truth).std(axis=0)) ** 2))


@pytest.fixture(scope="module")
def rig():
    return rigs.linear(0, KNOWN + STEPS)


@pytest.fixture(scope="module")
def plan(rig):
    return rig[["u"]][KNOWN:]


@pytest.fixture(scope="module")
def model(rig):
    return pc.fit(rig[:KNOWN], inputs=["u"], method="linear")


@pytest.fixture(scope="module", params=ABLE)
def each_model(request, rig):
    return pc.fit(rig[:KNOWN], inputs=["u"], method=request.param)


def test_each_method_follows_the_plan(each_model, rig, plan):
    forecast = each_model.forecast(STEPS, planned=plan)
    low, high = forecast.interval(0.9)
    assert (forecast.names, forecast.values.shape, forecast.horizon) == (("y",), (STEPS, 1), None)
    assert error_of(forecast.values, rig[["y"]][KNOWN:]) < 0.3
    assert np.mean(high - low) < rig.y.std()


def test_no_step_depends_on_a_later_input(each_model, plan):
    changed = plan.copy()
    changed[60:] *= -1
    first, second = (each_model.forecast(STEPS, planned=own).values for own in (plan, changed))
    assert_allclose(first[:60], second[:60], atol=1e-9)
    assert_allclose(each_model.forecast(40, planned=plan).values, first[:40], atol=1e-9)
    assert np.abs(first[60:] - second[60:]).max() > 1


def test_a_saved_or_pickled_model_forecasts_the_same(each_model, plan, tmp_path):
    each_model.save(tmp_path / "rig")
    before = each_model.forecast(20, planned=plan)
    for copy in (pc.load(tmp_path / "rig"), pickle.loads(pickle.dumps(each_model))):
        assert_array_equal(copy.forecast(20, planned=plan).members, before.members)
        assert copy.describe() == each_model.describe()


def test_update_and_history_hold_every_column(each_model, rig):
    later = rig.u[KNOWN + 30 :]
    updated = each_model.update(rig[KNOWN : KNOWN + 29]).update(rig.iloc[KNOWN + 29].to_numpy())
    expected = each_model.forecast(50, history=rig[["y", "u"]][: KNOWN + 30], planned=later).values
    assert_allclose(updated.forecast(50, planned=later).values, expected, atol=1e-9)
    refitted = each_model.update(rig[KNOWN : KNOWN + 30], refit=True)
    assert error_of(refitted.forecast(50, planned=later).values, rig[["y"]][KNOWN + 30 : KNOWN + 80]) < 0.3


def test_one_row_is_enough_to_start_from(each_model, rig, plan):
    values = each_model.forecast(STEPS, history=rig[KNOWN - 1 : KNOWN], planned=plan).values
    assert error_of(values[50:], rig[["y"]][KNOWN + 50 :]) < 0.3


@pytest.mark.parametrize("method", ABLE)
def test_an_inputs_units_and_offset_change_nothing(method, rig, plan):
    def forecast(unit, offset):
        data = rig[:300].assign(u=offset + unit * rig.u[:300])
        return pc.forecast(data, 30, inputs=["u"], planned=offset + unit * plan, method=method)

    expected = forecast(1, 0)
    assert_allclose(forecast(1e3, 273.15).values, expected.values, atol=1e-7)
    assert_allclose(forecast(1e-9, 0).members, expected.members, atol=1e-7)


def test_neither_the_order_of_the_columns_nor_the_threads_change_anything():
    rig = rigs.two_by_two(0, 330)
    first = pc.forecast(rig[:300], 30, inputs=["u1", "u2"], planned=rig[300:], threads=1)
    second = pc.forecast(rig[["y2", "u2", "y1", "u1"]][:300], 30, inputs=["u2", "u1"], planned=rig[300:])
    assert_allclose(second.values[:, ::-1], first.values, atol=1e-9)
    assert error_of(first.values, rig[["y1", "y2"]][300:]) < 0.1


def test_the_filter_uses_the_inputs_and_leaves_them_alone():
    truth, noisy = (rigs.linear(1, 600, noise) for noise in (0, 0.3))
    gappy = noisy.assign(y=noisy.y.mask(noisy.index % 50 == 7))
    filtered = pc.fit(gappy, inputs=["u"], method=pc.StateSpace(order=2, ridges=0)).filter(gappy)
    assert_array_equal(filtered.u, noisy.u)
    assert error_of(filtered.y, truth.y) < 0.1


@pytest.mark.parametrize("method", ["auto", "linear", "direct"])
@pytest.mark.parametrize("flaw", ["runs", "output gaps", "input gaps", "missing rows", "uneven times", "last rows"])
def test_an_imperfect_record_is_learned_from(flaw, method, rng):
    t = np.arange(900.0)
    at = t + 0.3 * rng.uniform(-1, 1, 900) * (t < 799) if flaw == "uneven times" else t
    fine = np.arange(-1, 901, 0.05)
    u = np.interp(fine, np.arange(-1, 902), rigs.smooth_noise(rng, 903, 0.12))
    y = rigs.lfilter([0, 0.01], [1, -0.99], u)
    rig = pd.DataFrame(
        {"t": at, "u": np.interp(at, fine, u), "y": np.interp(at, fine, y) + 0.01 * rng.normal(size=900)}
    )
    data = rig[:800].copy()
    if flaw == "runs":
        data = pc.Recording.from_runs([data[:200], data[450:600], data[250:400], data[650:]])
    elif flaw == "missing rows":
        data = data.drop([100, 101, 300, *range(500, 540)])
    elif flaw != "uneven times":
        rows = range(770, 800) if flaw == "last rows" else [50, 51, 200, *range(400, 450), 797]
        data.loc[rows, "u" if flaw == "input gaps" else "y"] = np.nan
    forecast = pc.forecast(
        data, 100, dt=None if flaw == "runs" else 1, inputs=["u"], planned=rig.u[800:], method=method
    )
    assert error_of(forecast.values[:, 0], rig.y[800:]) < 0.12


def test_a_backtest_plans_what_the_inputs_went_on_to_do(rig):
    result = pc.backtest(rig, 40, inputs=["u"], origins=4, fits=1)
    assert result.forecasts.shape == (4, 40, 1)
    assert result.error.mean() < 0.05 * result.baselines["mean"].mean()
    assert result.to_frame().columns[0] == "y error"
    with pytest.raises(pc.InputError, match="take no inputs"):
        pc.backtest(rig, 40, inputs=["u"], model=lambda x: -x)


def test_many_records_are_fitted_with_their_inputs(rig, model, plan):
    listed = pc.fit_many([rig[:KNOWN], rig[["y"]]], inputs=iter(["u"]), method="linear")
    by_column = pc.fit_many(rig[:KNOWN].assign(z=-rig.y), inputs=["u"], method="linear")
    expected = model.forecast(5, planned=plan).values
    assert list(by_column) == ["y", "z"]
    assert "no variable 'u'" in str(listed[1])
    for own, sign in ((listed[0], 1), (by_column["y"], 1), (by_column["z"], -1)):
        assert_allclose(own.forecast(5, planned=plan).values, sign * expected, atol=1e-7)


def test_a_plan_may_come_in_any_form(model, rig, plan):
    expected = model.forecast(10, planned=plan).values
    u = plan.u.to_numpy()
    for given in (u, u[:, None], u.tolist(), plan.u, {"u": u}, rig[KNOWN:], plan.reset_index(drop=True), pc.read(plan)):
        assert_array_equal(model.forecast(10, planned=given).values, expected)
    for held in (0.5, {"u": 0.5}):
        assert_array_equal(model.forecast(10, planned=held).values, model.forecast(10, planned=[0.5] * 10).values)


@pytest.mark.parametrize(
    ("planned", "message"),
    [
        (None, "driven by u. Pass planned="),
        (np.zeros(9), "9 rows to go, too few for 10 steps"),
        (np.r_[np.zeros(6), np.nan, np.zeros(5)], 'no value of "u" at step 7'),
        (np.zeros((10, 2)), "inputs are u, but the plan has 2 variables"),
        (pd.DataFrame({"force": np.zeros(10)}), "inputs are u, but the plan has force"),
        (pd.DataFrame({"u": np.zeros(12)}, [*range(5), *range(6, 13)]), "a row for each step"),
        ([0, np.inf] * 5, r"planned\[1\] is inf"),
        ({"u": [1, 2], "v": [1]}, "differ in length"),
        ([], "planned is empty"),
        ([1e300] * 10, "far beyond any in the record"),
    ],
)
def test_a_bad_plan_is_refused_with_its_cause(planned, message, model):
    with pytest.raises(pc.InputError, match=message):
        model.forecast(10, planned=planned)


def test_a_plans_dates_pick_its_rows(rig):
    dated = rig.set_index(pd.date_range("2024-03-01", periods=len(rig), freq="7min"))
    model = pc.fit(dated[:KNOWN], inputs=["u"], method="linear")
    expected = model.forecast(10, planned=rig.u[KNOWN:].to_numpy()).values
    assert_array_equal(model.forecast(10, planned=dated).values, expected)
    for planned, message in ((dated[KNOWN + 1 :], "needs a row for that date"), (dated[KNOWN::2], "for each step")):
        with pytest.raises(pc.InputError, match=message):
            model.forecast(10, planned=planned)


def test_a_plans_numbered_times_count_from_anywhere_unless_that_is_in_doubt(rig):
    timed = rig.assign(t=0.1 * rig.index)
    model = pc.fit(timed[:KNOWN], inputs=["u"], method="linear")
    from_zero = timed[KNOWN:].assign(t=0.1 * np.arange(STEPS))
    assert_array_equal(*(model.forecast(10, planned=own).values for own in (timed[KNOWN:], from_zero)))
    for planned in (timed, timed[KNOWN - 1 :], timed[KNOWN + 30 :], rig[KNOWN + 1 :]):
        with pytest.raises(pc.InputError, match="Begin the plan there"):
            model.forecast(10, planned=planned)


def test_a_plan_unlike_the_record_gets_a_verdict_and_is_still_followed(model, rig, plan):
    assert model.forecast(STEPS, planned=plan).verdict == ""
    strong = model.forecast(STEPS, planned=4 * plan)
    (finding,) = strong.findings
    assert (finding.kind, finding.variable, finding.step) == (
        "plan outside the range seen",
        "u",
        (4 * plan.u.abs() > 1.2 * 1.7).argmax() + 1,
    )
    assert error_of(strong.values[:, 0], rigs.resonance(np.r_[rig.u[:KNOWN], 4 * plan.u])[KNOWN:]) < 0.05
    tied = pc.fit(
        rig[:KNOWN].assign(w=2 * rig.u[:KNOWN] + 1e-3 * np.sin(np.arange(KNOWN) ** 2)),
        inputs=["u", "w"],
        method="linear",
    )
    assert tied.forecast(9, planned=plan.assign(w=2 * plan.u)).verdict == ""
    assert "moved with the other inputs" in tied.forecast(9, planned=plan.assign(w=0)).verdict


def test_a_plan_that_holds_the_output_at_its_average_has_no_horizon(model):
    assert model.forecast(300, planned=np.zeros(300)).horizon is None


@pytest.mark.parametrize("method", sorted(set(BY_NAME) - set(ABLE)))
def test_a_method_that_cannot_take_inputs_says_so(method, rig):
    with pytest.raises(pc.InputError, match=r"cannot take known inputs. These can: Auto, .*StateSpace"):
        pc.fit(rig, inputs=["u"], method=method)


def test_a_method_of_your_own_says_that_it_takes_inputs(rig, model, plan):
    class Mine:
        def fit(self, training):
            return pc.Linear().fit(training)

    with pytest.raises(pc.InputError, match="takes_inputs = True"):
        pc.fit(rig, inputs=["u"], method=Mine())
    Mine.takes_inputs = True
    values = pc.forecast(rig[:KNOWN], 9, inputs=["u"], planned=plan, method=Mine()).values
    assert_allclose(values, model.forecast(9, planned=plan).values)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rig, _: pc.fit(rig, inputs=["w"]), "no variable 'w'"),
        (lambda rig, _: pc.fit(rig, inputs=["u", "y"]), "nothing to forecast"),
        (lambda rig, _: pc.fit(rig, inputs=["u", 0]), "twice"),
        (lambda rig, _: pc.fit(rig.y, inputs=rig.u), "not their values"),
        (lambda rig, _: pc.fit(rig.assign(u=1.0), inputs=["u"]), '"u" never changes'),
        (lambda rig, _: pc.fit(rig.assign(u=np.nan), inputs=["u"]), '"u" holds no values'),
        (lambda rig, _: pc.forecast(rig, 5, planned=rig.u), "no inputs, so it takes no plan"),
        (lambda rig, model: model.forecast(5, history=rig.y, planned=rig.u), "learned from u, y"),
        (lambda rig, model: model.forecast(5, history=rig.assign(u=rig.u[:400]), planned=rig.u), "in the last rows"),
        (lambda _, model: model.density(5), "no fixed vector field"),
    ],
)
def test_a_misuse_is_refused_with_its_cause(call, message, rig, model):
    with pytest.raises(pc.InputError, match=message):
        call(rig, model)


@pytest.mark.parametrize("name", ["set", "step", "u"])
def test_an_input_is_kept_whatever_it_looks_like(name, read, rng):
    u = np.repeat(np.arange(6.0), 40) if name == "set" else np.arange(240.0)
    frame = pd.DataFrame({name: u, "y": u + rng.normal(size=240)})
    for recording in (
        pc.fit(frame, inputs=[name], method="linear").recording,
        read(frame.to_csv(index=False), inputs=name),
    ):
        assert (recording.names, recording.inputs, len(recording.runs)) == ((name, "y"), (name,), 1)


def test_an_input_that_comes_to_matter_is_taken_up_by_a_refit(rng):
    u, w = rng.normal(size=(2, 700))
    w[:300] = 0
    rig = pd.DataFrame({"u": u, "w": w, "y": rigs.resonance(u + w) + 0.01 * rng.normal(size=700)})
    model = pc.fit(rig[:300], inputs=["u", "w"], method="linear")
    assert '"w" is' in model.forecast(50, planned=rig[300:]).verdict
    assert (
        error_of(model.update(rig[300:600], refit=True).forecast(100, planned=rig[600:]).values[:, 0], rig.y[600:])
        < 0.1
    )


def test_the_picture_has_the_inputs_under_the_outputs(model, plan):
    output, given = model.forecast(30, planned=plan).plot().axes
    assert (output.get_ylabel(), given.get_ylabel()) == ("y", "u (input)")
    assert_array_equal(given.lines[-1].get_ydata(), plan.u[:30])


def test_the_commands_take_inputs_and_a_plan(command, rig, model, plan, tmp_path):
    rig[:KNOWN].to_csv(tmp_path / "rig.csv", index=False)
    plan.to_csv(tmp_path / "plan.csv", index=False)
    plan.to_csv(tmp_path / "bare.csv", index=False, header=False)
    expected = model.forecast(STEPS, planned=plan).values[:, 0]
    for options in (
        "--inputs u --planned plan.csv --method linear --save rig.phasecast",
        "--inputs 1 --planned bare.csv --method linear",
        "--model rig.phasecast --planned plan.csv",
    ):
        code, output, errors = command("forecast", "rig.csv", "--json", *options.split())
        assert code == 0, errors
        assert_allclose(np.array(json.loads(output)["rows"])[:, 1], expected, atol=1e-7)
    code, output, _ = command("backtest", "rig.csv", "--inputs", "u", "--steps", 9, "--fits", 1, "--method", "linear")
    assert (code, "y driven by u" in output) == (0, True)
    for options, message in (
        ("--inputs u", "--planned"),
        ("", "--steps"),
        ("--inputs u --planned plan.csv --steps 101", "too few"),
        ("--inputs u --planned plan.csv --out plan.csv", "also an input"),
        ("--planned plan.csv", "--inputs"),
        ("--model rig.phasecast --inputs y --planned plan.csv", "inputs are u"),
    ):
        code, _, errors = command("forecast", "rig.csv", *options.split())
        assert (code, message in errors) == (2, True), errors
