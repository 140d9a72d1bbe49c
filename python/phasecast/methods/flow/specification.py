"""The forms of flow that are tried, and where the fit of each starts.

The forms, the priors and the other constants here were tuned on the three tracks of the skill benchmark.
"""

import math
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray, IntArray
from phasecast.methods.choice.candidate import Candidate
from phasecast.methods.flow.hidden_coordinates import FROM_VELOCITY, USUAL_STARTS, with_hidden
from phasecast.preparation.cycle import SHORTEST_FLOW_CYCLE
from phasecast.ranges import extent_of, widened
from phasecast.statespace.algebra import solve
from phasecast.statespace.basis import Basis, Gaussians, Sigmoids, monomials
from phasecast.statespace.estimate import PRUNABLE, Estimate, OutputGuess
from phasecast.statespace.flow_dynamics import FlowDynamics
from phasecast.statespace.gauss_newton import Schedule, anneal
from phasecast.statespace.initial_guess import InitialGuess
from phasecast.statespace.layout import Mixing

#: Measured and hidden together; the C++ filter's limit.
MOST_COORDINATES = 24
# A chaotic flow needs three coordinates. Fewer variables are made up to that, and to five.
FEWEST_COORDINATES, _AMPLE_COORDINATES = 3, 5
# With inputs, by the number of variables: the degree, the hidden coordinates and their start. They were tuned on
# Duffing's oscillator and the pendulum.
_FORCED_FORMS = {
    1: ((3, 1, 0), (3, 1, FROM_VELOCITY), (2, 3, 0), (2, 3, FROM_VELOCITY)),
    2: ((2, 1, 1), (2, 2, 0), (2, 2, 1)),
}
# With more variables than this, only a quadratic is affordable.
_MOST_FOR_ROUNDS = 6
# Centres × variables, for few, some and many radial functions; and the width of the many.
_RADIAL_WEIGHTS, _NARROW_WIDTH = (120, 180, 330), 0.9
# The counts of the two sets of bumps on each axis. Each bump has the prior of a term of this degree.
_BUMPS, _BUMP_DEGREE = (6, 16), 2

# The prior precision of a term by its degree, relative to its equation's variance; and the share of it that the
# first regression takes as its ridge.
_PRECISION_BY_DEGREE, _FIRST_RIDGE = np.array([1.0, 1.0, 20.0, 2000.0, 1e5]), 0.09
# Past this many prunable weights in all, each equation starts from its share of them, and at least from so many.
_MOST_DENSE_WEIGHTS, _FEWEST_SELECTED = 200, 14
# In that selection each further degree must explain this many times more, as it extrapolates worse.
_DEGREE_HANDICAP = 1.5

# Seven sigmoids, wider towards the tails; the last entry has no softness, and so is linear.
_SENSOR_TERMS = Sigmoids(
    knots=np.array([-3.2, -1.6, -0.7, 0, 0.7, 1.6, 3.2, 0]),
    rates=np.array([0.4, 0.7, 0.9, 1, 0.9, 0.7, 0.4, 0.5]),
    softness=np.array([1.0, 1, 1, 1, 1, 1, 1, 0]),
)
# The prior precision of a sensor's response to its own coordinate, and to the others.
_OWN_PRECISION, _CROSS_TALK_PRECISION = 3.0, 30.0

# Annealing starts from this many times the first regression's residual variance: usually, and with hidden coordinates.
_FIRST_PROCESS_NOISE, _FIRST_PROCESS_NOISE_IF_HIDDEN = 10, 3
# Hidden coordinates have far to move from their first guess, and nothing should be pruned until they have.
_SCHEDULE_IF_HIDDEN, _SCHEDULE_IF_SENSORS = Schedule(steps=5, pruning_from=2), Schedule(steps=3)
_STEPS_PER_CYCLE, _EXTRA_STEPS_IF_STIFF = 36, 3
# States may go this many ranges beyond the data: a polynomial can be right far out, and hidden coordinates move.
_BOUNDS_MARGIN = 3
# The filter is given this many cycles of the past, and at least this many samples.
_MEMORY_CYCLES, _LEAST_MEMORY = 20, 2000
# Floors that keep variances positive.
_LEAST_MISFIT, _LEAST_VELOCITY_VARIANCE = 1e-14, 1e-12


