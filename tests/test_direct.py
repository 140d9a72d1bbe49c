"""Direct forecasts, against the closed forms of linear processes."""

import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from seeds import median_over_seeds


def first_order(seed, samples=3000):
    return lfilter([1], [1, -0.8], np.random.default_rng(seed).standard_normal(samples))


def test_members_have_the_spread_and_the_correlation_of_the_true_errors():
    def spread_and_correlation(seed):
        members = pc.forecast(first_order(seed), 70, method=pc.Direct(leads=30), members=1000).members[..., 0]
        # Steps 30 and 31 lie in different blocks.
        return [*members[:, [0, 9, 60]].std(axis=0), *(np.corrcoef(members[:, [k, k + 1]].T)[0, 1] for k in (15, 29))]

    expected = [1, np.sqrt((1 - 0.64**10) / 0.36), np.sqrt(1 / 0.36), 0.8, 0.8]
    assert_allclose(median_over_seeds(spread_and_correlation), expected, rtol=0.15)


def test_it_forecasts_a_linear_process_nearly_as_well_as_can_be():
    def error_ratio(seed):
        record, ends = first_order(seed), np.arange(1500, 2990, 15)
        model = pc.fit(record[:1500], method="direct")
        ours = np.array([model.forecast(3, history=record[:end]).values for end in ends])
        best, truth = record[ends - 1, None] * 0.8 ** np.arange(1, 4), record[ends[:, None] + np.arange(3)]
        return np.std(ours - truth) / np.std(best - truth)

    assert median_over_seeds(error_ratio, 3) < 1.1


def test_a_local_level_follows_a_wandering_baseline():
    def error_ratio(seed):
        rng = np.random.default_rng(seed)
        rhythm, level = np.sin(np.arange(1200) / 3), 0.05 * rng.standard_normal(1200).cumsum()
        model = pc.fit((rhythm + level)[:800], method="direct")
        # At a level that it has never seen.
        values = model.forecast(30, history=(rhythm + level)[:1100] + 5).values
        return np.abs(values - 5 - rhythm[1100:1130] - level[1099]).mean()

    assert median_over_seeds(error_ratio) < 0.7


def test_it_sees_what_no_linear_model_can(henon):
    model = pc.fit(henon[:1500], method="direct")
    errors = [model.forecast(1, history=henon[:end]).values[0] - henon[end] for end in range(1500, 1600)]
    assert np.std(errors) < 0.15 * henon.std()


@pytest.mark.parametrize(
    ("method", "error"),
    [
        (pc.Direct(window=1), pc.InputError),
        (pc.Direct(leads=500), pc.InputError),
        (pc.Direct(window=10**4), pc.LimitError),
    ],
)
def test_bad_settings_are_refused(method, error):
    with pytest.raises(error):
        pc.fit(first_order(0, 300), method=method)
