"""The quickest stop, wherever it ends."""

from dataclasses import replace
from typing import Any

import numpy as np

from kinodyn.arrays import Array, frozen
from kinodyn.collision.contents import Clearances
from kinodyn.errors import PlanningError
from kinodyn.goal import Goal, Task, Waypoint
from kinodyn.goal.waypoints import LegRules
from kinodyn.model import Robot
from kinodyn.motion import Motion
from kinodyn.planning.answer import Answer
from kinodyn.planning.context import Context
from kinodyn.planning.diagnosis.braking import cannot_brake
from kinodyn.planning.diagnosis.failures import not_found
from kinodyn.planning.nlp.spline import Spline
from kinodyn.planning.repair import repair
from kinodyn.planning.route import Leg, Route
from kinodyn.planning.seeds.default import stopping_guess
from kinodyn.verification import verify_task

_DROPPED_KEYS = ("via", "objective", "duration", "effort_weights", "method", "tool")


class _Stopping(Context):
    """The target is wherever each solve ends."""

    def ends_for(self, route: Route, spline: Spline) -> tuple[Task, Array]:
        return _ending_at(self.task, spline.positions[-1]), spline.postures


def stopping_task(robot: Robot, motion: Motion, time: float) -> Task:
    """To stop from `motion`'s state at `time` [s], under the payload, limits and scene of its goal."""
    q, v, a = (values.tolist() for values in motion.in_order(robot.joint_names).sample(time))
    keys: dict[str, Any] = {"start": q, "start_velocity": v, "start_acceleration": a, "target": {"joints": q}}
    if motion.goal is None:
        return Goal.from_dict(keys).resolve(robot)
    old = motion.goal.resolve(robot)
    tool = {name: value for name, value in vars(motion.goal.tool).items() if name not in ("retreat", "approach")}
    if old.upright is not None:
        to_cell = np.eye(3) if motion.goal.base is None else motion.goal.base.pose[:3, :3]
        tool["upright"] = vars(old.upright) | {"direction": to_cell @ old.upright.direction}
    kept = {name: value for name, value in vars(motion.goal).items() if name not in _DROPPED_KEYS}
    legs = _legs_from(old, motion, time)
    keys["target"] |= _mildest([leg.rules for leg in legs], old)
    task = Goal.from_dict(kept | keys | {"tool": tool}).resolve(robot)
    return replace(task, waypoints=(replace(task.waypoints[0], line=legs[0].line),))


def brake(context: Context, rest: Motion | None) -> Answer:
    """The quickest verified stop that is found for a `stopping_task`, or else the `rest` of the running motion."""
    task = context.task
    free = replace(task, waypoints=(replace(task.waypoints[0], line=None),))
    answers = [_quickest_stop(context, task)]
    if not answers[0].verified and task.waypoints[0].line is not None:
        answers.append(_quickest_stop(context, free))
    if rest is not None and not (answers[-1].verified and answers[-1].cost < rest.duration):
        ending = _ending_at(free, rest.positions[-1])
        motion = Motion.from_task(
            ending, np.rint(rest.times * 1e9), rest.positions, rest.velocities, rest.accelerations
        )
        note = "no quicker stop was found than the rest of the motion"
        answers.append(
            replace(
                answers[0], motion=motion, verification=verify_task(ending, motion), notes=(note,), sensitivities={}
            )
        )
    verified = [answer for answer in answers if answer.verified]
    if verified:
        return min(verified, key=lambda answer: answer.cost)
    raise overrun(context) or not_found(answers[0])


def overrun(context: Context) -> PlanningError | None:
    """The refusal, if the quickest stop from the task's start leaves a joint's range."""
    task, endless = context.task, np.full(context.task.robot.dof, np.inf)
    keys = {name: getattr(task, name).tolist() for name in ("start", "start_velocity")}
    keys |= {"start_acceleration": task.goal.start_acceleration, "target": {"joints": keys["start"]}}
    bare = Goal.from_dict(keys | {"self_collision": False}).resolve(task.robot)
    stop = _quickest_stop(context, replace(bare, limits=replace(task.limits, lower=-endless, upper=endless)))
    positions, limits = stop.motion.positions, task.limits
    above, below = positions.max(axis=0) - limits.upper, limits.lower - positions.min(axis=0)
    joint = int(np.maximum(above, below).argmax())
    excess = float(max(above[joint], below[joint]))
    if not stop.verified or excess <= 0:
        return None
    available = float(abs((limits.upper if above[joint] > 0 else limits.lower)[joint] - task.start[joint]))
    return cannot_brake(task, joint, available + excess, available, certain=False)


def _quickest_stop(context: Context, task: Task) -> Answer:
    stopping = _Stopping(context.cache, task, context.run)
    guess = stopping_guess(task)
    anywhere = replace(task.waypoints[-1], tolerance=np.inf)
    route = (Leg(guess.positions[[0, -1]], anywhere),)
    answer = repair(stopping, route, guess)
    return answer if answer.fault_kinds <= {"collision"} else repair(stopping, route, guess.halved())


def _ending_at(task: Task, posture: Array) -> Task:
    target = {**task.goal.target.to_dict(), "joints": posture.tolist()}
    goal = Goal(**(vars(task.goal) | {"target": target}))
    waypoint = replace(task.waypoints[-1], joints=frozen(posture))
    return replace(task, goal=goal, waypoints=(waypoint,))


def _legs_from(task: Task, motion: Motion, time: float) -> tuple[Waypoint, ...]:
    """The waypoints that `motion` has yet to reach at `time` [s]."""
    if not any(point.line or point.rules for each in task.alternatives() for point in each.waypoints):
        return task.waypoints[-1:]
    found = verify_task(task, motion)
    return found.waypoints[int(np.searchsorted(found.via_times, time, side="right")) :]


def _mildest(rules: list[LegRules], task: Task) -> dict[str, Any]:
    """Keys for a stop that may run on into any of the legs with these `rules`: the least that each of them asks.

    It is not let any deeper into what it may touch than it is at its start.
    """
    if not any(each.changes_scene for each in rules):
        return {}
    scenes = [task.scene if each.clearance is None else task.scene.with_clearance(each.clearance) for each in rules]
    pairs = {frozenset((a, b)): (a, b) for scene in scenes for a, b, _ in scene.pair_clearances}.values()
    least = [(a, b, min(scene.clearance_of(a, b) for scene in scenes)) for a, b in pairs]
    clearance = Clearances(min(s.clearance for s in scenes), min(s.self_clearance for s in scenes), tuple(least))
    return {"clearance": clearance, "touching": sorted(frozenset().union(*(each.touching for each in rules)))}
