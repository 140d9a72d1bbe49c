"""Autoregression: the baseline that a nonlinear forecast has to beat."""

from dataclasses import dataclass

import numpy as np

from phasecast import checks
from phasecast.arraytypes import FloatArray
from phasecast.data.training import Training
from phasecast.learning.coarse import at_a_sensible_rate
from phasecast.learning.dynamics import Gaussians, MapDynamics, solve
from phasecast.learning.estimate import FIXED, Estimate
from phasecast.learning.filtered import Filtered
from phasecast.learning.fitting import Fit, Lesson
from phasecast.learning.material import Material, lesson_from
from phasecast.learning.selection import Candidate
from phasecast.learning.windows import windows_before
from phasecast.validation.protocol import Predictor

_MOST_VALUES = 256


@dataclass(frozen=True, kw_only=True)
class Linear:
    """Each value is a weighted sum of those in the `order` samples before it, chosen by Akaike's criterion."""

    order: int | None = None

    def fit(self, training: Training) -> Predictor:
        if self.order is None:
            return at_a_sensible_rate(lambda material: LinearShape().learn(material).predictor(material), training)
        order = checks.whole("order", self.order)
        checks.within_limit("order × variables", order * training.variables, 4 * _MOST_VALUES, "Lower the order.")
        training.require((training.variables + 1) * (order + 2), f"an autoregression of order {order}")
        return Autoregression.learn(training, order)


@dataclass(frozen=True, eq=False)
class Autoregression(Filtered):
    @classmethod
    def learn(cls, training: Training, order: int) -> "Autoregression":
        lesson = lesson_from(training.latest(50_000), order)
        estimate = _least_squares([stretch.filled() for stretch in lesson.stretches], order)
        return cls(**vars(Filtered.of("Linear", estimate, lesson, 2 * order + 8)))

    def refit(self, training: Training) -> "Autoregression":
        training.require(self.shortest_past + 4, "this model")
        return self.learn(training, self.shortest_past)

    def describe(self, training: Training) -> dict[str, str]:
        error = training.scaling.listed(np.sqrt(self.estimate.model_error).round(3), ".1%")
        noise = f"at most {error} (of the standard deviation), which is the error one step ahead"
        return {"noise": noise, "method": f"Linear: {self.estimate.dynamics.describe(0)}"}


@dataclass(frozen=True, eq=False)
class LinearCandidate(Candidate):
    def predictor(self, material: Material) -> Autoregression:
        return Autoregression.learn(material.training, self.estimate.dynamics.window)


class LinearShape:
    def learn(self, material: Material) -> Candidate:
        estimate = _least_squares(material.cleaned, _best_order(material))
        return LinearCandidate("Linear", _with_evidence(estimate, material.lesson), 0)


def _best_order(material: Material) -> int:
    variables = material.variables
    most = max(min(material.lesson.settling, _MOST_VALUES // variables, material.samples // (6 * variables)), 1)
    past, present = windows_before(material.cleaned, most * variables, 0, variables)
    # Newest first, one factorisation gives the residuals of every order.
    design = np.column_stack([np.ones(len(past)), past[:, ::-1]])
    root = solve(design.T @ design, np.full(design.shape[1], 1e-10 * len(past)), np.zeros(design.shape[1])).root
    explained, rows = root @ (design.T @ present), len(past)
    scores = []
    for count in range(variables + 1, design.shape[1] + 1, variables):
        residual = present.T @ present - explained[:count].T @ explained[:count] + 1e-9 * rows * np.eye(variables)
        penalty = 2 * count * variables * rows / max(rows - count - variables - 1, 0.5)
        scores.append(rows * np.linalg.slogdet(residual)[1] + penalty)
    return int(np.argmin(scores)) + 1


def _least_squares(runs: list[FloatArray], order: int) -> Estimate:
    """As a delay map with no radial functions, whose one component is the fitted combination."""
    variables, projections, unknowns, errors = runs[0].shape[1], [], [], []
    for variable in range(variables):
        past, present = windows_before(runs, order * variables, variable)
        design = np.column_stack([past, np.ones(len(past))])
        weights = solve(design.T @ design, np.full(design.shape[1], 1e-12 * len(past)), design.T @ present[:, 0]).step
        projections.append(np.array(weights[None, :-1]))
        unknowns += [1.0, weights[-1]]
        errors.append(np.sum((present[:, 0] - design @ weights) ** 2) / max(len(past) - len(weights), 1) + 1e-14)
    count = 2 * variables
    # A linear model is as good far from the data as near them, so its bounds are far off.
    dynamics = MapDynamics(
        tuple(projections),
        (Gaussians(np.zeros((0, 1)), np.zeros((0, 1))),) * variables,
        np.tile([-1e3, 1e3], (variables, 1)),
    )
    # The spread of the weights is left to calibration: a wrong gain would make the paths explode.
    precision, error = np.tile([1e16, 1.0], variables), np.array(errors)
    return Estimate(
        dynamics, np.arange(count), np.array(unknowns), (), precision, np.full(count, FIXED), error, 1e-6 * error
    )


def _with_evidence(estimate: Estimate, lesson: Lesson) -> Estimate:
    """The likelihood, less what a broad prior on each coefficient would cost."""
    found = Fit(estimate, lesson).equations(estimate, derivatives=False)
    coefficients = (estimate.dynamics.window * estimate.dynamics.measured + 1) * estimate.dynamics.measured
    return estimate.replace(evidence=-0.5 * (found.cost + 4 * coefficients), scored=int(found.scored))
