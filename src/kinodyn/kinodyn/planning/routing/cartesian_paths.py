"""Postures along a straight leg of the tip."""

import contextlib
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.errors import PlanningError, Refusal
from kinodyn.goal import Task, Waypoint
from kinodyn.kinematics import IKPath, IKSolver
from kinodyn.planning.routing.poses import EXACT, is_met, settled
from kinodyn.spatial import interpolate_poses, make_pose, pose_error
from kinodyn.verification.checks.boundaries import pose_misses
from kinodyn.verification.numerics.tip_path import LineError, tip_poses

_LARGEST_STEP = 0.5  # [rad or m] between samples; more is a jump to another branch
_NUDGE = 0.05
_LOOSE = (0.25, 0.8)  # of the line's tolerances, within which a path counts that cannot be on it exactly
_ON_THE_SPOT = 0.85  # of them, while the joints change branch at a singularity
_MOST_HOPS = 4


def follow_line(ik: IKSolver, task: Task, waypoint: Waypoint, start: Array, end: Array | None) -> Array:
    """Postures (M, n) that keep the tip on the line to `waypoint`, from `start` and, if it is given, to `end`."""
    with contextlib.suppress(PlanningError):
        return _Follower(ik, task, waypoint, 41, 0.0).path(start, end, start)
    # Near a singularity the joints move quickly, and from right on one the arm must be shown a way to bend.
    nudge = _NUDGE * (np.cos(np.pi * np.arange(len(start))) if end is None else np.sign(end - start))
    refusals = []
    for loose, seed in (
        (0.0, start),
        (_LOOSE[0], start),
        (0.0, start + nudge),
        (0.0, start - nudge),
        (_LOOSE[1], start),
    ):
        try:
            return _Follower(ik, task, waypoint, 161, loose).path(start, end, seed)
        except PlanningError as refusal:
            refusals.append(refusal)
    raise refusals[-1]


