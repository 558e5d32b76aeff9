"""The array types that every package shares."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]


def frozen(values: ArrayLike) -> Array:
    """A read-only copy of `values` as floats."""
    array = np.array(values, dtype=float)
    array.flags.writeable = False
    return array
