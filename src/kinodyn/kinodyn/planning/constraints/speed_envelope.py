"""Speed limits that shrink towards the ends of a range."""

from collections.abc import Sequence

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Task
from kinodyn.model.speed_envelope import DIRECTIONS, SOFT_LAG
from kinodyn.planning.nlp.block import Block
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.robot_terms import RobotTerms, envelope_term
from kinodyn.planning.routing.route import Route, ends_of
from kinodyn.verification import Verification
from kinodyn.verification.checks.speed_envelope import allowed_speed

_UNIT = 0.02  # [rad or m] of a row
_MARGIN = 0.999  # of the allowed speed


class SpeedEnvelopeLimits:
    """A `Constraint` that holds always: the allowed states are convex, and it holds the Bézier control points.

    Most motions never come near the envelope, so it has no rows until a guess or an answer breaks it.
    """

    def __init__(self, terms: RobotTerms, task: Task, route: Route) -> None:
        self._terms, self._task, self._route = terms, task, route
        self._active = False

    def blocks(self, spline: Spline) -> list[Block]:
        self._active = self._active or self._is_broken_at_knots(spline)
        if not self._active:
            return []
        robot, envelope = self._task.robot, self._task.robot.speed_envelope
        start, stops = DIRECTIONS * self._task.start, DIRECTIONS * envelope.stops
        creep = allowed_speed(robot, envelope.stops.clip(-1e9, 1e9), DIRECTIONS).clip(max=1.0) / 2
        by_position = np.ones_like(stops)
        by_speed = by_position / (_MARGIN * envelope.gain)
        # A start beyond a stop counts as on it. That the joint only moves out from there is left to `verify`.
        shift = np.maximum(start - stops, 0.0)
        # The lag that `verify` grants is used only to reach a waypoint on a soft limit.
        furthest = (DIRECTIONS * np.vstack([self._task.start, ends_of(self._route)])[:, None]).max(axis=0)
        soft = DIRECTIONS * envelope.soft_ends
        soft = np.clip(furthest + SOFT_LAG, soft - SOFT_LAG, soft) + shift
        braking = DIRECTIONS * envelope.braking_ends + shift + envelope.offset * creep / envelope.deceleration
        # A joint that stays beyond a stop can only move away from the end.
        stays = (DIRECTIONS * ends_of(self._route)[:, None] > stops).all(axis=0) & (shift > 0)
        by_position[stays], by_speed[stays], soft[stays], braking[stays] = 0.0, 1.0, creep[stays], np.inf

        count = len(spline.mesh.steps)
        fractions = np.tile([0.0, 1.0], count)
        laws = [*by_position, *by_speed, 1 / (2 * envelope.deceleration), envelope.offset]
        parameters = np.column_stack([(1 - 2 * fractions) / 3, np.tile(np.append(laws, 1 / _UNIT), (2 * count, 1))])
        upper = np.tile(np.append(soft, braking) / _UNIT, (2 * count, 1))
        upper[0] = np.inf  # the start fixes this point, as a fixed end does the last
        if self._route[-1].is_fixed and self._task.target_velocity is not None:
            upper[-1] = np.inf
        intervals = np.repeat(np.arange(count), 2)
        return [
            Block(self._terms[envelope_term], intervals, fractions, parameters, np.full_like(upper, -np.inf), upper)
        ]

    def repair(self, spline: Spline, verification: Verification) -> bool:
        flat = dict(zip(self._task.robot.joint_names, self._task.limits.velocity, strict=True))
        faults = [fault for fault in verification.report.faults if fault.kind == "velocity"]
        if self._active or all(fault.limit == flat[str(fault.joint)] for fault in faults):
            return False
        self._active = True
        return True

    def worth(self, multipliers: Sequence[Array]) -> dict[str, Array]:
        return {}

    def _is_broken_at_knots(self, spline: Spline) -> bool:
        speeds = np.minimum(np.abs(spline.velocities), self._task.limits.velocity)
        return bool((speeds > 0.9 * allowed_speed(self._task.robot, spline.positions, spline.velocities))[2:-2].any())
