"""Small loops over knots and joints. Numba compiles them as they stand, and until then Python runs them.

On a dozen knots, the same in NumPy would spend its time on calls: a quarter of all that a plan in free space takes.
"""

from typing import Any

from kinodyn.kernels.native import NativeModule

NATIVE = NativeModule("kinodyn.planning.loops.native")


def quickest(function: Any) -> Any:
    """The compiled form of one of this package's functions, if it is loaded; else the function itself."""
    return getattr(NATIVE.module, function.__name__, function)
