"""To and from the coordinates that the methods work in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from phasecast.arraytypes import FloatArray, IntArray
from phasecast.data.recording import Recording
from phasecast.errors import InputError

Setting = TypeVar("Setting")

# Rounding to this grid makes the same data in other units identical to the bit, so no tie falls differently.
_GRID = 2.0**-30


@dataclass(frozen=True, eq=False)
class Scaling:
    """Standardises the independent columns, and puts them in an order that depends on their values alone."""

    names: tuple[str, ...]
    mean: FloatArray
    scale: FloatArray
    #: The data's column behind each coordinate.
    columns: IntArray
    #: From coordinates to all the standardised columns, the constant and the redundant ones too.
    expansion: FloatArray

    @classmethod
    def of(cls, recording: Recording) -> "Scaling":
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
        centre, spread = np.nanmean(unit, axis=0), np.where(varies, np.nanstd(unit, axis=0), 1.0)
        standard = (unit - centre) / spread
        roughness = np.nansum(np.diff(standard, axis=0) ** 2, axis=0)
        order = [column for column in np.argsort(roughness.round(6), kind="stable") if varies[column]]
        columns, expansion = _independent(standard, order)
        expansion[:, ~varies] = 0
        return cls(recording.names, low + centre * extent, spread * extent, np.array(columns), expansion)

    def reduce(self, values: FloatArray) -> FloatArray:
        standard = (values[..., self.columns] - self.mean[self.columns]) / self.scale[self.columns]
        return np.ascontiguousarray(np.rint(standard / _GRID) * _GRID)

    def restore(self, coordinates: FloatArray) -> FloatArray:
        return np.asarray(self.mean + np.einsum("...i,ij->...j", coordinates, self.expansion * self.scale))

    def first_unexplained(self, values: FloatArray) -> str | None:
        """A column that was set aside, and that these values show to matter after all."""
        if len(self.columns) == len(self.names):
            return None
        allowed = np.where(self.expansion.any(axis=0), 1e-3 * self.scale, 1e-9 * np.abs(self.mean))
        differs = (np.abs(self.restore(self.reduce(values)) - values) > allowed).any(axis=0)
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
        if gram[column, column] - explained > 1e-11:
            kept.append(column)
    expansion = np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept])
    expansion[:, kept] = np.eye(len(kept))
    return kept, expansion
