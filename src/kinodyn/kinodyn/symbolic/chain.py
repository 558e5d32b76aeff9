"""A robot's chain in frames whose z is the joint's axis, which makes for the shortest expressions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import casadi
import numpy as np

from kinodyn.arrays import Array

if TYPE_CHECKING:
    from kinodyn.model import Robot

ROUND_OFF = 1e-15


@dataclass(frozen=True)
class Chain:
    """Poses, each 4×4, of the joints' aligned frames."""

    alignments: tuple[Array, ...]
    """Each aligned frame in the joint's own frame: a pure rotation."""
    placements: tuple[Array, ...]
    """Each aligned frame at q = 0, in the aligned frame before it (the root's, for the first)."""
    tip: Array
    """The tip in the last aligned frame."""

    @classmethod
    def of(cls, robot: Robot, tolerance: float = ROUND_OFF) -> Chain:
        """The chain of `robot`, with entries within `tolerance` of 0 or ±1 taken as exactly that."""
        alignments = tuple(_z_onto(axis) for axis in robot.axes)
        in_parent = [placement.homogeneous for placement in robot.pinocchio.jointPlacements][1:]
        placements = tuple(
            snapped(parent.T @ placement @ own, tolerance)
            for parent, placement, own in zip((np.eye(4), *alignments[:-1]), in_parent, alignments, strict=True)
        )
        return cls(alignments, placements, snapped(alignments[-1].T @ robot.tip_in_last_joint, tolerance))


def joint_rotation(angle: casadi.SX) -> casadi.SX:
    """The 3×3 rotation by `angle` [rad] about z."""
    cos, sin = casadi.cos(angle), casadi.sin(angle)
    return casadi.blockcat([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def snapped(values: Array, tolerance: float) -> Array:
    """`values` with those within `tolerance` of 0 or ±1 made exact, so that CasADi drops their products."""
    nearest = np.clip(np.round(values), -1, 1)
    return np.where(np.abs(values - nearest) <= tolerance, nearest + 0.0, values)


def _z_onto(axis: Array) -> Array:
    x = np.eye(3)[np.abs(axis).argmin()]
    x = x - axis * (x @ axis)
    x /= np.linalg.norm(x)
    frame = np.eye(4)
    frame[:3, :3] = np.column_stack([x, np.cross(axis, x), axis])
    return frame
