"""To and from the coordinates that the methods work in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from phasecast import _core
from phasecast.arraytypes import FloatArray, IntArray
from phasecast.data.recording import Recording
from phasecast.errors import InputError
from phasecast.fields import Field, FieldState
from phasecast.preparation.segment import Segment
from phasecast.preparation.transforms.transform import PointwiseTransform

Setting = TypeVar("Setting")

# Rounding to this step makes the same data in other units identical to the bit, so no tie falls differently.
_RESOLUTION = 2.0**-30
# A column is redundant if the others leave no more of its variance than rounding would.
_UNEXPLAINED_VARIANCE = 1e-11
# How far a column that was set aside may later stray: a redundant one in standard deviations, and a constant
# one relative to its value.
_REDUNDANT_TOLERANCE, _CONSTANT_TOLERANCE = 1e-3, 1e-9
# A value is wild this many spans beyond the span between these tails, if that is at least this share of the range.
# The tails are found from about this many rows.
_WILD, _TAIL, _LEAST_SPAN, _QUANTILE_ROWS = 2, 0.01, 1e-6, 100_000


@dataclass(frozen=True, eq=False)
class Standardisation(PointwiseTransform):
    """Standardises the independent columns, and puts them in an order that depends on their values alone.

    Attributes
    ----------
    names, mean, scale
        For each of the data's columns.
    columns
        The data's column behind each coordinate.
    expansion
        From coordinates to all the standardised columns, the constant and the redundant ones too.
    dt
        The length of a sample, in the data's unit of time.
    """

    names: tuple[str, ...]
    mean: FloatArray
    scale: FloatArray
    columns: IntArray
    expansion: FloatArray
    dt: float

    @classmethod
    def of(cls, recording: Recording) -> "Standardisation":
        # NumPy reduces a column many times faster when it is contiguous.
        values = np.asfortranarray(np.concatenate(recording.runs))
        if (empty := np.isnan(values).all(axis=0)).any():
            raise InputError(f'"{recording.names[empty.argmax()]}" holds no values. Leave that column out.')
        low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        varies = high / 2 - low / 2 > 2 * np.spacing(np.maximum(np.abs(low), np.abs(high)))
        if not varies.any():
            raise InputError("The data are constant, so there is nothing to learn from.")
        # Through the unit interval, so that neither a large offset nor extreme units lose digits.
        extent = np.where(varies, high - low, 1.0)
        unit = (values - low) / extent
        ordinary = _winsorised(unit)
        centre, spread = np.nanmean(ordinary, axis=0), np.where(varies, np.nanstd(ordinary, axis=0), 1.0)
        standard = (unit - centre) / spread
        roughness = np.nansum(np.diff(standard, axis=0) ** 2, axis=0)
        order = [column for column in np.argsort(roughness.round(6), kind="stable") if varies[column]]
        columns, expansion = _independent(standard, order)
        expansion[:, ~varies] = 0
        return cls(recording.names, low + centre * extent, spread * extent, np.array(columns), expansion, recording.dt)

    def forward(self, values: FloatArray) -> FloatArray:
        standard = (values[..., self.columns] - self.mean[self.columns]) / self.scale[self.columns]
        return np.ascontiguousarray(np.rint(standard / _RESOLUTION) * _RESOLUTION)

    def inverse(self, transformed: FloatArray) -> FloatArray:
        return np.asarray(self.mean + np.einsum("...i,ij->...j", transformed, self.expansion * self.scale))

    def undo_noise(self, noise_sd: FloatArray) -> FloatArray:
        return self.scale * np.linalg.norm(noise_sd[:, None] * self.expansion, axis=0)

    def undo_field(self, start: FieldState) -> FieldState:
        """In the data's units of time too, with the coordinates named, and in the order of the data's columns."""
        # Hidden coordinates count as a further column, which has no units.
        hidden = len(self.names)
        columns = np.array(
            [hidden if variable is None else self.columns[variable] for variable, _ in start.coordinates]
        )
        order = np.lexsort((np.array([lag for _, lag in start.coordinates]), columns))
        offset, unit = np.append(self.mean, 0)[columns[order]], np.append(self.scale, 1)[columns[order]]
        coordinates = [(None if columns[k] == hidden else int(columns[k]), start.coordinates[k][1]) for k in order]
        native = _core.RescaledField(start.field.native, order.tolist(), offset, unit, self.dt * start.samples_per_unit)
        return FieldState(
            field=Field(native, self._names_of(coordinates)),
            state=offset + unit * start.state[order],
            coordinates=coordinates,
            extent=offset[:, None] + unit[:, None] * start.extent[order],
            covariance_root=None if start.covariance_root is None else unit * start.covariance_root[:, order],
            age=start.age,
            samples_per_unit=1 / self.dt,
        )

    def _names_of(self, coordinates: Sequence[tuple[int | None, int]]) -> list[str]:
        names, hidden = [], 0
        for column, lag in coordinates:
            if column is None:
                hidden += 1
                names.append(f"hidden {hidden}")
            else:
                names.append(f"{self.names[column]}(t − {lag})" if lag else self.names[column])
        return names

    def used_columns(self, segment: Segment) -> Segment:
        """Those behind the coordinates, as they are. Only their gaps matter."""
        return Segment(segment.values[:, self.columns], segment.positions)

    def first_unexplained(self, values: FloatArray) -> str | None:
        """A column that was set aside, and that these values show to matter after all."""
        if len(self.columns) == len(self.names):
            return None
        allowed = np.where(
            self.expansion.any(axis=0), _REDUNDANT_TOLERANCE * self.scale, _CONSTANT_TOLERANCE * np.abs(self.mean)
        )
        differs = (np.abs(self.inverse(self.forward(values)) - values) > allowed).any(axis=0)
        return self.names[differs.argmax()] if differs.any() else None

    def per_coordinate(self, name: str, settings: Sequence[Setting]) -> list[Setting]:
        """Settings given for each of the data's columns."""
        if len(settings) != len(self.names):
            raise InputError(f"{name} has {len(settings)} entries, but the data have {len(self.names)} variables.")
        return [settings[column] for column in self.columns]

    @property
    def coordinate_names(self) -> list[str]:
        return [self.names[column] for column in self.columns]

    def listed(self, values: Sequence[float] | FloatArray, layout: str = ".3g") -> str:
        """A number for each coordinate, as text, in the data's order."""
        if len(set(values)) == 1:
            return format(values[0], layout)
        return ", ".join(f"{values[k]:{layout}} for {self.coordinate_names[k]}" for k in np.argsort(self.columns))

    def notes(self) -> list[str]:
        return [
            f'"{name}" {"follows exactly from the other columns" if weights.any() else "is constant"}.'
            for column, (name, weights) in enumerate(zip(self.names, self.expansion.T, strict=True))
            if column not in self.columns
        ]


