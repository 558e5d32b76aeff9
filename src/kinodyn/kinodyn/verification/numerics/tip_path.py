"""The tip's pose along a curve, and how far it is from a pose, a direction or a line.

A pose is 12 numbers along the first axis: the position, then the rotation matrix row by row.
"""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal.task import Task
from kinodyn.goal.waypoints import Line
from kinodyn.model import Robot
from kinodyn.spatial import axis_angle_from_rotation, rotation_from_axis_angle, skew
from kinodyn.verification.numerics.pieces import FIT_TOLERANCE, Pieces


class TipPose:
    """The pose as a function to fit, finely enough for every tolerance of a task."""

    size = 12

    def __init__(self, task: Task) -> None:
        lines = [point.line for point in task.waypoints if point.line is not None]
        tolerances = [1e-3, *(each for point in task.waypoints for each in (point.tolerance, point.angle) if each)]
        tolerances += [min(line.tolerance, line.angle) for line in lines]
        tolerances += [min(point.path.tolerance, point.path.angle) for point in task.waypoints if point.path]
        self._robot = task.robot
        self._tolerance = min(tolerances)

    def __call__(self, states: Array) -> Array:
        return tip_poses(self._robot, states[0].T)

    def too_long(self, pieces: Pieces) -> bool:
        return False

    def allowed_error(self, pieces: Pieces) -> Array:
        round_off = 1e-14 * (1 + np.abs(pieces.states[0]).max()) * np.abs(pieces.values).max()
        # A third for each coordinate leaves the whole for a distance or an angle.
        return FIT_TOLERANCE / 3 * self._tolerance + round_off


def tip_poses(robot: Robot, positions: Array) -> Array:
    """(12, K) for the postures (K, n)."""
    matrices = robot.fk(positions)
    return np.concatenate([matrices[:, :3, 3], matrices[:, :3, :3].reshape(-1, 9)], axis=1).T


def seen_from(pieces: Pieces, velocity: Array | None) -> Pieces:
    """The tip's poses in a frame that moves at `velocity` (3,) [m/s], and is the root's at time 0."""
    if velocity is None:
        return pieces
    values = pieces.values.copy()
    values[:3] -= velocity[:, None, None] * pieces.times()
    return pieces._replace(values=values)


def length(vectors: Array) -> Array:
    """Along the first axis."""
    return np.sqrt(np.einsum("i...,i...->...", vectors, vectors))


def angle_of_chord(chord: Array) -> Array:
    """The angle between two unit vectors that lie `chord` apart. Unlike an arccos it keeps its digits near 0."""
    return 2 * np.arcsin(np.minimum(chord / 2, 1.0))


def angle_between(difference: Array) -> Array:
    """The angle between two rotations, from the difference (9, ...) of their matrices."""
    return angle_of_chord(length(difference) / np.sqrt(2))


class LineError:
    """Poses against a `Line`."""

    def __init__(self, line: Line) -> None:
        self.line = line
        self._centre = (line.start_position + line.end_position) / 2
        self._span = line.end_position - line.start_position
        self._turn, self._basis = 0.0, None
        self._entries = slice(None) if line.spin is None else slice(line.spin, None, 3)  # of a rotation that count
        if line.start_rotation is not None and line.end_rotation is not None:
            axis, turn = axis_angle_from_rotation(line.start_rotation.T @ line.end_rotation)
            middle, cross = line.start_rotation @ rotation_from_axis_angle(axis, turn / 2), skew(axis)
            # Turned by φ from the middle of the line, the rotation is these three times 1, sin φ and cos φ.
            basis = [middle @ np.outer(axis, axis), middle @ cross, -middle @ cross @ cross]
            self._turn, self._basis = float(turn), np.reshape(basis, (3, 9))[:, self._entries]

    def __call__(self, poses: Array) -> tuple[Array, Array]:
        """The distance [m] and the angle [rad], each (K,), from poses (12, K) to their point on the line."""
        offset, position_weight, turn_weight = poses[:3] - self._centre[:, None], self.line.tolerance**-2, 0.0
        along = position_weight * self._span @ offset
        if self._basis is not None:
            turn_weight = self._turn * self.line.angle**-2
            along += turn_weight * np.arctan2(*(self._basis[1:] @ poses[3:][self._entries]))
        whole = position_weight * self._span @ self._span + turn_weight * self._turn
        fraction = np.clip(along / (whole or 1.0), -0.5, 0.5)
        distance = length(offset - self._span[:, None] * fraction)
        if self._basis is None:
            return distance, np.zeros_like(distance)
        turn = self._turn * fraction
        difference = poses[3:][self._entries] - self._basis.T @ [np.ones_like(turn), np.sin(turn), np.cos(turn)]
        return distance, angle_between(difference) if self.line.spin is None else angle_of_chord(length(difference))

    def share(self, poses: Array) -> Array:
        """The larger share of the two tolerances, for poses (12, ...)."""
        distance, angle = self(poses.reshape(12, -1))
        return np.maximum(distance / self.line.tolerance, angle / self.line.angle).reshape(poses.shape[1:])
