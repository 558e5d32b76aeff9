"""Meeting a moving pose as early as possible, and following it.

For a meeting time, the following is a course whose s is time, and fixes the state in which the arm must arrive. The
optimiser says how soon it can be in that state. The search is for the least time at which that is soon enough.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from scipy.interpolate import BSpline

from kinodyn.arrays import Array
from kinodyn.collision.linkage import Linkage
from kinodyn.errors import PlanningError, Refusal
from kinodyn.goal import Waypoint
from kinodyn.goal.refusals import rounded
from kinodyn.goal.sections import MAX_DURATION, TICK
from kinodyn.model import Robot
from kinodyn.model.wrenches import NO_WRENCH
from kinodyn.motion import Motion
from kinodyn.planning.context import Context
from kinodyn.planning.options import PROCESS
from kinodyn.planning.process.course import Course, CourseLeg, features_along, shape_of
from kinodyn.planning.process.following import Follower
from kinodyn.planning.process.pacing import Paced
from kinodyn.planning.process.parts import JointState, state_at, task_of_part
from kinodyn.planning.process.refusals import refusal_of
from kinodyn.planning.process.stretches import Stretch
from kinodyn.planning.process.tip import feature_weights, features_of
from kinodyn.planning.routing.poses import ik_options, ik_target
from kinodyn.planning.seeds.time_estimate import least_times, usable_rates
from kinodyn.retiming.polyline import Polyline
from kinodyn.retiming.smoothing import Launch
from kinodyn.verification import verify_task
from kinodyn.verification.checks.legs.tracking import SLIP
from kinodyn.verification.time_scaling import ORDERS

Leader: TypeAlias = Callable[[JointState, float | None], Motion]
"""Plans the free legs to a state: for least time, or in a duration [s]."""

_LEAST_TRACK = 0.004  # [s] so that the state at the meeting follows from a path
_SPAN = 0.04  # [s] between two knots
_STIFFNESS = 1e5  # the tip has the pose's velocity only if it keeps well inside its tolerance
_STROKE = 4.0  # [m/s²] of the tip against the pose, at first, on a straight leg that moves with it
_SLOWINGS, _SLOWER = 6, 1.3
_GRID, _MOST_GRID = 0.01, 2_000  # [m] of the pose's way between two times at which its reach is tried
_SKIP = 0.04  # [m] that it goes on, after a time at which it could not be met
_TRIES, _REFINEMENTS = 40, 6


@dataclass(frozen=True, eq=False)
class _Meeting:
    """At `time` [s], with the quickest `lead` to it and the motion that follows. `spare` [s] is left to wait."""

    time: float
    lead: Motion
    following: Motion
    spare: float


class Interception:
    """For a `stretch` with a moving entry, which the arm sets out for in the state `start` at `clock` [s]."""

    def __init__(self, context: Context, stretch: Stretch, start: JointState, clock: float, leader: Leader) -> None:
        self._context = context
        self._entry = stretch.lead[-1]
        self._legs = stretch.legs
        self._start = start
        self._clock = clock
        self._leader = leader
        self._launch: Launch | None = None
        self._tried: dict[float, _Meeting | None] = {}
        self._refusals: list[PlanningError] = []
        assert self._entry.moving is not None
        self._speed = max(float(np.linalg.norm(self._entry.moving)), 1e-9)
        self._skip = min(_SKIP / self._speed, 1.0)

    def motions(self) -> list[Motion]:
        """From the start until the pose has been followed. A `PlanningError` says until when it could be met."""
        times, soonest = self._within_reach()
        first = _not_before(times, soonest)
        best = self._earliest(times, first)
        if best is None:
            best = self._latest(times, first)
        if best is None or best.spare < 0:
            raise self._missed(times[-1], best)
        return [*self._on_time(best), best.following]

    def _earliest(self, times: Array, time: float) -> _Meeting | None:
        """The first that the arm is in time for, searched from `time` [s] among the `times` that are in reach."""
        too_soon, best, refinements = times[0] - TICK, None, 0
        for _ in range(_TRIES):
            meeting = self._meeting(time)
            if meeting is None or meeting.spare < 0:
                too_soon = time
            else:
                best = meeting
            close = max(PROCESS.soon_enough * (time - self._clock), 3 * TICK)
            # Here the time to spare should vanish.
            wanted = time + self._skip if meeting is None else time - meeting.spare + close / 2
            if best is None:
                if time >= times[-1]:
                    break
                time = _not_before(times, wanted + (0.3 * (wanted - time) if meeting else 0.0))  # It may be going away.
                continue
            refinements += 1
            if min(best.spare, best.time - too_soon) <= close or refinements > _REFINEMENTS:
                break
            time = wanted if too_soon < wanted < best.time else (too_soon + best.time) / 2
        return best

    def _latest(self, times: Array, first: float) -> _Meeting | None:
        """The last from which the pose can be followed, in time or not. Those from `first` [s] on were tried."""
        latest = max(filter(None, self._tried.values()), key=lambda each: each.time, default=None)
        earlier = np.append(np.arange(first - self._skip, times[0], -self._skip)[:_TRIES], times[0])
        latest = latest or next(filter(None, map(self._meeting, earlier.tolist())), None)
        for _ in range(_REFINEMENTS if latest else 0):
            assert latest is not None
            too_late = min((time for time in self._tried if time > latest.time), default=latest.time)
            if too_late - latest.time < 5 * TICK:
                break
            latest = self._meeting((latest.time + too_late) / 2) or latest
        return latest

    def _meeting(self, time: float) -> _Meeting | None:
        """At `time` [s], which may be too soon. None if the arm cannot get there, or follow the pose from there."""
        time = round(time, 9)
        if time not in self._tried:
            try:
                following = self._following(time)
                lead = self._leader(state_at(following, 0), None)
                self._tried[time] = _Meeting(time, lead, following, round(time - self._clock - lead.duration, 9))
            except PlanningError as error:
                if error.code == Refusal.CANCELLED:
                    raise
                self._tried[time] = None
                self._refusals.append(error)
        return self._tried[time]

    def _following(self, time: float) -> Motion:
        """From `time` [s] on. Straight legs that are too quick for the joints are slowed."""
        for slowing in range(_SLOWINGS if self._legs else 1):
            course = self._course(time, _SLOWER**slowing)
            follower = Follower(self._context, course, self._start[0], self._timed, launch=self._launch)
            found = next(follower.ways(), None)
            # The best branch a little slower is better than another one, which is far from the arm.
            faults = [fault for _, each in follower.failed[:1] for fault in each.report.faults]
            if not (faults and all(fault.kind in ORDERS for fault in faults)):
                break
        if found is not None:
            return found.motion
        raise refusal_of(follower)

    def _on_time(self, meeting: _Meeting) -> list[Motion]:
        """The lead after a wait or, for an arm that is under way, in just the time that there is."""
        v = self._start[1]
        if not meeting.spare:
            return [meeting.lead]
        if v.any() or meeting.lead.accelerations[0].any():
            return [self._leader(state_at(meeting.following, 0), round(meeting.time - self._clock, 9))]
        lead = meeting.lead
        columns = (lead.positions, lead.velocities, lead.accelerations, lead.effort)
        still = [None if column is None else column[[0, 0]] for column in columns]
        return [Motion(lead.joint_names, np.array([0.0, meeting.spare]), *still), lead]  # type: ignore[arg-type]

    def _course(self, time: float, slowing: float = 1.0) -> Course:
        """From `time` [s] on: each waypoint's straight leg, which ends at rest against the pose, and its tracking."""
        legs: list[CourseLeg] = []
        clock = time
        for point in (self._entry, *self._legs):
            track = max(point.track or 0.0, _LEAST_TRACK * (point is self._entry and not self._legs))
            if point.line is not None:
                legs.append(self._straight(point, clock, slowing, not legs and self._entry.track is None))
                clock += legs[-1].places[-1]
            if track:
                end, (features, axes) = point.at_time(clock + track), features_of(point)
                weights = feature_weights(axes, end.tolerance, end.angle)
                legs.append(self._drifting(point, clock, np.array([0.0, track]), np.array([features] * 2), weights))
                clock += track
        return Course(self._placed(self._entry, time), legs, _SPAN, _STIFFNESS)

    def _straight(self, point: Waypoint, clock: float, slowing: float, is_flying: bool) -> CourseLeg:
        """An approach `is_flying`: it is entered at speed. Any other begins at rest against the pose."""
        path = shape_of(point)
        corners = features_along(path)
        way = max(
            float(np.linalg.norm(corners[-1, :3] - corners[0, :3])), 0.1 * float(np.ptp(corners[:, 3:], axis=0).max())
        )
        top = 3.0 if is_flying else 1.875  # times the mean speed
        seconds = max(np.sqrt(6 * way / _STROKE), 1.01 * top * way / (point.rules.speed or np.inf), _SPAN) * slowing
        u = np.linspace(0, 1, 257)
        shares = 1 - (1 - u) ** 3 if is_flying else u**3 * (10 - 15 * u + 6 * u**2)
        targets = Polyline(np.linspace(0, 1, len(corners)), corners).at(shares)
        return self._drifting(
            point, clock, round(seconds, 6) * u, targets, feature_weights(path.axes, path.tolerance, path.angle)
        )

    def _drifting(self, point: Waypoint, clock: float, times: Array, targets: Array, weights: Array) -> CourseLeg:
        """A leg from `clock` [s] on, for `targets` as they stand at time 0."""
        assert point.moving is not None
        targets = targets + np.outer(clock + times, np.append(point.moving, np.zeros(9)))
        return CourseLeg(self._placed(point, clock + times[-1]), times, targets, weights, 1.0, is_paced=False)

    @staticmethod
    def _placed(point: Waypoint, time: float) -> Waypoint:
        """Where `point` is at `time` [s]."""
        return replace(point, position=point.at_time(time).position)

    def _timed(self, course: Course, spline: BSpline) -> Paced:
        """The spline is the motion. Only its limits and collisions are checked here; the whole motion has the rest."""
        task, places = self._context.task, np.unique(np.round(spline.t, 9))
        spline = _without_slip(task.robot, course.legs[-1].waypoint, spline)
        q, v, a = (spline(places, nu=order) for order in range(3))
        legs = [leg.waypoint for leg in course.legs]
        plain = [replace(leg, line=None, moving=None, track=None) for leg in legs]
        part = task_of_part(task, (q[0], v[0], a[0]), plain, (q[-1], v[-1], a[-1]))
        part = replace(part, limits=replace(part.limits, rms_effort=np.full(task.robot.dof, np.inf)))
        wrenches = np.array([leg.rules.wrench or NO_WRENCH for leg in legs])[course.leg_at(places)]
        motion = Motion.from_task(part, np.rint(1e9 * places), q, v, a, wrenches)
        with self._context.run.stage("verifying"):
            return Paced(motion, places, verify_task(part, motion).report)

    def _within_reach(self) -> tuple[Array, float]:
        """Times [s] from which the pose is in reach while it is followed, and about when the arm could be there."""
        task, entry, last = self._context.task, self._entry, (self._entry, *self._legs)[-1]
        span = float(self._course(0.0).junctions[-1])
        first, final = self._in_sphere()
        count = int(np.clip((final - first) * self._speed / _GRID, 2, _MOST_GRID))
        times = np.linspace(first, final, count)
        is_reached, postures = np.ones(count, dtype=bool), []
        for point, later in ((entry, 0.0), (last, span / 2), (last, span)):
            still = point.at_time(0.0)
            targets = np.array([ik_target(point.at_time(time + later)) for time in times.tolist()])
            options: dict[str, Any] = ik_options(task, still) | {
                "position_tolerance": still.tolerance / 2,
                "orientation_tolerance": still.angle / 2,
            }
            with self._context.run.stage("routing"):
                found = self._context.cache.ik.solve_batch(targets, self._start[0], restarts=12, **options)
            is_reached &= found.success
            postures.append(found.positions)
        if not is_reached.any():
            follows = f", for the {span:.3g} s that it is to be followed" * (span > _LEAST_TRACK)
            reason = (
                f"{entry.field} was not found within the arm's reach at any time from {self._clock:.3g} s on{follows}."
            )
            raise PlanningError(reason, Refusal.UNREACHABLE)
        moves = np.abs((postures[0] - self._start[0] + np.pi) % (2 * np.pi) - np.pi)
        needed = least_times(moves[is_reached], *usable_rates(task)).max(axis=1)
        spare = times[is_reached] - self._clock - needed
        return times[is_reached], float(times[is_reached][np.argmax(spare >= min(spare.max(), 0.0))])

    def _in_sphere(self) -> tuple[float, float]:
        """From when until when [s], after the start, the entry is in a ball that holds all that the tip can reach."""
        robot, entry = self._context.task.robot, self._entry
        assert entry.position is not None and entry.moving is not None
        slides = np.where(robot.prismatic, np.maximum(-robot.limits.lower, robot.limits.upper).clip(max=100), 0.0)
        offsets = [*Linkage(robot).placements[:, :3, 3], robot.tip_in_last_joint[:3, 3]]
        radius = np.linalg.norm(offsets, axis=1).sum() + np.abs(robot.mechanism.rates(slides)).sum()
        nearest = -float(entry.position @ entry.moving) / self._speed**2
        half = np.sqrt(max(radius**2 - np.sum((entry.position + nearest * entry.moving) ** 2), 0.0)) / self._speed
        first = float(np.clip(nearest - half, self._clock + TICK, MAX_DURATION))
        return first, float(np.clip(nearest + half, first + TICK, first + _MOST_GRID * min(_GRID / self._speed, 0.1)))

    def _missed(self, until: float, late: _Meeting | None) -> PlanningError:
        field = self._entry.field
        if late is None:
            reason = f"{field} could not be met at any time that was tried, up to {until:.3g} s. At the first: "
            return self._refusals[0]._changed(reason=reason + self._refusals[0].reason, impossible=False)
        latest, arrival = rounded(late.time, np.floor), late.time - late.spare
        reason = (
            f"{field} leaves the arm's reach first: it could have been met until {latest:g} s, "
            f"and the arm gets there at {arrival:.3g} s."
        )
        return PlanningError(reason, Refusal.TOO_FAST, needed=arrival, limit=latest, latest_meeting=latest)


