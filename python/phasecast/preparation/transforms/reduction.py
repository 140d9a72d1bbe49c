"""Many sensors as the few directions that matter. The constants are round figures, checked on simulated sensors."""

import dataclasses
import itertools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import BoolArray, FloatArray, IntArray
from phasecast.fields import FieldState
from phasecast.preparation.interpolation import bridge_gaps
from phasecast.preparation.segment import Segment
from phasecast.preparation.transforms.transform import Transform

MOST_DIRECTIONS = 6
# A sensor is mere noise if this share of its variance is rough, while some other has less than the second.
_ALL_NOISE, _SMOOTH = 0.75, 0.3
# Some directions suffice if they leave this many times the noise's variance, plus this share of the signal's.
_TIMES_NOISE, _NEGLIGIBLE = 1.5, 2e-3
# Up to three are kept in any case if they have this many times the noise's variance, as chaos needs three.
_ABOVE_NOISE, _DIRECTIONS_OF_CHAOS = 4, 3
# Each sensor is a polynomial in the directions, of the highest degree that has this many rows for each term.
_HIGHEST_DEGREE, _MOST_TERMS, _ROWS_PER_TERM, _RIDGE = 5, 90, 10, 1e-6
# The polynomial is followed for this share of each direction's range beyond the record, and is level from there.
_MARGIN = 0.1
# Single sensors are chosen on so many rows, with a polynomial of this degree.
_ROWS_FOR_CHOICE, _DEGREE_FOR_CHOICE = 600, 3


