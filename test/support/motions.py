"""Motions for tests, and their values by brute force with SciPy and Pinocchio."""

import numpy as np
import pinocchio as pin
from scipy.interpolate import BPoly

from kinodyn import Goal, Motion, load_robot
from support.chains import joint, link, urdf


def stops(robot, times, *postures):
    """Quintics that stop at each posture."""
    zeros = np.zeros((len(times), robot.dof))
    return Motion.from_samples(robot.joint_names, times, np.reshape(postures, zeros.shape), zeros, zeros)


def answering(robot, goal, duration):
    """One quintic from a goal's start to its target, with the goal and the effort filled in."""
    task, zeros = goal.resolve(robot), np.zeros((2, robot.dof))
    return Motion.from_task(task, [0, round(duration * 1e9)], np.array([task.start, task.target]), zeros, zeros)


def goal_of(motion, **keys):
    """A goal whose start and target `motion` meets."""
    target = {"joints": motion.positions[-1], "velocity": "free", "acceleration": "free"}
    start = {"start": motion.positions[0], "start_velocity": motion.velocities[0], "start_acceleration": "free"}
    return Goal(**start, target=target, **keys)


def kinds(report):
    assert report.verified == (not report.faults)
    return {fault.kind for fault in report.faults}


def sped_up(motion, factor):
    velocities, accelerations = motion.velocities * factor, motion.accelerations * factor**2
    return Motion.from_samples(motion.joint_names, motion.times / factor, motion.positions, velocities, accelerations)


def scipy_curve(motion):
    return BPoly.from_derivatives(
        motion.times.copy(), np.stack([motion.positions, motion.velocities, motion.accelerations], 1)
    )


def brute_force(robot, motion, samples):
    """Times, and each limited quantity at `samples` of them on every interval."""
    spans = zip(motion.times, motion.times[1:], strict=False)
    times = np.concatenate([np.linspace(start, np.nextafter(end, 0), samples) for start, end in spans])
    curve = scipy_curve(motion)
    q, v, a, jerk = (curve(times, nu=order) for order in range(4))
    model, data = robot.pinocchio, robot.pinocchio.createData()
    rigid = np.array([pin.rnea(model, data, *state).copy() for state in zip(q, v, a, strict=True)])
    effort = rigid + robot.damping * v + robot.friction * np.tanh(v / 0.05)
    return times, {"position": q, "velocity": v, "acceleration": a, "jerk": jerk, "effort": effort}


def one_joint(
    kind="revolute", *, inertia=1.0, arm=0.0, axis=(0, 0, 1), mount=(0, 0, 0), damping=0, friction=0, **limit
):
    """A body of 2 kg, `arm` metres along x from one joint, on a base turned by the roll, pitch and yaw `mount`."""
    losses = f'<dynamics damping="{damping}" friction="{friction}"/>'
    parts = [link("world", None), link("base"), link("body", 2.0, (arm, 0, 0), (inertia,) * 3)]
    parts.append(joint("mount", "world", "base", "fixed", rpy=mount))
    parts.append(joint("j", "base", "body", kind, axis=axis, extra=losses, **{"velocity": 100} | limit))
    return load_robot(urdf(*parts))
