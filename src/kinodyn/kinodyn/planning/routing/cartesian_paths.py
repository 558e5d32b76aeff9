"""Postures along a straight leg of the tip."""

import contextlib
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import PlanningError, Refusal
from kinodyn.goal import Line, Task
from kinodyn.kinematics import IKSolver
from kinodyn.spatial import interpolate_poses, make_pose, pose_error

_LARGEST_STEP = 0.5  # [rad or m] between samples; more is a jump to another branch
_NUDGE = 0.05


def follow_line(ik: IKSolver, task: Task, line: Line, field: str, start: Array, end: Array | None) -> Array:
    """Postures (M, n) that keep the tip on `line`, from the posture `start` and, if it is given, to `end`."""
    try:
        return _followed(ik, task, line, field, start, end, start, 41)
    except PlanningError as error:
        refusal = error
    # Near a singularity the joints move quickly, and from right on one the arm must be shown a way to bend.
    nudge = _NUDGE * (np.cos(np.pi * np.arange(len(start))) if end is None else np.sign(end - start))
    for seed in (start, start + nudge, start - nudge):
        with contextlib.suppress(PlanningError):
            return _followed(ik, task, line, field, start, end, seed, 161)
    raise refusal


def _followed(
    ik: IKSolver, task: Task, line: Line, field: str, start: Array, end: Array | None, seed: Array, samples: int
) -> Array:
    shares = np.linspace(0, 1, samples)
    positions = line.start_position + np.outer(shares, line.end_position - line.start_position)
    options: dict[str, Any] = {"limits": task.reachable, "position_tolerance": min(1e-6, line.tolerance / 10)}
    rotation = task.robot.fk(start)[:3, :3] if line.start_rotation is None else line.start_rotation
    last_rotation = rotation if line.end_rotation is None else line.end_rotation
    poses = interpolate_poses(make_pose(positions[0], rotation), make_pose(positions[-1], last_rotation), shares)

    targets = poses
    path = ik.solve_path(poses, seed, max_joint_step=_LARGEST_STEP, **options)
    if not path:
        # An arm with few joints cannot choose its orientation, which may be near enough all the same.
        loose = ik.solve_path(positions, seed, max_joint_step=_LARGEST_STEP, **options)
        if not loose or line.end_rotation is None:
            path, targets = loose, positions
        else:
            angles = np.linalg.norm(pose_error(task.robot.fk(loose.positions), poses)[:, 3:], axis=1)
            if angles[-1] < 1e-5 and (line.start_rotation is None or angles.max() < line.angle):
                path, targets = loose, positions
            elif angles[-1] < 1e-5:
                reason = (
                    f"The tip can follow the line to {field}, but it then turns unevenly by {angles.max():.3g} rad, "
                    f"and the line's angle allows {line.angle:g} rad."
                )
                raise PlanningError(reason, Refusal.UNREACHABLE, needed=float(angles.max()), limit=line.angle)
    if not path:
        where = shares[path.failed_sample or 0]
        cause = path.reason.partition(": ")[2]
        if path.code == Refusal.NOT_FOUND and path.joint:
            cause = f"It passes a singularity, at which {path.joint} would have to jump."
        code = Refusal.OUT_OF_RANGE if path.code == Refusal.OUT_OF_RANGE else Refusal.UNREACHABLE
        reason = f"The tip cannot follow the line to {field} beyond {where:.0%} of the way. {cause}"
        raise PlanningError(reason, code, joint=path.joint)
    postures = path.positions
    if end is not None and np.abs(end - postures[-1]).max() > 1e-4:
        # A redundant arm can drift to the other posture on the way.
        drifted = ik.solve_batch(targets, postures + np.outer(shares, end - postures[-1]), restarts=0, **options)
        if not drifted.success.all() or np.abs(np.diff(drifted.positions, axis=0)).max() > _LARGEST_STEP:
            joint = int(np.abs(end - postures[-1]).argmax())
            name, unit = task.robot.joint_names[joint], task.robot.unit(joint, "position")
            reason = (
                f"The line to {field} ends with {name} at {postures[-1, joint]:.4g} {unit}, but the goal asks for "
                f"{end[joint]:.4g} {unit}: the two postures are on different branches. Give a pose instead."
            )
            raise PlanningError(reason, Refusal.UNREACHABLE, joint=name)
        postures = drifted.positions
    return np.vstack([start, postures[1:-1], postures[-1] if end is None else end])
