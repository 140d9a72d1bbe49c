"""The next sample as a learned function of the recent past: for partial observation, coarse sampling and maps."""

from dataclasses import dataclass

import numpy as np

from phasecast import checks
from phasecast.arraytypes import FloatArray
from phasecast.data.training import Training
from phasecast.learning.coarse import at_a_sensible_rate
from phasecast.learning.dynamics import Gaussians, MapDynamics, solve
from phasecast.learning.estimate import Estimate
from phasecast.learning.fitting import Fit
from phasecast.learning.material import Material, lesson_from
from phasecast.learning.selection import Candidate, choose, learn_in_rounds
from phasecast.learning.warping import on_a_log_scale
from phasecast.learning.windows import windows_before
from phasecast.validation.protocol import Predictor

_MOST_VALUES = 120
_STAGES = 12


@dataclass(frozen=True, kw_only=True)
class DelayMap:
    """Linear plus Gaussian radial functions of the principal components of a faded window, fitted through a filter.

    Several windows are tried unless one is given, and the best by evidence are kept.
    """

    #: In samples.
    window: int | None = None
    components: int | None = None
    #: The number of radial functions for each variable, and their width relative to the data's spread.
    centres: int | None = None
    width: float | None = None

    def fit(self, training: Training) -> Predictor:
        for name, limit in (
            ("window", 512 // training.variables),
            ("components", 64),
            ("centres", 2000 // training.variables),
        ):
            if (value := getattr(self, name)) is not None:
                checks.within_limit(name, checks.whole(name, value), limit, "Lower it.")
        if self.width is not None:
            checks.positive("width", self.width)
        if self.window is None:
            return at_a_sensible_rate(self._learn, training)
        training.require(2 * self.window + 8, f"a window of {self.window}")
        return self._learn(Material.of(training, max(lesson_from(training).settling, int(self.window))))

    def _learn(self, material: Material) -> Predictor:
        given = {name: value for name, value in vars(self).items() if value is not None}
        shapes = dict.fromkeys(MapShape(**vars(shape) | given) for shape in map_shapes(material))
        return choose(learn_in_rounds([[*shapes, *on_a_log_scale([*shapes], material)]], material), material)


@dataclass(frozen=True)
class MapShape:
    window: int
    components: int
    centres: int
    width: float

    def learn(self, material: Material) -> Candidate:
        fit = Fit(self._first_guess(material), material.lesson).anneal(_STAGES)
        return Candidate("DelayMap", fit.best, max(8 * int(self.window), 100))

    def _first_guess(self, material: Material) -> Estimate:
        variables = material.variables
        size = int(self.window) * variables
        fade = np.exp(-np.arange(size)[::-1] / (0.65 * size))
        projections, gaussians, mixing, residuals = [], [], [], []
        unknowns: list[FloatArray] = []
        for variable in range(variables):
            past, present = windows_before(material.cleaned, size, variable)
            power, axes = np.linalg.eigh((past * fade).T @ (past * fade) / len(past))
            projection = axes[:, -int(self.components) :].T * fade / np.sqrt(power.sum()) / self.width
            z = past @ projection.T
            radial = Gaussians.covering(z, int(self.centres), 1.0)
            whitener = radial.whitener()
            design = np.column_stack([z, np.ones(len(z)), radial(z) @ whitener])
            ridge = np.full(design.shape[1], 1e-4 + 0.1 * (len(z) < 10 * len(radial)) * material.noise[variable])
            weights = solve(design.T @ design, ridge, design.T @ present[:, 0]).step
            residuals.append(
                np.sum((present[:, 0] - design @ weights) ** 2) / max(len(z) - len(weights) / 2, 1) + 1e-13
            )
            mixing.append((sum(map(len, unknowns)) + len(projection) + 1, whitener))
            projections.append(np.ascontiguousarray(projection))
            gaussians.append(radial)
            unknowns.append(weights)
        # The regression's residual is part measurement noise and part model error; the annealing sorts them out.
        noise = np.minimum(material.noise, np.array(residuals) / 1.5)
        model_error = np.maximum(0.3 * noise, residuals - 2 * noise)
        counts = [len(weights) for weights in unknowns]
        return Estimate(
            MapDynamics(tuple(projections), tuple(gaussians), material.extent),
            np.arange(sum(counts)),
            np.concatenate(unknowns),
            tuple(mixing),
            np.repeat(np.minimum(1e-4 / noise, 1.0), counts),
            np.repeat(np.arange(variables), counts),
            model_error,
            noise,
        )


def map_shapes(material: Material) -> list[MapShape]:
    cycle, variables = material.cycle, material.variables
    if material.is_smooth:
        windows = [(0.8 * cycle, 8, 1.0), (1.3 * cycle, 11, 1.0), (0.4 * cycle, 5, 0.6)]
        if cycle < 12:
            # So few samples a cycle pin down the state only over several cycles.
            windows = [(16, 14, 1.0), (24, 11, 1.0), (32, 20, 1.3), (10, 8, 1.0)]
    else:
        windows = [(2, 2, 0.7), (4, 4, 1.0), (1, 1, 0.7), (8, 6, 1.0), (20, 10, 1.5)]
    longest = max(min(material.lesson.settling, _MOST_VALUES // variables), 1)
    centres = max(material.centre_count(max(round(200 / variables**0.6), 20)), 1)
    shapes = []
    for window, components, width in windows:
        samples = int(np.clip(round(window / variables**0.5), 1, longest))
        shapes.append(MapShape(samples, min(components + 2 * (variables - 1), samples * variables), centres, width))
    return list(dict.fromkeys(shapes))
