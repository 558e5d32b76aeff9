"""Whether a motion answers a goal, by dense sampling with SciPy and Pinocchio. It shares nothing with `verify`."""

import numpy as np
from scipy.spatial.transform import Rotation

from support.motions import brute_force

SLACK = 1 + 1e-4


def unsound(robot, goal, motion, samples=60):
    """The names of the promises that `motion` breaks. Collisions are left to the tests of scenes."""
    task = goal.resolve(robot)
    limits, robot = task.limits, task.robot
    times, values = brute_force(robot, motion, samples)
    q = values["position"]
    holds = {kind: (np.abs(values[kind]) <= getattr(limits, kind) * SLACK).all() for kind in list(values)[1:]}
    holds["position"] = (np.maximum(limits.lower - q, q - limits.upper) <= 1.001e-6).all()
    flat = np.where(np.isfinite(robot.limits.velocity), robot.limits.velocity, 1)
    near_ends = robot.speed_envelope.allowed(q, values["velocity"]) + (SLACK - 1) * flat
    holds["speed_envelope"] = (np.abs(values["velocity"]) <= near_ends * (1 + 1e-6)).all()
    steps = np.diff(times.reshape(-1, samples), axis=1)[..., None]
    rates = np.diff(values["effort"].reshape(-1, samples, robot.dof), axis=1) / steps
    holds["effort_rate"] = (np.abs(rates) <= limits.effort_rate * SLACK).all()
    holds["duration"] = task.duration is None or abs(motion.duration - task.duration) < 1e-9
    ends = [
        (motion.positions[0], task.start),
        (motion.velocities[0], task.start_velocity),
        (motion.accelerations[0], task.start_acceleration),
        (motion.velocities[-1], task.target_velocity),
        (motion.accelerations[-1], task.target_acceleration),
    ]
    holds["ends"] = all(wanted is None or np.array_equal(found, wanted) for found, wanted in ends)

    poses = robot.fk(q)
    target = task.waypoints[-1]
    miss = _misses(robot, target, motion.positions[-1:], robot.fk(motion.positions[-1:]))[0]
    holds["target"] = miss <= (1e-6 if target.joints is not None else 1e-5)
    passed = 0
    for point in task.waypoints:
        misses = _misses(robot, point, q[passed:], poses[passed:])
        near = np.flatnonzero(misses <= (point.tolerance or 1e-3) * SLACK)
        holds[f"passes {point.field}"] = len(near) > 0
        if not len(near):
            break
        reached = len(q) - 1 if point is target else passed + near[0]
        if point.line is not None:
            left = passed + int(np.argmax(_off_line(point.line, poses[passed:, :3, 3]) <= point.line.tolerance))
            strays = _off_line(point.line, poses[left : reached + 1, :3, 3])
            holds[f"line to {point.field}"] = (strays <= point.line.tolerance * SLACK).all()
        passed = reached
    if task.upright is not None:
        cosines = poses[:, :3, :3] @ task.upright.axis @ task.upright.direction
        holds["upright"] = (cosines >= np.cos(task.upright.angle * SLACK)).all()
    if np.isfinite(task.tip_speed):
        velocities = np.einsum("kij,kj->ki", robot.jacobian(q)[:, :3], values["velocity"])
        holds["tip_speed"] = (np.linalg.norm(velocities, axis=1) <= task.tip_speed * SLACK).all()
    if task.duration is not None:
        power = ((values["effort"] @ task.effort_weights) * values["effort"]).sum(axis=1)
        cost = np.sum((power[1:] + power[:-1]) / 2 * np.diff(times))
        holds["cost"] = abs(motion.report.cost - cost) <= 5e-3 * cost + 1e-12
    return [name for name, held in holds.items() if not held]


def _misses(robot, point, q, poses):
    if point.joints is not None:
        return np.abs(robot.short_way(q - point.joints)).max(axis=1)
    distances = np.linalg.norm(poses[:, :3, 3] - point.position, axis=1)
    if point.rotation is None:
        return distances
    return np.maximum(distances, Rotation.from_matrix(point.rotation.T @ poses[:, :3, :3]).magnitude())


def _off_line(line, positions):
    way, offsets = line.end_position - line.start_position, positions - line.start_position
    along = np.clip(offsets @ way / max(way @ way, 1e-30), 0, 1)
    return np.linalg.norm(offsets - along[:, None] * way, axis=1)
