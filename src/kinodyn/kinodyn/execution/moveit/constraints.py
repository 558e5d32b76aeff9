"""MoveIt's kinematic constraints, with their frames resolved, and whether a state meets them by MoveIt's own rules."""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from kinodyn.arrays import Array
from kinodyn.collision import Obstacle
from kinodyn.execution.cell.links import Positions, link_pose, position_of
from kinodyn.model import Robot

FREE = 3.14  # [rad] users write π so, and a tolerance from there on bounds nothing
_SLACK = 2e-5  # [rad or m] to which `verify` holds a target


class Miss(NamedTuple):
    """How far each of K states is outside a constraint: `excess` (K,) is 0 or less inside. Both are in rad or m."""

    excess: Array
    distance: Array
    """(K,), from the constraint's centre."""


@dataclass(frozen=True)
class JointConstraint:
    """`joint` is from `lower` to `upper` [rad or m], and best at `position`."""

    joint: str
    position: float
    lower: float
    upper: float

    def __str__(self) -> str:
        return f"the constraint on {self.joint}"

    def on_leader(self, robot: Robot) -> "JointConstraint":
        """The same bounds on the joint that this one mimics, if any moves it."""
        rule = robot.tree.leader_of(self.joint)
        if not rule.multiplier:
            return self
        position, *ends = ((each - rule.offset) / rule.multiplier for each in (self.position, self.lower, self.upper))
        return JointConstraint(rule.joint, position, min(ends), max(ends))

    def miss(self, robot: Robot, positions: Positions) -> Miss:
        offset = position_of(robot, self.joint, positions) - self.position
        if robot.tree.joints[self.joint].type == "continuous":
            offset = (offset + np.pi) % (2 * np.pi) - np.pi
        value = self.position + offset
        return Miss(np.maximum(self.lower - value, value - self.upper), np.abs(offset))


@dataclass(frozen=True, eq=False)
class PositionConstraint:
    """The origin of `offset` (4, 4) in `link` is in one of `regions`: boxes, spheres and cylinders in the root link."""

    link: str
    offset: Array
    regions: tuple[Obstacle, ...]

    def __str__(self) -> str:
        return f"the position constraint on {self.link}"

    def miss(self, robot: Robot, positions: Positions) -> Miss:
        point = (link_pose(robot, self.link, positions) @ self.offset)[..., :3, 3]
        local = [(point - region.position) @ region.pose[:3, :3] for region in self.regions]
        excess = np.min([_outside(region, at) for region, at in zip(self.regions, local, strict=True)], axis=0)
        return Miss(excess, np.linalg.norm(local, axis=-1).min(axis=0))


def inner_radius(region: Obstacle) -> float:
    """[m] Of the largest ball about a region's centre that lies inside it."""
    return -float(_outside(region, np.zeros(3)))


def _outside(region: Obstacle, point: Array) -> Array:
    if region.kind == "sphere":
        return np.linalg.norm(point, axis=-1) - region.size[0]
    if region.kind == "box":
        return (np.abs(point) - np.divide(region.size, 2)).max(axis=-1)
    radius, length = region.size
    return np.maximum(np.linalg.norm(point[..., :2], axis=-1) - radius, np.abs(point[..., 2]) - length / 2)


@dataclass(frozen=True, eq=False)
class OrientationConstraint:
    """The frame `offset` (4, 4) in `link` is turned from `wanted` (3, 3) by no more than `tolerances` (3,) [rad].

    They bound the intrinsic XYZ Euler angles of that turn or, with `vector_axes` (3, 3), its rotation vector along
    those axes. Both matrices are in the root link's frame.
    """

    link: str
    offset: Array
    wanted: Array
    tolerances: Array
    vector_axes: Array | None = None

    def __str__(self) -> str:
        return f"the orientation constraint on {self.link}"

    @property
    def loosest_axis(self) -> Array:
        """(3,), in the root link's frame: the axis with the largest tolerance. Among equals, the most upright one."""
        axes = self.wanted if self.vector_axes is None else self.vector_axes
        return axes[:, max(range(3), key=lambda index: (min(self.tolerances[index], FREE), abs(axes[2, index])))]

    def miss(self, robot: Robot, positions: Positions) -> Miss:
        return self.miss_at(link_pose(robot, self.link, positions))

    def miss_at(self, pose: Array) -> Miss:
        """With the link at `pose`: (4, 4) or (K, 4, 4)."""
        turn = Rotation.from_matrix(self.wanted.T @ (pose @ self.offset)[..., :3, :3])
        if self.vector_axes is None:
            with warnings.catch_warnings(action="ignore"):  # of gimbal lock
                angles = np.abs(turn.as_euler("XYZ"))
        else:
            angles = np.abs(turn.as_rotvec() @ self.wanted.T @ self.vector_axes)
        bounds = np.where(self.tolerances < FREE, self.tolerances, np.inf)
        return Miss((angles - bounds).max(axis=-1), angles.sum(axis=-1))


@dataclass(frozen=True)
class Constraints:
    """All of these hold at once."""

    joints: tuple[JointConstraint, ...] = ()
    positions: tuple[PositionConstraint, ...] = ()
    orientations: tuple[OrientationConstraint, ...] = ()

    @property
    def each(self) -> list[JointConstraint | PositionConstraint | OrientationConstraint]:
        return [*self.joints, *self.positions, *self.orientations]

    def __bool__(self) -> bool:
        return bool(self.each)

    def first_breach(self, robot: Robot, positions: Positions) -> tuple[int, str] | None:
        """The first of the states that breaks one, and a phrase that says which and by how much."""
        found = []
        for constraint in self.each:
            excess = np.atleast_1d(constraint.miss(robot, positions).excess)
            outside = np.flatnonzero(is_breach(excess))
            if len(outside):
                found.append((int(outside[0]), f"{constraint}, by {excess.max():.3g} {_unit(robot, constraint)}"))
        return min(found, default=None)


def is_breach(excess: Array) -> NDArray[np.bool_]:
    """Of a `Miss`."""
    return excess > _SLACK


def _unit(robot: Robot, constraint: object) -> str:
    if isinstance(constraint, JointConstraint):
        return "m" if robot.tree.joints[constraint.joint].type == "prismatic" else "rad"
    return "m" if isinstance(constraint, PositionConstraint) else "rad"
