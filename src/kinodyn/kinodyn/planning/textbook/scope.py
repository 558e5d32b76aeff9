"""What the textbook form cannot state. It is refused by name or, if the goal did not ask for it, noted."""

import numpy as np

from kinodyn.errors import InputError
from kinodyn.goal import Task

_PROCESS = ("arc", "curve", "feed", "wrench", "moving")
_RATES = ("jerk", "effort_rate")


def check_scope(task: Task) -> None:
    """Raise `InputError` for the first key of the goal that its scheme would otherwise have to ignore."""
    goal, scheme = task.goal, task.method.scheme
    task.robot.require_masses(f"the textbook form of {scheme}", "method.scheme")
    if scheme == "euler" and task.method.refine:
        cause = "euler is for study only: add refine: false, or choose another scheme"
        raise InputError(cause, field="method.scheme")
    beyond = {
        "via": bool(goal.via),
        "tool.approach": goal.tool.approach is not None,
        "tool.retreat": goal.tool.retreat is not None,
        "target.line": task.waypoints[-1].line is not None,
        **{f"target.{key}": getattr(goal.target, key) is not None for key in _PROCESS},
        "target.any_of": bool(goal.target.any_of),
        "target.pose.symmetry": bool(task.choices),
        "target.speed": task.waypoints[-1].rules.speed is not None,
        "objective": task.objective == "smooth",
        "obstacles": bool(goal.obstacles),
    }
    for field in (field for field, given in beyond.items() if given):
        raise InputError(f"the textbook form of {scheme} cannot take this; use the scheme spline", field=field)
    if task.method.refine:
        return
    only_when_refined = {
        "start_acceleration": task.start_acceleration is not None and task.start_acceleration.any(),
        "target.acceleration": task.target_acceleration is not None and task.target_acceleration.any(),
        "clearance": bool(goal.clearance),
        "target.clearance": task.waypoints[-1].rules.changes_scene,
        "self_collision": goal.self_collision is True,
        **{f"limits.{kind}": getattr(goal.limits, kind) is not None for kind in _RATES},
        **{f"limits.scale.{kind}": getattr(goal.limits.scale, kind) is not None for kind in _RATES},
    }
    for field in (field for field, given in only_when_refined.items() if given):
        cause = f"the raw answer of {scheme} cannot keep to this; leave it out, or set refine: true"
        raise InputError(cause, field=field)


def raw_notes(task: Task) -> tuple[str, ...]:
    """What a raw answer leaves open."""
    notes = [
        f"this is the raw answer of {task.method.scheme}, for study: "
        "its limits hold at the nodes only, and its first and last accelerations are free"
    ]
    ignored = [kind for kind in _RATES if np.isfinite(getattr(task.limits, kind)).any()]
    if ignored:
        notes.append(f"the textbook form has no limit on {' or '.join(ignored)}, so the robot's was only checked")
    if np.isfinite(task.limits.rms_effort).any():
        notes.append("the textbook form has no limit on RMS effort, so the robot's was only checked")
    if task.robot.speed_envelope:
        notes.append("the textbook form has no speed limit that shrinks near an end, so the robot's was only checked")
    if task.target is None:
        notes.append("the posture for the target's pose was chosen before the solve")
    return tuple(notes)
