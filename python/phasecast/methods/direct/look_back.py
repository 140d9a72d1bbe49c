"""The terms that the future is regressed on: what one stretch of the recent past comes down to."""

from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray, IntArray

# A value's weight falls by a factor of e over this share of the window.
_FADE = 1.5
# The most components and radial functions, and the fewest rows for each.
_MOST_COMPONENTS, _ROWS_PER_COMPONENT, _MOST_CENTRES, _ROWS_PER_CENTRE = 60, 4, 80, 3
# The principal axes are found from at most this many windows.
_MOST_WINDOWS = 700
_LEAST_POWER = 1e-12


@dataclass(frozen=True, eq=False, kw_only=True)
class LookBack:
    """The principal components of a faded window, Gaussians of those, and a constant.

    Attributes
    ----------
    window, pool
        It looks at the means of `window` blocks of `pool` samples.
    local
        Whether the window's own mean is the level that the past and the future are measured from.
    projection, offset
        The components are the window, oldest first, @ projection − offset.
    centres
        Of the Gaussians, whose width is one.
    """

    window: int
    pool: int
    local: bool
    projection: FloatArray
    offset: FloatArray
    centres: FloatArray

    @classmethod
    def suited_to(cls, windows: FloatArray, *, pool: int, local: bool, width: float) -> "LookBack":
        """From the record's windows, as (rows, window, variables).

        `width` is that of the Gaussians, relative to the windows' spread; with zero there are none.
        """
        rows, window, variables = windows.shape
        some = windows[:: -(-rows // _MOST_WINDOWS)]
        flat = (some - local * some.mean(axis=1, keepdims=True)).reshape(len(some), -1)
        fade = np.repeat(np.exp(-np.arange(window)[::-1] / (_FADE * window)), variables)
        mean = flat.mean(axis=0)
        faded = (flat - mean) * fade
        power, axes = np.linalg.eigh(faded.T @ faded / len(faded))
        count = max(min(_MOST_COMPONENTS, rows // _ROWS_PER_COMPONENT), 1)
        projection = axes[:, ::-1][:, :count] * fade[:, None] / np.sqrt(power.sum() + _LEAST_POWER) / (width or 1)
        chosen = np.linspace(0, len(flat) - 1, (width > 0) * min(_MOST_CENTRES, rows // _ROWS_PER_CENTRE)).astype(int)
        return cls(
            window=window,
            pool=pool,
            local=local,
            projection=projection,
            offset=mean @ projection,
            centres=(flat[chosen] - mean) @ projection,
        )

    @property
    def samples(self) -> int:
        return self.window * self.pool

    @property
    def size(self) -> int:
        """The number of terms."""
        return len(self.centres) + len(self.offset) + 1

    def components(self, windows: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Those of each window, and its level."""
        level = self.local * windows.mean(axis=1)
        return (windows - level[:, None]).reshape(len(windows), -1) @ self.projection - self.offset, level

    def terms(self, components: FloatArray) -> FloatArray:
        return np.column_stack([self._gaussians(components), components, np.ones(len(components))])

    def whitener(self) -> FloatArray:
        """Mixes the Gaussians, so that a ridge on their weights penalises roughness."""
        power, axes = np.linalg.eigh(self._gaussians(self.centres))
        return np.asarray(axes / np.sqrt(power.clip(1e-8)))

    def _gaussians(self, components: FloatArray) -> FloatArray:
        squares = (components**2).sum(axis=1)[:, None] + (self.centres**2).sum(axis=1)
        return np.exp(np.minimum(components @ self.centres.T - squares / 2, 0))


def windows_ending_at(run: FloatArray, rows: IntArray, window: int, pool: int) -> FloatArray:
    """As (rows, window, variables), of block means. Before the run's start it is taken as mirrored."""
    places = np.abs(rows[:, None] + np.arange(1 - window * pool, 1)).clip(max=len(run) - 1)
    return run[places] if pool == 1 else run[places].reshape(len(rows), window, pool, *run.shape[1:]).mean(axis=2)
