"""Cubic splines from their knots' accelerations. Arrays are (N + 1, n) by knot unless they say otherwise."""

import numpy as np

from kinodyn.arrays import Array, Indices


def mean_accelerations(times: Array, positions: Array) -> Array:
    """Knot accelerations whose spline stays near a curve that has `positions` at `times`."""
    last = len(times) - 1
    found = np.zeros(positions.shape)
    for knot in range(last + 1 if last > 1 else 0):
        middle = min(max(knot, 1), last - 1)
        before, after = times[middle] - times[middle - 1], times[middle + 1] - times[middle]
        for joint in range(positions.shape[1]):
            arriving = (positions[middle, joint] - positions[middle - 1, joint]) / before
            leaving = (positions[middle + 1, joint] - positions[middle, joint]) / after
            found[knot, joint] = 2 * (leaving - arriving) / (before + after)
    return found


def integrate(steps: Array, positions: Array, velocities: Array, accelerations: Array) -> None:
    """Fill `positions` and `velocities` on from their first rows."""
    for knot in range(len(steps)):
        step = steps[knot]
        for joint in range(positions.shape[1]):
            before, after = accelerations[knot, joint], accelerations[knot + 1, joint]
            move = step * (velocities[knot, joint] + step / 6 * (2 * before + after))
            positions[knot + 1, joint] = positions[knot, joint] + move
            velocities[knot + 1, joint] = velocities[knot, joint] + step / 2 * (before + after)


def steering(times: Array, ends: Indices, rows: int) -> tuple[Array, Array]:
    """How the inner knots' accelerations move the end of each leg and then the final velocity, for the first `rows`.

    Returns that effect, (`rows`, N − 1), in variables whose least norm is the smoothest change; and each one's size.
    """
    effect = np.zeros((rows, len(times) - 2))
    sizes = np.empty(len(times) - 2)
    last_leg = times[-1] - (times[ends[-2]] if len(ends) > 1 else 0.0)
    for knot in range(1, len(times) - 1):
        area = (times[knot + 1] - times[knot - 1]) / 2
        centre = (times[knot - 1] + times[knot] + times[knot + 1]) / 3
        # The change fades out at both ends, where short intervals may already be at the jerk limit.
        fade = min(times[knot] / times[ends[0]], (times[-1] - times[knot]) / last_leg, 0.1)
        size = sizes[knot - 1] = (fade / area) ** 0.5
        for row in range(rows):
            if row == len(ends):
                effect[row, knot - 1] = size * area
            elif knot < ends[row]:
                effect[row, knot - 1] = size * area * (times[ends[row]] - centre)
            elif knot == ends[row]:
                effect[row, knot - 1] = size * (times[knot] - times[knot - 1]) ** 2 / 6
    return effect, sizes


def least_norm(effect: Array, miss: Array) -> Array:
    """The least x (N − 1, n) with `effect`·x = `miss` (rows, n), by Gram-Schmidt. It overwrites both.

    A row that those before it already decide is left out.
    """
    found = np.zeros((effect.shape[1], miss.shape[1]))
    for row in range(len(effect)):
        own = effect[row]
        before = np.sqrt((own * own).sum())
        for _ in range(2):  # The second pass removes what round-off left of the first.
            for other in range(row):
                share = (own * effect[other]).sum()
                own -= share * effect[other]
                np.subtract(miss[row], share * miss[other], miss[row])
        length = np.sqrt((own * own).sum())
        scale = 1 / length if length > 1e-13 * before else 0.0
        own *= scale
        np.multiply(miss[row], scale, miss[row])
        found += own.reshape(-1, 1) * miss[row]
    return found
