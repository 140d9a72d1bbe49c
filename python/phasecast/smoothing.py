"""Smoothing a record in its own units, and the result."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phasecast import execution
from phasecast.arraytypes import Data, FloatArray
from phasecast.data.recording import Recording, as_recording
from phasecast.errors import InputError
from phasecast.preparation.domain import Domain, Variable, given_angles
from phasecast.preparation.gaps import longest_bridge, periods_of
from phasecast.preparation.overloads import without_overloads
from phasecast.preparation.segment import SHORTEST_SEGMENT, Segment, runs_of
from phasecast.preparation.smoother import Smoother, cross_validate, given_smoother, per_variable_mu

# Starting threads costs more than smoothing fewer samples than this does.
_WORTH_THREADS = 20_000
_PLOTTED_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Smoothed:
    """What `pc.smooth` gives. Its rows are the data's, with the runs one after another; long gaps stay NaN.

    Attributes
    ----------
    x, u
        The smoothed record and its time derivative, shaped like the data.
    mu
        The energy parameter: one for each variable, or a number for 1-D data.
    order
        The derivative that was penalised.
    recording
        The data. Its notes say which variables were taken for angles, and which values for overloads.
    candidates, scores
        If mu was chosen: the values first tried, and their generalised cross-validation scores.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> smoothed = pc.smooth(np.sin(np.arange(100) / 10), dt=0.1)
    >>> smoothed.x.shape, smoothed.order
    ((100,), 3)
    """

    x: FloatArray
    u: FloatArray
    mu: FloatArray
    order: int
    recording: Recording
    candidates: FloatArray | None = None
    scores: FloatArray | None = None

    @property
    def t(self) -> NDArray[Any]:
        """The time of each row, as numbers or dates, like the data's."""
        return self.recording.stamps(np.concatenate(self.recording.times))

    def to_frame(self) -> Any:
        """The smoothed record and its derivative as a table.

        Returns
        -------
        pandas.DataFrame
            Indexed by time. Several runs add a column "run".

        Examples
        --------
        >>> import numpy as np, phasecast as pc
        >>> smoothed = pc.smooth(np.sin(np.arange(100) / 10), dt=0.1)
        >>> list(smoothed.to_frame())
        ['x', 'd(x)/dt']
        """
        import pandas as pd

        record = self.recording
        names = [*record.names, *(f"d({name})/dt" for name in record.names)]
        frame = pd.DataFrame(np.column_stack([self.x, self.u]), record.index(np.concatenate(record.times)), names)
        if len(record.runs) > 1:
            run = np.repeat(np.arange(len(record.runs)), list(map(len, record.runs)))
            frame.insert(0, "run", run, allow_duplicates=True)
        return frame

    def plot(self) -> Any:
        """Draw the measurements, the smoothed path and its derivative.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import numpy as np, phasecast as pc
        >>> smoothed = pc.smooth(np.sin(np.arange(100) / 10), dt=0.1)
        >>> smoothed.plot().savefig("smoothed.png")
        """
        from phasecast.plotting.against_time import plot_smoothed

        record, title = self.recording, f"Smoothed at order {self.order}"
        rows = min(len(record.runs[-1]), _PLOTTED_ROWS)
        if rows < record.samples:
            title += f" (the last {rows:,} samples)"
        return plot_smoothed(
            names=record.names,
            time_name=record.time_name,
            t=self.t[-rows:],
            measured=record.runs[-1][-rows:],
            smoothed=self.x[-rows:].reshape(rows, -1),
            derivative=self.u[-rows:].reshape(rows, -1),
            title=title,
        )


def smooth(
    data: Data,
    *,
    dt: float | None = None,
    t: Any = None,
    mu: float | Sequence[float] | None = None,
    order: int | None = None,
    angles: Iterable[Variable] | None = None,
    threads: int | None = None,
) -> Smoothed:
    """Denoise a record and estimate its derivative, by minimising ∫ mu (x − data)² + (a derivative of x)² dt.

    Parameters
    ----------
    data, dt, t
        As for `pc.fit`.
    mu
        The energy parameter, or one for each variable; larger follows the data more closely. Given alone,
        it means the method of McGowan et al. Left out, it is chosen by cross-validation.
    order
        Which derivative is penalised: 1, 2 or 3. Higher orders shrink oscillations far less.
    angles
        The variables that wrap round, as for `pc.fit`. They are smoothed unwrapped, and `x` is wrapped again.
    threads
        How many to use; by default all.

    Returns
    -------
    Smoothed

    References
    ----------
    McGowan et al., section 2.1 and equation 4, for order 1.

    Examples
    --------
    >>> import numpy as np, phasecast as pc
    >>> t = 0.01 * np.arange(1000)
    >>> noisy = np.sin(t) + 0.05 * np.random.default_rng(0).standard_normal(1000)
    >>> bool(np.std(pc.smooth(noisy, t=t).u - np.cos(t)) < 0.05)
    True
    """
    recording = without_overloads(as_recording(data, dt=dt, t=t))
    domain = Domain.of_angles(recording, None if angles is None else given_angles(recording, angles))
    runs = runs_of(domain.unwrapped_runs(recording))
    variables = len(recording.names)
    bridge = longest_bridge(runs, periods_of(runs)[0]) if any(run.has_gaps() for run in runs) else None
    with execution.running(threads):
        smoother = given_smoother(per_variable_mu(mu, variables), order, recording.dt)
        validation = None if smoother else cross_validate(runs, order)
        smoother = validation.smoother if validation else smoother
        assert smoother is not None

        def smooth_variable(variable: int) -> FloatArray:
            return np.concatenate([_across_gaps(smoother, run, variable, bridge) for run in runs], axis=1)

        apply: Any = execution.map_in_threads if recording.samples > _WORTH_THREADS else map
        x, u = np.stack(list(apply(smooth_variable, range(variables))), axis=-1)
    if (empty := np.isnan(x).all(axis=0)).any():
        name = recording.names[empty.argmax()]
        raise InputError(f'Smoothing needs at least {SHORTEST_SEGMENT} samples in a row, and "{name}" has fewer.')
    per_time = recording.dt ** (-2 * smoother.order)
    return Smoothed(
        recording.shaped(domain.wrapped(x)),
        recording.shaped(u / recording.dt),
        recording.shaped(smoother.mu * per_time if mu is None else np.broadcast_to(mu, variables).astype(float))[()],
        smoother.order,
        dataclasses.replace(recording, notes=(*recording.notes, *domain.notes(recording.names))),
        validation.candidates * per_time if validation else None,
        recording.shaped(validation.scores) if validation else None,
    )


def _across_gaps(smoother: Smoother, run: Segment, variable: int, bridge: float | None) -> FloatArray:
    """One variable's path and derivative as two rows, smoothed piece by piece between its long gaps."""
    column = Segment(run.values[:, variable, None], run.positions)
    curve = np.full((2, len(run)), np.nan)
    for rows in [slice(None)] if bridge is None else column.pieces(bridge):
        if np.isfinite(column.values[rows]).sum() >= SHORTEST_SEGMENT:
            curve[:, rows] = smoother.curve(run[rows], variable)
    return curve
