"""A `RobotTrajectory` that a client sends, as points."""

import numpy as np
from moveit_msgs.msg import RobotTrajectory
from trajectory_msgs.msg import JointTrajectory

from kinodyn.arrays import Array
from kinodyn.errors import InputError
from kinodyn.execution.cell.links import position_of
from kinodyn.model import Robot
from kinodyn.motion.points import Points, checked_names
from kinodyn_ros.conversions.goals import require_at_most
from kinodyn_ros.conversions.motions import nanoseconds_of

MAX_POINTS = 100_000
_SAME = 1e-6  # [rad or m]
_SOON = 0.1  # [s] a stamp that means now


def points_of(robot: Robot, message: RobotTrajectory, now: float) -> Points:
    """Without the joints that only follow others. `now` [s] is on the clock of its stamp. Efforts are not read."""
    trajectory = message.joint_trajectory
    if message.multi_dof_joint_trajectory.points:
        raise InputError("kinodyn does not move the base", field="multi_dof_joint_trajectory")
    if not trajectory.points:
        raise InputError("it has no points", field="trajectory")
    if nanoseconds_of(trajectory.header.stamp) / 1e9 > now + _SOON:
        raise InputError("it is stamped to start later; send it when it is due, with a stamp of 0", field="trajectory")
    require_at_most(MAX_POINTS, trajectory, "points")
    names = checked_names(list(trajectory.joint_names))
    for name in names:
        if not robot.tree.joint(name, "joint_names").movable:
            raise InputError(f"{name} does not move", field="joint_names")
    positions, velocities, accelerations = (
        _column(trajectory, kind) for kind in ("positions", "velocities", "accelerations")
    )
    if positions is None:
        raise InputError("its points have no positions", field="trajectory")
    named = dict(zip(names, positions.T, strict=True))
    for name in names:
        if np.abs(position_of(robot, name, named) - named[name]).max() > _SAME:
            raise InputError(
                f"{name} does not follow {robot.tree.leader_of(name).joint}, which it mimics", field="trajectory"
            )
    kept = [index for index, name in enumerate(names) if not robot.tree.joints[name].mimic]
    times = np.array([nanoseconds_of(point.time_from_start) for point in trajectory.points]) / 1e9
    q, v, a = (None if column is None else column[:, kept] for column in (positions, velocities, accelerations))
    assert q is not None
    return Points([names[index] for index in kept], times, q, v, a)


def gripping_effort(message: RobotTrajectory) -> float:
    """[N or N·m] As in MoveIt, the effort of a gripper's last point is the most that it may use. 0 if there is none."""
    efforts = _column(message.joint_trajectory, "effort", first=-1)
    return min((abs(float(each)) for each in (() if efforts is None else efforts[0]) if each), default=0.0)


def _column(trajectory: JointTrajectory, kind: str, first: int = 0) -> Array | None:
    rows = [getattr(point, kind) for point in trajectory.points[first:]]
    if not any(map(len, rows)):
        return None
    for index, row in enumerate(rows, first % len(trajectory.points)):
        if len(row) != len(trajectory.joint_names):
            cause = f"expected {len(trajectory.joint_names)} values, one for each of joint_names, got {len(row)}"
            raise InputError(cause, field=f"points[{index}].{kind}")
    column = np.array(rows)
    if not np.isfinite(column).all():
        raise InputError(f"its {kind} are not all finite", field="trajectory")
    return column
