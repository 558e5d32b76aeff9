"""A joint_trajectory_controller as the optimiser sees it: it follows one timeline, and tells how that ended."""

import math

from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from kinodyn_msgs.msg import Outcome
from rclpy.action import ActionClient
from rclpy.action.client import ClientGoalHandle
from rclpy.task import Future
from trajectory_msgs.msg import JointTrajectory

from kinodyn.motion import Motion
from kinodyn_ros.conversions.motions import time_message
from kinodyn_ros.conversions.outcomes import Failure
from kinodyn_ros.execution.timeline import Pace, Timeline
from kinodyn_ros.runtime.node import RobotNode

_Result = FollowJointTrajectory.Result
_CODES = {
    _Result.PATH_TOLERANCE_VIOLATED: Outcome.PATH_TOLERANCE_VIOLATED,
    _Result.GOAL_TOLERANCE_VIOLATED: Outcome.GOAL_TOLERANCE_VIOLATED,
}
DELIVERY = 30 * 10**6  # [ns] that a trajectory is given to reach the controller


class Controller:
    """A FollowJointTrajectory server, real or simulated. What goes wrong is raised as a `Failure`.

    `timeline` and `pace` are those of the last `start`. Times are in nanoseconds.
    """

    timeline: Timeline
    pace: Pace

    def __init__(self, node: RobotNode, feedforward: str) -> None:
        self._node, self._feedforward = node, feedforward
        name = node.settings["controller"]
        self._timeout = node.settings["controller_timeout"]
        action = f"{name}/follow_joint_trajectory"
        self._name = node.valid_name(action, "controller")
        self._client = ActionClient(node, FollowJointTrajectory, action)
        self._handle: ClientGoalHandle | None = None
        self._ending = Future()
        self._heard: float | None = None
        self._held = False

    @property
    def busy(self) -> bool:
        """It has a trajectory whose end `conclude` has not yet judged."""
        return self._handle is not None

    @property
    def ended(self) -> bool:
        return not self.busy or self._ending.done() or self._silent() or not self._client.server_is_ready()

    @property
    def steerable(self) -> bool:
        """It follows the timeline in step, so that a motion can be spliced in."""
        return not self.ended and not self._held and self.pace.steady

    @property
    def time(self) -> int:
        """Where on the timeline it is now."""
        return self.pace.time(self._node.nanoseconds())

    async def require(self) -> None:
        if not await self._node.waiter.until(self._client.server_is_ready, self._timeout):
            raise Failure(Outcome.NO_CONTROLLER, f"No controller serves {self._name}, so nothing was sent.")

    async def start(self, motion: Motion) -> None:
        """Have `motion` followed at once. Its stamp is 0, so that the two machines' clocks need not agree."""
        self.timeline, self.pace = Timeline(motion), Pace(self._node.robot, self._node.nanoseconds())
        self._heard, self._held = None, False
        if not await self._send(self.timeline.trajectory(self._node.robot, self._feedforward)):
            raise Failure(Outcome.CONTROLLER_REJECTED, f"{self._name} rejected the trajectory. Its log says why.")

    async def splice(self, seam: int, motion: Motion) -> bool:
        """Have `motion` take over at `seam`. False, with nothing changed, if that is too late or it would not fit.

        A controller drops its trajectory for a new one at once, so the new one repeats the old up to the seam.
        """
        if not (timeline := self.timeline.spliced(seam, motion, self.pace.passed)):
            return False
        trajectory = timeline.trajectory(self._node.robot, self._feedforward, self.pace.passed)
        trajectory.header.stamp = time_message(self.pace.origin)
        if not self.steerable or self.time + DELIVERY > seam or not await self._send(trajectory):
            return False
        self.timeline = timeline
        return True

    def hold(self) -> None:
        """Cancel the trajectory, at which the controller stops the arm in its own way."""
        if self._handle and not self._held:
            self._held = True
            self._handle.cancel_goal_async()

    def conclude(self) -> bool:
        """Once it has `ended`: whether it finished the timeline, as opposed to being held. Raises if it failed."""
        if not self._ending.done():
            self.hold()
        self._handle = None
        if not self._ending.done():
            raise Failure(Outcome.CONTROLLER_LOST, f"{self._name} has gone or fallen silent. The arm may be moving.")
        status, result = self._ending.result().status, self._ending.result().result
        # A cancelled goal carries the error code of success too, so the status decides.
        if status == GoalStatus.STATUS_SUCCEEDED and result.error_code == _Result.SUCCESSFUL:
            return True
        if status == GoalStatus.STATUS_CANCELED and self._held:
            return False
        code = _CODES.get(result.error_code, Outcome.CONTROLLER_ABORTED)
        raise Failure(code, f"The controller did not finish the motion: {result.error_string or 'it gave no reason.'}")

    async def _send(self, trajectory: JointTrajectory) -> bool:
        """Whether the controller accepts `trajectory`."""
        pace = self.pace

        def on_feedback(message: FollowJointTrajectory.Impl.FeedbackMessage) -> None:
            if pace is self.pace:
                self._heard = self._node.now()
                pace.take(message.feedback, self.timeline, self._node.nanoseconds())

        answer = self._client.send_goal_async(FollowJointTrajectory.Goal(trajectory=trajectory), on_feedback)
        if not await self._node.waiter.done(answer, timeout=self._timeout):
            answer.add_done_callback(lambda late: late.result().cancel_goal_async())
            self.hold()
            self._handle = None
            raise Failure(Outcome.CONTROLLER_LOST, f"{self._name} did not answer within {self._timeout:g} s.")
        if answer.result().accepted:
            self._handle = answer.result()
            self._ending = answer.result().get_result_async()
            self._ending.add_done_callback(self._node.waiter.wake)
        return answer.result().accepted

    def _silent(self) -> bool:
        # A controller may run slowly, as under a teach pendant's speed slider, for as long as it gives feedback.
        # One that has given none is waited for until the motion should have ended.
        quiet = (
            (self.time - self.timeline.end) / 1e9 if self._heard is None else math.fabs(self._node.now() - self._heard)
        )
        return quiet > self._timeout
