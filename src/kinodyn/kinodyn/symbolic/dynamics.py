"""A robot's inverse dynamics as CasADi expressions, by the recursive Newton-Euler algorithm.

Every derivative in the optimiser is a multiple of this expression's size, so it is kept small: each joint moves
about or along its own z, and whatever mass lies on a turning joint's axis is counted with the link before it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import casadi
import numpy as np

from kinodyn.arrays import Array
from kinodyn.model import FRICTION_SPEED
from kinodyn.symbolic.chain import ROUND_OFF, Chain, joint_rotation, snapped

if TYPE_CHECKING:
    from kinodyn.model import Payload, Robot

_Z = casadi.SX([0, 0, 1])
_UPPER = np.triu_indices(4)
PAYLOAD_SIZE = len(_UPPER[0])


def inverse_dynamics(robot: Robot) -> casadi.Function:
    """The function (q, v, a) -> τ, each (n,), with the robot's payload, damping, friction and armature."""
    q, v, a = (casadi.SX.sym(name, robot.dof) for name in "qva")
    load = casadi.SX(payload_parameters(Chain.of(robot), robot.payload))
    torque = joint_torque(robot, q, v, a, load)
    return casadi.Function("inverse_dynamics", [q, v, a], [torque], ["q", "v", "a"], ["torque"], {"cse": True})


def payload_parameters(chain: Chain, payload: Payload | None) -> Array:
    """The `load` of `joint_torque` for `payload`: (PAYLOAD_SIZE,), linear in the payload's mass distribution."""
    if payload is None:
        return np.zeros(PAYLOAD_SIZE)
    moments = _moments(payload.mass, payload.com, payload.inertia)
    return (chain.tip @ moments @ chain.tip.T)[_UPPER]


def joint_torque(
    robot: Robot, q: casadi.SX, v: casadi.SX, a: casadi.SX, load: casadi.SX, tolerance: float = ROUND_OFF
) -> casadi.SX:
    """τ (n,) [N·m or N] for the robot carrying `load` in place of its own payload.

    Geometry within `tolerance` of 0 or ±1 is taken as exactly that, which shortens the expression.
    """
    chain = Chain.of(robot, tolerance)
    bodies = [casadi.SX(moments) for moments in _regrouped_moments(robot, chain, tolerance)]
    for value, row, column in zip(casadi.vertsplit(load), *_UPPER, strict=True):
        bodies[-1][row, column] += value
        bodies[-1][column, row] = bodies[-1][row, column]

    spin, spin_rate, field = casadi.SX.zeros(3), casadi.SX.zeros(3), casadi.SX.zeros(3, 3)
    acceleration = casadi.SX(-robot.gravity)
    links = []
    for joint, placement in enumerate(chain.placements):
        fixed, offset = casadi.SX(placement[:3, :3]), casadi.SX(placement[:3, 3])
        turn = casadi.SX.eye(3) if robot.prismatic[joint] else joint_rotation(q[joint])
        if robot.prismatic[joint]:
            offset += fixed @ _Z * q[joint]
        acceleration, spin, spin_rate = (
            turn.T @ (fixed.T @ vector) for vector in (acceleration + field @ offset, spin, spin_rate)
        )
        if robot.prismatic[joint]:
            acceleration += _Z * a[joint] + casadi.cross(spin, _Z * (2 * v[joint]))
        else:
            spin_rate += _Z * a[joint] + casadi.cross(spin, _Z * v[joint])
            spin += _Z * v[joint]
        field = _acceleration_field(spin, spin_rate)
        links.append((fixed, turn, offset, casadi.horzcat(field, acceleration) @ bodies[joint]))

    torque = casadi.SX.zeros(robot.dof)
    force, moment = casadi.SX.zeros(3), casadi.SX.zeros(3)
    for joint, (fixed, turn, offset, inertial) in reversed(list(enumerate(links))):
        force += inertial[:, 3]
        moment += casadi.vertcat(*(inertial[k, j] - inertial[j, k] for j, k in ((1, 2), (2, 0), (0, 1))))
        torque[joint] = force[2] if robot.prismatic[joint] else moment[2]
        force = fixed @ (turn @ force)
        moment = fixed @ (turn @ moment) + casadi.cross(offset, force)
    return torque + robot.armature * a + robot.damping * v + robot.friction * casadi.tanh(v / FRICTION_SPEED)


def _acceleration_field(spin: casadi.SX, spin_rate: casadi.SX) -> casadi.SX:
    """[ω̇]× + [ω]×², which takes a point of a link to its acceleration relative to the link's origin."""
    products = casadi.triu2symm(casadi.triu(spin @ spin.T))
    field = products + casadi.skew(spin_rate)
    for axis in range(3):
        field[axis, axis] = -(products[axis - 1, axis - 1] + products[axis - 2, axis - 2])
    return field


def _moments(mass: float, com: Array, inertia: Array) -> Array:
    """∫ (r, 1)(r, 1)ᵀ dm, 4×4, of a body whose `inertia` is about its centre of mass. A pose T maps it to T·M·Tᵀ."""
    point = np.append(com, 1.0)
    moments = mass * np.outer(point, point)
    moments[:3, :3] += np.trace(inertia) / 2 * np.eye(3) - inertia
    return moments


def _regrouped_moments(robot: Robot, chain: Chain, tolerance: float) -> list[Array]:
    """Each bare link's moments in its joint's frame, less the part that the joint's turning does not move."""
    inertias = list(robot.with_payload(None).pinocchio.inertias)[1:]
    bodies = [
        frame.T @ _moments(body.mass, body.lever, body.inertia) @ frame
        for body, frame in zip(inertias, chain.alignments, strict=True)
    ]
    for joint in reversed(range(robot.dof)):
        if not robot.prismatic[joint]:
            if joint > 0:
                axis = chain.placements[joint][:, 2:]
                bodies[joint - 1] += axis @ bodies[joint][2:, 2:] @ axis.T
            bodies[joint][2:, 2:] = 0
    return [snapped(body, tolerance * min(1.0, np.abs(body).max())) for body in bodies]