class _Follower:
    """Inverse kinematics at so many `samples`: exactly, or within the share `loose` of the line's tolerances."""

    def __init__(self, ik: IKSolver, task: Task, waypoint: Waypoint, samples: int, loose: float) -> None:
        assert waypoint.line is not None
        self._ik, self._task, self._waypoint, self._line = ik, task, waypoint, waypoint.line
        self._loose = loose
        self._shares = np.linspace(0, 1, samples)
        line = waypoint.line
        weights = np.ones(6)
        self._options: dict[str, Any] = {
            "limits": task.reachable,
            "position_tolerance": min(EXACT, line.tolerance / 10),
        }
        self._exact = dict(self._options)
        if loose:
            self._options |= {
                "position_tolerance": loose * line.tolerance,
                "orientation_tolerance": loose * line.angle,
            }
            weights[3:] = line.tolerance / line.angle
        if line.spin is not None:
            weights[3 + line.spin] = 0.0
        if loose or line.spin is not None:
            self._options |= {"weights": weights, "frame": "target"}

    def path(self, start: Array, end: Array | None, seed: Array) -> Array:
        """See `follow_line`. The search begins at `seed`."""
        targets, postures = self._followed(start, seed)
        if end is None:
            end = self._end(postures[-1])
        elif np.abs(end - postures[-1]).max() > 1e-4 and not self._is_on_the_spot(postures[-1], end):
            postures = self._drifted(targets, postures, end)
        is_far = np.abs(end - postures[-1]).max() > _LARGEST_STEP / 10
        return np.vstack([start, postures[1 : len(postures) - (not is_far)], end])

    def _followed(self, start: Array, seed: Array) -> tuple[Array, Array]:
        """The poses or the positions that could be followed, and a posture for each."""
        line, robot = self._line, self._task.robot
        positions = line.start_position + np.outer(self._shares, line.end_position - line.start_position)
        rotation = robot.fk(start)[:3, :3] if line.start_rotation is None else line.start_rotation
        last_rotation = rotation if line.end_rotation is None else line.end_rotation
        poses = interpolate_poses(
            make_pose(positions[0], rotation), make_pose(positions[-1], last_rotation), self._shares
        )
        postures, failure = self._tracked(poses, seed)
        if failure is None:
            return poses, postures
        # An arm with few joints cannot choose its orientation, which may be near enough all the same.
        unturned, lost = self._tracked(positions, seed)
        if lost is not None:
            raise self._refusal(len(unturned), lost)
        if line.end_rotation is None:
            return positions, unturned
        angles = np.linalg.norm(pose_error(robot.fk(unturned), poses)[:, 3:], axis=1)
        if angles[-1] >= 1e-5 or line.spin is not None:
            raise self._refusal(len(postures), failure)
        if line.start_rotation is not None and angles.max() >= line.angle:
            reason = (
                f"The tip can follow the line to {self._waypoint.field}, but it then turns unevenly by "
                f"{angles.max():.3g} rad, and the line's angle allows {line.angle:g} rad."
            )
            raise PlanningError(reason, Refusal.UNREACHABLE, needed=float(angles.max()), limit=line.angle)
        return positions, unturned

    def _tracked(self, targets: Array, seed: Array) -> tuple[Array, IKPath | None]:
        """A posture for each of `targets`, as far as that goes; and the failure that ended it, if any."""
        postures = np.empty((0, len(seed)))
        options = self._options if targets.ndim == 3 else self._exact
        for _ in range(_MOST_HOPS):
            path = self._ik.solve_path(targets[len(postures) :], seed, max_joint_step=_LARGEST_STEP, **options)
            postures = np.vstack([postures, path.positions])
            if path:
                return postures, None
            if not (self._loose and len(path.positions) and targets.ndim == 3):
                break
            # At a singularity the joints may change branch while the tip hardly moves.
            others = self._ik.solve_all(targets[len(postures)], postures[-1], count=4, restarts=16, **self._options)
            seeds = [each.positions for each in others if self._is_on_the_spot(postures[-1], each.positions)]
            if not seeds:
                break
            seed = seeds[0]
        return postures, path

    def _is_on_the_spot(self, start: Array, end: Array) -> bool:
        """Whether the straight edge between two postures keeps the tip on the line."""
        poses = tip_poses(self._task.robot, np.linspace(start, end, 17))
        return bool(self._loose) and bool(LineError(self._line).share(poses).max() < _ON_THE_SPOT)

    def _end(self, last: Array) -> Array:
        """The posture for the waypoint's pose that goes on from the `last` on the line."""
        task, waypoint = self._task, self._waypoint
        if pose_misses(task, waypoint, last).max() <= EXACT:
            return last
        end = settled(task, waypoint, last)
        if not is_met(task, waypoint, end):
            distance, angle = pose_misses(task, waypoint, end)
            reason = f"The line to {waypoint.field} ends {distance:.3g} m and {angle:.3g} rad from that pose, at best."
            raise PlanningError(reason, Refusal.UNREACHABLE)
        return end

    def _drifted(self, targets: Array, postures: Array, end: Array) -> Array:
        """A redundant arm can drift to another posture on the way."""
        seeds = postures + np.outer(self._shares, end - postures[-1])
        drifted = self._ik.solve_batch(targets, seeds, restarts=0, **self._options)
        if drifted.success.all() and np.abs(np.diff(drifted.positions, axis=0)).max() <= _LARGEST_STEP:
            return drifted.positions
        robot, joint = self._task.robot, int(np.abs(end - postures[-1]).argmax())
        name, unit = robot.joint_names[joint], robot.unit(joint, "position")
        reason = (
            f"The line to {self._waypoint.field} ends with {name} at {postures[-1, joint]:.4g} {unit}, but the goal "
            f"asks for {end[joint]:.4g} {unit}: the two postures are on different branches. Give a pose instead."
        )
        raise PlanningError(reason, Refusal.UNREACHABLE, joint=name)

    def _refusal(self, sample: int, path: IKPath) -> PlanningError:
        cause = path.reason.partition(": ")[2]
        if path.code == Refusal.NOT_FOUND and path.joint:
            cause = f"It passes a singularity, at which {path.joint} would have to jump."
        code = Refusal.OUT_OF_RANGE if path.code == Refusal.OUT_OF_RANGE else Refusal.UNREACHABLE
        where = self._shares[sample]
        reason = f"The tip cannot follow the line to {self._waypoint.field} beyond {where:.0%} of the way. {cause}"
        return PlanningError(reason, code, joint=path.joint)
