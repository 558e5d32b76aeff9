"""Calling a CasADi function straight on NumPy's memory."""

import functools
from collections.abc import Callable

import casadi
import numpy as np

from kinodyn.arrays import Array

# Few enough that a mapped function is quick to make, and that Ctrl-C is heard between calls.
_OUTPUTS_PER_CALL = 8192


class BoundCall:
    """`function`, of dense vectors and with one output, tied to arrays of its own. For one thread at a time."""

    def __init__(self, function: casadi.Function) -> None:
        self.inputs = [np.zeros(function.nnz_in(index)) for index in range(function.n_in())]
        self.output = np.zeros(function.nnz_out(0))
        self._buffer, run = function.buffer()
        self.run: Callable[[], None] = run
        for index, values in enumerate(self.inputs):
            self._buffer.set_arg(index, values.data)
        self._buffer.set_res(0, self.output.data)


def evaluate_rows(function: casadi.Function, *inputs: Array) -> Array:
    """The one output (N, size) of `function` for each row of `inputs`. An input of one dimension serves every row."""
    count = max(len(values) for values in inputs if values.ndim == 2)
    output = np.empty((count, function.nnz_out(0)))
    rows = max(1, _OUTPUTS_PER_CALL // output.shape[1])
    for start in range(0, count, rows):
        results = output[start : start + rows]
        if start == 0 or len(results) < rows:
            buffer, run = _mapped(function, len(results)).buffer()
        blocks = [
            np.tile(values, len(results)) if values.ndim == 1 else values[start : start + rows].ravel()
            for values in inputs
        ]
        for index, block in enumerate(blocks):
            buffer.set_arg(index, block.data)
        buffer.set_res(0, results.reshape(-1).data)
        run()
    return output


@functools.lru_cache(maxsize=32)
def _mapped(function: casadi.Function, rows: int) -> casadi.Function:
    """Kept, since making it takes longer than running a short kernel on as many rows."""
    return function.map(rows)
