"""`extrema.raise_maxima` as loops. Import it only through a `NativeModule`."""

import numpy as np
from numba import njit, types

from kinodyn.arrays import Array

_VECTOR = types.Array(types.float64, 1, "A", readonly=True)
_SIGNATURE = (types.float64[::1], types.float64[::1], types.float64[:, :, :], _VECTOR, _VECTOR, types.float64)
_DEPTH = 64  # halvings, after which a piece is shorter than a double can tell


@njit(_SIGNATURE, cache=True, error_model="numpy")
def raise_maxima(best: Array, when: Array, bernstein: Array, starts: Array, steps: Array, tolerance: float) -> None:
    """Depth first, halving by de Casteljau's algorithm. A row of the stack holds the coefficients, start and step."""
    stack = np.empty((_DEPTH + 2, 8))
    for group in range(len(best)):
        for interval in range(len(starts)):
            for end in range(2):
                if bernstein[5 * end, group, interval] > best[group]:
                    best[group] = bernstein[5 * end, group, interval]
                    when[group] = starts[interval] + end * steps[interval]
        for interval in range(len(starts)):
            slack = 0.0
            for index in range(6):
                stack[0, index] = bernstein[index, group, interval]
                slack = max(slack, tolerance * abs(stack[0, index]))
            stack[0, 6], stack[0, 7] = starts[interval], steps[interval]
            top = 0
            while top >= 0:
                bound = max(stack[top, 1], stack[top, 2], stack[top, 3], stack[top, 4])
                if top == _DEPTH:
                    best[group] = max(best[group], bound)
                if not bound > best[group] + slack:
                    top -= 1
                    continue
                for index in range(6):
                    stack[top + 1, index] = stack[top, 0]
                    for place in range(5 - index):
                        stack[top, place] = (stack[top, place] + stack[top, place + 1]) / 2
                stack[top + 1, 6] = stack[top, 6]
                stack[top + 1, 7] = stack[top, 7] = stack[top, 7] / 2
                stack[top, 6] += stack[top, 7]
                if stack[top, 0] > best[group]:
                    best[group], when[group] = stack[top, 0], stack[top, 6]
                top += 1
