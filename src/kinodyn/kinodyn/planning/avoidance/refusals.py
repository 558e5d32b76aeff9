"""Postures of a goal that collide, and what to tell the user."""

from kinodyn.arrays import Array
from kinodyn.errors import PlanningError, Refusal
from kinodyn.goal import Task


def check_postures(task: Task) -> None:
    """Raise a `PlanningError` if the start, or a waypoint that is given as joint values, collides."""
    _check(task, task.start, "start: ", certain=True)
    for point in task.waypoints:
        if point.joints is not None:
            _check(task, point.joints, f"{point.field}: ", certain=not point.tolerance)


def check_posture_for_pose(task: Task, posture: Array, field: str) -> None:
    _check(task, posture, f"{field}: every posture that was found for it collides; in the nearest, ", certain=False)


def _check(task: Task, posture: Array, lead: str, certain: bool) -> None:
    if (found := task.checker.deepest(posture)) is not None:
        hint = f"If they may touch, add [{found.first}, {found.second}] to allowed_collisions."
        reason = f"{lead}{task.checker.pairs.explain(found)}. {hint}"
        raise PlanningError(reason, Refusal.IN_COLLISION, impossible=certain, link=found.first)
