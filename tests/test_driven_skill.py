"""What is learned from known inputs and from seasons, on simulated systems."""

import re

import numpy as np
import pandas as pd
import phasecast as pc
import pytest
import rigs
from numpy.testing import assert_allclose
from phasecast.preparation.influence import influential_inputs
from seeds import median_over_seeds


def free_run(rig, **options):
    """The error and the 90% band's coverage on the second half, from its first 50 rows."""
    half, inputs = len(rig) // 2, [name for name in rig if name.startswith("u")]
    later = rig[half + 50 :]
    model = pc.fit(rig[:half], inputs=inputs, **options)
    forecast = model.forecast(len(later), history=rig[half : half + 50], planned=later)
    truth, (low, high) = later.drop(columns=inputs).to_numpy(), forecast.interval(0.9)
    return np.sqrt(np.mean(((forecast.values - truth) / truth.std(axis=0)) ** 2)), np.mean(
        (low <= truth) & (truth <= high)
    )


@pytest.mark.parametrize(
    "system", [rigs.saturating, rigs.rectified, rigs.with_friction, rigs.delayed, rigs.two_by_two, rigs.integrating]
)
def test_a_free_run_errs_by_little_more_than_the_noise(system):
    error, held = median_over_seeds(lambda seed: free_run(system(seed, 1200, noise=0.02)), 3)
    assert error < 0.06
    assert 0.75 < held < 0.99


def test_ridge_functions_do_what_a_linear_model_cannot():
    rig = rigs.saturating(0, 1000)
    linear, bent = (free_run(rig, method=pc.StateSpace(order=2, ridges=ridges))[0] for ridges in (0, 2))
    assert bent < 0.2 * linear


def test_a_state_space_model_forecasts_with_no_inputs_too(lorenz):
    def ratio(seed):
        record, truth = lorenz.simulate(1000, dt=0.02, noise=0.1, seed=seed), lorenz.simulate(1025, dt=0.02, seed=seed)
        ours, linear = (pc.forecast(record, 25, method=own).values for own in (pc.StateSpace(order=3), "linear"))
        return np.abs(ours - truth[1000:]).mean() / np.abs(linear - truth[1000:]).mean()

    assert median_over_seeds(ratio, 3) < 0.5


def valid_steps(noisy, truth, column, *, driven):
    data = noisy[["u", column] if driven else [column]]
    model, steps = pc.fit(data[:2000], inputs=["u"] if driven else None, seasons=()), []
    for origin in range(2000, 3400, 50):
        values = model.forecast(600, history=data[:origin], planned=data[origin:] if driven else None).values[:, 0]
        misses = values - truth[column][origin : origin + 600].to_numpy()
        misses = (misses + np.pi) % (2 * np.pi) - np.pi if column == "angle" else misses
        steps.append(np.append(np.abs(misses) > 0.4 * truth[column].std(), True).argmax())
    return np.mean(steps)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("system", "column"), [(rigs.duffing, "x"), (rigs.duffing, "v"), (rigs.pendulum, "angle"), (rigs.pendulum, "v")]
)
def test_the_drive_lengthens_forecasts_of_forced_chaos(system, column):
    records = [(system(seed, 4000), system(seed, 4000, noise=0)) for seed in range(6)]
    given, withheld = (
        np.mean([valid_steps(*own, column, driven=driven) for own in records]) for driven in (True, False)
    )
    assert given > 1.5 * withheld


def test_duffings_equations_are_printed_with_the_input_in_its_own_units():
    def terms(seed):
        rig = rigs.duffing(seed, 2000)
        printed = pc.fit(rig.assign(u=10 * rig.u), inputs=["u"]).describe().get("equations", "")
        found = re.fullmatch(r"dx/dt = (\S+) v\ndv/dt = (\S+) x − (\S+) v \+ (\S+) u − (\S+) x³", printed)
        return list(map(float, found.groups())) if found else np.zeros(5)

    assert_allclose(median_over_seeds(terms), [1, 1, 0.3, 0.05, 1], rtol=0.02)


def used(outputs, inputs):
    outputs, inputs = (np.reshape(own, (len(own), -1)) for own in (outputs, inputs))
    return influential_inputs([pc.Segment(outputs / outputs.std(axis=0), np.arange(len(inputs), dtype=float), inputs)])


def test_an_input_that_is_noise_is_seldom_used(lorenz):
    def is_used(seed):
        rng = np.random.default_rng(seed)
        record = lorenz.simulate(800, dt=0.03, noise=0.2, seed=seed)[:, : 1 + seed % 3]
        noise = rigs.smooth_noise(rng, 800, 0.1) if seed % 2 else rng.standard_normal(800)
        return len(used(record, noise))

    assert sum(map(is_used, range(60))) <= 3


