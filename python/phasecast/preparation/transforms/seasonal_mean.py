"""Taking out what follows the clock alone: seasons, and a steady trend."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from phasecast.arraytypes import FloatArray
from phasecast.fields import FieldState
from phasecast.preparation.segment import Segment, positions_after
from phasecast.preparation.transforms.transform import Transform

# For each row; it only keeps waves that the record cannot tell apart from cancelling each other.
_RIDGE = 1e-9
_ROWS_AT_ONCE = 50_000


def waves(positions: FloatArray, frequencies: FloatArray) -> FloatArray:
    """All the cosines and then all the sines, along a new last axis. Frequencies are in cycles a sample."""
    phases = 2 * np.pi * positions[..., None] * frequencies
    return np.concatenate([np.cos(phases), np.sin(phases)], axis=-1)


@dataclass(frozen=True, eq=False)
class SeasonalMean(Transform):
    """Subtracts level + slope × position + waves(position) @ amplitudes. A position is a time on the seasons' clock.

    Its columns are the variables, and then any inputs: a regression on those is biased if they keep their seasons.
    """

    frequencies: FloatArray
    amplitudes: FloatArray
    level: FloatArray
    slope: FloatArray

    @classmethod
    def fitted(cls, segments: Sequence[Segment], frequencies: FloatArray, *, trend: bool) -> "SeasonalMean":
        """By least squares."""
        positions = np.concatenate([segment.positions for segment in segments])
        values = np.concatenate([np.hstack([segment.values, segment.inputs]) for segment in segments])
        middle, span, terms = positions.mean(), np.ptp(positions) + 1, 2 * len(frequencies) + 2
        gram, moments = np.zeros((values.shape[1], terms, terms)), np.zeros((values.shape[1], terms))
        for first in range(0, len(positions), _ROWS_AT_ONCE):
            at, part = positions[first : first + _ROWS_AT_ONCE], values[first : first + _ROWS_AT_ONCE]
            design = np.column_stack([np.ones(len(at)), trend * (at - middle) / span, waves(at, frequencies)])
            gram += design.T @ design
            for variable in np.flatnonzero(np.isnan(part).any(axis=0)):
                unseen = design[np.isnan(part[:, variable])]
                gram[variable] -= unseen.T @ unseen
            moments += np.nan_to_num(part).T @ design
        weights = np.linalg.solve(gram + _RIDGE * len(positions) * np.eye(terms), moments[..., None])[..., 0].T
        slope = weights[1] / span
        return cls(frequencies, np.ascontiguousarray(weights[2:]), weights[0] - slope * middle, slope)

    @property
    def has_trend(self) -> bool:
        return bool(self.slope.any())

    def at(self, positions: FloatArray) -> FloatArray:
        # Unlike a matrix product, this rounds each row alike however many there are.
        seasons = np.einsum("nk,kv->nv", waves(positions, self.frequencies), self.amplitudes)
        return np.asarray(self.level + self.slope * positions[:, None] + seasons)

    def refit(self, segments: Sequence[Segment]) -> "SeasonalMean":
        return self.fitted(segments, self.frequencies, trend=self.has_trend)

    def apply(self, segment: Segment) -> Segment:
        of_values, of_inputs = np.hsplit(self.at(segment.positions), [segment.values.shape[1]])
        return Segment(segment.values - of_values, segment.positions, segment.inputs - of_inputs)

    def apply_to_plan(self, planned: FloatArray, past: Segment) -> FloatArray:
        if not planned.size:
            return planned
        return planned - self.at(positions_after(past, len(planned)))[:, past.values.shape[1] :]

    def undo_paths(self, paths: FloatArray, past: Segment, planned: FloatArray) -> FloatArray:
        return paths + self.at(positions_after(past, len(planned)))[:, : paths.shape[-1]]

    def undo_signal(self, signal: FloatArray, segment: Segment) -> FloatArray:
        return signal + self.at(segment.positions)[:, : signal.shape[1]]

    def undo_noise(self, noise_sd: FloatArray) -> FloatArray:
        return noise_sd

    def undo_field(self, start: FieldState) -> None:
        return None

    def describe(self, inner: Mapping[str, object]) -> Mapping[str, object]:
        parts = [name for name, held in (("seasons", len(self.frequencies)), ("trend", self.has_trend)) if held]
        kept = {topic: entry for topic, entry in inner.items() if topic != "equations"}
        return kept | {"method": f"{inner['method']}, about the {' and '.join(parts)}"}
