"""The whole method for a goal with arcs, curves, feeds or moving poses.

1. `stretches_of` cuts the goal into free legs and courses, which are runs of legs that have a shape.
2. For each course, a `Follower` searches the branches, fits the joints' path to the best and has it timed. That fixes
   the states in which the course is entered and left. For a moving pose, an `Interception` also finds the time.
3. `pipeline.plan` plans the free legs between those states. If it cannot, the course is followed another way.
4. The parts are joined, and `verify` checks the whole.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.interpolate import BSpline

from kinodyn.arrays import Array
from kinodyn.errors import InputError, PlanningError, Refusal
from kinodyn.goal import Waypoint
from kinodyn.goal.refusals import rounded
from kinodyn.motion import Motion
from kinodyn.planning import pipeline, textbook
from kinodyn.planning.answer import Answer, better
from kinodyn.planning.context import Context
from kinodyn.planning.diagnosis.failures import not_found
from kinodyn.planning.diagnosis.states import check_task
from kinodyn.planning.options import PROCESS
from kinodyn.planning.process.belt import Interception
from kinodyn.planning.process.course import Course, CourseLeg, way_of
from kinodyn.planning.process.following import Follower
from kinodyn.planning.process.pacing import Paced, paced
from kinodyn.planning.process.parts import JointState, joined, state_at, task_of_part
from kinodyn.planning.process.refusals import refusal_of
from kinodyn.planning.process.riding import ride, starts_riding
from kinodyn.planning.process.stretches import Stretch, stretches_of
from kinodyn.planning.process.tip import Tip
from kinodyn.planning.route import Leg
from kinodyn.planning.routing.router import Guide
from kinodyn.planning.seeds.time_estimate import least_times, usable_rates
from kinodyn.retiming.smoothing import Launch
from kinodyn.verification.verifier import wrenches_of

_IN_PARTS = "the prescribed legs and the free ones are planned in turn, so a quicker motion may exist"
_SLOWED = "this is the quickest motion that was found, slowed evenly to the duration"


def plan(context: Context, guide: Guide | None = None) -> Answer:
    """The best verified answer for any of the task's targets, or a `PlanningError`."""
    if context.task.method.scheme != "spline":
        textbook.check_scope(context.task)
    if not context.task.method.refine:
        raise InputError("there is no raw answer for an arc, a curve, a feed or a moving pose", field="method.refine")
    best: Answer | None = None
    refusal: PlanningError | None = None
    for task in context.task.alternatives():
        try:
            check_task(task)
            best = better(best, context.keep(_Chain(Context(context.cache, task, context.run), guide).answer()))
        except PlanningError as error:
            if error.code == Refusal.CANCELLED:
                raise
            refusal = refusal or error._changed(impossible=error.impossible and not context.task.choices)
    if best is None:
        assert refusal is not None
        raise refusal
    return best