@dataclass(frozen=True, kw_only=True)
class FlowSpecification:
    """The form of a flow. The first four are as in `Flow`.

    Attributes
    ----------
    bumps
        Whether to offer each equation Gaussians of one coordinate, of which the fit keeps few.
    width
        Of the radial functions, in three dimensions.
    stiff
        Whether to integrate in shorter steps, for dynamics far faster than the cycle.
    hidden_start
        Which of the first guesses at the hidden coordinates to take.
    """

    degree: int
    centres: int = 0
    hidden: int = 0
    sensors: bool = False
    bumps: bool = False
    width: float = 1.5
    stiff: bool = False
    hidden_start: int = 0

    def learn(self, guess: InitialGuess) -> Candidate:
        if self.hidden:
            schedule = _SCHEDULE_IF_HIDDEN
        elif self.sensors:
            schedule = _SCHEDULE_IF_SENSORS
        else:
            schedule = Schedule()
        estimate = anneal(self._first_estimate(guess), guess.data, schedule)
        return Candidate.of("Flow", estimate, guess, memory=max(round(_MEMORY_CYCLES * guess.timescale), _LEAST_MEMORY))

    def _first_estimate(self, guess: InitialGuess) -> Estimate:
        """By regression on the smoother's derivative."""
        states, velocities = with_hidden(guess, self.hidden, self.hidden_start)
        extent, states = extent_of(states), np.hstack([states, np.concatenate(guess.inputs)])
        dimension = states.shape[1]
        bumps = Gaussians.along_axes(states, _BUMPS if self.bumps else ())
        radial = Gaussians.covering(states, self.centres, self.width * np.sqrt(dimension / 3))
        basis = Basis.of(dimension, powers=monomials(dimension, self.degree), gaussians=bumps + radial)
        outputs, misfit = _regress(basis, radial, states, velocities)
        if self.sensors:
            outputs += [_linear_sensor(sensor, dimension) for sensor in range(guess.variables)]

        substeps = math.ceil(_STEPS_PER_CYCLE / max(guess.timescale, SHORTEST_FLOW_CYCLE))
        dynamics = FlowDynamics(
            basis=basis,
            measured=guess.variables,
            sensor_basis=Basis.of(dimension, sigmoids=_SENSOR_TERMS if self.sensors else None),
            substeps=substeps + _EXTRA_STEPS_IF_STIFF if self.stiff else substeps,
            extent=extent,
            bounds=widened(extent, _BOUNDS_MARGIN),
            inputs=guess.training.inputs,
        )
        warmth = _FIRST_PROCESS_NOISE_IF_HIDDEN if self.hidden else _FIRST_PROCESS_NOISE
        return Estimate.from_guesses(
            dynamics, outputs, process_variance=warmth * misfit, noise_variance=guess.noise_variance
        )


