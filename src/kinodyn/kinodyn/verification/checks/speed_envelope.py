"""Speed limits that shrink towards the ends of a range, on the whole curve, by branch and bound."""

from typing import NamedTuple

import numpy as np

from kinodyn.arrays import Array
from kinodyn.model import Robot
from kinodyn.motion.quintic import POWERS_TO_BERNSTEIN, Curve, bernstein_of_parts
from kinodyn.motion.report import Fault, Usage
from kinodyn.verification.findings import Findings, Subject

_SLACK = 1e-4  # of the joint's flat limit, or of 1 rad/s or m/s; a limit that falls to zero needs an absolute one
_PRECISION = 1e-6  # of a share
_PARTS = 8
_MOST_ROUNDS = 12
_BLOCK = 1024  # intervals at a time, to bound the memory
_SUBDIVISION = bernstein_of_parts(_PARTS) @ np.linalg.inv(POWERS_TO_BERNSTEIN)


class EnvelopePeaks(NamedTuple):
    """For each joint, (n,), the instant at which it uses the largest `share` of the speed that it may have."""

    share: Array
    time: Array
    position: Array
    velocity: Array


def allowed_speed(robot: Robot, positions: Array, directions: Array, joints: np.ndarray | slice = slice(None)) -> Array:
    """`SpeedEnvelope.allowed`, with the slack that `verify` grants."""
    flat = robot.limits.velocity[joints]
    return robot.speed_envelope.allowed(positions, directions, joints) + _SLACK * np.where(np.isfinite(flat), flat, 1.0)


def check_speed_envelope(subject: Subject, findings: Findings) -> None:
    """Its usage lists the joints that come nearer to it than to their flat limit."""
    if not subject.robot.speed_envelope:
        return
    robot, flat = subject.robot, findings.usage.get("velocity", {})
    floor = np.array([min(flat[name].share, 1.0) if name in flat else 1e-9 for name in robot.joint_names])
    peaks = _envelope_peaks(robot, subject.curve, floor)
    findings.checked.append("speed_envelope")
    for joint in np.flatnonzero(peaks.share > floor).tolist():
        share, time, position, velocity = (float(column[joint]) for column in peaks)
        name, limit, unit = robot.joint_names[joint], abs(velocity) / share, robot.unit(joint, "velocity")
        findings.usage.setdefault("speed_envelope", {})[name] = Usage(share, time, velocity, limit)
        if share > 1:
            where = f"{position:.4f} {robot.unit(joint, 'position')}"
            message = (
                f"the velocity of {name} reaches {velocity:.6g} {unit} at {time:.4f} s, but at {where} "
                f"its limit towards that end of the range has shrunk to {limit:.6g} {unit}"
            )
            findings.faults.append(Fault("velocity", message, name, time, velocity, limit))


def _envelope_peaks(robot: Robot, curve: Curve, floor: Array) -> EnvelopePeaks:
    """The peaks whose share is above `floor` (n,), to a millionth. Any other joint gets the share `floor`."""
    peaks = EnvelopePeaks(floor.copy(), *np.zeros((3, robot.dof)))
    for first in range(0, len(curve.steps), _BLOCK):
        block = slice(first, first + _BLOCK)
        count = len(curve.steps[block])
        states = POWERS_TO_BERNSTEIN @ curve.polynomials(block)[:2].reshape(2, 6, -1)
        joints = np.repeat(np.arange(robot.dof), count)
        starts = np.tile(curve.times[:-1][block], robot.dof)
        _raise_peaks(robot, peaks, states, joints, starts, np.tile(curve.steps[block], robot.dof))
    return peaks


def _raise_peaks(
    robot: Robot, peaks: EnvelopePeaks, states: Array, joints: np.ndarray, starts: Array, steps: Array
) -> None:
    """Update `peaks` from P pieces, whose position and velocity have the Bernstein coefficients `states` (2, 6, P)."""
    stops = robot.speed_envelope.stops
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        q, v = states
        shares = np.abs(v) / allowed_speed(robot, q, v, joints)
        # Between its stops the allowed speed is concave, so the share peaks at a corner of the coefficients' hull.
        bounds = shares.max(axis=0)
        beyond = (q.min(axis=0) < stops[0, joints]) | (q.max(axis=0) > stops[1, joints])
        if beyond.any():
            corners = np.array([q.min(axis=0), q.max(axis=0)])
            directions = np.array([[-1.0], [1.0]])
            speeds = np.array([-v.min(axis=0), v.max(axis=0)])
            bounds = np.where(beyond, (speeds / allowed_speed(robot, corners, directions, joints)).max(axis=0), bounds)
        if not (bounds > peaks.share[joints] * (1 + _PRECISION)).any():
            return
        if not rounds_left:
            shares[0] = bounds  # what is still in doubt counts against the motion
        for corner, times in ((0, starts), (5, starts + steps)):
            np.maximum.at(peaks.share, joints, shares[corner])
            leads = shares[corner] == peaks.share[joints]
            for column, values in zip(peaks[1:], (times, q[corner], v[corner]), strict=True):
                column[joints[leads]] = values[leads]
        unsure = bounds > peaks.share[joints] * (1 + _PRECISION)
        states = (_SUBDIVISION @ states[..., unsure]).reshape(2, 6, -1)
        starts = (starts[unsure] + np.arange(_PARTS)[:, None] * steps[unsure] / _PARTS).ravel()
        steps = np.tile(steps[unsure] / _PARTS, _PARTS)
        joints = np.tile(joints[unsure], _PARTS)