class _Chain:
    """For a task with one target."""

    def __init__(self, context: Context, guide: Guide | None) -> None:
        self._context = context
        self._guide = guide
        self._stretches, self._tail = stretches_of(context.task)
        self._refusals: list[PlanningError] = []

    def answer(self) -> Answer:
        task = self._context.task
        for parts in self._completions([], (task.start, task.start_velocity, task.start_acceleration), 0):
            motion, notes = joined(task, parts), (_IN_PARTS,)
            if task.duration is not None:
                motion, notes = self._slowed(motion), (_SLOWED,)
            with self._context.run.stage("verifying"):
                answer = Answer.of(task, (Leg(motion.positions[[0, -1]], task.waypoints[-1]),), motion)
            if answer.verified:
                return replace(answer, notes=notes)
            self._keep(not_found(answer))
        raise self._refusals[0]

    def _completions(self, parts: list[Motion], state: JointState, index: int) -> Iterator[list[Motion]]:
        """`parts`, which end in `state`, with each way that is found through the stretches from `index` on."""
        try:
            if index == len(self._stretches):
                yield [*parts, self._free(state, self._tail, None, None)] if self._tail else parts
                return
            stretch = self._stretches[index]
            if index == 0 and starts_riding(self._context.task):
                ways = iter([[ride(self._context, stretch)]])
            elif stretch.is_moving:
                clock = sum(round(1e9 * part.duration) for part in parts) / 1e9
                leader = partial(self._free, state, stretch.lead)
                ways = iter([Interception(self._context, stretch, state, clock, leader).motions()])
            else:
                ways = self._along(stretch, state, self._onward(index))
            for more in ways:
                yield from self._completions(parts + more, state_at(more[-1], -1), index + 1)
                if len(self._refusals) >= PROCESS.failures:
                    return
        except PlanningError as error:
            self._keep(error)

    def _along(
        self, stretch: Stretch, state: JointState, onward: Callable[[Array], Array] | None
    ) -> Iterator[list[Motion]]:
        """For each way along the stretch's course, the lead to it and that way."""
        task = self._context.task
        entry = stretch.lead[-1] if stretch.lead else Waypoint("start", task.start, None, None, 0.0, None)
        course = Course(entry, [CourseLeg.along(point) for point in stretch.legs])
        tip = Tip(task.robot)
        launch = None if stretch.lead else _launch(tip, state)

        def timer(course: Course, spline: BSpline) -> Paced:
            return paced(task, course, tip, spline, launch, self._context.run)

        before = [state[0], *(point.joints for point in stretch.lead[:-1] if point.joints is not None)][-1]
        follower, is_followed = Follower(self._context, course, before, timer, onward, launch), False
        for found in follower.ways():
            is_followed = True
            try:
                lead = [self._free(state, stretch.lead, state_at(found.motion, 0), None)] if stretch.lead else []
            except PlanningError as error:
                self._keep(error)
                continue
            yield [*lead, found.motion]
        if not is_followed:
            raise refusal_of(follower)

    def _free(
        self, start: JointState, waypoints: Sequence[Waypoint], end: JointState | None, duration: float | None
    ) -> Motion:
        """By the optimiser: into the state `end` or as the task ends, in least time or in `duration` [s]."""
        context = self._context
        task = task_of_part(context.task, start, waypoints, end)
        task = task if duration is None else replace(task, duration=duration, objective="smooth")
        try:
            return pipeline.plan(
                Context(context.cache, task, context.run), None, self._guide if end is None else None
            ).motion
        except PlanningError as error:
            if error.code == Refusal.CANCELLED:
                raise
            # The states at its ends are the planner's own choice, so nothing about them is certain.
            reason = f"On the way to {waypoints[-1].field}: {error.reason}"
            raise error._changed(reason=reason, impossible=False, shortest_duration=None) from None

    def _onward(self, index: int) -> Callable[[Array], Array] | None:
        """What ending the stretch `index` in each of K postures costs afterwards [s], as far as that is known."""
        later = self._stretches[index + 1].lead if index + 1 < len(self._stretches) else self._tail
        if not later:
            return None if self._guide is None else self._guide.onward
        posture, rates = later[0].joints, usable_rates(self._context.task)
        return None if posture is None else lambda ends: least_times(np.abs(ends - posture), *rates).max(axis=1)

    def _slowed(self, motion: Motion) -> Motion:
        """On the same path in the task's duration."""
        task = self._context.task
        assert task.duration is not None
        if not task.is_rest_to_rest:
            raise InputError("an arc or a curve takes one only from rest to rest", field="duration")
        if motion.duration > task.duration:
            shortest = rounded(motion.duration, np.ceil)
            reason = f"{task.duration:g} s is too short: the quickest motion that was found takes {shortest:g} s."
            raise PlanningError(reason, Refusal.TOO_SHORT, shortest_duration=shortest)
        factor = task.duration / motion.duration
        nanoseconds = np.rint(1e9 * factor * motion.times)
        # The states must be those of the rounded times, or short intervals would show a jerk that is not there.
        q, v, a = motion.sample(nanoseconds / (1e9 * factor))
        q[-1], v[-1], a[-1] = state_at(motion, -1)
        wrenches = wrenches_of(replace(task, duration=None), motion).at(motion.times)
        return Motion.from_task(task, nanoseconds, q, v / factor, a / factor**2, wrenches)

    def _keep(self, refusal: PlanningError) -> None:
        if refusal.code == Refusal.CANCELLED:
            raise refusal
        self._refusals.append(refusal)


def _launch(tip: Tip, state: JointState) -> Launch | None:
    """For a course that begins in the moving `state`. Its s is the tip's way, and not the joints'."""
    launch = Launch.of(state[1], state[2])
    if launch is None:
        if state[2] is not None and state[2].any():
            raise InputError("must be zero for an arm at rest whose first leg has a shape", field="start_acceleration")
        return None
    scale = max(float(np.linalg.norm(way_of(tip.linearised(state[0][None])[1][0] @ launch.direction))), 1e-3)
    along = None if launch.acceleration is None else launch.acceleration * scale
    return Launch(
        launch.speed * scale, along, launch.direction / scale, None if launch.bend is None else launch.bend / scale**2
    )
