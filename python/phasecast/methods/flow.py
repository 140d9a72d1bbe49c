"""A learned vector field: polynomial, plus radial functions, hidden variables or nonlinear sensors as needed."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phasecast import checks
from phasecast.arraytypes import FloatArray, IntArray
from phasecast.data.training import Training
from phasecast.learning.coarse import at_a_sensible_rate
from phasecast.learning.dynamics import SENSOR_TERMS, FlowDynamics, Gaussians, solve
from phasecast.learning.estimate import OPTIONAL, Estimate
from phasecast.learning.fitting import Fit
from phasecast.learning.hidden import GUESSES, with_hidden
from phasecast.learning.material import Material
from phasecast.learning.selection import Candidate, choose, learn_in_rounds
from phasecast.validation.protocol import Predictor

MOST_VARIABLES = 24
_STAGES = 12
# The prior precision of a term, by its degree.
_SHRINKAGE = np.array([1.0, 1.0, 20.0, 2000.0, 1e5])
_STEPS_PER_CYCLE = 36
# Past this many polynomial weights, each equation starts from the terms that a regression picks.
_MOST_DENSE_WEIGHTS = 200


@dataclass(frozen=True, kw_only=True)
class Flow:
    """dx/dt = a sparse polynomial plus Gaussian radial functions, fitted through a Kalman filter.

    Whatever is left out is tried both ways, and the best by evidence is kept.
    """

    #: Of the polynomial: 1 to 4.
    degree: int | None = None
    #: The number of radial functions.
    centres: int | None = None
    #: The number of coordinates that were not measured.
    hidden: int | None = None
    #: Whether each sensor may respond nonlinearly, and pick up the other variables.
    sensors: bool | None = None

    def fit(self, training: Training) -> Predictor:
        checks.within_limit("For Flow, the number of variables", training.variables, MOST_VARIABLES, "Choose fewer.")
        limits = {"degree": 4 if training.variables <= 8 else 2, "centres": 3000 // training.variables}
        for name, limit in (limits | {"hidden": min(len(GUESSES[0]), MOST_VARIABLES - training.variables)}).items():
            if (value := getattr(self, name)) is not None:
                checks.within_limit(name, checks.whole(name, value, minimum=int(name == "degree")), limit, "Lower it.")
        return at_a_sensible_rate(self._learn, training)

    def _learn(self, material: Material) -> Predictor:
        given: dict[str, Any] = {name: int(value) for name, value in vars(self).items() if value is not None}
        rounds = [
            dict.fromkeys(FlowShape(**vars(shape) | given) for shape in shapes) for shapes in flow_shapes(material)
        ]
        return choose(learn_in_rounds([list(shapes) for shapes in rounds], material), material)


@dataclass(frozen=True)
class FlowShape:
    degree: int
    centres: int = 0
    hidden: int = 0
    sensors: bool = False
    #: Whether to offer each equation functions of one coordinate, of which the fit keeps few.
    bumps: bool = False
    #: Of the radial functions, in three dimensions.
    width: float = 1.5
    #: Shorter integration steps, for dynamics far faster than the cycle.
    stiff: bool = False
    #: Which first guess at the hidden coordinates.
    guess: int = 0

    def learn(self, material: Material) -> Candidate:
        # Hidden coordinates have far to move from their first guess, and nothing should be pruned until they have.
        patient = {"steps": 5, "pruning_from": 2} if self.hidden else {"steps": 3} if self.sensors else {}
        fit = Fit(self._first_guess(material), material.lesson, **patient).anneal(_STAGES)
        return Candidate("Flow", fit.best, max(round(20 * material.cycle), 2000))

    def _first_guess(self, material: Material) -> Estimate:
        """By regression on the smoother's derivative."""
        x, u = with_hidden(material, self.hidden, self.guess)
        dimension, measured = x.shape[1], material.variables
        powers = monomials(dimension, self.degree)
        radial = Gaussians.covering(x, self.centres, self.width * np.sqrt(dimension / 3))
        design = np.ones((len(x), len(powers)))
        for coordinate, exponents in zip(x.T, powers.T, strict=True):
            design *= np.vander(coordinate, self.degree + 1, increasing=True)[:, exponents]
        whitener = radial.whitener() if len(radial) else np.zeros((0, 0))
        bumps = Gaussians.along_axes(x, (6, 16) if self.bumps else ())
        design = np.column_stack([design, bumps(x), radial(x) @ whitener])
        degrees = np.r_[powers.sum(axis=1), np.full(len(bumps), 2)]
        optional = len(degrees)
        shrinkage = np.r_[_SHRINKAGE[degrees], np.ones(len(radial))]

        gram, moments, features = design.T @ design, design.T @ u, design.shape[1]
        free, unknowns, precision, groups, misfit = [], [], [], [], []
        for output in range(dimension):
            terms = _promising_terms(gram[:optional, :optional], moments[:optional, output], degrees, dimension)
            used = np.r_[terms, optional:features]
            weights = solve(gram[np.ix_(used, used)], 0.09 * shrinkage[used], moments[used, output]).step
            misfit.append(np.mean((u[:, output] - design[:, used] @ weights) ** 2) + 1e-14)
            free.append(output * features + used)
            unknowns.append(weights)
            precision.append(shrinkage[used] / (u[:, output].var() + 1e-12))
            groups.append(np.where(used < optional, OPTIONAL, output))
        if self.sensors:
            own = np.repeat(np.eye(measured, dimension, dtype=bool).ravel(), SENSOR_TERMS)
            free.append(dimension * features + np.arange(len(own)))
            unknowns.append(np.zeros(len(own)))
            precision.append(np.where(own, 3.0, 30.0))
            groups.append(dimension + np.arange(len(own)) // SENSOR_TERMS)

        extent = np.column_stack([x.min(axis=0), x.max(axis=0)])
        substeps = math.ceil(_STEPS_PER_CYCLE / max(material.cycle, 6)) + 3 * self.stiff
        return Estimate(
            FlowDynamics(powers, bumps + radial, substeps, extent, measured, bool(self.sensors)),
            np.concatenate(free),
            np.concatenate(unknowns),
            tuple((output * features + optional, whitener) for output in range(dimension) if len(radial)),
            np.concatenate(precision),
            np.concatenate(groups),
            np.array(misfit) * (3 if self.hidden else 10),
            material.noise,
        )


def flow_shapes(material: Material) -> list[list[FlowShape]]:
    """Rounds of candidates, from the simplest; a round is needed only if those before leave something unexplained."""
    variables = material.variables
    if variables > 6:
        return [[FlowShape(2)]]
    if variables < 3:
        hidden = [FlowShape(2, hidden=5 - variables, guess=guess) for guess in (0, 1)]
        return [[FlowShape(3)]] * (variables == 2) + [[*hidden, FlowShape(2, hidden=3 - variables)]]
    few, some, many = (material.centre_count(count // variables) for count in (120, 180, 330))
    return [
        [FlowShape(3), FlowShape(2, sensors=True)],
        [
            FlowShape(2, few, sensors=True),
            FlowShape(3, some),
            FlowShape(2, bumps=True, sensors=True),
            FlowShape(3, sensors=True),
            FlowShape(2, stiff=True),
        ],
        [FlowShape(2, many, width=0.9)],
    ]


def monomials(dimension: int, degree: int) -> NDArray[np.int32]:
    terms = (
        term for size in range(degree + 1) for term in itertools.combinations_with_replacement(range(dimension), size)
    )
    return np.array([[term.count(k) for k in range(dimension)] for term in terms], dtype=np.int32)


def _promising_terms(gram: FloatArray, moments: FloatArray, degrees: IntArray, dimension: int) -> NDArray[np.intp]:
    """All the monomials if they are few; otherwise those that forward selection takes first."""
    if len(gram) * dimension <= _MOST_DENSE_WEIGHTS:
        return np.arange(len(gram))
    gram, moments, chosen = gram.copy(), moments.copy(), [0]
    floor = 1e-8 * gram.diagonal() + 1e-12
    # A higher degree has to explain clearly more, as it extrapolates worse.
    handicap = 1.5 ** np.maximum(degrees - 1, 0)
    while len(chosen) < max(_MOST_DENSE_WEIGHTS // dimension, 14):
        along = gram[chosen[-1]] / (gram[chosen[-1], chosen[-1]] + floor[chosen[-1]])
        moments -= along * moments[chosen[-1]]
        gram -= np.outer(along, gram[chosen[-1]])
        gain = moments**2 / (np.abs(gram.diagonal()) + floor) / handicap
        gain[chosen] = -1
        chosen.append(int(gain.argmax()))
    return np.unique(chosen)