def _winsorised(values: FloatArray) -> FloatArray:
    """With wild values brought in, so that they set neither the centre nor the scale."""
    low, high = np.nanquantile(values[:: len(values) // _QUANTILE_ROWS + 1], [_TAIL, 1 - _TAIL], axis=0)
    # A variable that is nearly always at rest has nothing but its wild values.
    reach = np.where(high - low > _LEAST_SPAN, _WILD * (high - low), np.inf)
    return np.clip(values, np.fmax(low - reach, 0), np.fmin(high + reach, 1))


def _independent(standard: FloatArray, order: list[int]) -> tuple[list[int], FloatArray]:
    """The columns that are not linear in those before them, and the weights that give all the columns."""
    complete = standard[np.isfinite(standard).all(axis=1)]
    identity = np.eye(standard.shape[1])
    if len(order) == 1 or len(complete) < 2 * len(order):
        return order, identity[order]
    gram = np.einsum("ni,nj->ij", complete, complete) / len(complete)
    kept: list[int] = []
    for column in order:
        explained = gram[column, kept] @ np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept, column])
        if gram[column, column] - explained > _UNEXPLAINED_VARIANCE:
            kept.append(column)
    expansion = np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept])
    expansion[:, kept] = np.eye(len(kept))
    return kept, expansion
