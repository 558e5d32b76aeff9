"""The peaks of joint torque along a curve, and its integrated cost."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.model import FRICTION_SPEED, Robot
from kinodyn.motion.curve import Curve
from kinodyn.motion.torque_pieces import CELLS, Pieces, interpolation, torque_pieces

NEAR_LIMIT = 0.99  # local peaks above this share of the limit are listed for the planner

_ZOOM = 32  # steps within a cell that may hold a peak
_GRID = interpolation(np.arange(CELLS) / CELLS)
_CELL_GRIDS = np.stack([interpolation((cell + np.linspace(0, 1, _ZOOM + 1)) / CELLS) for cell in range(CELLS)])
_SIMPSON = np.tile([2.0, 4.0], CELLS // 2) / (3 * CELLS)


class TorquePeaks(NamedTuple):
    """Local peaks of torque: when [s], the joint's index, and the signed share of its limit."""

    time: Array
    joint: NDArray[np.intp]
    share: Array


NO_PEAKS = TorquePeaks(np.empty(0), np.empty(0, np.intp), np.empty(0))


class TorqueProfile(NamedTuple):
    largest: Array
    """(n,): each joint's torque of largest magnitude, with its sign."""
    largest_at: Array
    peaks: TorquePeaks
    """Every local peak above `NEAR_LIMIT`."""
    cost: float
    """∫τᵀRτ dt, or 0 without weights."""


def torque_profile(robot: Robot, curve: Curve, limit: Array, weights: Array | None) -> TorqueProfile:
    """Locate the torque's peaks on `curve`. Raises `TooWild` where that would take unbounded work."""
    largest, largest_at, cost = np.zeros(robot.dof), np.zeros(robot.dof), 0.0
    peaks = []
    for pieces in torque_pieces(robot, curve, limit):
        torque = _on_grid(robot, pieces)
        if weights is not None:
            cost += _integral(((weights @ torque) * torque).sum(axis=0), pieces.steps)
        joint, node, is_peak = _candidates(np.abs(torque), np.abs(largest), limit)
        time, value = _zoom(robot, pieces, joint, node)
        size = np.abs(value)
        best = np.abs(largest)
        np.maximum.at(best, joint, size)
        leads = size == best[joint]
        # Reversed, so that the earliest of equal peaks is the one that stays.
        largest[joint[leads][::-1]], largest_at[joint[leads][::-1]] = value[leads][::-1], time[leads][::-1]
        share = value / limit[joint]
        near = np.abs(share) > NEAR_LIMIT
        listed = near & is_peak
        # A peak narrower than a cell shows on no node. It matters if it beats all that do.
        shown = np.zeros(robot.dof)
        np.maximum.at(shown, joint[listed], size[listed])
        listed |= near & leads & (size > shown[joint])
        peaks.append((time[listed], joint[listed], share[listed]))
    return TorqueProfile(largest, largest_at, TorquePeaks(*map(np.concatenate, zip(*peaks, strict=True))), cost)


def _on_grid(robot: Robot, pieces: Pieces) -> Array:
    """Torque, (n, P × CELLS + 1), at the ends of all cells."""

    def sampled(at_nodes: Array) -> Array:
        inner = (at_nodes.reshape(-1, len(_GRID)) @ _GRID).reshape(robot.dof, -1)
        return np.concatenate([inner, at_nodes[:, -1, -1:]], axis=1)

    torque = sampled(pieces.values[3])
    if robot.friction.any():
        torque += robot.friction[:, None] * np.tanh(sampled(pieces.values[1] / FRICTION_SPEED))
    return torque


def _integral(values: Array, steps: Array) -> float:
    """Simpson's rule over the grid of `_on_grid`."""
    ends = values[::CELLS]
    return float((values[:-1].reshape(-1, CELLS) @ _SIMPSON + np.diff(ends) / (3 * CELLS)) @ steps)


def _candidates(size: Array, earlier: Array, limit: Array) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray]:
    """The joints and grid nodes beside which a peak that matters may lie, and whether each tops its neighbours."""
    rise = size[:, 1:] - size[:, :-1]
    bend = np.zeros((len(size), size.shape[1] + 2))
    bend[:, 2:-2] = np.abs(rise[:, 1:] - rise[:, :-1])
    # A parabola tops its nodes by at most an eighth of its second difference. Allow four times that.
    reach = size + np.maximum(np.maximum(bend[:, :-2], bend[:, 2:]), bend[:, 1:-1]) / 2
    is_peak = np.ones(size.shape, bool)
    is_peak[:, 1:] = rise > 0
    is_peak[:, :-1] &= rise <= 0
    joints, top = np.arange(len(size)), size.argmax(axis=1)
    best = np.maximum(size[joints, top], earlier)
    chosen = (reach > (best * (1 + 1e-7) + 1e-9)[:, None]) | (is_peak & (reach > NEAR_LIMIT * limit[:, None]))
    chosen[joints, top] = True
    joint, node = np.divmod(np.flatnonzero(chosen), size.shape[1])
    return joint, node, is_peak[joint, node]


def _zoom(robot: Robot, pieces: Pieces, joint: NDArray[np.intp], node: NDArray[np.intp]) -> tuple[Array, Array]:
    """The time and the value of the largest torque in the two cells beside each node."""
    cells = np.concatenate([np.maximum(node - 1, 0), np.minimum(node, len(pieces.steps) * CELLS - 1)])
    piece, cell = np.divmod(cells, CELLS)
    joints, rows = np.concatenate([joint, joint]), np.arange(len(cells))
    fine = pieces.values[1::2, joints, piece].transpose(1, 0, 2) @ _CELL_GRIDS[cell]
    torque = fine[:, 1] + robot.friction[joints, None] * np.tanh(fine[:, 0] / FRICTION_SPEED)

    # The vertex of the parabola through the best three samples, kept within the cell.
    middle = np.minimum(np.maximum(np.abs(torque).argmax(axis=1), 1), _ZOOM - 1)
    sign = np.copysign(1.0, torque[rows, np.abs(torque).argmax(axis=1)])
    before, centre, after = sign * torque[rows, middle + np.array([[-1], [0], [1]])]
    slope, bend = (after - before) / 2, before - 2 * centre + after
    offset = np.copysign(1.0, slope)
    np.divide(slope, -bend, out=offset, where=np.abs(slope) < -bend)
    size = centre + offset * (slope + offset * bend / 2)

    better = rows[: len(node)] + len(node) * (size[len(node) :] > size[: len(node)])
    time = pieces.starts[piece] + pieces.steps[piece] * (cell + (middle + offset) / _ZOOM) / CELLS
    return time[better], (sign * size)[better]
