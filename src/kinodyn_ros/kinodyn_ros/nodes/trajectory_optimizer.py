"""The node that plans a motion for an action goal and, if asked, has a controller run it."""

import sys
from dataclasses import fields

from geometry_msgs.msg import PointStamped, PoseStamped
from kinodyn_msgs.action import OptimizeTrajectory
from kinodyn_msgs.msg import Outcome, PoseTarget, Waypoint
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle

from kinodyn.execution.options import ExecutionOptions
from kinodyn.execution.server import MotionServer
from kinodyn_ros.display.topics import Display
from kinodyn_ros.execution.answer import Answer
from kinodyn_ros.execution.link import ActionLink
from kinodyn_ros.execution.scene_service import SceneService
from kinodyn_ros.nodes import parameters
from kinodyn_ros.runtime.frames import Frames
from kinodyn_ros.runtime.joint_states import JointStates
from kinodyn_ros.runtime.node import RESULT_TIMEOUT, RobotNode, run

# [s] NumPy gives up the GIL at every turn, and a stop would wait Python's usual 5 ms each time to get it back.
_SWITCH_INTERVAL = 1e-4


class TrajectoryOptimizer(RobotNode):
    """Every goal is accepted, since a rejection cannot carry a reason."""

    def __init__(self) -> None:
        super().__init__("trajectory_optimizer", parameters.TRAJECTORY_OPTIMIZER)
        states = JointStates(self)
        options = ExecutionOptions(**{field.name: self.settings[field.name] for field in fields(ExecutionOptions)})
        self._frames = Frames(self, self.root_frame)
        self._display = Display(self, states)
        self._motions = MotionServer(
            self.robot, self, states, ActionLink(self), options, lambda: self.settings["speed_scale"]
        )
        self._scene = SceneService(self, self._motions, self._frames.in_root, self._display)
        self._unanswered = 0
        self.create_subscription(PoseStamped, "target_pose", self._begin_preview, 1)
        self.create_subscription(PointStamped, "clicked_point", self._begin_preview, 1)
        self._server = ActionServer(
            self,
            OptimizeTrajectory,
            "optimize_trajectory",
            self._answer,
            cancel_callback=self._accept_cancel,
            result_timeout=RESULT_TIMEOUT,
        )

    def wind_down(self) -> bool:
        return self._motions.wind_down() and not self._unanswered

    def stop(self) -> None:
        self._motions.workers.close()

    def _accept_cancel(self, _: ServerGoalHandle) -> CancelResponse:
        self.waiter.wake()
        return CancelResponse.ACCEPT

    async def _answer(self, handle: ServerGoalHandle) -> OptimizeTrajectory.Result:
        result = await self._result(handle.request, handle)
        if result.outcome.code == Outcome.SUCCESS:
            handle.succeed()
        elif result.outcome.code == Outcome.CANCELLED and handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return result

    def _begin_preview(self, message: PoseStamped | PointStamped) -> None:
        assert self.executor
        self.executor.create_task(self._preview, message)

    async def _preview(self, message: PoseStamped | PointStamped) -> None:
        target = PoseTarget(header=message.header)
        if isinstance(message, PoseStamped):
            target.position, target.orientation = message.pose.position, [message.pose.orientation]
        else:
            target.position = message.point
        result = await self._result(OptimizeTrajectory.Goal(target=Waypoint(pose=[target])), None)
        if result.outcome.code not in (Outcome.SUCCESS, Outcome.PREEMPTED):
            self._display.show_refusal(result.outcome.message)

    async def _result(
        self, goal: OptimizeTrajectory.Goal, handle: ServerGoalHandle | None
    ) -> OptimizeTrajectory.Result:
        self._unanswered += 1
        result = await Answer(self, self._motions, self._display, handle).result(goal, self._frames.in_root)
        self._unanswered -= 1
        self.get_logger().info(f"{result.outcome.code}: {result.outcome.message}")
        return result


def main() -> None:
    sys.setswitchinterval(_SWITCH_INTERVAL)
    run(TrajectoryOptimizer)
