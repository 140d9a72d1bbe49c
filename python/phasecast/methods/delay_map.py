"""The next sample as a learned function of the recent past: for partial observation, coarse sampling and maps.

The windows, the priors and the other constants here were tuned on the skill benchmark with one variable measured,
with the Santa Fe laser in view.
"""

import dataclasses
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from phasecast import checks
from phasecast.arraytypes import FloatArray
from phasecast.methods.choice.candidate import Candidate
from phasecast.methods.choice.comparison import learn_on_the_better_scale
from phasecast.methods.choice.view import View
from phasecast.methods.choice.within_family import chosen_among
from phasecast.predictor import Predictor
from phasecast.preparation.training import Training
from phasecast.ranges import widened
from phasecast.statespace.algebra import ridge_regression
from phasecast.statespace.basis import Basis, Gaussians
from phasecast.statespace.estimate import Estimate, OutputGuess
from phasecast.statespace.gauss_newton import Schedule, anneal
from phasecast.statespace.initial_guess import InitialGuess
from phasecast.statespace.likelihood import usual_burn_in
from phasecast.statespace.window_dynamics import MapDynamics, MapOutput, input_windows, windows_before


class _Window(NamedTuple):
    """For a record of one variable."""

    length: float
    components: int
    width: float


_WINDOWS_IN_CYCLES = (_Window(0.8, 8, 1.0), _Window(1.3, 11, 1.0), _Window(0.4, 5, 0.6))
# This one was tuned on the measured records.
_GENTLE_WINDOW = _Window(0.8, 8, 2.5)
# Fewer samples a cycle than this pin down the state only over several cycles. These lengths count samples.
_COARSE_CYCLE = 12
_COARSE_WINDOWS = (_Window(16, 14, 1.0), _Window(24, 11, 1.0), _Window(32, 20, 1.3), _Window(10, 8, 1.0))
_MAP_WINDOWS = (_Window(4, 4, 1.0), _Window(2, 2, 0.7), _Window(1, 1, 0.7), _Window(8, 6, 1.0), _Window(20, 10, 1.5))
# Each further variable adds components, and the centres for each fall by this power of their number.
_COMPONENTS_PER_VARIABLE, _CENTRES, _CENTRES_EXPONENT, _FEWEST_CENTRES = 2, 200, 0.6, 20
# The values in a window that is chosen; and the limits on what may be asked for, over all the variables.
_MOST_VALUES, _WINDOW_LIMIT, _COMPONENTS_LIMIT, _CENTRES_LIMIT = 120, 512, 64, 2000

# A value's weight falls by a factor of e over this share of the window.
_FADE = 0.65
# The first regression's ridge. With fewer rows for each centre than this, a share of the noise's variance is added.
_RIDGE, _FEW_ROWS_PER_CENTRE, _NOISE_RIDGE = 1e-4, 10, 0.1
# That regression's residual is part measurement noise and part process noise, and the annealing sorts them out.
# At first the noise counts this many times in it, at least and as a rule, and the process noise is at least a share.
_LEAST_NOISE_GAIN, _NOISE_GAIN, _LEAST_PROCESS_SHARE = 1.5, 2, 0.3
_LEAST_RESIDUAL = 1e-13
# Values may go this share of their range beyond the data.
_BOUNDS_MARGIN = 0.5
# The filter is given this many windows of the past, and at least this many samples.
_MEMORY_WINDOWS, _LEAST_MEMORY = 8, 100


