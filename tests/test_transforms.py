"""Each transform, and all of them nested, around a predictor that knows the future."""

import numpy as np
import phasecast as pc
import pytest
from numpy.testing import assert_allclose
from phasecast.preparation.transforms.block_means import BlockMeans
from phasecast.preparation.transforms.power_scale import PowerScale
from phasecast.preparation.transforms.standardisation import Standardisation
from phasecast.transformed import Transformed

KNOWN, BLOCK = 603, 4


class Oracle:
    """Gives the transformed future, which it was told."""

    def __init__(self, future):
        self.future = future

    def forecast(self, query):
        return self.future[: query.steps]

    def members(self, query, count, spread, rng):
        return np.array([self.forecast(query)] * count)

    def denoise(self, segment):
        return segment.values


def segment_of(values):
    return pc.Segment(values, np.arange(len(values), dtype=float))


def make(kind, values):
    if kind == "standardise":
        return Standardisation.of(pc.Recording.from_runs([values]))
    return PowerScale.suited_to([values]) if kind == "log" else BlockMeans(BLOCK, np.zeros(values.shape[1]))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kinds", ["standardise", "log", "blocks", "standardise blocks log"])
def test_a_transform_is_undone(kinds, seed):
    rng = np.random.default_rng(seed)
    phase = np.arange(KNOWN + 50 * BLOCK)[:, None] / [60, 45] + rng.uniform(0, 6, 2)
    values = rng.uniform(-5, 5, 2) + [1, -1] * np.exp(2 * np.sin(phase))
    past, whole, transforms = segment_of(values[:KNOWN]), segment_of(values), []
    for kind in kinds.split():
        transforms.append(make(kind, past.values))
        past, whole = transforms[-1].apply(past), transforms[-1].apply(whole)
    predictor = Oracle(whole.values[len(past) :])
    for transform in reversed(transforms):
        predictor = Transformed(transform, predictor)

    # A block's mean is off its middle by (4² − 1) / 24 of the second derivative, here up to 0.005.
    query, tolerance = pc.Query(segment_of(values[:KNOWN]), 37), 0.01 if "blocks" in kinds else 1e-8
    assert_allclose(predictor.forecast(query), values[KNOWN : KNOWN + 37], atol=tolerance)
    assert_allclose(predictor.members(query, 3, 1.0, rng), [values[KNOWN : KNOWN + 37]] * 3, atol=tolerance)
    error = np.abs(predictor.denoise(query.past) - values[:KNOWN])
    assert error[BLOCK:].max() < tolerance
    # The first rows fill no block, and are extrapolated.
    assert error.max() < 4 * tolerance


def test_the_log_scales_slope_is_its_derivative(rng):
    values = np.exp(rng.standard_normal((500, 2))) * [1, -1]
    scale, points = PowerScale.suited_to([values]), rng.uniform(-5, 5, (50, 2))
    differences = (scale.forward(points + 1e-6) - scale.forward(points - 1e-6)) / 2e-6
    assert_allclose(scale.slope(points), np.abs(differences), rtol=1e-4)


def test_a_field_learned_from_block_means_is_in_the_datas_time(lorenz):
    errors = []
    for seed in range(3):
        record = lorenz.simulate(6000, dt=0.002, noise=0.3, seed=seed)
        model = pc.fit(record, dt=0.002, method=pc.Flow(degree=2, sensors=False))
        assert "sampling" in model.describe()
        errors.append(np.linalg.norm(model.field(record) - lorenz(record)) / np.linalg.norm(lorenz(record)))
    assert np.median(errors) < 0.02
