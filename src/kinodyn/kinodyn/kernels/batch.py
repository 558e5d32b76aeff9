"""A small CasADi function, evaluated at many points in one call."""

import ctypes
from collections.abc import Callable
from functools import partial
from pathlib import Path

import casadi
import numpy as np

from kinodyn.arrays import Array
from kinodyn.kernels.artefact import Artefact
from kinodyn.kernels.lanes import LANES
from kinodyn.kernels.source import SYMBOL


class BatchKernel(Artefact[Callable[..., None]]):
    """An SX `function` from two vectors to one, interpreted until its build for several lanes is ready."""

    recipe = "lanes"

    def __init__(self, function: casadi.Function) -> None:
        self.interpreted = function
        super().__init__()

    def bind(self, first: Array, second: Array, out: Array) -> Callable[[], None]:
        """A call that fills `out` from what the inputs then hold. Each is contiguous and (groups, size, `LANES`)."""
        function = self.interpreted
        if not self.compiled:
            return _interpreter(function.map(LANES * len(out)), first, second, out)
        assert self._built is not None
        # These pointers keep their arrays alive.
        pointers = [array.ctypes.data_as(ctypes.c_void_p) for array in (first, second, out)]
        return partial(self._built, *pointers, ctypes.c_long(len(out)))

    def _order(self) -> tuple[bytes, object]:
        return self.interpreted.serialize().encode(), (self.recipe, LANES, casadi.__version__)

    def _open(self, entry: Path) -> Callable[..., None]:
        # A call is far shorter than the wait to get the GIL back, so it keeps it.
        call = getattr(ctypes.PyDLL(str(entry)), SYMBOL)
        call.restype = None
        return call


def _interpreter(mapped: casadi.Function, first: Array, second: Array, out: Array) -> Callable[[], None]:
    by_point = [np.zeros_like(array.swapaxes(1, 2), order="C") for array in (first, second, out)]
    buffer, run = mapped.buffer()
    buffer.set_arg(0, by_point[0].data)
    buffer.set_arg(1, by_point[1].data)
    buffer.set_res(0, by_point[2].data)

    def call(_owner: object = buffer) -> None:
        by_point[0][:] = first.swapaxes(1, 2)
        by_point[1][:] = second.swapaxes(1, 2)
        run()
        out[:] = by_point[2].swapaxes(1, 2)

    return call