def test_an_input_that_is_not_used_changes_nothing(lorenz, rng):
    record, noise = lorenz.simulate(600, dt=0.03, noise=0.2), rng.standard_normal(650)
    model = pc.fit(np.c_[noise[:600], record], inputs=[0])
    assert '"x1" shows no effect' in model.describe()["data"]
    assert [own.kind for own in model.forecast(50, planned=noise[600:]).findings] == ["input not used"]
    assert model.forecast(5, history=np.c_[noise[:600], record][-1:], planned=noise[600:]).values.shape == (5, 3)
    assert pc.fit(np.c_[noise[:600], record], inputs=[0], method="linear").training.inputs == 1
    assert_allclose(model.forecast(50, planned=noise[600:]).members, pc.forecast(record, 50).members)
    rig = rigs.saturating(0, 650)
    alone = pc.forecast(rig[:600], 50, inputs=["u"], planned=rig[600:])
    rig["w"] = noise
    assert_allclose(pc.forecast(rig[:600], 50, inputs=["w", "u"], planned=rig[600:]).values, alone.values)


@pytest.mark.parametrize("effect", ["weak", "squared", "on a rate", "late", "periodic"])
def test_an_input_with_any_kind_of_effect_is_used(effect):
    def is_used(seed):
        rng = np.random.default_rng(seed)
        u, y = rng.standard_normal((2, 1000))
        if effect == "periodic":
            u = np.sin(np.arange(1000) / 3)
            y = rigs.resonance(u)
        for k in () if effect == "periodic" else range(1, 1000):
            push = {
                "weak": 0.2 * u[k],
                "squared": 0.3 * u[k - 1] ** 2,
                "on a rate": 0.2 * u[k] * y[k - 1],
                "late": u[k - 41],
            }
            y[k] += 0.7 * y[k - 1] + push[effect]
        return len(used(y, u))

    assert sum(map(is_used, range(10))) >= 9


@pytest.mark.parametrize(
    "case", ["an early step", "one pulse", "a product", "a long dead time", "many", "nearly alike"]
)
def test_inputs_that_matter_are_all_used(case):
    def keeps_all(seed):
        rng, rows = np.random.default_rng(seed), {"one pulse": 100_000, "many": 500}.get(case, 1000)
        u = np.column_stack([rigs.staircase(rng, rows, 9) for _ in range(8 if case == "many" else 2)])
        if case == "an early step":
            u[:, 0] = np.arange(rows) > 30
        elif case == "one pulse":
            u[:, 0] = np.arange(rows) == 777
        elif case == "nearly alike":
            u[:, 0] = u[:, 1] + 1e-3 * rng.standard_normal(rows)
        push = (
            u.prod(axis=1)
            if case == "a product"
            else np.roll(u[:, 0], 250 * (case == "a long dead time")) + u[:, 1:].sum(1)
        )
        return len(used(rigs.lfilter([0, 0.2], [1, -0.8], push) + 0.02 * rng.standard_normal(rows), u)) == u.shape[1]

    assert all(map(keeps_all, range(5)))


def test_an_output_may_be_sampled_more_slowly_than_the_input():
    def outcome(seed):
        rig = rigs.linear(seed, 1400, noise=0.03)
        model = pc.fit(rig[:1000].assign(y=rig.y[:1000:5]), inputs=["u"])
        low, high = model.forecast(400, planned=rig[1000:]).interval(0.9)
        return np.mean((low[:, 0] < rig.y[1000:]) & (rig.y[1000:] < high[:, 0]))

    assert 0.8 < median_over_seeds(outcome, 3) < 0.99


def test_seasons_can_force_a_nonlinear_model_and_need_no_plan():
    def errors(seed):
        noisy = rigs.duffing(seed, 2600).v.to_numpy()
        models = [pc.fit(noisy[:2000], method="flow", seasons=seasons) for seasons in ([2 * np.pi * 40 / 6.37], ())]
        assert "forced by the seasons" in models[0].describe()["method"]
        origins = range(2000, 2500, 100)
        return [
            np.mean(
                [np.abs(own.forecast(100, history=noisy[:at]).values - noisy[at : at + 100]).mean() for at in origins]
            )
            for own in models
        ]

    forced, free = median_over_seeds(errors, 3)
    assert forced < 0.5 * free


def test_a_season_and_an_input_that_shares_it_are_told_apart(rng):
    hours = np.arange(1200)
    warmth = 3 * np.sin(2 * np.pi * hours / 24) + rigs.smooth_noise(rng, 1200, 0.1)
    load = 2 * warmth + 4 * np.cos(2 * np.pi * hours / 24) + 0.1 * rng.standard_normal(1200)
    frame = pd.DataFrame({"warmth": warmth, "load": load}, pd.date_range("2024-01-01", periods=1200, freq="h"))
    for method in ("auto", "linear", "direct"):
        model = pc.fit(frame[:1100], inputs=["warmth"], seasons=None if method == "auto" else ["day"], method=method)
        warmer = model.forecast(100, planned=frame.warmth[1100:] + 1).values[:, 0]
        assert np.abs(warmer - load[1100:] - 2)[30:].mean() < 0.3, method
