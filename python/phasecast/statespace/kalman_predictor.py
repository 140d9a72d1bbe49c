"""A finished fit as a predictor."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.fields import FieldState
from phasecast.predictor import Query
from phasecast.preparation.segment import SHORTEST_SEGMENT, Segment
from phasecast.preparation.training import Training
from phasecast.statespace.algebra import covariance_root
from phasecast.statespace.equations import equations_of
from phasecast.statespace.estimate import Estimate
from phasecast.statespace.flow_dynamics import FlowDynamics
from phasecast.statespace.gauss_newton import COOLING, Schedule, anneal, sensitivity_of
from phasecast.statespace.kalman_filter import WeightPosterior
from phasecast.statespace.likelihood import FitData, Likelihood

#: The weights are learned from at most this many of the latest samples.
_MOST_SAMPLES = 200_000
# A larger posterior is kept as this many random combinations of its root's rows, to bound a model's size.
_MOST_ROOT_ROWS = 128
# A refit on this many times the data reopens the choice of terms, and takes longer. Any other keeps its terms.
_GROWN = 1.3
_REFIT_GROWN, _REFIT = Schedule(stages=5, steps=3, pruning_from=0), Schedule(stages=3, pruning_from=3)
_REFIT_PART = Schedule(stages=1, steps=2)


@dataclass(frozen=True, eq=False, kw_only=True)
class KalmanPredictor:
    """Filters the past to find the state, and rolls that forward.

    Attributes
    ----------
    label
        What its description calls it.
    posterior_root
        As in `WeightPosterior`.
    burn_in
        That of its fit, which a refit keeps.
    """

    label: str
    estimate: Estimate
    posterior_root: FloatArray
    burn_in: int
    memory: int

    @classmethod
    def of(cls, label: str, estimate: Estimate, data: FitData, memory: int) -> "KalmanPredictor":
        likelihood = Likelihood.of(estimate.kalman, data.inputs_for(estimate.kalman), sensitivity_of(estimate, data))
        root = covariance_root(likelihood.curvature, estimate.prior_precision)
        if len(root) > _MOST_ROOT_ROWS:
            sketch = np.random.default_rng(0).standard_normal((_MOST_ROOT_ROWS, len(root)))
            root = sketch @ root / np.sqrt(_MOST_ROOT_ROWS)
        return cls(label=label, estimate=estimate, posterior_root=np.array(root), burn_in=data.burn_in, memory=memory)

    @property
    def shortest_past(self) -> int:
        return self.estimate.dynamics.shortest_past

    @property
    def noise_sd(self) -> FloatArray:
        return np.sqrt(self.estimate.noise_variance)

    @property
    def posterior(self) -> WeightPosterior:
        return WeightPosterior(self.estimate.parametrisation, self.estimate.unknowns, self.posterior_root)

    def forecast(self, query: Query) -> FloatArray:
        return self.estimate.kalman.forecast(query.recent(self.memory))

    def members(self, query: Query, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        return self.estimate.kalman.members(query.recent(self.memory), self.posterior, count, spread, rng)

    def denoise(self, segment: Segment) -> FloatArray:
        return self.estimate.kalman.denoise(segment, self.memory)

    def field_state(self, past: Segment) -> FieldState | None:
        kalman, flow = self.estimate.kalman, self.estimate.dynamics
        if not isinstance(flow, FlowDynamics) or flow.has_nonlinear_sensors or flow.inputs:
            return None
        filtered = kalman.run(kalman.input_of(past.last(self.memory)))
        return flow.field_state(kalman.weights, filtered, survey=2 * self.memory)

    def refit(self, training: Training) -> "KalmanPredictor":
        training.require(self.burn_in + SHORTEST_SEGMENT, "this model")
        data = FitData.of(training.latest(_MOST_SAMPLES), self.burn_in)
        values = sum(segment.values.size for segment in data.segments)
        if values < self.estimate.scored:
            # Part of the same data, as in a fold. The answer is near, and the posterior much the same.
            best = anneal(dataclasses.replace(self.estimate, evidence=-np.inf), data, _REFIT_PART)
            return dataclasses.replace(self, estimate=best) if np.isfinite(best.evidence) else self
        # One stage more of process noise first, in case the new data hold something that the old did not.
        warmer = self.estimate.process_variance * COOLING
        start = dataclasses.replace(self.estimate, process_variance=warmer, evidence=-np.inf)
        if values > _GROWN * start.scored:
            best = anneal(start.reopened(), data, _REFIT_GROWN)
        else:
            best = anneal(start, data, _REFIT)
        return KalmanPredictor.of(self.label, best, data, self.memory) if np.isfinite(best.evidence) else self

    def describe(self, training: Training) -> Mapping[str, object]:
        method = f"{self.label}: {self.estimate.dynamics.describe()} ({len(self.estimate.free)} weights)"
        if training.samples > _MOST_SAMPLES:
            method += f", learned from the latest {_MOST_SAMPLES:,} samples"
        equations = equations_of(self.estimate.kalman, self.posterior, training)
        return {"method": method, "equations": equations} if equations else {"method": method}
