"""Speed limits that shrink towards the ends of a range."""

from typing import Self

import casadi
import numpy as np

from kinodyn.model import Robot
from kinodyn.model.speed_envelope import DIRECTIONS, SOFT_LAG
from kinodyn.planning.constraints.constraint import Constraint, Setup
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.nlp.stage import Stage
from kinodyn.planning.nlp.terms import Term
from kinodyn.planning.options import MARGINS
from kinodyn.planning.route import ends_of
from kinodyn.verification import Verification
from kinodyn.verification.checks.speed_envelope import allowed_speed

_UNIT = 0.02  # [rad or m] of a row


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
    return Term(stage, [lead, laws, scale], scale * casadi.vertcat(*soft, *braking), inner=inner)


class SpeedEnvelopeLimits(Constraint):
    """Holds always: the allowed states are convex, and it holds the Bézier control points.

    Most motions never come near the envelope, so it has no rows until a guess or an answer does.
    """

    factories = (envelope_term,)
    _active = False

    @classmethod
    def needed(cls, setup: Setup) -> list[Self]:
        return [cls(setup)] if setup.task.robot.speed_envelope else []

    def blocks(self, spline: Spline) -> list[Block]:
        self._active = self._active or self._is_broken_at_knots(spline)
        if not self._active:
            return []
        robot, envelope = self.setup.task.robot, self.setup.task.robot.speed_envelope
        start, stops = DIRECTIONS * self.setup.task.start, DIRECTIONS * envelope.stops
        creep = allowed_speed(robot, envelope.stops.clip(-1e9, 1e9), DIRECTIONS).clip(max=1.0) / 2
        by_position = np.ones_like(stops)
        by_speed = by_position / (MARGINS.speed_envelope * envelope.gain)
        # A start beyond a stop counts as on it. That the joint only moves out from there is left to `verify`.
        shift = np.maximum(start - stops, 0.0)
        # The lag that `verify` grants is used only to reach a waypoint on a soft limit.
        furthest = (DIRECTIONS * np.vstack([self.setup.task.start, ends_of(self.setup.route)])[:, None]).max(axis=0)
        soft = DIRECTIONS * envelope.soft_ends
        soft = np.clip(furthest + SOFT_LAG, soft - SOFT_LAG, soft) + shift
        braking = DIRECTIONS * envelope.braking_ends + shift + envelope.offset * creep / envelope.deceleration
        # A joint that stays beyond a stop can only move away from the end.
        stays = (DIRECTIONS * ends_of(self.setup.route)[:, None] > stops).all(axis=0) & (shift > 0)
        by_position[stays], by_speed[stays], soft[stays], braking[stays] = 0.0, 1.0, creep[stays], np.inf

        count = len(self.intervals)
        fractions = np.tile([0.0, 1.0], count)
        laws = [*by_position, *by_speed, 1 / (2 * envelope.deceleration), envelope.offset]
        parameters = np.column_stack([(1 - 2 * fractions) / 3, np.tile(np.append(laws, 1 / _UNIT), (2 * count, 1))])
        upper = np.tile(np.append(soft, braking) / _UNIT, (2 * count, 1))
        upper[0] = np.inf  # the start fixes this point, as a fixed end does the last
        if self.setup.route[-1].is_fixed and self.setup.task.target_velocity is not None:
            upper[-1] = np.inf
        intervals = np.repeat(self.intervals, 2)
        return [Block(self.setup.cache.term(envelope_term), intervals, fractions, parameters, None, upper)]

    def tighten(self, spline: Spline, verification: Verification) -> bool:
        flat = dict(zip(self.setup.task.robot.joint_names, self.setup.task.limits.velocity, strict=True))
        faults = [fault for fault in verification.report.faults if fault.kind == "velocity"]
        if self._active or all(fault.limit == flat[str(fault.joint)] for fault in faults):
            return False
        self._active = True
        return True

    def _is_broken_at_knots(self, spline: Spline) -> bool:
        speeds = np.minimum(np.abs(spline.velocities), self.setup.task.limits.velocity)
        return bool(
            (speeds > 0.9 * allowed_speed(self.setup.task.robot, spline.positions, spline.velocities))[2:-2].any()
        )
