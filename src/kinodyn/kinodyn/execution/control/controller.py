"""A trajectory controller as execution sees it: it follows one timeline, and tells how that ended."""

from collections import deque
from collections.abc import Callable

from kinodyn.execution.control.locating import locate
from kinodyn.execution.control.splicing import Arrival, Delay, Splice, splice_at
from kinodyn.execution.control.timeline import MILLISECOND, Timeline
from kinodyn.execution.control.timetable import Timetable
from kinodyn.execution.control.tracking import Handover, Tracker
from kinodyn.execution.failures import Code, ExecutionError, Unavailable
from kinodyn.execution.options import ExecutionOptions
from kinodyn.execution.ports import Arm, ControllerLink, ControllerState, Host, SentTrajectory
from kinodyn.execution.process.departure import Departure
from kinodyn.model import Robot
from kinodyn.motion import Motion

_SLOWEST = 0.01  # of the speed scaling. Below it the arm all but stands, and a splice would take for ever
_SMOOTH = 0.01  # a lead-in's roughness that is not worth waiting for a better moment
_ROUGHEST = 0.1
_LAST_CHANCE = 25 * MILLISECOND  # before it is too late for a seam
_QUIET = 100 * MILLISECOND  # without a state, after which the arm's own progress is looked at
_NEAR_PATH = 0.1  # [rad or m] a measured arm that is further off shows no progress
_ANSWER_SLACK = 10 * MILLISECOND  # by which a controller may begin a trajectory after it has accepted it
_CLOCK_ERROR = 20 * MILLISECOND  # a smaller one cannot be told from the time that a state takes to arrive
_CLOCK_READINGS = 5


