"""The terms that the optimiser needs for one robot. Payload, limits, weights and mesh are parameters of each."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import casadi

from kinodyn.model import Robot
from kinodyn.planning.avoidance.term import clearance_term
from kinodyn.planning.nlp.stage import Stage
from kinodyn.planning.nlp.terms import Term
from kinodyn.symbolic.chain import Chain
from kinodyn.symbolic.dynamics import PAYLOAD_SIZE, joint_torque
from kinodyn.symbolic.kinematics import link_kinematics

# Geometry this near to 0 or ±1, such as cos(1.57079632679), is taken as exactly that. `verify` takes it as it is.
_GEOMETRY_TOLERANCE = 1e-8

TermMaker: TypeAlias = Callable[[Robot], Term]


def interval_term(robot: Robot) -> Term:
    """The spline's own equations and its kinematic limits, in a solve's units.

    Rows: minus the next q, minus the next v, minus the step; then the B-spline control points of position, velocity,
    acceleration and jerk, each (n,) and scaled. A spline lies between its control points, so these limits hold always.
    Parameters: the rigid and elastic parts of the step before; the weights of time, path length and acceleration;
    the square that rounds off the path length at rest; the scales (4n).
    """
    stage = Stage(robot.dof)
    q, v, a, next_a, h = stage.q, stage.v, stage.a, stage.next_a, stage.step
    before, weights, scales = casadi.SX.sym("before", 2), casadi.SX.sym("w", 4), casadi.SX.sym("scale", 4 * robot.dof)
    h_before = before[0] + before[1] * stage.stretch
    pace = v + h / 2 * a
    points = casadi.vertcat(q + (h - h_before) / 3 * v - h * h_before / 6 * a, pace, next_a, (next_a - a) / h)
    rows = casadi.vertcat(-q - h * (v + h / 6 * (2 * a + next_a)), -pace - h / 2 * next_a, -h, scales * points)
    length = casadi.sum1(casadi.sqrt((h * pace) ** 2 + weights[3]) - casadi.sqrt(weights[3]))
    costs = casadi.vertcat(h, length, h * (casadi.sumsqr(a) + casadi.sumsqr(next_a)))
    return Term(
        stage.z, casadi.vertcat(stage.place, before, weights, scales), rows, cost=casadi.dot(weights[:3], costs)
    )


def torque_term(robot: Robot) -> Term:
    """Rows: τ, and τ over the step for differences in time, each (n,) and scaled. They hold at the point only.

    Parameters: the payload, and the scales (2n).
    """
    return _torque_term(robot, costed=False)


def effort_term(robot: Robot) -> Term:
    """`torque_term` with the cost step·τᵀRτ. It has n more rows, which are of no use, and R (n²) as parameters."""
    return _torque_term(robot, costed=True)


def _torque_term(robot: Robot, costed: bool) -> Term:
    n, stage = robot.dof, Stage(robot.dof)
    (q, v, a, step), inner = stage.point(3, with_step=True)
    load, scales = casadi.SX.sym("load", PAYLOAD_SIZE), casadi.SX.sym("scale", 2 * n)
    torque = joint_torque(robot, q, v, a, load, _GEOMETRY_TOLERANCE)
    rows, parameters = scales * casadi.vertcat(torque, torque / step), casadi.vertcat(stage.place, load, scales)
    if not costed:
        return Term(stage.z, parameters, rows, inner=inner)
    weights = casadi.SX.sym("R", n, n)
    return Term(
        stage.z,
        casadi.vertcat(parameters, casadi.vec(weights)),
        casadi.vertcat(rows, casadi.sqrt(step) * torque),
        row_weights=casadi.diagcat(casadi.SX(2 * n, 2 * n), weights),
        inner=inner,
    )


def pose_term(robot: Robot) -> Term:
    """The tip's error e from a pose, at the point only: its offset [m], then its rotation vector [rad].

    Rows: A·e (6), then the squares of the first and of the last three of those.
    Parameters: the pose's position (3) and rotation (9), and A (36), both row by row.
    """
    stage = Stage(robot.dof)
    (q,), inner = stage.point(1)
    position, inverse, mixing = casadi.SX.sym("p", 3), casadi.SX.sym("R", 3, 3), casadi.SX.sym("A", 6, 6)
    rotation, tip, _ = link_kinematics(robot, q)
    error = mixing.T @ casadi.vertcat(tip - position, _smooth_log(inverse @ rotation))
    rows = casadi.vertcat(error, casadi.sumsqr(error[:3]), casadi.sumsqr(error[3:]))
    parameters = casadi.vertcat(stage.place, position, casadi.vec(inverse), casadi.vec(mixing))
    return Term(stage.z, parameters, rows, inner=inner)


def carrying_term(robot: Robot) -> Term:
    """Rows, scaled and at the point only: the tip's speed squared, and 1 − cos of an axis's tilt from a direction.

    Parameters: the axis in the tip's frame (3), the direction (3), and the scales (2).
    """
    stage = Stage(robot.dof)
    (q, v), inner = stage.point(2)
    axis, direction, scales = casadi.SX.sym("axis", 3), casadi.SX.sym("direction", 3), casadi.SX.sym("scale", 2)
    rotation, _, jacobian = link_kinematics(robot, q)
    rows = scales * casadi.vertcat(casadi.sumsqr(jacobian[:3, :] @ v), 1 - casadi.dot(direction, rotation @ axis))
    return Term(stage.z, casadi.vertcat(stage.place, axis, direction, scales), rows, inner=inner)


def envelope_term(robot: Robot) -> Term:
    """Rows, scaled and each (n,): where a joint would be once its speed envelope has stopped it, from a control point.

    They are for the soft law towards the lower and the upper end, then for the braking law.
    Parameters: the control point's lead over the point, as a share of the interval; the soft law's weights of position
    (2n) and of speed (2n); 1 / (2·deceleration) (n); the offset (n); the scale.
    """
    stage = Stage(robot.dof)
    (q, v, a, step), inner = stage.point(3, with_step=True)
    lead, laws, scale = casadi.SX.sym("lead"), casadi.SX.sym("law", robot.dof, 6), casadi.SX.sym("scale")
    position, velocity = q + lead * step * v, v + lead * step * a
    soft = [sign * (laws[:, side] * position + laws[:, 2 + side] * velocity) for side, sign in enumerate((-1, 1))]
    braking = [sign * position + laws[:, 4] * casadi.fmax(sign * velocity + laws[:, 5], 0) ** 2 for sign in (-1, 1)]
    parameters = casadi.vertcat(stage.place, lead, casadi.vec(laws), scale)
    return Term(stage.z, parameters, scale * casadi.vertcat(*soft, *braking), inner=inner)


def _smooth_log(rotation: casadi.SX) -> casadi.SX:
    """The rotation vector, with finite second derivatives everywhere; true short of half a turn."""
    skew = casadi.vertcat(*(rotation[k, j] - rotation[j, k] for j, k in ((1, 2), (2, 0), (0, 1))))
    gibbs = skew / (1 + 1e-12 + casadi.trace(rotation))
    square = casadi.sumsqr(gibbs)
    size = casadi.sqrt(casadi.fmax(square, 1e-4))
    return 2 * gibbs * casadi.if_else(square < 1e-4, 1 - square / 3 + square**2 / 5, casadi.atan(size) / size)


MAKERS: list[TermMaker] = [
    interval_term,
    torque_term,
    effort_term,
    pose_term,
    carrying_term,
    envelope_term,
    clearance_term,
]


class RobotTerms:
    """`terms[maker]` is that term for the robot, made on first use."""

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self._made: dict[TermMaker, Term] = {}

    def __getitem__(self, maker: TermMaker) -> Term:
        if maker not in self._made:
            self._made[maker] = maker(self.robot)
        return self._made[maker]

    @cached_property
    def chain(self) -> Chain:
        return Chain.of(self.robot, _GEOMETRY_TOLERANCE)
