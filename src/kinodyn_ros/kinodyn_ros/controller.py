"""Handing a motion to a joint_trajectory_controller, and only when that is safe."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from kinodyn_msgs.msg import Outcome
from rclpy.action import ActionClient
from rclpy.task import Future
from trajectory_msgs.msg import JointTrajectory

from kinodyn.arrays import Array
from kinodyn.motion import Motion
from kinodyn_ros.joints import JointStates
from kinodyn_ros.node import RobotNode
from kinodyn_ros.outcomes import Failure, NotYet

_Result = FollowJointTrajectory.Result
_CODES = {
    _Result.PATH_TOLERANCE_VIOLATED: Outcome.PATH_TOLERANCE_VIOLATED,
    _Result.GOAL_TOLERANCE_VIOLATED: Outcome.GOAL_TOLERANCE_VIOLATED,
}


class Controller:
    """A FollowJointTrajectory server, real or simulated. What goes wrong is raised as a `Failure`."""

    def __init__(self, node: RobotNode, states: JointStates) -> None:
        self._node, self._states = node, states
        name = node.text(
            "controller", "torque_replay_simulator", "The controller whose follow_joint_trajectory action is called."
        )
        self._timeout = node.number(
            "controller_timeout", 3.0, (0.01, 600.0), "How long the controller may be absent or silent [s]."
        )
        self._start_tolerance = node.number(
            "start_tolerance", 0.005, (0.0, 0.1), "How far from a motion's start the arm may be [rad or m]."
        )
        self._speed_tolerance = node.number(
            "start_velocity_tolerance", 0.05, (0.0, 1.0), "The same for its velocity [rad/s or m/s]."
        )
        self._goal_tolerance = node.number(
            "goal_tolerance", 0.01, (0.0, 1.0), "How near the end the arm must come for a success [rad or m]."
        )
        action = f"{name}/follow_joint_trajectory"
        self._name = node.valid_name(action, "controller")
        self._client = ActionClient(node, FollowJointTrajectory, action)
        self._heard = 0.0

    async def check(self, motion: Motion) -> None:
        """Return only if `motion` may be sent now: it is verified, ends at rest and starts where the arm is."""
        if not motion.report.verified:
            raise Failure(Outcome.NOT_VERIFIED, "The motion is not verified, so nothing was sent.")
        if motion.velocities[-1].any() or motion.accelerations[-1].any():
            message = "The motion does not end with zero velocity and acceleration, so nothing was sent."
            raise Failure(Outcome.NOT_EXECUTABLE, message)
        if not await self._node.waiter.until(self._client.server_is_ready, self._timeout):
            raise Failure(Outcome.NO_CONTROLLER, f"No controller serves {self._name}, so nothing was sent.")
        positions, velocities = await self._states.next(lambda: (self._states.positions(), self._states.velocities()))
        for kind, error, tolerance in (
            ("position", positions - motion.positions[0], self._start_tolerance),
            ("velocity", velocities - motion.velocities[0], self._speed_tolerance),
        ):
            if miss := self._miss(kind, error, tolerance, "the motion's start"):
                raise Failure(Outcome.NOT_AT_START, f"{miss.pop('text')}, so nothing was sent.", **miss)

    async def run(
        self, trajectory: JointTrajectory, motion: Motion, cancelled: Callable[[], bool], tell: Callable[[float], None]
    ) -> None:
        """Send `trajectory`, and return once the arm is at the end of `motion`. `tell` gets the share that is done."""
        began, self._heard = self._node.now(), time.monotonic()

        def on_feedback(_: object) -> None:
            self._heard = time.monotonic()
            tell(min(1.0, (self._node.now() - began) / motion.duration))

        def overdue() -> bool:
            # A controller may run slowly, as under a teach pendant's speed slider, for as long as it gives feedback.
            late = self._node.now() - began > motion.duration + self._timeout
            return (late and time.monotonic() - self._heard > self._timeout) or not self._client.server_is_ready()

        answer = self._client.send_goal_async(FollowJointTrajectory.Goal(trajectory=trajectory), on_feedback)
        if not await self._wait(answer, lambda: False, self._timeout):
            answer.add_done_callback(lambda late: late.result().cancel_goal_async())
            raise Failure(Outcome.CONTROLLER_LOST, f"{self._name} did not answer within {self._timeout:g} s.")
        handle = answer.result()
        if not handle.accepted:
            raise Failure(Outcome.CONTROLLER_REJECTED, f"{self._name} rejected the trajectory. Its log says why.")
        ending = handle.get_result_async()
        if not await self._wait(ending, lambda: cancelled() or overdue()):
            handle.cancel_goal_async()
            if not await self._wait(ending, overdue):
                message = f"{self._name} has gone or fallen silent. The arm may still be moving."
                raise Failure(Outcome.CONTROLLER_LOST, message)
        self._judge(ending.result().status, ending.result().result, cancelled())
        await self._states.next(lambda: self._require_arrival(motion))

    async def _wait(self, future: Future, give_up: Callable[[], bool], timeout: float = np.inf) -> bool:
        future.add_done_callback(self._node.waiter.wake)
        await self._node.waiter.until(lambda: future.done() or give_up(), timeout)
        return future.done()

    def _judge(self, status: int, result: FollowJointTrajectory.Result, cancelled: bool) -> None:
        # A cancelled goal carries the error code of success too, so the status decides.
        if status == GoalStatus.STATUS_SUCCEEDED and result.error_code == _Result.SUCCESSFUL:
            return
        if status == GoalStatus.STATUS_CANCELED and cancelled:
            raise Failure(Outcome.CANCELLED, "Cancelled while moving. The controller holds the arm where it was.")
        code = _CODES.get(result.error_code, Outcome.CONTROLLER_ABORTED)
        raise Failure(code, f"The controller did not finish the motion: {result.error_string or 'it gave no reason.'}")

    def _require_arrival(self, motion: Motion) -> None:
        """A controller without tolerances reports success wherever the arm is."""
        error = self._node.robot.short_way(self._states.positions() - motion.positions[-1])
        if miss := self._miss("position", error, self._goal_tolerance, "the target"):
            raise NotYet(Outcome.GOAL_TOLERANCE_VIOLATED, f"The controller is done, but {miss.pop('text')}.", **miss)

    def _miss(self, kind: str, error: Array, tolerance: float, place: str) -> dict[str, Any]:
        """The worst joint's details and a `text` about them, or nothing if all are within `tolerance`."""
        worst = int(np.argmax(np.abs(error)))
        size, joint, unit = abs(error[worst]), self._node.robot.joint_names[worst], self._node.robot.unit(worst, kind)
        if size <= tolerance:
            return {}
        text = f"{joint} is {size:.4g} {unit} from {place}, where {tolerance:g} {unit} is allowed"
        return {"text": text, "joint": joint, "needed": size, "limit": tolerance}
