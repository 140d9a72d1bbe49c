"""The test systems of McGowan et al. and Krakovská et al., as fields that can simulate a record."""

import numpy as np
from numpy.typing import ArrayLike

from phasecast import _core, checks
from phasecast.arraytypes import FloatArray
from phasecast.fields import Field


class System(Field):
    """A field with known equations, and its paper's sampling."""

    def __init__(
        self,
        equations: _core.Field,
        names: str,
        start: tuple[float, ...],
        dt: float,
        lyapunov_time: float,
    ) -> None:
        super().__init__(equations, names)
        self.start, self.dt = start, dt
        #: That of the system without model error.
        self.lyapunov_time = lyapunov_time

    def simulate(
        self,
        samples: int,
        *,
        dt: float | None = None,
        x0: ArrayLike | None = None,
        transient: float | None = None,
        noise: float = 0.0,
        seed: int = 0,
    ) -> FloatArray:
        """A record of shape (samples, variables), with Gaussian noise of standard deviation `noise`.

        It begins at `x0`, or else 30 Lyapunov times after a start that `seed` chooses; `transient` sets
        another time to discard. The same seed gives the same path at every level of noise.
        """
        count = checks.whole("samples", samples)
        checks.within_limit("samples", count, checks.MAX_SAMPLES, "Ask for fewer.")
        rng = np.random.default_rng(checks.whole("seed", seed, minimum=0))
        start = self.start + 0.1 * rng.standard_normal(self.dimension) if x0 is None else x0
        if transient := (30 * self.lyapunov_time * (x0 is None) if transient is None else transient):
            start = self.integrate(start, [0, checks.positive("transient", transient)], tolerance=1e-10)[-1]
        times = np.arange(count) * (self.dt if dt is None else checks.positive("dt", dt))
        path = self.integrate(start, times, tolerance=1e-10)
        return path + checks.positive("noise", noise) * rng.standard_normal(path.shape) if noise else path


def lorenz(*, epsilon: float = 0.0) -> System:
    """Lorenz's system (10, 28, 8/3), with its nonlinear terms scaled by 1 + epsilon (McGowan et al., eq. 16)."""
    return System(_core.lorenz(epsilon), "xyz", (0.6456, -0.3384, 12), 0.01, 1.104)


def hyperchaotic_rossler(*, epsilon: float = 0.0) -> System:
    """Rössler's 4-D system, with two terms scaled by 1 + epsilon (McGowan et al., eq. 17)."""
    return System(_core.hyperchaotic_rossler(epsilon), "xyzw", (-10, -6, 0.5, 10), 0.05, 8.929)


def rossler() -> System:
    """Rössler's system with a = 0.398, b = 2 and c = 4 (Krakovská et al., section 2.4)."""
    return System(_core.rossler(), "xyz", (1, 1, 1), 0.02, 14.0)
