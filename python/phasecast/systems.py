"""The test systems of McGowan et al. and Krakovská et al., as fields that can simulate a record."""

import numpy as np
from numpy.typing import ArrayLike

from phasecast import _core, checks
from phasecast.arraytypes import FloatArray
from phasecast.fields import Field

# A simulation starts this far from the usual state, and runs this many Lyapunov times to reach the attractor.
_SCATTER, _TRANSIENT = 0.1, 30
_TOLERANCE = 1e-10


class System(Field):
    """A `Field` with known equations, which can simulate a record. The functions of `pc.systems` make them.

    Attributes
    ----------
    start
        A state near the attractor.
    dt
        The sampling interval of its paper.
    lyapunov_time
        That of the system without model error.

    Examples
    --------
    >>> import phasecast as pc
    >>> lorenz = pc.systems.lorenz()
    >>> lorenz.names, lorenz.dt, lorenz.lyapunov_time
    (('x', 'y', 'z'), 0.01, 1.104)
    """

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
        """Make a noisy record of the system.

        Parameters
        ----------
        samples
            Its length.
        dt
            The sampling interval; by default the system's own.
        x0
            The first state. By default it is one on the attractor, which `seed` chooses.
        transient
            The time to discard first; by default 30 Lyapunov times, or none if `x0` is given.
        noise
            The standard deviation of the Gaussian noise that is added.
        seed
            The same seed gives the same path at every level of noise.

        Returns
        -------
        array
            As (samples, variables).

        Examples
        --------
        >>> import phasecast as pc
        >>> pc.systems.lorenz().simulate(2, x0=[1, 1, 1]).round(3).tolist()
        [[1.0, 1.0, 1.0], [1.013, 1.26, 0.985]]
        """
        count = checks.whole("samples", samples)
        checks.within_limit("samples", count, checks.MAX_SAMPLES, "Ask for fewer.")
        rng = np.random.default_rng(checks.whole("seed", seed, minimum=0))
        start = self.start + _SCATTER * rng.standard_normal(self.dimension) if x0 is None else x0
        if transient is None and x0 is None:
            transient = _TRANSIENT * self.lyapunov_time
        if transient:
            start = self.integrate(start, [0, checks.positive("transient", transient)], tolerance=_TOLERANCE)[-1]
        times = np.arange(count) * (self.dt if dt is None else checks.positive("dt", dt))
        path = self.integrate(start, times, tolerance=_TOLERANCE)
        return path + checks.positive("noise", noise) * rng.standard_normal(path.shape) if noise else path


def lorenz(*, epsilon: float = 0.0) -> System:
    """Lorenz's system, with σ = 10, ρ = 28 and β = 8/3.

    Parameters
    ----------
    epsilon
        A model error: the nonlinear terms are scaled by 1 + epsilon.

    Returns
    -------
    System

    References
    ----------
    McGowan et al., equation 16.

    Examples
    --------
    >>> import phasecast as pc
    >>> pc.systems.lorenz()([1, 2, 3]).round(6).tolist()
    [10.0, 23.0, -6.0]
    """
    return System(_core.lorenz(epsilon), "xyz", (0.6456, -0.3384, 12), 0.01, 1.104)


def hyperchaotic_rossler(*, epsilon: float = 0.0) -> System:
    """Rössler's hyperchaotic system, in four variables.

    Parameters
    ----------
    epsilon
        A model error: x in dy/dt, and xz in dz/dt, are scaled by 1 + epsilon.

    Returns
    -------
    System

    References
    ----------
    McGowan et al., equation 17.

    Examples
    --------
    >>> import phasecast as pc
    >>> pc.systems.hyperchaotic_rossler().simulate(100).shape
    (100, 4)
    """
    return System(_core.hyperchaotic_rossler(epsilon), "xyzw", (-10, -6, 0.5, 10), 0.05, 8.929)


def rossler() -> System:
    """Rössler's system, with a = 0.398, b = 2 and c = 4.

    Returns
    -------
    System

    References
    ----------
    Krakovská et al., section 2.4.

    Examples
    --------
    >>> import phasecast as pc
    >>> pc.systems.rossler()([1, 2, 3]).round(6).tolist()
    [-5.0, 1.796, -7.0]
    """
    return System(_core.rossler(), "xyz", (1, 1, 1), 0.02, 14.0)
