"""`riccati.py` as loops, for Numba. They skip the zeros of the sparse lines, and factorise as LᵀDL in place."""

import numpy as np

from kinodyn.arrays import Array, Indices


def take(source: Array, gather: Indices, inputs: Array) -> None:
    for index in range(len(gather)):
        inputs[index] = source[np.uintp(gather[index])]


def add_up(outputs: Array, scatter: Indices, sums: Array) -> None:
    for index in range(len(sums)):
        sums[index] = 0.0
    for index in range(len(scatter)):
        sums[np.uintp(scatter[index])] += outputs[index]


def total(values: Array) -> float:
    found = 0.0
    for index in range(len(values)):
        found += values[index]
    return found


def largest(values: Array) -> float:
    # Positive doubles are in the same order as their bits, and integers are compared many at a time.
    bits, found = values.view(np.int64), 0
    for index in range(len(bits)):
        found = max(found, bits[index])
    return np.int64(found).view(np.float64)


def gradients(table: Array, stages: Indices, weights: Array, count: int) -> Array:
    sums = np.zeros((count, table.shape[1]))
    for line in range(len(stages)):
        stage = np.uintp(stages[line])
        weight = weights[line]
        for column in range(table.shape[1]):
            sums[stage, column] += weight * table[line, column]
    return sums


def slopes(table: Array, stages: Indices, step: Array) -> Array:
    changes = np.empty(len(stages))
    for line in range(len(stages)):
        stage = np.uintp(stages[line])
        change = 0.0
        for column in range(table.shape[1]):
            change += table[line, column] * step[stage, column]
        changes[line] = change
    return changes


def condense(table: Array, stages: Indices, weights: Array, hessians: Array) -> Array:
    count, width, _ = hessians.shape
    whole = np.empty((count, width, width))
    for each in range(count):
        for row in range(width):
            for column in range(row + 1):
                whole[each, row, column] = whole[each, column, row] = hessians[each, row, column]
    for line in range(len(stages)):
        stage = np.uintp(stages[line])
        for row in range(width - 1):
            if table[line, row] != 0:
                weight = weights[line] * table[line, row]
                for column in range(width):
                    whole[stage, row, column] += weight * table[line, column]
    return whole


def factorise(hessians: Array, transitions: Array, shifts: Array, factors: Array) -> bool:
    count, states, width = transitions.shape
    size = width - 1
    product = np.empty((width, width))
    turned = np.empty((states, width))
    pivot_row = np.empty(width)
    for stage in range(count - 1, -1, -1):
        whole = factors[stage]
        for row in range(size):
            for column in range(width):
                whole[row, column] = hessians[stage, row, column]
            whole[row, row] += shifts[stage, row]
        if stage + 1 < count:
            product[:] = 0.0
            add_transposed_product(transitions[stage], factors[stage + 1], product)
            for row in range(states):
                for column in range(width):
                    turned[row, column] = product[column, row]
            add_transposed_product(transitions[stage], turned, whole)
        for pivot in range(size - 1, (states if stage else 0) - 1, -1):
            if not whole[pivot, pivot] > 0:
                return False
            inverse = 1 / whole[pivot, pivot]
            for column in range(width):
                pivot_row[column] = whole[pivot, column] * inverse if column < pivot else 0.0
            for row in range(pivot):
                weight = whole[pivot, row]
                for column in range(width):
                    whole[row, column] -= weight * pivot_row[column]
            for column in range(width):
                whole[pivot, column] = pivot_row[column]
            whole[pivot, size] = inverse
    return True


def add_transposed_product(transition: Array, matrix: Array, sums: Array) -> None:
    """sums += transitionᵀ·matrix"""
    for state in range(transition.shape[0]):
        for row in range(transition.shape[1] - 1):
            weight = transition[state, row]
            if weight != 0:
                for column in range(matrix.shape[1]):
                    sums[row, column] += weight * matrix[state, column]


def substitute(factors: Array, transitions: Array, gradient: Array, gaps: Array) -> tuple[Array, Array]:
    count, states, width = transitions.shape
    size = width - 1
    reduced = gradient.copy()
    for stage in range(count - 1, -1, -1):
        for state in range(states if stage + 1 < count else 0):
            onward = reduced[stage + 1, state]
            for column in range(states):
                onward += factors[stage + 1, state, column] * gaps[stage, column]
            for column in range(width):
                reduced[stage, column] += onward * transitions[stage, state, column]
        for pivot in range(size - 1, (states if stage else 0) - 1, -1):
            weight = reduced[stage, pivot]
            for column in range(width):
                reduced[stage, column] -= weight * factors[stage, pivot, column]
    step = np.zeros((count, width))
    costates = np.zeros((count, states))
    for stage in range(count):
        for state in range(states if stage else 0):
            costate = reduced[stage, state]
            for column in range(states):
                costate += factors[stage, state, column] * step[stage, column]
            costates[stage - 1, state] = costate
        for pivot in range(states if stage else 0, size):
            pull = reduced[stage, pivot] * factors[stage, pivot, size]
            for column in range(width):
                pull += factors[stage, pivot, column] * step[stage, column]
            step[stage, pivot] = -pull
        for state in range(states if stage + 1 < count else 0):
            change = gaps[stage, state]
            for column in range(width):
                change += transitions[stage, state, column] * step[stage, column]
            step[stage + 1, state] = change
    return step, costates
