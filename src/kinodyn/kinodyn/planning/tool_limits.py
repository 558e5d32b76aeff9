"""What a goal asks of the tip: poses at the ends of legs, straight legs, a speed limit and an upright axis."""

from collections.abc import Sequence

import numpy as np

from kinodyn.arrays import Array
from kinodyn.goal import Line, Task
from kinodyn.planning.constraints.collocation_points import Checkpoints
from kinodyn.planning.nlp.block import Block, Constraint
from kinodyn.planning.nlp.spline import Mesh, Spline
from kinodyn.planning.robot_terms import RobotTerms, carrying_term, pose_term
from kinodyn.planning.routing.route import Route
from kinodyn.spatial import so3_exp, so3_log
from kinodyn.verification import Verification

_POSE_ROWS = 8


def tool_constraints(terms: RobotTerms, task: Task, route: Route, mesh: Mesh) -> list[Constraint]:
    constraints: list[Constraint] = []
    if any(leg.held is not None for leg in route):
        constraints.append(_Poses(terms, route))
    if any(leg.waypoint.line is not None for leg in route):
        constraints.append(_Lines(terms, route, mesh))
    if task.upright is not None or np.isfinite(task.tip_speed):
        constraints.append(_Carrying(terms, task, route, mesh))
    return constraints


class _Poses:
    """The pose at the end of each leg whose posture is free. It holds at that knot, which is all that is asked."""

    def __init__(self, terms: RobotTerms, route: Route) -> None:
        self._term, self._legs = terms[pose_term], [index for index, leg in enumerate(route) if leg.held is not None]
        self._upper = np.full((len(self._legs), _POSE_ROWS), np.inf)
        self._lower, parameters = -self._upper, []
        for place, leg in enumerate(route[index] for index in self._legs):
            waypoint, mixing = leg.waypoint, np.zeros((6, 6))
            assert leg.held is not None and waypoint.position is not None
            mixing[: len(leg.held)] = leg.held
            if waypoint.tolerance:
                mixing /= waypoint.tolerance
                self._upper[place, 6 : 6 + len(leg.held) // 3] = 0.99
            else:
                self._lower[place, : len(leg.held)] = self._upper[place, : len(leg.held)] = 0.0
            rotation = terms.robot.fk(leg.end)[:3, :3] if waypoint.rotation is None else waypoint.rotation
            parameters.append(np.concatenate([waypoint.position, rotation.ravel(), mixing.ravel()]))
        self._parameters = np.array(parameters)

    def blocks(self, spline: Spline) -> list[Block]:
        intervals = np.array(spline.mesh.ends)[self._legs] - 1
        return [Block(self._term, intervals, np.ones(len(intervals)), self._parameters, self._lower, self._upper)]

    def repair(self, spline: Spline, verification: Verification) -> bool:
        return False

    def worth(self, multipliers: Sequence[Array]) -> dict[str, Array]:
        return {}


class _Lines:
    """The tip in a box round each line, at checkpoints. A box, unlike a thin tube, is nearly linear in the joints."""

    def __init__(self, terms: RobotTerms, route: Route, mesh: Mesh) -> None:
        self._term = terms[pose_term]
        self._parameters, self._reach = np.zeros((len(route), 48)), np.full((len(route), _POSE_ROWS), np.inf)
        self._length = np.zeros((len(route), _POSE_ROWS))
        for index, leg in enumerate(route):
            if leg.waypoint.line is not None:
                self._describe(index, leg.waypoint.line)
        straight = np.flatnonzero(np.isfinite(self._reach[:, 0]))
        intervals = np.flatnonzero(np.isin(mesh.legs, straight))
        self._points = Checkpoints(intervals, np.array(mesh.ends)[straight] - 1, 2, np.ones(1), coarse=0.3)

    def _describe(self, leg: int, line: Line) -> None:
        turn, rotation, size = np.zeros(3), np.eye(3), 3
        if line.start_rotation is not None and line.end_rotation is not None:
            turn, size = so3_log(line.start_rotation.T @ line.end_rotation), 6
            rotation = line.start_rotation @ so3_exp(turn / 2)
        weights = np.repeat([1 / line.tolerance, 1 / line.angle], 3)[:size]
        way = weights * np.concatenate([line.end_position - line.start_position, turn])[:size]
        mixing = np.zeros((6, 6))
        mixing[:size, :size] = np.linalg.svd(way[None])[2] * weights
        # The box's corners lie at 0.9 of the tolerance, and its first axis is along the line.
        self._reach[leg, :size] = 0.9 / np.sqrt(size)
        self._length[leg, 0] = np.linalg.norm(way) / 2
        middle = (line.start_position + line.end_position) / 2
        self._parameters[leg] = np.concatenate([middle, rotation.ravel(), mixing.ravel()])

    def blocks(self, spline: Spline) -> list[Block]:
        points = self._points
        legs = spline.mesh.legs[points.intervals]
        upper = self._length[legs] + self._reach[legs] * points.margins
        return [Block(self._term, points.intervals, points.fractions, self._parameters[legs], -upper, upper)]

    def repair(self, spline: Spline, verification: Verification) -> bool:
        return self._points.repair(spline.mesh, verification.peaks.get("line"))

    def worth(self, multipliers: Sequence[Array]) -> dict[str, Array]:
        return {}


class _Carrying:
    """The tip's speed and the tilt of its upright axis, at checkpoints."""

    def __init__(self, terms: RobotTerms, task: Task, route: Route, mesh: Mesh) -> None:
        self._term, intervals = terms[carrying_term], np.arange(len(mesh.steps))
        self._points = {
            kind: Checkpoints(intervals, intervals[-1:], 4, np.full(1, 0.995), np.inf)
            for kind in ("tip_speed", "upright")
        }
        self._limited = [np.isfinite(task.tip_speed), task.upright is not None and task.upright.angle < np.pi]
        vectors, tilt = np.zeros(6), 1.0
        if task.upright is not None:
            vectors, tilt = np.append(task.upright.axis, task.upright.direction), 1 - np.cos(task.upright.angle)
        self._parameters = np.append(vectors, [task.tip_speed**-2, 1 / max(tilt, 1e-12)])
        self._ends_fixed = route[-1].is_fixed or route[-1].waypoint.rotation is not None

    def blocks(self, spline: Spline) -> list[Block]:
        speed, tilt = self._points.values()
        upper = np.where(self._limited, np.hstack([speed.margins, tilt.margins]) ** 2, np.inf)
        upper[0] = np.inf
        if self._ends_fixed:
            upper[-1, 1] = np.inf
        lower = np.full_like(upper, -np.inf)
        return [Block(self._term, speed.intervals, speed.fractions, self._parameters, lower, upper)]

    def repair(self, spline: Spline, verification: Verification) -> bool:
        return (
            sum(points.repair(spline.mesh, verification.peaks.get(kind)) for kind, points in self._points.items()) > 0
        )

    def worth(self, multipliers: Sequence[Array]) -> dict[str, Array]:
        # Both rows grow with the square of their limit.
        return dict(zip(self._points, 2 * np.abs(multipliers[0]).sum(axis=0)[:, None], strict=True))