@dataclass(frozen=True, eq=False)
class Reduction(Transform):
    """Leading principal components, or single sensors, from which a polynomial gives every sensor back.

    Attributes
    ----------
    encoder
        The directions are the variables @ this.
    bounds
        The low and the high end of each direction, as (2, directions).
    powers, decoder
        The variables are the monomials of these powers @ the decoder.
    noise_sd
        What that leaves of each variable.
    """

    encoder: FloatArray
    bounds: FloatArray
    powers: IntArray
    decoder: FloatArray
    noise_sd: FloatArray

    @classmethod
    def without_noise(cls, values: FloatArray, roughness: FloatArray) -> "Reduction | None":
        """Leaves out the sensors that are mere noise; None if there are none."""
        useful = _useful(roughness)
        return None if useful.all() else cls._through(values, np.eye(len(useful))[:, useful], highest_degree=1)

    @classmethod
    def of(cls, values: FloatArray, roughness: FloatArray, *, in_any_case: bool) -> "Reduction | None":
        """The fewest directions that leave only noise. If none do: None, or `in_any_case` the most allowed."""
        useful = _useful(roughness)
        power, axes = np.linalg.eigh((values * useful).T @ (values * useful) / len(values))
        power, axes = power[::-1], axes[:, ::-1]
        # With the largest entry positive, the sign does not depend on the solver.
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])
        noise = roughness[useful].mean()

        def suffices(reduction: Reduction) -> bool:
            return bool(np.mean(reduction.noise_sd[useful] ** 2) < _TIMES_NOISE * noise + _NEGLIGIBLE)

        fewest = int(np.clip((power > _ABOVE_NOISE * noise).sum(), 1, _DIRECTIONS_OF_CHAOS))
        components = axes / np.sqrt(power.clip(1e-12))
        for count in range(fewest, min(useful.sum() - 1, MOST_DIRECTIONS) + 1):
            if suffices(linear := cls._through(values, components[:, :count], highest_degree=1)):
                return linear
            if suffices(cls._through(values, components[:, :count], _HIGHEST_DEGREE)):
                # Principal components have less noise, but mix the sensors' responses into one that no flow can undo.
                return cls._by_single_sensors(values, count, useful)
        return cls._through(values, components[:, :MOST_DIRECTIONS], _HIGHEST_DEGREE) if in_any_case else None

    @classmethod
    def _by_single_sensors(cls, values: FloatArray, count: int, useful: BoolArray) -> "Reduction":
        """One at a time, those that say most of the rest."""
        identity, some = np.eye(values.shape[1]), values[:: len(values) // _ROWS_FOR_CHOICE + 1]
        chosen: list[int] = []

        def left_by(sensor: int) -> float:
            return float((cls._through(some, identity[:, [*chosen, sensor]], _DEGREE_FOR_CHOICE).noise_sd ** 2).sum())

        for _ in range(count):
            chosen.append(
                min((sensor for sensor in np.flatnonzero(useful).tolist() if sensor not in chosen), key=left_by)
            )
        return cls._through(values, identity[:, sorted(chosen)], _HIGHEST_DEGREE)

    @classmethod
    def _through(cls, values: FloatArray, encoder: FloatArray, highest_degree: int) -> "Reduction":
        directions, count = values @ encoder, encoder.shape[1]
        affordable, powers = min(_MOST_TERMS, len(values) // _ROWS_PER_TERM), [np.zeros(count, int)]
        for degree in range(1, highest_degree + 1):
            factors = list(itertools.combinations_with_replacement(range(count), degree))
            if degree > 1 and len(powers) + len(factors) > affordable:
                break
            powers += [np.bincount(own, minlength=count) for own in factors]
        low, high = directions.min(axis=0), directions.max(axis=0)
        bounds = np.array([low, high]) + _MARGIN * (high - low) * [[-1], [1]]
        empty = cls(encoder, bounds, np.array(powers), np.zeros(0), np.zeros(0))
        design = empty._monomials(directions)
        gram = design.T @ design
        decoder = np.linalg.solve(gram + _RIDGE * np.diag(gram.diagonal() + 1e-12), design.T @ values).astype(float)
        return dataclasses.replace(empty, decoder=decoder, noise_sd=(values - design @ decoder).std(axis=0))

    def apply(self, segment: Segment) -> Segment:
        values, used = segment.values, self.encoder.any(axis=1)
        missing = np.isnan(values) & used
        if missing.any():
            # One sensor's gap should not blind the rest.
            bridged = np.column_stack([bridge_gaps(segment.positions, own, segment.positions) for own in values.T])
            values = np.where(2 * missing.sum(axis=1, keepdims=True) < used.sum(), bridged, values)
        return segment.with_values(values[:, used] @ self.encoder[used])

    def undo_paths(self, paths: FloatArray, past: Segment, planned: FloatArray) -> FloatArray:
        return np.array([self._decoded(path) for path in paths]) if paths.ndim > 2 else self._decoded(paths)

    def undo_signal(self, signal: FloatArray, segment: Segment) -> FloatArray:
        return self._decoded(signal)

    def undo_noise(self, noise_sd: FloatArray) -> FloatArray:
        linear = self.decoder[1 : len(noise_sd) + 1]
        return np.sqrt(self.noise_sd**2 + noise_sd**2 @ linear**2)

    def undo_field(self, start: FieldState) -> None:
        return None

    def describe(self, inner: Mapping[str, object]) -> Mapping[str, object]:
        variables, directions = self.encoder.shape
        kept = {topic: entry for topic, entry in inner.items() if topic not in ("noise", "equations")}
        return kept | {"method": f"{inner['method']}, in the {directions} of {variables} directions that matter"}

    def _decoded(self, directions: FloatArray) -> FloatArray:
        within = directions.clip(*self.bounds)
        # Beyond the bounds only the linear terms go on, so that a path that runs away still shows as one.
        terms = self._monomials(within)
        terms[:, 1 : len(self.bounds[0]) + 1] = directions
        return np.asarray(terms @ self.decoder)

    def _monomials(self, directions: FloatArray) -> FloatArray:
        raised = np.ones((self.powers.max() + 1, *directions.T.shape))
        for power in range(1, len(raised)):
            raised[power] = raised[power - 1] * directions.T
        return np.asarray(raised[self.powers, np.arange(directions.shape[1])].prod(axis=1).T)


def _useful(roughness: FloatArray) -> BoolArray:
    return np.asarray((roughness < _ALL_NOISE) | (roughness.min() > _SMOOTH))
