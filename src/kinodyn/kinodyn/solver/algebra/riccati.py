"""The linear algebra of an iteration, in NumPy. `riccati_loops.py` says the same for Numba.

The Newton step minimises a quadratic model subject to the linearised stage equations. A Riccati recursion solves that
in a time linear in the stages: from the last stage back, it eliminates the controls and hands the rest on.
`table` and `hessians` are as `Program` describes them, and `factors` has the shape of `hessians`.
"""

import numpy as np

from kinodyn.arrays import Array, Indices


def take(source: Array, gather: Indices, inputs: Array) -> None:
    """inputs = source[gather]"""
    np.take(source, gather, out=inputs)


def add_up(outputs: Array, scatter: Indices, sums: Array) -> None:
    """sums[i] = Σ outputs[scatter == i]"""
    sums[:] = np.bincount(scatter, outputs, len(sums))


def total(values: Array) -> float:
    """Σ values"""
    return values.sum()


def largest(values: Array) -> float:
    """The largest of some values, or 0. Only `total` is sure to show a NaN among them."""
    return values.max(initial=0.0)


def gradients(table: Array, stages: Indices, weights: Array, count: int) -> Array:
    """(`count`, width): for each stage, the sum of its lines of `table` times their `weights`."""
    width = table.shape[1]
    places = stages[:, None] * width + np.arange(width)
    lines = table[: len(stages)] * weights[:, None]
    return np.bincount(places.ravel(), lines.ravel(), count * width).reshape(count, width).astype(float, copy=False)


def slopes(table: Array, stages: Indices, step: Array) -> Array:
    """By how much the first lines of `table`, one for each of `stages`, change along `step` (N, width)."""
    return np.einsum("ri,ri->r", table[: len(stages)], step[stages])


def condense(table: Array, stages: Indices, weights: Array, hessians: Array) -> Array:
    """The whole symmetric Hessians, plus JᵀWJ of the rows, one for each of `stages`, with these `weights`."""
    whole = hessians + np.tril(hessians, -1).swapaxes(1, 2)
    order = np.argsort(stages, kind="stable")
    ends = np.searchsorted(stages[order], np.arange(len(whole) + 1))
    rows = table[order]
    weighted = rows * weights[order, None]
    for stage, hessian in enumerate(whole):
        own = slice(ends[stage], ends[stage + 1])
        hessian += rows[own].T @ weighted[own]
    return whole


def factorise(hessians: Array, transitions: Array, shifts: Array, factors: Array) -> bool:
    """Fill `factors`, with `shifts` (N, size) added to the diagonals. False unless the model has one minimum.

    `transitions` (N, states, width) are the stage equations' lines.
    """
    states = transitions.shape[1]
    size = hessians.shape[1] - 1
    for stage in range(len(hessians) - 1, -1, -1):
        whole = hessians[stage, :size, :size] + np.diag(shifts[stage])
        if stage + 1 < len(hessians):
            transition = transitions[stage, :, :size]
            whole += transition.T @ factors[stage + 1, :states, :states] @ transition
        kept = states if stage else 0
        try:
            inverse = np.linalg.inv(np.linalg.cholesky(whole[kept:, kept:]))
        except np.linalg.LinAlgError:
            return False
        coupling = inverse @ whole[kept:, :kept]
        factors[stage, :kept, :kept] = whole[:kept, :kept] - coupling.T @ coupling
        factors[stage, kept:size, :kept] = coupling
        factors[stage, kept:size, kept:size] = inverse
    return True


def substitute(factors: Array, transitions: Array, gradient: Array, gaps: Array) -> tuple[Array, Array]:
    """The step (N, width) for the model's `gradient`, and the multipliers (N, states) of the stage equations.

    `gaps` (N, states) are what those equations are off by.
    """
    count, states, width = transitions.shape
    size = width - 1
    reduced = gradient[:, :size].copy()
    for stage in range(count - 1, -1, -1):
        if stage + 1 < count:
            onward = factors[stage + 1, :states, :states] @ gaps[stage] + reduced[stage + 1, :states]
            reduced[stage] += onward @ transitions[stage, :, :size]
        kept = states if stage else 0
        reduced[stage, kept:] = factors[stage, kept:size, kept:size] @ reduced[stage, kept:]
        reduced[stage, :kept] -= reduced[stage, kept:] @ factors[stage, kept:size, :kept]
    step = np.zeros((count, width))
    costates = np.zeros((count, states))
    for stage in range(count):
        kept = states if stage else 0
        state = step[stage, :kept]
        pull = reduced[stage, kept:] + factors[stage, kept:size, :kept] @ state
        step[stage, kept:size] = -pull @ factors[stage, kept:size, kept:size]
        if stage:
            costates[stage - 1] = factors[stage, :states, :states] @ state + reduced[stage, :states]
        if stage + 1 < count:
            step[stage + 1, :states] = transitions[stage] @ step[stage] + gaps[stage]
    return step, costates
