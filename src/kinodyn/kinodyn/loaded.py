"""Which of Numba's modules this process has loaded.

A planner loads them, which takes longer than they would save for one `verify`. Whatever has a compiled form looks here,
and imports nothing to do so.
"""

from types import ModuleType

MODULES: dict[str, ModuleType] = {}
"""By their whole names."""
