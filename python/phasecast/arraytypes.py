"""Names for array types, and the empty table."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.float64]
IntArray: TypeAlias = NDArray[np.integer[Any]]
BoolArray: TypeAlias = NDArray[np.bool_]
#: An array or list with time along the rows, a frame or series with labels, or a Recording.
Data: TypeAlias = Any


def no_columns() -> FloatArray:
    """The default of a table that only a record with known inputs needs."""
    return np.zeros((0, 0))
