"""What a controller has been told to follow, and where in it the controller is. Times are in whole nanoseconds."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np
from control_msgs.action import FollowJointTrajectory
from trajectory_msgs.msg import JointTrajectory

from kinodyn.model import Robot
from kinodyn.motion import Motion, State
from kinodyn_ros.conversions.motions import nanoseconds_of, point_times, trajectory_points

_TICK = 10**6  # two points nearer than this would make a wild quintic
_SEAM = 1e-9  # the most that a position, velocity or acceleration may jump by where two motions meet
_SAME_PLACE = 1e-3  # [rad or m]


class _Part(NamedTuple):
    begin: int
    motion: Motion


class Timeline:
    """Verified motions, each of which takes over from the one before in the very state that that one is in."""

    def __init__(self, motion: Motion, begin: int = 0, earlier: tuple[_Part, ...] = ()) -> None:
        self.last = motion
        self.end = begin + point_times(motion)[-1]
        self._parts = (*earlier, _Part(begin, motion))

    def at(self, time: int) -> tuple[Motion, float]:
        """The motion that is followed at `time`, and the time [s] on it."""
        begin, motion = self._part(time)
        return motion, (time - begin) / 1e9

    def state(self, time: int) -> State:
        motion, seconds = self.at(time)
        return motion.sample(seconds)

    def share_done(self, time: int) -> float:
        """Of the last motion."""
        return min(max((time - self._parts[-1].begin) / 1e9 / self.last.duration, 0.0), 1.0)

    def seam_near(self, time: int) -> int:
        """A time within a millisecond of `time` at which another motion can take over."""
        point = self._point_before(time)
        return point if time - point < _TICK else time

    def spliced(self, seam: int, motion: Motion, now: int) -> "Timeline | None":
        """This timeline from `now` up to `seam`, and then `motion`. None unless that starts in the state there."""
        if np.abs(np.subtract(self.state(seam), motion.sample(0.0))).max() > _SEAM:
            return None
        first = self._part(min(now, seam)).begin
        return Timeline(motion, seam, tuple(part for part in self._parts if first <= part.begin < seam))

    def trajectory(self, robot: Robot, feedforward: str, since: int = 0) -> JointTrajectory:
        """The points from the last one at or before `since`.

        A piece of a quintic is the quintic through its own ends, so a motion that is cut short keeps its curve.
        """
        first = self._point_before(since)
        ends = [*(part.begin for part in self._parts[1:]), self.end + 1]
        points = [
            point
            for (begin, motion), end in zip(self._parts, ends, strict=True)
            for point in trajectory_points(robot, motion, feedforward, begin, range(first, end))
        ]
        return JointTrajectory(joint_names=robot.joint_names, points=points)

    def _part(self, time: int) -> _Part:
        return next((part for part in reversed(self._parts) if part.begin <= time), self._parts[0])

    def _point_before(self, time: int) -> int:
        begin, motion = self._part(time)
        times = point_times(motion)
        return begin + times[max(bisect_right(times, time - begin) - 1, 0)]


class Pace:
    """Where a controller is on a timeline, by its feedback. Its clock need not agree with the node's.

    `steady` says that the last two messages had it on the timeline and running at full speed. Only then can a
    trajectory that is stamped with `origin` take over without a jump.
    """

    def __init__(self, robot: Robot, sent: int) -> None:
        self._robot = robot
        self.steady = False
        self.origin = 0
        """The timeline's time 0 on the controller's clock."""
        self.passed = 0
        """A time on the timeline that the controller has certainly reached."""
        self._began = sent  # time 0 on the node's clock

    def take(self, feedback: FollowJointTrajectory.Feedback, timeline: Timeline, now: int) -> None:
        time = nanoseconds_of(feedback.desired.time_from_start)
        if not self._is_on(timeline, time, feedback):
            self.steady = False
            return
        origin = nanoseconds_of(feedback.header.stamp) - time
        self.steady = origin > 0 and abs(origin - self.origin) < _TICK
        # The message that was least delayed tells the time best.
        self._began = min(self._began, now - time) if self.steady else now - time
        self.origin, self.passed = origin, time

    def time(self, now: int) -> int:
        """The time on the timeline when the node's clock reads `now`."""
        return max(now - self._began, self.passed)

    def _is_on(self, timeline: Timeline, time: int, feedback: FollowJointTrajectory.Feedback) -> bool:
        desired = dict(zip(feedback.joint_names, feedback.desired.positions, strict=False))
        positions = np.array([desired.get(name, np.nan) for name in self._robot.joint_names])
        return bool(np.abs(self._robot.short_way(positions - timeline.state(time).positions)).max() < _SAME_PLACE)