@dataclass(frozen=True, kw_only=True)
class DelayMap:
    """Linear plus Gaussian radial functions of the principal components of a faded window, fitted through a filter.

    It suits part of the state, coarse sampling, and maps. Known inputs are part of the window. Several windows are
    tried unless one is given, and the best are kept. A skewed variable is also tried on a log or root scale.

    Parameters
    ----------
    window
        The samples looked back over.
    components
        How many principal components of the window are kept.
    centres
        The number of radial functions for each variable.
    width
        Their width, relative to the data's spread.

    Examples
    --------
    >>> import phasecast as pc
    >>> x = [0.3]
    >>> while len(x) < 300:
    ...     x.append(3.9 * x[-1] * (1 - x[-1]))
    >>> next_value = pc.forecast(x, 1, method=pc.DelayMap(window=1, centres=20)).values[0]
    >>> bool(abs(next_value - 3.9 * x[-1] * (1 - x[-1])) < 1e-3)
    True
    """

    takes_inputs: ClassVar[bool] = True
    window: int | None = None
    components: int | None = None
    centres: int | None = None
    width: float | None = None

    def fit(self, training: Training) -> Predictor:
        """As `Method.fit`; `pc.fit` calls it."""
        checks.setting("window", self.window, most=_WINDOW_LIMIT // training.variables)
        checks.setting("components", self.components, most=_COMPONENTS_LIMIT)
        checks.setting("centres", self.centres, most=_CENTRES_LIMIT // training.variables)
        if self.width is not None:
            checks.positive("width", self.width)
        if self.window is None:
            views = [view.at_a_sensible_rate() for view in View(training).both_ways()]
        else:
            training.require(2 * self.window + 8, f"a window of {self.window}")
            views = View(training, burn_in=max(usual_burn_in(training), int(self.window))).both_ways()
        return chosen_among([self._candidates(view) for view in views], training)

    def _candidates(self, view: View) -> list[Candidate]:
        given = {name: value for name, value in vars(self).items() if value is not None}
        # With the settings imposed, some specifications become the same.
        maps = list(dict.fromkeys(dataclasses.replace(usual, **given) for usual in map_specifications(view.guess)))
        return learn_on_the_better_scale(maps, view)


@dataclass(frozen=True, kw_only=True)
class MapSpecification:
    """The form of a delay map, with every setting of `DelayMap` decided."""

    window: int
    components: int
    centres: int
    width: float

    def learn(self, guess: InitialGuess) -> Candidate:
        estimate = anneal(self._first_estimate(guess), guess.data, Schedule())
        return Candidate.of("DelayMap", estimate, guess, memory=max(_MEMORY_WINDOWS * int(self.window), _LEAST_MEMORY))

    def _first_estimate(self, guess: InitialGuess) -> Estimate:
        """By regression of each variable on the window before it."""
        outputs, starts = [], []
        noise_variance, process_variance = np.empty(guess.variables), np.empty(guess.variables)
        inputs = input_windows(guess.inputs, int(self.window))
        for variable, roughness in enumerate(guess.noise_variance):
            past, present = windows_before(guess.cleaned, int(self.window) * guess.variables, variable)
            windows = np.hstack([past, inputs])
            projection = self._projection(windows, past.shape[1])
            components = windows @ projection.T
            basis = self._basis(components)
            whitener, radial = basis.gaussians.whitener(), basis.gaussian_terms
            design = basis(components)
            design[:, radial] = design[:, radial] @ whitener

            few_rows = len(design) < _FEW_ROWS_PER_CENTRE * len(radial)
            unknowns = ridge_regression(
                design, present[:, 0], _RIDGE + _NOISE_RIDGE * roughness if few_rows else _RIDGE
            )
            freedom = max(len(design) - len(unknowns) / 2, 1)
            residual = np.sum((present[:, 0] - design @ unknowns) ** 2) / freedom + _LEAST_RESIDUAL
            noise = noise_variance[variable] = min(roughness, residual / _LEAST_NOISE_GAIN)
            process_variance[variable] = max(_LEAST_PROCESS_SHARE * noise, residual - _NOISE_GAIN * noise)

            of_past, of_inputs = map(np.ascontiguousarray, np.hsplit(projection, [past.shape[1]]))
            outputs.append(MapOutput(of_past, basis, of_inputs))
            starts.append(
                OutputGuess(
                    terms=np.arange(len(unknowns)),
                    unknowns=unknowns,
                    prior_precision=np.full(len(unknowns), min(_RIDGE / noise, 1.0)),
                    groups=np.full(len(unknowns), variable),
                    mixing=((int(radial[0]), whitener),),
                )
            )
        dynamics = MapDynamics(tuple(outputs), widened(guess.extent, _BOUNDS_MARGIN))
        return Estimate.from_guesses(dynamics, starts, process_variance=process_variance, noise_variance=noise_variance)

    def _projection(self, windows: FloatArray, values: int) -> FloatArray:
        """On the principal components of the faded windows, in units of the radial functions' width.

        Each has so many values, and then its inputs.
        """
        sizes = [size for size in (values, windows.shape[1] - values) if size]
        fade = np.concatenate([np.exp(-np.arange(size)[::-1] / (_FADE * size)) for size in sizes])
        power, axes = np.linalg.eigh((windows * fade).T @ (windows * fade) / len(windows))
        return axes[:, -int(self.components) :].T * fade / np.sqrt(power.sum()) / self.width

    def _basis(self, components: FloatArray) -> Basis:
        dimension = components.shape[1]
        linear_then_constant = np.eye(dimension + 1, dimension, dtype=np.int32)
        gaussians = Gaussians.covering(components, int(self.centres), 1.0)
        return Basis.of(dimension, powers=linear_then_constant, gaussians=gaussians)


def map_specifications(guess: InitialGuess) -> list[MapSpecification]:
    windows: tuple[_Window, ...]
    if not guess.is_smooth:
        windows = _MAP_WINDOWS
    elif guess.timescale < _COARSE_CYCLE:
        windows = _COARSE_WINDOWS
    else:
        windows = tuple(window._replace(length=window.length * guess.timescale) for window in _WINDOWS_IN_CYCLES)
    return list(dict.fromkeys(_specification(window, guess) for window in windows))


def gentle_map(guess: InitialGuess) -> MapSpecification:
    """With radial functions so wide that they act as a polynomial of low degree."""
    return _specification(_GENTLE_WINDOW._replace(length=_GENTLE_WINDOW.length * guess.training.cycle), guess)


def _specification(window: _Window, guess: InitialGuess) -> MapSpecification:
    variables, inputs = guess.variables, guess.training.inputs
    longest = max(min(guess.data.burn_in, _MOST_VALUES // variables), 1)
    # More variables show the state in fewer samples.
    samples = int(np.clip(round(window.length / variables**0.5), 1, longest))
    return MapSpecification(
        window=samples,
        components=min(
            window.components + _COMPONENTS_PER_VARIABLE * (variables + inputs - 1),
            samples * variables + (samples + 1) * inputs,
        ),
        centres=max(guess.centre_count(max(round(_CENTRES / variables**_CENTRES_EXPONENT), _FEWEST_CENTRES)), 1),
        width=window.width,
    )
