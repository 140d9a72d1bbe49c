"""Autoregression: the baseline that a nonlinear forecast has to beat."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from phasecast import checks
from phasecast.arraytypes import FloatArray
from phasecast.methods.choice.candidate import Candidate
from phasecast.methods.choice.view import View
from phasecast.predictor import Predictor, Query
from phasecast.preparation.noise import without_spikes
from phasecast.preparation.segment import SHORTEST_SEGMENT, Segment
from phasecast.preparation.training import Training
from phasecast.statespace.algebra import covariance_root
from phasecast.statespace.autoregression import least_squares
from phasecast.statespace.initial_guess import InitialGuess
from phasecast.statespace.kalman_filter import KalmanFilter, WeightPosterior
from phasecast.statespace.layout import Parametrisation
from phasecast.statespace.likelihood import FitData, Likelihood
from phasecast.statespace.window_dynamics import AutoregressiveDynamics, windows_before

# Order × variables: the most that is chosen, and the most that may be asked for.
_MOST_VALUES, _VALUES_LIMIT = 256, 1024
_SAMPLES_PER_COEFFICIENT = 6
_MOST_SAMPLES = 50_000
# In nats a measurement. Tuned on the measured records.
_SCALE_LEAD = 0.1
# What a broad prior on each coefficient costs the evidence, in nats.
_COEFFICIENT_COST = 2
# For each row: a ridge and a floor that only keep an exactly linear record solvable.
_ORDER_RIDGE, _ORDER_FLOOR = 1e-10, 1e-9


@dataclass(frozen=True, kw_only=True)
class Linear:
    """An autoregression, fitted by least squares: each value is a weighted sum of those before it, plus a constant.

    Known inputs count at the same samples, and at the value's own.

    It suits short or noise-driven records. On the record's own scale, it is the baseline of verdicts and backtests.

    Parameters
    ----------
    order
        The samples looked back over. By default it is chosen by Akaike's criterion, corrected for small samples,
        and skewed variables are tried on a log or root scale.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> sine = np.sin(2 * np.pi * np.arange(101) / 12)
    >>> pc.forecast(sine[:99], 2, method=pc.Linear(order=2)).values.round(3).tolist()
    [1.0, 0.866]
    """

    takes_inputs: ClassVar[bool] = True
    order: int | None = None

    def fit(self, training: Training) -> Predictor:
        """As `Method.fit`; `pc.fit` calls it."""
        if self.order is None:
            return autoregression_of(on_its_better_scale(View(training).about_what_is_certain()))
        order = checks.whole("order", self.order)
        columns = training.variables + training.inputs
        checks.within_limit("order × variables", order * columns, _VALUES_LIMIT, "Lower the order.")
        training.require((columns + 1) * (order + 2), f"an autoregression of order {order}")
        view = View(training).about_what_is_certain()
        return view.around(Autoregression.learn(view.training, order))


class PlainLinear:
    """An autoregression of the record as it is, which is what verdicts and backtests measure a forecast against."""

    takes_inputs = True

    def fit(self, training: Training) -> Predictor:
        return autoregression_of(View(training))


def on_its_better_scale(view: View) -> View:
    """A power scale, if that gives an autoregression clearly more evidence."""
    if view.on_a_power_scale is None:
        return view
    plain, scaled = (view.learn(LinearSpecification(), on_a_power_scale=on).score for on in (False, True))
    return view.on_a_power_scale if scaled > plain + _SCALE_LEAD else view


def autoregression_of(view: View) -> Predictor:
    return view.at_a_sensible_rate().learn(LinearSpecification()).make_predictor()


@dataclass(frozen=True)
class LinearSpecification:
    """An autoregression of the best order, as one candidate among others."""

    def learn(self, guess: InitialGuess) -> Candidate:
        order = _best_order(guess)
        kalman = least_squares(guess.cleaned, order, inputs=guess.inputs)
        likelihood = Likelihood.of(kalman, guess.data.inputs_for(kalman))
        coefficients = (order * guess.variables + (order + 1) * guess.training.inputs + 1) * guess.variables
        return Candidate(
            family="Linear",
            kalman=kalman,
            unknowns=coefficients,
            evidence=-0.5 * likelihood.cost - _COEFFICIENT_COST * coefficients,
            scored=likelihood.scored,
            make_predictor=lambda: Autoregression.learn(guess.training, order),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Autoregression:
    """It forecasts through a Kalman filter, which carries it across gaps and past outliers.

    Attributes
    ----------
    innovation_variance, noise_variance
        Of each variable's error one step ahead, and of its measurements.
    intercept_root
        The intercepts' errors are standard normal multiples of these rows. Those of the coefficients are left to
        calibration, as a wrong one would make a path explode.
    """

    dynamics: AutoregressiveDynamics
    intercepts: FloatArray
    innovation_variance: FloatArray
    noise_variance: FloatArray
    intercept_root: FloatArray
    memory: int

    @classmethod
    def learn(cls, training: Training, order: int) -> "Autoregression":
        data = FitData.of(training.latest(_MOST_SAMPLES), burn_in=order)
        inputs = [segment.inputs_on_grid() for segment in data.segments]
        kalman = least_squares([segment.filled() for segment in data.segments], order, inputs=inputs)
        despiked = [without_spikes(segment) for segment in data.segments]
        if any(cleaned is not segment for cleaned, segment in zip(despiked, data.segments, strict=True)):
            # The spikes may be faults or the signal itself. The filter scores both fits on the record as it is.
            fits = kalman, least_squares([segment.filled() for segment in despiked], order, inputs=inputs)
            kalman = min(fits, key=lambda fit: Likelihood.of(fit, data.inputs_for(fit)).cost)
        sensitivity = Parametrisation.identity(kalman.dynamics.layout).sensitivity(pool=1)
        root = covariance_root(Likelihood.of(kalman, data.inputs_for(kalman), sensitivity).curvature, 1.0)
        assert isinstance(kalman.dynamics, AutoregressiveDynamics)
        return cls(
            dynamics=kalman.dynamics,
            intercepts=kalman.weights,
            innovation_variance=kalman.process_variance,
            noise_variance=kalman.noise_variance,
            intercept_root=np.array(root),
            memory=2 * order + 8,
        )

    @property
    def kalman(self) -> KalmanFilter:
        return KalmanFilter(self.dynamics, self.intercepts, self.innovation_variance, self.noise_variance)

    @property
    def shortest_past(self) -> int:
        return self.dynamics.window

    @property
    def noise_sd(self) -> FloatArray:
        return np.sqrt(self.noise_variance)

    def forecast(self, query: Query) -> FloatArray:
        return self.kalman.forecast(query.recent(self.memory))

    def members(self, query: Query, count: int, spread: float, rng: np.random.Generator) -> FloatArray:
        posterior = WeightPosterior(
            Parametrisation.identity(self.dynamics.layout), self.intercepts, self.intercept_root
        )
        return self.kalman.members(query.recent(self.memory), posterior, count, spread, rng)

    def denoise(self, segment: Segment) -> FloatArray:
        return self.kalman.denoise(segment, self.memory)

    def refit(self, training: Training) -> "Autoregression":
        training.require(self.dynamics.window + SHORTEST_SEGMENT, "this model")
        return self.learn(training, self.dynamics.window)

    def describe(self, training: Training) -> Mapping[str, object]:
        noise = training.describe_noise(np.sqrt(self.innovation_variance), at_most=True)
        return {"noise": noise, "method": f"Linear: {self.dynamics.describe()}"}


def _best_order(guess: InitialGuess) -> int:
    """By Akaike's criterion, corrected for small samples."""
    variables, inputs = guess.variables, guess.training.inputs
    columns = variables + inputs
    affordable = min(_MOST_VALUES // columns, guess.samples // (_SAMPLES_PER_COEFFICIENT * columns))
    highest = max(min(guess.data.burn_in, affordable), 1)
    runs = [np.hstack(own) for own in zip(guess.inputs, guess.cleaned, strict=True)]
    past, present = windows_before(runs, highest * columns + inputs, 0, variables)
    # Newest first, one factorisation gives the residuals of every order.
    design, rows = np.column_stack([np.ones(len(past)), past[:, ::-1]]), len(past)
    explained = covariance_root(design.T @ design, _ORDER_RIDGE * rows) @ (design.T @ present)
    total, floor = present.T @ present, _ORDER_FLOOR * rows * np.eye(variables)
    scores = []
    for order in range(1, highest + 1):
        terms = order * columns + inputs + 1
        residual = total - explained[:terms].T @ explained[:terms] + floor
        penalty = 2 * terms * variables * rows / max(rows - terms - variables - 1, 0.5)
        scores.append(rows * np.linalg.slogdet(residual)[1] + penalty)
    return int(np.argmin(scores)) + 1
