"""Watching a solver once an iteration, and stopping it.

fatrop, as CasADi ships it, has no callback, and goes on after an error in one of the problem's functions. A NaN that
reaches its linear algebra may keep it factorising for ever. So a stop only makes every trial step fail: the Hessian
turns to zero and the cost to NaN and, once fatrop tries to restore feasibility, the constraints move far off.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import casadi
import numpy as np

from kinodyn.arrays import Array

Watcher = Callable[[float], None]
"""Called with each iterate's cost. An exception stops the solver, and is raised once that has ended."""

_DIVERGED = 1e30  # the sum of the squares of the Hessian's entries
_FAR_OFF = 1e10


class Monitor(casadi.Callback):
    """A function inside the Hessian, that is 1 until the stop.

    It is given x, the cost, the size of the Hessian, and the weight of the cost, which is 0 in a restoration phase.
    """

    def __init__(self, size: int, most_iterations: int, most_restoring: int) -> None:
        super().__init__()
        self.iterate = np.zeros(size)
        self.stopped = False
        self._most = most_iterations, most_restoring
        self._left = self._restoring_left = 0
        self._spoilers = np.zeros(2)
        self._watcher: Watcher | None = None
        self._error: BaseException | None = None
        self.construct("monitor", {})

    @contextmanager
    def watching(self, watcher: Watcher, guess: Array, spoilers: Array) -> Iterator[None]:
        """`spoilers` is a view of the two parameters that are added to the cost and to the constraints."""
        self.iterate[:], spoilers[:] = guess, 0.0
        self.stopped, self._watcher, self._spoilers = False, watcher, spoilers
        self._left, self._restoring_left = self._most
        try:
            yield
        finally:
            error, self._watcher, self._error = self._error, None, None
        if error is not None:
            raise error

    def get_sparsity_in(self, _: int) -> casadi.Sparsity:
        return casadi.Sparsity.dense(len(self.iterate) + 3)

    def has_eval_buffer(self) -> bool:
        return True

    def eval_buffer(self, arguments: Sequence[memoryview], results: Sequence[memoryview]) -> int:
        given = np.frombuffer(arguments[0])
        restoring = int(given[-1] == 0)
        try:
            self._restoring_left -= restoring
            self.stopped = self.stopped or not given[-2] < _DIVERGED or min(self._left, self._restoring_left) < 0
            if not self.stopped and self._watcher is not None:
                self._left -= 1
                self.iterate[:] = given[:-3]
                self._watcher(float(given[-3]))
        except BaseException as error:  # Ctrl-C too: it must not unwind through the solver's C++
            self._error, self.stopped = error, True
        if self.stopped:
            self._spoilers[:] = np.nan, restoring * _FAR_OFF
        np.frombuffer(results[0])[0] = not self.stopped
        return 0
