"""A robot's poses and Jacobians as CasADi expressions."""

from collections.abc import Callable

import casadi

from kinodyn.model import Robot
from kinodyn.symbolic.chain import ROUND_OFF, Chain, joint_rotation, mount_of, moving_states, reflected, snapped


def link_kinematics(
    robot: Robot, q: casadi.SX, link: str | None = None, axes: casadi.SX | None = None
) -> tuple[casadi.SX, casadi.SX, casadi.SX]:
    """The rotation (3×3), position (3) [m] and Jacobian (6×n, linear rows first) of `link`, by default the tip.

    They are on the root's axes, or on those to which the rotation `axes` takes a vector of the root's.
    """
    (positions,) = moving_states(robot, q)
    return mechanism_kinematics(robot, positions, link, axes)


def mechanism_kinematics(
    robot: Robot,
    q: casadi.SX,
    link: str | None = None,
    axes: casadi.SX | None = None,
    turn: Callable[[casadi.SX], casadi.SX] = joint_rotation,
) -> tuple[casadi.SX, casadi.SX, casadi.SX]:
    """`link_kinematics` from `q` (m,) of every joint that moves. `turn` gives an entry's rotation about z."""
    chain, prismatic = Chain.of(robot), robot.mechanism.prismatic
    frame, link_in_frame = mount_of(robot, robot.tip if link is None else link)
    rotation = casadi.SX.eye(3) if axes is None else axes
    position = casadi.SX.zeros(3)
    lines = {}
    for joint in chain.tree.joints_to(frame):
        placement = chain.placements[joint]
        position = position + rotation @ casadi.SX(placement[:3, 3])
        rotation = rotation @ casadi.SX(placement[:3, :3])
        lines[joint] = (position, rotation[:, 2])
        if prismatic[joint]:
            position = position + rotation[:, 2] * q[joint]
        else:
            rotation = rotation @ turn(q[joint])
    offset = snapped(chain.alignments[frame].T @ link_in_frame, ROUND_OFF)
    position = position + rotation @ casadi.SX(offset[:3, 3])
    rotation = rotation @ casadi.SX(offset[:3, :3])

    jacobian = casadi.SX.zeros(6, len(prismatic))
    for joint, (origin, axis) in lines.items():
        if prismatic[joint]:
            jacobian[:3, joint] = axis
        else:
            jacobian[:, joint] = casadi.vertcat(casadi.cross(axis, position - origin), axis)
    return rotation, position, reflected(robot, jacobian)


def flat_pose(rotation: casadi.SX, position: casadi.SX) -> casadi.SX:
    """The 4×4 pose as 16 numbers, row by row as NumPy keeps them."""
    pose = casadi.vertcat(casadi.horzcat(rotation, position), casadi.SX([0, 0, 0, 1]).T)
    return casadi.densify(casadi.vec(pose.T))


def rotation_log(rotation: casadi.SX) -> tuple[casadi.SX, casadi.SX]:
    """The rotation vector ω of `rotation`, and the 3×3 derivative of ω by a small turn on the rotation's own axes."""
    twice_sine_axis = casadi.vertcat(*(rotation[k, j] - rotation[j, k] for j, k in ((1, 2), (2, 0), (0, 1))))
    sine, cosine = casadi.norm_2(twice_sine_axis) / 2, (casadi.trace(rotation) - 1) / 2
    angle = casadi.atan2(sine, cosine)

    # At half a turn the skew part vanishes. R + I is then 2·n·nᵀ, and its longest column gives the axis.
    doubled = rotation + casadi.SX.eye(3)
    column = casadi.if_else(
        doubled[0, 0] > 0.6, doubled[:, 0], casadi.if_else(doubled[1, 1] > 0.6, doubled[:, 1], doubled[:, 2])
    )
    direction = casadi.if_else(casadi.logic_and(sine < 1e-8, cosine < 0), column, twice_sine_axis)
    axis = direction * (1 / casadi.sqrt(casadi.sumsqr(direction) + 1e-300))

    half_cotangent = casadi.if_else(angle < 1e-4, 1, angle * sine / (2 * (1 - cosine)))
    derivative = (
        half_cotangent * casadi.SX.eye(3) + casadi.skew(axis * (angle / 2)) + ((1 - half_cotangent) * axis) @ axis.T
    )
    return axis * angle, derivative
