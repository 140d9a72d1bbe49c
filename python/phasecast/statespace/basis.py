"""The functions whose weighted sums make up learned dynamics and sensors.

This module places them. They are computed only in C++, by cpp/src/basis/basis_kernel.hpp.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from phasecast import _core, execution
from phasecast.arraytypes import FloatArray, IntArray
from phasecast.statespace.algebra import covariance_root

# Centres are picked among at most this many points, which bounds the cost.
_MOST_POINTS = 2500
# A point this close to a centre, as a squared share of the width, is a copy of it.
_SAME_POINT = 1e-6
# These keep a width above zero where values repeat, and the Gaussians' Gram matrix invertible.
_LEAST_WIDTH, _GRAM_RIDGE = 1e-6, 1e-9


@dataclass(frozen=True, eq=False)
class Gaussians:
    """Functions exp(−|(x − centre) / widths|² / 2), one to a row. An infinite width ignores its coordinate."""

    centres: FloatArray
    widths: FloatArray

    @classmethod
    def none(cls, dimension: int) -> "Gaussians":
        return cls(np.zeros((0, dimension)), np.zeros((0, dimension)))

    @classmethod
    def covering(cls, points: FloatArray, count: int, width: float) -> "Gaussians":
        """Each centre is the point farthest from those before it."""
        points = points[:: -(-len(points) // _MOST_POINTS)]
        squares = np.einsum("ij,ij->i", points, points)
        chosen: list[int] = []
        distance, farthest = np.full(len(points), np.inf), 0
        while len(chosen) < count and distance[farthest] > _SAME_POINT * width**2:
            chosen.append(farthest)
            np.minimum(distance, squares - 2 * (points @ points[farthest]) + squares[farthest], out=distance)
            farthest = int(distance.argmax())
        return cls(points[chosen], np.full((len(chosen), points.shape[1]), width))

    @classmethod
    def along_axes(cls, points: FloatArray, counts: Sequence[int]) -> "Gaussians":
        """Functions of one coordinate each: for each count, that many on each axis, closer where the points crowd."""
        result = cls.none(points.shape[1])
        for count, (axis, values) in itertools.product(counts, enumerate(points.T)):
            shares = np.linspace(0, 1, count)
            # Halfway between the quantiles and even spacing.
            knots = (np.quantile(values, shares) + values.min() + shares * np.ptp(values)) / 2
            along = np.arange(points.shape[1]) == axis
            result += cls(knots[:, None] * along, np.where(along, np.gradient(knots)[:, None] + _LEAST_WIDTH, np.inf))
        return result

    def __add__(self, other: "Gaussians") -> "Gaussians":
        return Gaussians(np.vstack([self.centres, other.centres]), np.vstack([self.widths, other.widths]))

    def __len__(self) -> int:
        return len(self.widths)

    def whitener(self) -> FloatArray:
        """With weights = whitener @ unknowns, a ridge on the unknowns is a Gaussian-process prior on the sum."""
        gram = Basis.of(self.centres.shape[1], gaussians=self)(self.centres)
        return covariance_root(gram, _GRAM_RIDGE).T.copy()


@dataclass(frozen=True, eq=False)
class Sigmoids:
    """Functions s / √(1 + softness s²) of s = rate (x − knot). Every coordinate x has one for each entry."""

    knots: FloatArray
    rates: FloatArray
    softness: FloatArray

    @classmethod
    def none(cls) -> "Sigmoids":
        return cls(np.zeros(0), np.zeros(0), np.zeros(0))

    def __len__(self) -> int:
        return len(self.knots)


@dataclass(frozen=True, eq=False)
class Basis:
    """Its terms are the monomials, then the Gaussians, and then the sigmoids of each coordinate in turn.

    Attributes
    ----------
    powers
        A row of exponents for each monomial.
    """

    powers: NDArray[np.int32]
    gaussians: Gaussians
    sigmoids: Sigmoids

    @classmethod
    def of(
        cls,
        dimension: int,
        *,
        powers: NDArray[np.int32] | None = None,
        gaussians: Gaussians | None = None,
        sigmoids: Sigmoids | None = None,
    ) -> "Basis":
        """With only the families that are given."""
        return cls(
            np.zeros((0, dimension), np.int32) if powers is None else powers,
            gaussians or Gaussians.none(dimension),
            sigmoids or Sigmoids.none(),
        )

    @property
    def dimension(self) -> int:
        return int(self.powers.shape[1])

    @property
    def degrees(self) -> IntArray:
        return self.powers.sum(axis=1)

    @property
    def monomial_terms(self) -> IntArray:
        return np.arange(len(self.powers))

    @property
    def gaussian_terms(self) -> IntArray:
        return len(self.powers) + np.arange(len(self.gaussians))

    @property
    def is_polynomial(self) -> bool:
        return len(self) == len(self.powers)

    def __len__(self) -> int:
        return self.native().size

    def __call__(self, points: FloatArray) -> FloatArray:
        """A row for each point, and a column for each term."""
        return self.native().evaluate(points, execution.native())

    def native(self) -> _core.Basis:
        gaussians = _core.Gaussians(self.gaussians.centres, self.gaussians.widths)
        sigmoids = _core.Sigmoids(self.sigmoids.knots, self.sigmoids.rates, self.sigmoids.softness)
        return _core.Basis(self.powers, gaussians, sigmoids)


def monomials(dimension: int, degree: int) -> NDArray[np.int32]:
    """The exponents of every monomial up to this degree, from the constant upwards."""
    terms = (
        term for size in range(degree + 1) for term in itertools.combinations_with_replacement(range(dimension), size)
    )
    return np.array([[term.count(k) for k in range(dimension)] for term in terms], dtype=np.int32)
