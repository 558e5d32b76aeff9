"""The ways along one course, the most promising first: a branch, its smooth path, and its timing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy.interpolate import BSpline

from kinodyn.arrays import Array
from kinodyn.collision.checker import CollisionChecker
from kinodyn.errors import PlanningError, Refusal
from kinodyn.goal import Waypoint
from kinodyn.goal.waypoints import swing
from kinodyn.planning.context import Context
from kinodyn.planning.options import PROCESS
from kinodyn.planning.process.branches import Branch, BranchSearch
from kinodyn.planning.process.course import Course
from kinodyn.planning.process.fitting import Fit
from kinodyn.planning.process.pacing import Paced
from kinodyn.planning.process.tip import Tip
from kinodyn.planning.routing.poses import ik_target, postures_for
from kinodyn.planning.seeds.time_estimate import least_times, usable_rates
from kinodyn.retiming.smoothing import Launch
from kinodyn.spatial import rotation_from_axis_angle, so3_exp

Timer: TypeAlias = Callable[[Course, BSpline], Paced]
"""From a course and the joints' path along it to the best attempt at a motion."""

_ANSWERS, _RESTARTS = 24, 100
_SPINS = 12
_ALIKE = 0.8  # [rad or m] branches that are never further apart than this lead to one spline
_TRIED = 0.15  # the same for one of the wide search and one that has been tried
_TURN = 2 * np.pi


class Follower:
    """For a `course` that the arm comes to from the posture `before` (n,), and that `timer` times.

    `onward` gives what ending in each of K postures (K, n) costs afterwards [s].
    """

    def __init__(
        self,
        context: Context,
        course: Course,
        before: Array,
        timer: Timer,
        onward: Callable[[Array], Array] | None = None,
        launch: Launch | None = None,
    ) -> None:
        self.context = context
        self.course = course
        self.tip = Tip(context.task.robot)
        self._before = before
        self._timer = timer
        self._onward = onward
        self._launch = launch
        self.failed: list[tuple[Branch, Paced]] = []
        """The attempts that did not verify."""
        self.refusals: list[PlanningError] = []

    def ways(self) -> Iterator[Paced]:
        """The attempts that verify."""
        return (found for found in self.attempts(may_widen=True) if found.report.verified)

    def attempts(self, may_widen: bool) -> Iterator[Paced]:
        """If it `may_widen`, the search takes in the arm's whole freedom once the narrow one has run out."""
        task, run = self.context.task, self.context.run
        search = BranchSearch(task, self.course, self.tip, run)
        tried: list[Branch] = []
        for is_wide in (False, True) if may_widen else (False,):
            try:
                with run.stage("routing"):
                    starts = self._starts(is_wide)
                    branches = self._distinct(search.branches(starts, self._times(starts), is_wide))
            except PlanningError as refusal:
                self._keep(refusal)
                continue
            for branch in branches:
                if any(_are_alike(branch, other, _TRIED) for other in tried):
                    continue
                tried.append(branch)
                try:
                    found = self.attempt(self.course, branch)
                except PlanningError as refusal:
                    self._keep(refusal)
                    continue
                if not found.report.verified:
                    self.failed.append((branch, found))
                yield found

    def attempt(self, course: Course, branch: Branch) -> Paced:
        """Along one branch of `course`, which is its own at any pace. Obstacles count once it hits one."""
        spline = self._fitted(course, branch, ())
        found = self._timer(course, spline)
        if any(fault.kind == "collision" for fault in found.report.faults):
            ends = spline(course.junctions)
            checkers = [
                self.context.task.checker_on(leg.waypoint.rules, ends[index : index + 2])
                for index, leg in enumerate(course.legs)
            ]
            found = self._timer(course, self._fitted(course, branch, checkers))
        return found

    def _fitted(self, course: Course, branch: Branch, checkers: Sequence[CollisionChecker]) -> BSpline:
        with self.context.run.stage("smoothing"):
            return Fit(self.context.task, course, self.tip, branch, self._launch, checkers).spline(self.context.run)

    def _keep(self, refusal: PlanningError) -> None:
        if refusal.code == Refusal.CANCELLED:
            raise refusal
        self.refusals.append(refusal)

    def _starts(self, is_wide: bool) -> Array:
        """(B, n): each branch at the entry in its nearest turn, and with one joint a turn further."""
        task, entry = self.context.task, self.course.entry
        if entry.joints is not None:
            return (self._before + task.robot.short_way(entry.joints - self._before))[None]
        pose = self._entry_pose()
        found = postures_for(self.context.cache.ik, task, pose, [self._before], _ANSWERS, _RESTARTS)
        if is_wide and pose.spin is not None and pose.rotation is not None:
            turns = rotation_from_axis_angle(np.eye(3)[pose.spin], _TURN * np.arange(_SPINS) / _SPINS)
            for rotation in pose.rotation @ turns:
                target = ik_target(replace(pose, rotation=rotation))
                answers = self.context.cache.ik.solve_all(target, self._before, count=_ANSWERS, limits=task.reachable)
                found += [answer.positions for answer in answers if answer]
        branches, limits = np.array(found), task.reachable
        least, most = np.ceil((limits.lower - branches) / _TURN), np.floor((limits.upper - branches) / _TURN)
        nearest = np.rint((self._before - branches) / _TURN)
        others = (
            np.sign(self._before - branches - _TURN * nearest) * np.eye(task.robot.dof)[:, None] * np.isfinite(most)
        )
        turns = np.clip(np.vstack([nearest[None], nearest + others]), np.minimum(least, 0), np.maximum(most, 0))
        return np.unique((branches + _TURN * turns * task.robot.mechanism.periodic).reshape(-1, task.robot.dof), axis=0)

    def _entry_pose(self) -> Waypoint:
        """The entry, with the orientation in which the first leg begins if it has none of its own."""
        entry, leg = self.course.entry, self.course.legs[0]
        axes = np.flatnonzero(leg.weights[3::3])
        if (entry.rotation is not None and len(entry.free) < 2) or not len(axes):
            return entry
        directions = leg.targets[0, 3:].reshape(3, 3)
        if len(axes) == 3:
            return replace(entry, rotation=directions.T, free=())
        rotation = so3_exp(swing(np.eye(3)[axes[0]], directions[axes[0]]))
        return replace(entry, rotation=rotation, free=(3 + int(axes[0]),))

    def _times(self, starts: Array) -> Array:
        times = least_times(np.abs(starts - self._before), *usable_rates(self.context.task))
        return times.max(axis=1) + 0.05 * times.mean(axis=1)

    def _distinct(self, branches: list[Branch]) -> list[Branch]:
        """The best few, with what their ends cost afterwards."""
        costs = np.array([branch.cost for branch in branches])
        if self._onward is not None:
            costs += self._onward(np.array([branch.postures[-1] for branch in branches]))
        chosen: list[Branch] = []
        for branch in (branches[index] for index in np.argsort(costs)):
            if not any(_are_alike(branch, other, _ALIKE) for other in chosen):
                chosen.append(branch)
            if len(chosen) == PROCESS.branches:
                break
        return chosen


def _are_alike(first: Branch, second: Branch, most: float) -> bool:
    """Whether no joint of the two is ever further apart than `most`, but for whole turns."""
    return bool(np.abs((first.postures - second.postures + np.pi) % _TURN - np.pi).max() <= most)
