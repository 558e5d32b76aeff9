"""What a goal asks of the way, applied to one robot. Poses are the tip's, in the root link's frame."""

from dataclasses import dataclass, replace

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision.contents import Clearances
from kinodyn.goal.paths.tip_path import TipPath
from kinodyn.spatial import skew, so3_log

TRACK_TOLERANCE = (1e-3, 1e-2)
"""[m] and [rad] within which the tip follows a moving pose that has no tolerance of its own."""


@dataclass(frozen=True, eq=False)
class Line:
    """A straight leg.

    At every instant there is one fraction s in [0, 1] with the tip within `tolerance` [m] of the segment's point s
    and, if both rotations are known, within `angle` [rad] of their SLERP at s. That s is the projection in the metric
    that weighs position by 1/tolerance and rotation by 1/angle.
    """

    start_position: Array
    end_position: Array
    start_rotation: Array | None
    end_rotation: Array | None
    tolerance: float
    angle: float
    spin: int | None = None
    """The axis of the tip, 0 to 2, about which it may turn freely. Only that axis then counts in `angle`."""

    def reversed(self) -> "Line":
        """The same line from its end to its start."""
        ends = self.end_position, self.start_position, self.end_rotation, self.start_rotation
        return Line(*ends, self.tolerance, self.angle, self.spin)


@dataclass(frozen=True)
class LegRules:
    """What holds on one leg alone. `field` is the key in the goal that sets it."""

    field: str = ""
    speed: float | None = None
    """[m/s] of the tip."""
    clearance: float | Clearances | None = None
    touching: frozenset[str] = frozenset()
    wrench: tuple[float, ...] | None = None
    """The force [N] and the moment [N·m] of the world on the tip, on the root's axes."""

    def __bool__(self) -> bool:
        return self.speed is not None or self.wrench is not None or self.changes_scene

    @property
    def changes_scene(self) -> bool:
        """Whether collisions are judged otherwise on this leg."""
        return self.clearance is not None or bool(self.touching)


@dataclass(frozen=True)
class FeedRule:
    """The tip's `speed` [m/s] on one leg, to the share `within`. It may ramp where the leg is an end of the motion."""

    speed: float
    within: float
    ramps_up: bool = False
    ramps_down: bool = False


@dataclass(frozen=True, eq=False)
class Waypoint:
    """Either `joints`, or `position` with an optional `rotation` (3×3). `field` is its key in the goal.

    `tolerance` bounds every joint or, for a pose, the distance [m], and `angle` bounds its turn [rad]. 0 is exactly.
    """

    field: str
    joints: Array | None
    position: Array | None
    rotation: Array | None
    tolerance: float
    line: Line | None
    """For the leg that ends here, as are `rules`."""
    angle: float = 0.0
    free: tuple[int, ...] = ()
    """The axes of `rotation` that do not matter: 0 to 2 for x, y and z, and 3 to 5 for turns about them."""
    rules: LegRules = LegRules()
    note: str | None = None
    """How it departs from the goal's own numbers, if it does."""
    path: TipPath | None = None
    """The arc or the curve that ends here."""
    feed: FeedRule | None = None
    moving: Array | None = None
    """(3,) [m/s]: `position` is then that at time 0, and a `line` moves along with it."""
    track: float | None = None
    """[s] for which the tip follows it, after which the leg ends. With None it is only passed, at any velocity."""

    @property
    def is_process(self) -> bool:
        """Whether its leg has an arc, a curve or a feed, or it is moving."""
        return self.path is not None or self.feed is not None or self.moving is not None

    def at_time(self, time: float) -> "Waypoint":
        """A moving pose as it stands at `time` [s], with the tolerances within which it is followed."""
        assert self.position is not None and self.moving is not None
        tolerance, angle = self.tolerance or TRACK_TOLERANCE[0], self.angle or TRACK_TOLERANCE[1]
        return replace(self, position=self.position + time * self.moving, tolerance=tolerance, angle=angle, moving=None)

    @property
    def spin(self) -> int | None:
        """The axis, 0 to 2, about which the tip may turn, if there is just one."""
        turns = [axis - 3 for axis in self.free if axis >= 3]
        return turns[0] if len(turns) == 1 else None

    @property
    def counted(self) -> Array:
        """(6,): 1 for each entry of `error` that must be met, else 0."""
        counted = np.ones(6)
        counted[list(self.free) if self.rotation is not None else slice(3, 6)] = 0.0
        return counted

    def error(self, pose: Array) -> Array:
        """(6,): the offset [m] and the rotation vector [rad] of the tip's `pose` (4×4), as far as they matter.

        They are on the axes of `rotation`, or without one on the root's.
        """
        assert self.position is not None
        offset = pose[:3, 3] - self.position
        if self.rotation is None:
            return np.append(offset, np.zeros(3))
        turn = self.rotation.T @ pose[:3, :3]
        vector = so3_log(turn) if self.spin is None else swing(np.eye(3)[self.spin], turn[:, self.spin])
        return np.append(offset @ self.rotation, vector) * self.counted

    def error_jacobian(self, pose: Array, jacobian: Array) -> Array:
        """(6, n) of `error` where that is small, from the tip's `pose` and its `jacobian` (6, n) on the root's axes."""
        axes = np.eye(3) if self.rotation is None else self.rotation.T
        turning = axes @ jacobian[3:]
        if self.rotation is not None and self.counted[3:].sum() == 1:  # The free turn may be large.
            vector = so3_log(axes @ pose[:3, :3])
            angle, cross = max(float(np.linalg.norm(vector)), 1e-4), skew(vector)
            turning = (np.eye(3) - cross / 2 + (1 - angle / 2 / np.tan(angle / 2)) / angle**2 * cross @ cross) @ turning
        return np.vstack([axes @ jacobian[:3], turning]) * self.counted[:, None]


@dataclass(frozen=True, eq=False)
class Upright:
    """The unit vector `axis` in the tip's frame stays within `angle` [rad] of the unit vector `direction`."""

    axis: Array
    direction: Array
    angle: float


def swing(start: Array, end: Array) -> Array:
    """(3,) [rad]: the least rotation vector that takes one unit vector to another."""
    pivot = np.cross(start, end)
    sine, cosine = float(np.linalg.norm(pivot)), float(start @ end)
    if sine < 1e-12:
        pivot = np.cross(start, np.eye(3)[np.abs(start).argmin()])
        return pivot * (np.pi * (cosine < 0) / np.linalg.norm(pivot))
    return pivot * (np.arctan2(sine, cosine) / sine)
