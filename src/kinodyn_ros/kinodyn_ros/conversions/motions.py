"""Motions and their reports as messages."""

import array

import numpy as np
from builtin_interfaces.msg import Duration, Time
from kinodyn_msgs import msg
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from kinodyn.arrays import Array
from kinodyn.model import Robot
from kinodyn.motion import Motion

FEEDFORWARDS = ("none", "full", "without_gravity_and_friction")


def doubles(values: Array) -> "array.array[float]":
    """A vector in the form that a float64[] field takes without looking at each value."""
    return array.array("d", np.asarray(values, dtype=float).tobytes())


def nanoseconds_of(time: Duration | Time) -> int:
    return time.sec * 10**9 + time.nanosec


def time_message(nanoseconds: int, kind: type = Time) -> Time | Duration:
    return kind(sec=nanoseconds // 10**9, nanosec=nanoseconds % 10**9)


def point_times(motion: Motion) -> list[int]:
    """[ns]"""
    return np.rint(motion.times * 1e9).astype(np.int64).tolist()


def trajectory_message(robot: Robot, motion: Motion, feedforward: str = "none") -> JointTrajectory:
    """`motion` for a controller, to start at once. `effort` is filled as `feedforward`, one of FEEDFORWARDS, says."""
    return JointTrajectory(joint_names=motion.joint_names, points=trajectory_points(robot, motion, feedforward))


def trajectory_points(
    robot: Robot, motion: Motion, feedforward: str, begin: int = 0, within: range | None = None
) -> list[JointTrajectoryPoint]:
    """The points of a motion that begins at `begin` [ns]: all, or those whose times are `within` a range."""
    effort = None if feedforward == "none" else motion.effort
    if effort is not None and feedforward == "without_gravity_and_friction":
        # Such an arm is told of its payload, and holds that up too.
        loaded = robot.with_payload(motion.goal.payload) if motion.goal and motion.goal.payload else robot
        effort = effort - loaded.gravity_torque(motion.positions) - loaded.friction_torque(motion.velocities)
    return [
        JointTrajectoryPoint(
            positions=doubles(motion.positions[i]),
            velocities=doubles(motion.velocities[i]),
            accelerations=doubles(motion.accelerations[i]),
            effort=array.array("d") if effort is None else doubles(effort[i]),
            time_from_start=time_message(begin + time, Duration),
        )
        for i, time in enumerate(point_times(motion))
        if within is None or begin + time in within
    ]


def report_message(motion: Motion) -> msg.Report:
    report = motion.report
    message = msg.Report(
        verified=bool(report.verified),
        faults=[str(fault) for fault in report.faults],
        checked=list(report.checked),
        not_checked=list(report.not_checked),
        usage=[
            msg.LimitUsage(kind=kind, joint=joint, share=float(usage.share), time=float(usage.time))
            for kind, joints in report.usage.items()
            for joint, usage in joints.items()
        ],
        savings=[
            msg.LimitSaving(kind=kind, joint=joint, saving=float(saving))
            for kind, joints in report.savings.items()
            for joint, saving in joints.items()
        ],
        duration=motion.duration,
        cost=float("nan" if report.cost is None else report.cost),
        solver=report.solver,
        iterations=int(report.iterations),
        planning_time=float(report.timings.get("total", 0.0)),
        notes=list(report.notes),
        summary=report.summary(),
    )
    if nearest := report.clearance:
        message.clearance = [float(nearest.distance)]
        message.clearance_time = [] if nearest.time is None else [float(nearest.time)]
        message.clearance_between = [msg.CollisionPair(first=nearest.first, second=nearest.second)]
    return message
