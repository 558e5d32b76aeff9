"""Motions and their reports as messages."""

import array

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import PoseStamped
from kinodyn_msgs import msg
from nav_msgs.msg import Path
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from kinodyn.arrays import Array
from kinodyn.model import Robot
from kinodyn.motion import Motion
from kinodyn_ros.geometry import pose_message

FEEDFORWARDS = ("none", "full", "without_gravity_and_friction")
_PATH_POSES = 50


def doubles(values: Array) -> "array.array[float]":
    """A vector in the form that a float64[] field takes without looking at each value."""
    return array.array("d", np.asarray(values, dtype=float).tobytes())


def seconds_of(time: Duration | Time) -> float:
    return (time.sec * 10**9 + time.nanosec) / 1e9


def trajectory_message(robot: Robot, motion: Motion, feedforward: str = "none") -> JointTrajectory:
    """`motion` for a controller, to start at once. `effort` is filled as `feedforward`, one of FEEDFORWARDS, says."""
    effort = None if feedforward == "none" else motion.effort
    if effort is not None and feedforward == "without_gravity_and_friction":
        # Such an arm is told of its payload, and holds that up too.
        loaded = robot.with_payload(motion.goal.payload) if motion.goal and motion.goal.payload else robot
        effort = effort - loaded.gravity_torque(motion.positions) - loaded.friction_torque(motion.velocities)
    points = []
    for i, time in enumerate(motion.times):
        sec, nanosec = divmod(round(time * 1e9), 10**9)
        point = JointTrajectoryPoint(
            positions=doubles(motion.positions[i]),
            velocities=doubles(motion.velocities[i]),
            accelerations=doubles(motion.accelerations[i]),
            time_from_start=Duration(sec=sec, nanosec=nanosec),
        )
        if effort is not None:
            point.effort = doubles(effort[i])
        points.append(point)
    return JointTrajectory(joint_names=motion.joint_names, points=points)


def report_message(motion: Motion) -> msg.Report:
    report = motion.report
    return msg.Report(
        verified=bool(report.verified),
        faults=[str(fault) for fault in report.faults],
        checked=list(report.checked),
        not_checked=list(report.not_checked),
        usage=[
            msg.LimitUsage(kind=kind, joint=joint, share=float(usage.share), time=float(usage.time))
            for kind, joints in report.usage.items()
            for joint, usage in joints.items()
        ],
        duration=motion.duration,
        cost=float("nan" if report.cost is None else report.cost),
        solver=report.solver,
        iterations=int(report.iterations),
        planning_time=float(report.timings.get("total", 0.0)),
        notes=list(report.notes),
        summary=report.summary(),
    )


def path_message(robot: Robot, motion: Motion, header: Header) -> Path:
    """The tip's poses at even times."""
    poses = robot.fk(motion.sample(np.linspace(0, motion.duration, _PATH_POSES)).positions)
    return Path(header=header, poses=[PoseStamped(header=header, pose=pose_message(pose)) for pose in poses])
