"""An action's goal as a request to the library, and that one's result as the action's."""

from kinodyn_msgs.action import OptimizeTrajectory
from rclpy.action.server import ServerGoalHandle
from rclpy.task import Future

from kinodyn.execution.jobs import Rank, Request
from kinodyn.execution.server import MotionServer
from kinodyn.motion import Motion
from kinodyn_ros.conversions.goals import goal_keys
from kinodyn_ros.conversions.motion_json import motion_json
from kinodyn_ros.conversions.motions import report_message, trajectory_message
from kinodyn_ros.conversions.obstacles import InRoot
from kinodyn_ros.conversions.outcomes import success
from kinodyn_ros.display.topics import Display, Drawing
from kinodyn_ros.runtime.node import RobotNode


class Answer:
    """To an action's goal with its `handle`, or to a preview without."""

    def __init__(
        self, node: RobotNode, server: MotionServer, display: Display, handle: ServerGoalHandle | None
    ) -> None:
        self._node = node
        self._server = server
        self._display = display
        self._handle = handle
        self._result = OptimizeTrajectory.Result()
        self._shown: Future | None = None

    async def result(self, goal: OptimizeTrajectory.Goal, in_root: InRoot) -> OptimizeTrajectory.Result:
        """Every failure becomes the `outcome`."""
        rank = Rank.EXECUTE if goal.execute else Rank.PLAN
        request = Request(
            read_keys=lambda: goal_keys(goal, in_root),
            rank=rank if self._handle else Rank.PREVIEW,
            cancelled=lambda: bool(self._handle and self._handle.is_cancel_requested),
            tell=self._tell,
            show=self._begin_showing,
        )
        answer = await self._server.answer(request)
        if self._shown:
            await self._shown
        error = answer.error or (self._shown.result() if self._shown else None)
        self._result.sent = answer.sent
        self._result.outcome = self._node.explain(error) if error else success(answer.message)
        return self._result

    def _tell(self, stage: str, **fields: float) -> None:
        if self._handle:
            self._handle.publish_feedback(OptimizeTrajectory.Feedback(stage=stage, **fields))

    def _begin_showing(self, motion: Motion) -> Future:
        assert self._node.executor
        earlier = self._shown
        shown = self._shown = Future()

        async def show() -> None:
            if earlier:
                await earlier
            shown.set_result(await self._show(motion))
            self._node.waiter.wake()

        self._node.executor.create_task(show)
        return shown

    async def _show(self, motion: Motion) -> Exception | None:
        """Put the motion in the result and, if it is verified, on the topics. An error must not end the node."""
        try:
            self._result, drawing = await self._server.workers.compute(lambda: self._converted(motion))
            if drawing:
                self._display.show_plan(drawing, self._result)
        except Exception as error:
            return error
        return None

    def _converted(self, motion: Motion) -> tuple[OptimizeTrajectory.Result, Drawing | None]:
        result = OptimizeTrajectory.Result(
            trajectory=trajectory_message(self._node.robot, motion, self._node.settings["effort_feedforward"]),
            report=report_message(motion),
            motion_json=motion_json(motion),
        )
        return result, self._display.drawing(motion) if motion.report.verified else None
