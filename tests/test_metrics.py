import numpy as np
import phasecast as pc
import pytest


def test_weights_halve_every_lyapunov_time():
    error = pc.metrics.weighted_error([3, 0, 6], [0, 0, 0], dt=2, lyapunov_time=2)
    assert error == pytest.approx(np.sqrt((9 + 36 / 4) / 1.75))


def test_the_mean_has_an_nrmse_of_one(rng):
    truth = rng.standard_normal((50, 2)) * [1, 100]
    assert pc.metrics.nrmse(np.tile(truth.mean(axis=0), (50, 1)), truth) == pytest.approx(1)


def test_valid_time_ends_at_the_first_miss():
    truth = np.tile([1.0, -1.0], 5)
    assert pc.metrics.valid_time(truth + np.eye(10)[3], truth, dt=0.5) == 1.5
    assert pc.metrics.valid_time(truth + np.eye(10)[3], truth, scale=10) == 10


def test_shapes_must_agree():
    with pytest.raises(pc.InputError, match="must agree"):
        pc.metrics.nrmse(np.ones((5, 2)), np.ones(5))