def flow_rounds(guess: InitialGuess) -> list[list[FlowSpecification]]:
    """From the simplest. A round is needed only if those before it leave more than noise."""
    variables = guess.variables
    if variables + guess.training.inputs > _MOST_FOR_ROUNDS:
        return [[FlowSpecification(degree=2)]]
    if guess.training.inputs and variables < FEWEST_COORDINATES:
        # The drive stands in for one coordinate, so two are enough for chaos.
        forms = _FORCED_FORMS[variables]
        forced = [FlowSpecification(degree=degree, hidden=count, hidden_start=start) for degree, count, start in forms]
        return [[FlowSpecification(degree=3)], forced]
    if variables < FEWEST_COORDINATES:
        partly_observed = [
            FlowSpecification(degree=2, hidden=_AMPLE_COORDINATES - variables, hidden_start=start)
            for start in USUAL_STARTS
        ]
        partly_observed.append(FlowSpecification(degree=2, hidden=FEWEST_COORDINATES - variables))
        # Two variables may be the whole state of a limit cycle.
        return [[FlowSpecification(degree=3)], partly_observed] if variables == 2 else [partly_observed]
    few, some, many = (guess.centre_count(weights // variables) for weights in _RADIAL_WEIGHTS)
    return [
        [FlowSpecification(degree=3), FlowSpecification(degree=2, sensors=True)],
        [
            FlowSpecification(degree=2, centres=few, sensors=True),
            FlowSpecification(degree=3, centres=some),
            FlowSpecification(degree=2, bumps=True, sensors=True),
            FlowSpecification(degree=3, sensors=True),
            FlowSpecification(degree=2, stiff=True),
        ],
        [FlowSpecification(degree=2, centres=many, width=_NARROW_WIDTH)],
    ]


def _regress(
    basis: Basis, radial: Gaussians, states: FloatArray, velocities: FloatArray
) -> tuple[list[OutputGuess], FloatArray]:
    """A guess for each equation, and the variance that it leaves.

    The basis's last Gaussians are `radial`, and share one prior in each equation. Every other term is prunable.
    """
    design, prunable = basis(states), len(basis) - len(radial)
    mixing: Mixing = ()
    if radial:
        whitener = radial.whitener()
        design[:, prunable:] = design[:, prunable:] @ whitener
        mixing = ((prunable, whitener),)
    degrees = np.r_[basis.degrees, np.full(prunable - len(basis.degrees), _BUMP_DEGREE)]
    precision = np.r_[_PRECISION_BY_DEGREE[degrees], np.ones(len(radial))]
    gram, moments = design.T @ design, design.T @ velocities
    outputs, misfit = [], []
    for output, velocity in enumerate(velocities.T):
        selected = _promising_terms(gram[:prunable, :prunable], moments[:prunable, output], degrees, len(velocities.T))
        terms = np.r_[selected, prunable : len(basis)]
        unknowns = solve(gram[np.ix_(terms, terms)], _FIRST_RIDGE * precision[terms], moments[terms, output]).step
        misfit.append(np.mean((velocity - design[:, terms] @ unknowns) ** 2) + _LEAST_MISFIT)
        outputs.append(
            OutputGuess(
                terms=terms,
                unknowns=unknowns,
                prior_precision=precision[terms] / (velocity.var() + _LEAST_VELOCITY_VARIANCE),
                groups=np.where(terms < prunable, PRUNABLE, output),
                mixing=mixing,
            )
        )
    return outputs, np.array(misfit)


def _linear_sensor(sensor: int, dimension: int) -> OutputGuess:
    """A sensor that so far reads just its own coordinate. Its response to each coordinate has a prior of its own."""
    coordinate = np.repeat(np.arange(dimension), len(_SENSOR_TERMS))
    # The equations have taken the first groups.
    first_group = dimension * (1 + sensor)
    return OutputGuess(
        terms=np.arange(len(coordinate)),
        unknowns=np.zeros(len(coordinate)),
        prior_precision=np.where(coordinate == sensor, _OWN_PRECISION, _CROSS_TALK_PRECISION),
        groups=first_group + coordinate,
    )


def _promising_terms(gram: FloatArray, moments: FloatArray, degrees: IntArray, equations: int) -> IntArray:
    """All the terms if they are few; otherwise the constant, and those that forward selection takes first."""
    if len(gram) * equations <= _MOST_DENSE_WEIGHTS:
        return np.arange(len(gram))
    gram, moments, chosen = gram.copy(), moments.copy(), [0]
    # What is left of a term that the chosen ones explain is only rounding.
    floor = 1e-8 * gram.diagonal() + 1e-12
    handicap = _DEGREE_HANDICAP ** np.maximum(degrees - 1, 0)
    while len(chosen) < max(_MOST_DENSE_WEIGHTS // equations, _FEWEST_SELECTED):
        latest = chosen[-1]
        along = gram[latest] / (gram[latest, latest] + floor[latest])
        moments -= along * moments[latest]
        gram -= np.outer(along, gram[latest])
        gain = moments**2 / (np.abs(gram.diagonal()) + floor) / handicap
        gain[chosen] = -1
        chosen.append(int(gain.argmax()))
    return np.unique(chosen)
