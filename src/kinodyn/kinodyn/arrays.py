"""The array type that every room shares."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.float64]


def frozen(values: ArrayLike) -> Array:
    """A read-only copy of `values` as floats."""
    array = np.array(values, dtype=float)
    array.flags.writeable = False
    return array