class Controller:
    """What goes wrong is raised as an `ExecutionError`. `tracker` is that of the last `start`."""

    tracker: Tracker

    def __init__(self, robot: Robot, host: Host, link: ControllerLink, arm: Arm, options: ExecutionOptions) -> None:
        self._robot = robot
        self._host = host
        self._link = link
        self._arm = arm
        self._options = options
        self._delay = Delay()
        self._running: SentTrajectory | None = None
        self._unread: list[ControllerState] | None = None
        self._held = False
        self._goals = 0
        self._told_before = False
        self._answer_tells: bool | None = None  # whether it accepts a trajectory only as it begins it
        self._reached = 0  # by the arm, on the timeline
        # On the host's clock:
        self._sent = 0
        self._due = 0  # for a run with a definite start
        self._accepted = 0
        self._heard: int | None = None
        self._looked = 0
        self._moved = 0

    @property
    def timeline(self) -> Timeline:
        return self.tracker.timeline

    @property
    def busy(self) -> bool:
        """It has a trajectory whose end `conclude` has not yet judged."""
        return self._running is not None

    @property
    def ended(self) -> bool:
        return not self._running or self._running.ending is not None or self._silent() or not self._link.ready()

    @property
    def steerable(self) -> bool:
        """It follows the timeline at a known pace, so that a motion can be spliced in."""
        return not self.ended and not self._held and self.tracker.steady and self.tracker.pace.rate >= _SLOWEST

    @property
    def awaits_start(self) -> bool:
        """Its trajectory has a definite start, before which a cancel would still arrive."""
        return self._host.nanoseconds() + self.start_delay + _LAST_CHANCE < self._due

    @property
    def at_end(self) -> bool:
        """Its reference has reached the end, though the arm may still be settling."""
        return self.tracker.time >= self.timeline.end

    @property
    def paused(self) -> bool:
        """The speed slider is at or near 0."""
        return self.tracker.steady and self.tracker.pace.rate < _SLOWEST

    @property
    def unheard_for(self) -> int:
        """How long it has had the trajectory without telling its reference; 0 once it has, in this run or the last."""
        if self.tracker.stamp or self._told_before:
            return 0
        return abs(self._host.nanoseconds() - max(self._accepted, self._due))

    @property
    def delay(self) -> int:
        """The longest that has been measured of late."""
        return self._delay.longest

    @property
    def start_delay(self) -> int:
        """`delay`, or how long the last `start` took to be accepted if that was longer."""
        return max(self.delay, self._accepted - self._sent)

    @property
    def progress(self) -> float:
        """The share of the last motion that is done."""
        return self.timeline.share_done(max(self.tracker.time, self._reached))

    @property
    def on_time_until(self) -> int:
        """How far on the timeline a run with a definite start has been seen to keep it. -1 after any fault."""
        timetable = self.tracker.timetable
        return timetable.kept_until if timetable and not self.tracker.fault else -1

    def has_arm_between(self, low: int, high: int) -> bool:
        """The measured arm is within the goal tolerance of this stretch of the timeline, and the run has no fault."""
        try:
            positions = self._arm.positions()
        except Unavailable:
            return False
        distance = locate(self._robot, self.timeline, positions, [self.on_time_until], low, high).distance
        return distance <= self._options.goal_tolerance and not (self.tracker.fault or self.ended)

    def arrival(self) -> Arrival:
        """Of a trajectory that is sent now, while it is `steerable`."""
        tracker = self.tracker
        if self._answer_tells is None:
            answer = self._accepted - self._sent
            delay = answer if tracker.began is None or self._due else tracker.began - tracker.clock(self._sent)
            self._answer_tells = delay <= answer + _ANSWER_SLACK
            self._delay.take(delay)
        stamp = tracker.clock(self._host.nanoseconds()) + self._delay.usual
        spread = self._delay.longest - self._delay.usual
        return Arrival(stamp, tracker.time_at(stamp), spread, tracker.pace.rate, tracker.period)

    async def require(self) -> None:
        """Wait for the controller to be there."""
        if not await self._host.waiter.until(self._link.ready, self._options.controller_timeout):
            raise ExecutionError(Code.NO_CONTROLLER, f"No controller serves {self._link.name}, so nothing was sent.")

    async def require_punctual(self, give_up: Callable[[], bool]) -> None:
        """Before a run with a definite start: its state shows the host's clock, and full speed."""
        states: deque[ControllerState] = deque(maxlen=_CLOCK_READINGS)

        def hindrance() -> str:
            if len(states) < _CLOCK_READINGS:
                return "publishes no controller_state to show that it is on time"
            behind = min(state.received - state.stamp for state in states)
            if abs(behind) > _CLOCK_ERROR:
                return f"has a clock that is {abs(behind) / 1e9:.4g} s {'behind' if behind > 0 else 'ahead'}"
            return ""

        self._link.listen(states.append)
        try:
            await self._host.waiter.until(lambda: not hindrance() or give_up(), self._options.controller_timeout)
        finally:
            self._link.listen(None)
        cause = hindrance()
        if not cause and states[-1].speed_scaling not in (0, 1):
            cause = f"runs at {states[-1].speed_scaling:.0%} of the planned speed"
        if cause and not give_up():
            message = f"A moving part does not wait, and {self._link.name} {cause}, so nothing was sent."
            raise ExecutionError(Code.NOT_EXECUTABLE, message)

    async def start(self, timeline: Timeline, departure: Departure | None = None) -> None:
        """Have `timeline` followed from rest: at once, or at its `departure`."""
        timetable = Timetable(self._robot, timeline, departure.start, departure.slack) if departure else None
        self._due = departure.start if departure else 0
        self._sent = self._host.nanoseconds()
        self._told_before = bool(self._goals and self.tracker.stamp)
        self.tracker = Tracker(self._robot, timeline, self._sent, timetable)
        self._goals = 0
        self._held = False
        self._answer_tells = None
        self._heard = None
        self._reached = 0
        self._moved = self._looked = self._sent
        self._link.listen(self._take)
        if not await self._send(timeline, Splice(self._due, 0, 0, 0.0)):
            self._release()
            message = f"{self._link.name} rejected the trajectory. Its log says why."
            raise ExecutionError(Code.CONTROLLER_REJECTED, message)
        self._accepted = self._host.nanoseconds()
        if timetable:
            timetable.arrived(self._accepted)

    async def await_moment(self, seam: int, motion: Motion, give_up: Callable[[], bool] = lambda: False) -> None:
        """Wait, while there is time, until the lead-in to a splice would be the running curve itself."""

        def now_or_never() -> bool:
            found = self._splice(seam, motion)
            if found is None or found[1].roughness <= _SMOOTH or give_up():
                return True
            arrival = self.arrival()
            return arrival.earliest_seam + arrival.rate * _LAST_CHANCE > seam

        await self._host.waiter.until(now_or_never)

    async def splice(self, seam: int, motion: Motion) -> bool:
        """Have `motion` take over at `seam`. False, with nothing changed, if that is too late or it would not fit."""
        found = self._splice(seam, motion)
        if found is None or found[1].roughness > _ROUGHEST:
            return False
        timeline, splice = found
        tracker = self.tracker
        goal = self._goals
        expected = self.arrival().time
        sent = self._host.nanoseconds()
        self._unread = []  # until the answer, it is not known which timeline they are to be held against
        try:
            accepted = await self._send(timeline, splice)
            answered = self._host.nanoseconds()
            if accepted:
                tracker.hand_over(Handover(goal, tracker.timeline, timeline, splice.first, seam, timeline.end))
                if self._answer_tells:
                    tracker.take_answer(expected, answered)
            elif answered - sent > self._delay.longest:  # it may have been rejected for coming too late
                self._delay.take(answered - sent)
            return accepted
        finally:
            unread = self._unread
            self._unread = None
            for state in unread:
                tracker.take(state)

    def hold(self) -> None:
        """Cancel the trajectory, at which the controller stops the arm in its own way."""
        if self._running and not self._held:
            self._held = True
            self._running.cancel()

    def conclude(self) -> bool:
        """Once it has `ended`: whether it finished the timeline, as opposed to being held. Raises if it failed."""
        ending = self._running.ending if self._running else None
        if ending is None:
            self.hold()
        self._release()
        if ending is None:
            message = f"{self._link.name} has gone or fallen silent. The arm may be moving."
            raise ExecutionError(Code.CONTROLLER_LOST, message)
        if not ending.code:
            return True
        if ending.code == Code.CANCELLED and self._held:
            return False
        code = Code.CONTROLLER_ABORTED if ending.code == Code.CANCELLED else ending.code
        raise ExecutionError(code, f"The controller did not finish the motion: {ending.reason or 'it gave no reason.'}")

    def _splice(self, seam: int, motion: Motion) -> tuple[Timeline, Splice] | None:
        timeline = self.timeline.spliced(seam, motion, self.tracker.time)
        if timeline is None or not self.steerable:
            return None
        splice = splice_at(timeline, seam, self.arrival())
        return None if splice is None else (timeline, splice)

    async def _send(self, timeline: Timeline, splice: Splice) -> bool:
        points = timeline.points(self._robot, self._options.effort_feedforward, splice.first, splice.origin)
        self._goals += 1
        try:
            sent = await self._link.send(points, splice.stamp, self._goals - 1)
        except ExecutionError:
            self.hold()
            self._release()
            raise
        self._running = sent or self._running
        return sent is not None

    def _release(self) -> None:
        self._running = None
        self._link.listen(None)

    def _take(self, state: ControllerState) -> None:
        if state.goal is not None or not state.holding:  # a controller that has forgotten the goal holds, and says so
            self._heard = state.received
        if self._unread is not None:
            self._unread.append(state)
        elif not self._held:
            self.tracker.take(state)

    def _silent(self) -> bool:
        """A controller may run slowly for as long as it reports, or the arm gets on along the path."""
        now = self._host.nanoseconds()
        if (self._heard is None or abs(now - self._heard) > _QUIET) and abs(now - self._looked) > _QUIET / 2:
            self._look_at_arm(now)
        # One that has never reported is also waited for until the motion should have ended.
        quiet = now - max(self._sent, self._due) - self.timeline.end if self._heard is None else abs(now - self._heard)
        return min(quiet, abs(now - self._moved)) > 1e9 * self._options.controller_timeout

    def _look_at_arm(self, now: int) -> None:
        self._looked = now
        try:
            positions = self._arm.positions()
        except Unavailable:
            return
        low = max(self._reached, self.tracker.time)
        high = low + 2 * abs(now - self._moved)
        time, distance = locate(self._robot, self.timeline, positions, [low], low, high)
        if time > low + MILLISECOND and distance < _NEAR_PATH:
            self._reached = time
            self._moved = now
