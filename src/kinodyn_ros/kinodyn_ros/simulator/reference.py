"""A JointTrajectory as joint_trajectory_controller reads it: what it rejects, and the curve that it follows."""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import PPoly
from trajectory_msgs.msg import JointTrajectory

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.files import shown
from kinodyn.model import Robot
from kinodyn.motion import State
from kinodyn_ros.conversions.motions import nanoseconds_of

MAX_POINTS = 100_000
_RESTING_SPEED = float(np.finfo(np.float32).eps)
_LARGEST = 1e9
_SHORTEST = 1e-4  # [s] of an interval that is added, as round-off spoils a shorter quintic
_COLUMNS = ("positions", "velocities", "accelerations", "effort")


class Replaced(NamedTuple):
    """The running curve, the `time` [s] on it now, and the speed scaling that it runs at."""

    reference: "Reference"
    time: float
    scaling: float


class Reference:
    """The curve through a trajectory's points, in seconds from now and in the robot's order of joints.

    Between two points it is quintic if both have velocities and accelerations, cubic if both have velocities, and else
    linear. The trajectory's time 0 is `delay` seconds from now. Up to its first point, the curve leads in from `arm`.
    With `replaced`, as under allow_trajectory_replacement, that curve goes on until time 0, and a past time 0 is now.
    Raises `InputError` for a trajectory that the controller would reject.
    """

    def __init__(
        self,
        trajectory: JointTrajectory,
        robot: Robot,
        arm: State,
        delay: float,
        *,
        takes_effort: bool,
        replaced: Replaced | None = None,
    ) -> None:
        columns = _columns(trajectory, robot.joint_names)
        times = delay + np.array([nanoseconds_of(point.time_from_start) for point in trajectory.points]) / 1e9
        if (np.diff(times) <= 0).any():
            raise InputError("the times of the points do not strictly increase", field="time_from_start")
        if times[-1] < 0:
            raise InputError(f"the trajectory ended {-times[-1]:.3f} s ago", field="header.stamp")
        if (np.abs(columns[1, -1]) > _RESTING_SPEED).any():
            raise InputError("the last point is not at rest", field="velocities")
        has_effort = not np.isnan(columns[3]).all()
        if has_effort and not takes_effort:
            raise InputError("is filled, but the parameter feedforward is not 'message'", field="effort")
        self.delay = delay
        if replaced:
            self.delay = 0.0
            start = max(delay, 0.0) * replaced.scaling
            times += start - delay
        # A continuous joint goes the short way to where the trajectory is now.
        ahead = np.array([np.interp(0.0, times, joint) for joint in columns[0].T]) - arm.positions
        columns[0] += robot.short_way(ahead) - ahead
        if replaced:
            kept = replaced.reference._curve.x - replaced.time
            kept = np.r_[kept[kept < start - _SHORTEST], start]
            kept = kept[(kept > _SHORTEST) & (kept < times[0] - _SHORTEST)]
            effort = np.tile(columns[3, 0], (len(kept), 1))
            times = np.r_[kept, times]
            columns = np.concatenate([[*replaced.reference.sample(replaced.time + kept), effort], columns], axis=1)
        if times[0] > 0 or len(times) == 1:
            times = np.r_[min(0.0, times[0] - 1e-3), times]
            columns = np.concatenate([np.array([*arm, columns[3, 0]])[:, None], columns], axis=1)
        self.duration = float(times[-1])
        self._curve: PPoly = PPoly(_coefficients(np.diff(times)[:, None], *columns[:3]), times)
        effort = np.nan_to_num(columns[3])
        slopes = np.diff(effort, axis=0) / np.diff(times)[:, None]
        self._effort = PPoly(np.array([slopes, effort[:-1]]), times) if has_effort else None

    def sample(self, times: Array) -> State:
        """(K, n) states at K times. After the end, the arm is to rest at the last point."""
        within, moving = np.minimum(times, self.duration), (times < self.duration)[:, None]
        return State(self._curve(within), self._curve(within, 1) * moving, self._curve(within, 2) * moving)

    def effort(self, time: float) -> Array | None:
        """The trajectory's own feedforward (n,), if it has one and has not ended."""
        return None if self._effort is None or time > self.duration else self._effort(time)


def _columns(trajectory: JointTrajectory, joint_names: list[str]) -> Array:
    """(4 fields, N points, n joints), with NaN where a point leaves a field empty."""
    names = list(trajectory.joint_names)
    if sorted(names) != sorted(joint_names):
        raise InputError(f"expected each of {', '.join(joint_names)}; got {shown(names)}", field="joint_names")
    if not 0 < (count := len(trajectory.points)) <= MAX_POINTS:
        raise InputError(f"expected 1 to {MAX_POINTS:,}, got {count:,}", field="points")
    columns = np.full((len(_COLUMNS), count, len(names)), np.nan)
    for column, field in zip(columns, _COLUMNS, strict=True):
        rows = [getattr(point, field) for point in trajectory.points]
        given = [i for i, row in enumerate(rows) if row or field == "positions"]
        filled = [rows[i] for i in given]
        if any(len(row) != len(names) for row in filled) or not (np.abs(filled) < _LARGEST).all():
            raise InputError(f"expected {len(names)} finite numbers in a point", field=field)
        column[given] = np.reshape(filled, (-1, len(names)))
    return columns[:, :, [names.index(name) for name in joint_names]]


def _coefficients(h: Array, q: Array, v: Array, a: Array) -> Array:
    """(6 falling powers of the time, intervals, n) for intervals of length `h`."""
    slope = np.diff(q, axis=0) / h
    linear = np.isnan(v[:-1] + v[1:])
    v0, v1 = np.where(linear, slope, v[:-1]), np.where(linear, slope, v[1:])
    cubic = linear | np.isnan(a[:-1] + a[1:])
    a0 = np.where(cubic, (6 * slope - 4 * v0 - 2 * v1) / h, a[:-1])
    a1 = np.where(cubic, (2 * v0 + 4 * v1 - 6 * slope) / h, a[1:])
    fifth = (6 * slope - 3 * v0 - 3 * v1 + h * (a1 - a0) / 2) / h**4
    fourth = (8 * v0 + 7 * v1 - 15 * slope + h * (1.5 * a0 - a1)) / h**3
    third = (10 * slope - 6 * v0 - 4 * v1 + h * (a1 / 2 - 1.5 * a0)) / h**2
    return np.array([fifth, fourth, third, a0 / 2, v0, q[:-1]])