def _without_slip(robot: Robot, point: Waypoint, spline: BSpline) -> BSpline:
    """Ending at the velocity of `point`. The fit weighs only poses, and may leave a ripple there."""
    assert point.moving is not None
    end = spline.t[-1]
    jacobian = robot.jacobian(spline(end))
    turning = (
        0 * jacobian[3:] if point.rotation is None else point.counted[3:, None] * (point.rotation.T @ jacobian[3:])
    )
    rows = np.vstack([jacobian[:3], turning])
    slip = rows @ spline(end, nu=1) - np.append(point.moving, np.zeros(3))
    if (np.linalg.norm(slip.reshape(2, 3), axis=1) <= np.divide(SLIP, 2)).all():
        return spline
    coefficients = spline.c.copy()
    coefficients[-2] += np.linalg.lstsq(rows, slip, rcond=1e-6)[0] * (end - spline.t[-5]) / 3
    return BSpline(spline.t, coefficients, 3)


def _not_before(times: Array, time: float) -> float:
    """`time`, or the next of the rising `times` if it falls in a gap between them or beyond them."""
    later = int(np.searchsorted(times[:-1], time))
    is_in_gap = later == 0 or time > times[-1] or times[later] - times[later - 1] > 1.5 * np.diff(times).min()
    return float(times[later]) if is_in_gap else time
