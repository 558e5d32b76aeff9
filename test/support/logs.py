"""Logs for tests: smooth waves, with the torque that Pinocchio gives for them."""

import numpy as np

from kinodyn.identification import Log
from kinodyn.model.loading.loader import with_dynamics


def geared(robot, **more):
    """`robot` as it might really be: with rotors and friction, and its links 15% heavier."""
    joints = {}
    for index, name in enumerate(robot.joint_names):
        body, size = robot.pinocchio.inertias[index + 1], 0.8**index
        joints[name] = {"mass": 1.15 * body.mass, "com": body.lever + 0.005, "inertia": 1.15 * body.inertia}
        joints[name] |= {"rotor_inertia": 0.5 * size, "damping": 2 * size, "friction": 3 * size}
    return with_dynamics(robot, {"format": "kinodyn.dynamics", "version": 1, "joints": joints} | more)


def waves(robot, times, seed=0, size=1.0):
    """Positions, velocities and accelerations (N, n) about the middle of the joints' ranges."""
    rng = np.random.default_rng(seed)
    lower, upper = np.maximum(robot.limits.lower, -3), np.minimum(robot.limits.upper, 3)
    rates = np.array([[0.5], [1.4], [3.5]]) * rng.uniform(0.7, 1.3, (3, robot.dof))
    heights = size * np.array([[0.2], [0.08], [0.03]]) * (upper - lower)
    phases = np.asarray(times)[:, None, None] * rates + rng.uniform(0, 6, rates.shape)
    q, v, a = ((heights * rates**order * np.sin(phases + order * np.pi / 2)).sum(axis=1) for order in range(3))
    return (lower + upper) / 2 + q, v, a


def make_log(robot, times=None, *, seed=0, size=1.0, noise=0.2, jitter=1e-5):
    """`noise` is on the torque, and `jitter` on the positions."""
    times = np.arange(0, 10, 0.004) if times is None else times
    rng, (q, v, a) = np.random.default_rng(seed), waves(robot, times, size=size)
    return Log(
        times, q + rng.normal(0, jitter, q.shape), robot.inverse_dynamics(q, v, a) + rng.normal(0, noise, q.shape), v
    )
