"""Why no way along a course holds: where, which joint, and what feed would."""

from dataclasses import replace

import numpy as np

from kinodyn.errors import PlanningError, Refusal
from kinodyn.goal import Task
from kinodyn.motion.report import Fault
from kinodyn.planning.process.branches import Branch
from kinodyn.planning.process.course import Course
from kinodyn.planning.process.following import Follower
from kinodyn.planning.process.pacing import Paced
from kinodyn.verification.checks.speed_envelope import allowed_speed
from kinodyn.verification.checks.tool import tool_limits

_FEED_FAULTS = {"feed", "feed_ramp"}
_TRIES = 6
_AROUND = 0.15  # [s] on either side of the slowest instant, where the limit that causes it binds


def refusal_of(follower: Follower) -> PlanningError:
    """For a follower without a way. An attempt that only lacks speed tells most, and then the widest search."""
    too_fast = [each for each in follower.failed if {fault.kind for fault in each[1].report.faults} <= _FEED_FAULTS]
    if too_fast:
        return _too_fast(follower, *max(too_fast, key=lambda each: _factor(each[1])))
    if not follower.failed:
        return follower.refusals[-1]
    found = follower.failed[0][1]
    fault = next(fault for fault in found.report.faults if fault.kind not in _FEED_FAULTS)
    where = follower.course.where(_place(found, fault))
    reason = f"No motion was found, though one may exist. In the best attempt, {where}, {fault}."
    needed = None if fault.value is None else abs(fault.value)
    return PlanningError(reason, joint=fault.joint, needed=needed, limit=fault.limit)


def _too_fast(follower: Follower, branch: Branch, found: Paced) -> PlanningError:
    course, fault = follower.course, _worst(found)
    place = _place(found, fault)
    feeds = [(index, leg.waypoint.feed) for index, leg in enumerate(course.legs) if leg.waypoint.feed is not None]
    index, feed = min(
        feeds, key=lambda each: max(course.junctions[each[0]] - place, place - course.junctions[each[0] + 1])
    )
    place = float(np.clip(place, course.junctions[index], course.junctions[index + 1] * (1 - 1e-9)))
    what, joint = _binding(follower.context.task, found, fault.time or 0.0)
    reason = f"The feed of {feed.speed:g} m/s cannot be held {course.where(place)}: "
    if fault.kind == "feed_ramp":
        reason += f"with {what} at its limit, the ramp there takes more than a quarter of the leg."
    else:
        reason += f"with {what} at its limit, the tip has {fault.value:.3g} m/s there."
    speed = _feed_that_holds(follower, branch, found, feed.speed)
    if speed is not None:
        others = ", with the other feeds lowered alike" * (len({each.speed for _, each in feeds}) > 1)
        reason += f" This path holds at a feed of {speed:g} m/s{others}."
    return PlanningError(reason, Refusal.TOO_FAST, joint=joint, needed=feed.speed, limit=speed, fastest_feed=speed)


def _feed_that_holds(follower: Follower, branch: Branch, found: Paced, asked: float) -> float | None:
    """[m/s] In place of the feed `asked`. It is tried, since the path is rounded anew for it."""
    speed = asked
    for _ in range(_TRIES):
        speed = float(f"{0.92 * _factor(found) * speed:.2g}")
        try:
            found = follower.attempt(_slowed(follower.course, speed / asked), branch)
        except PlanningError as error:
            if error.code == Refusal.CANCELLED:
                raise
            return None
        if found.report.verified:
            return speed
        if not {fault.kind for fault in found.report.faults} & _FEED_FAULTS:
            return None
    return None


def _slowed(course: Course, factor: float) -> Course:
    legs = []
    for leg in course.legs:
        feed = leg.waypoint.feed
        if feed is not None:
            waypoint = replace(leg.waypoint, feed=replace(feed, speed=factor * feed.speed))
            leg = replace(leg, waypoint=waypoint, pace=factor * leg.pace)
        legs.append(leg)
    return replace(course, legs=legs)


def _share(fault: Fault) -> float:
    """About the share of its feed that would mend `fault`."""
    ratio = (fault.value or 0.0) / (fault.limit or 1.0)
    return float(np.clip(ratio if fault.kind == "feed" else ratio**-0.5, 0.2, 1.0))


def _worst(found: Paced) -> Fault:
    return min((fault for fault in found.report.faults if fault.kind in _FEED_FAULTS), key=_share)


def _factor(found: Paced) -> float:
    return _share(_worst(found))


def _place(found: Paced, fault: Fault) -> float:
    return float(np.interp(fault.time or 0.0, found.motion.times, found.places))


def _binding(task: Task, found: Paced, time: float) -> tuple[str, str | None]:
    """The limit that is at its bound for longest around `time` [s], as words; and its joint, if it has one."""
    motion, limits = found.motion, task.limits
    times = np.linspace(max(time - _AROUND, 0.0), min(time + _AROUND, motion.duration), 301)
    q, v, a, jerk = motion._curve(times)
    used = {
        "velocity": np.abs(v) / np.minimum(limits.velocity, allowed_speed(task.robot, q, v)),
        "acceleration": np.abs(a) / limits.acceleration,
        "jerk": np.abs(jerk) / limits.jerk,
    }
    if motion.effort is not None:
        torque = np.column_stack([np.interp(times, motion.times, column) for column in motion.effort.T])
        used["effort"] = np.abs(torque) / limits.effort_at(v)
        used["effort_rate"] = np.abs(np.gradient(torque, times, axis=0)) / limits.effort_rate
    nearness = np.exp(-(((times - time) / _AROUND * 2) ** 2))
    options: list[tuple[float, str, str | None]] = []
    for kind, values in used.items():
        for name, share in zip(task.robot.joint_names, values.T, strict=True):
            options.append((float(nearness @ share.clip(max=1) ** 20), f"the {kind} of {name}", name))
    for limit in tool_limits(task):
        options.append((float(nearness @ limit.share(q, v, a).clip(max=1) ** 20) * (limit.order > 0), limit.key, None))
    return max(options, key=lambda option: option[0])[1:]
