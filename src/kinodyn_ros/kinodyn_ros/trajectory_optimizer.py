"""The node that plans a motion for an action goal and, if asked, has a controller run it."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from kinodyn_msgs.action import OptimizeTrajectory
from kinodyn_msgs.msg import Outcome
from kinodyn_msgs.srv import SetScene
from nav_msgs.msg import Path
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from kinodyn.motion import Goal, Motion
from kinodyn.planning import Planner, Progress
from kinodyn_ros.controller import Controller
from kinodyn_ros.frames import Frames
from kinodyn_ros.goals import goal_keys
from kinodyn_ros.joints import JointStates
from kinodyn_ros.markers import plan_markers
from kinodyn_ros.motions import FEEDFORWARDS, path_message, report_message, trajectory_message
from kinodyn_ros.node import LATCHED, RESULT_TIMEOUT, RobotNode, run
from kinodyn_ros.outcomes import Failure, success
from kinodyn_ros.scene import Scene

_FEEDBACK_PERIOD = 0.05


class TrajectoryOptimizer(RobotNode):
    """Serves one goal at a time. Every goal is accepted, since a rejection cannot carry a reason."""

    def __init__(self) -> None:
        super().__init__("trajectory_optimizer")
        self._feedforward = self.text(
            "effort_feedforward", "none", "What the trajectory's effort field holds.", FEEDFORWARDS
        )
        self._states = JointStates(self)
        self._frames = Frames(self, self.root_frame)
        self._controller = Controller(self, self._states)
        self._scene = Scene(self._frames.in_root)
        if scene := self.text("scene", "", "The path of a file with the standing scene."):
            self._scene.change(SetScene.Request(file=scene))
        self._planner = Planner(self.robot)
        self._worker = ThreadPoolExecutor(1, "planner")
        self._cancel = threading.Event()
        self._busy = False
        self._told = ("", 0.0)
        self._trajectories = self.create_publisher(JointTrajectory, "planned_trajectory", LATCHED)
        self._paths = self.create_publisher(Path, "planned_path", LATCHED)
        self._markers = self.create_publisher(MarkerArray, "markers", LATCHED)
        self.serve(SetScene, "set_scene", self._scene.change)
        self._server = ActionServer(
            self,
            OptimizeTrajectory,
            "optimize_trajectory",
            self._answer,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=RESULT_TIMEOUT,
        )

    def stop(self) -> None:
        self._cancel.set()
        self._worker.shutdown()

    async def _answer(self, handle: ServerGoalHandle) -> OptimizeTrajectory.Result:
        result = OptimizeTrajectory.Result()
        try:
            if self._busy:
                raise Failure(Outcome.BUSY, "Another goal is being planned or run. Wait for it, or cancel it.")
            self._busy = True
            try:
                result.outcome = await self._work(handle, result)
            finally:
                self._busy = False
        except Exception as error:
            result.outcome = self.explain(error)
        self.get_logger().info(f"{result.outcome.code}: {result.outcome.message}")
        if result.outcome.code == Outcome.SUCCESS:
            handle.succeed()
        elif result.outcome.code == Outcome.CANCELLED and handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return result

    async def _work(self, handle: ServerGoalHandle, result: OptimizeTrajectory.Result) -> Outcome:
        """Fill `result` as far as the goal gets."""
        goal = await self.waiter.retry(lambda: self._goal(handle.request), self.input_timeout)
        motion = await self._plan(handle, goal)
        result.trajectory = trajectory_message(self.robot, motion, self._feedforward)
        result.report = report_message(motion)
        result.motion_json = json.dumps(motion.to_dict())
        if not motion.report.verified:
            faults = " ".join(result.report.faults)
            raise Failure(Outcome.NOT_VERIFIED, f"The motion is for study only, and nothing was sent. {faults}")
        self._show(motion, result.trajectory)
        if not handle.request.execute:
            return success(f"Planned a verified motion of {motion.duration:.3f} s.")
        await self._controller.check(motion)
        if handle.is_cancel_requested:
            raise Failure(Outcome.CANCELLED, "Cancelled before anything was sent.")
        result.sent = True
        self._tell(handle, stage="executing")
        await self._controller.run(
            result.trajectory,
            motion,
            cancelled=lambda: handle.is_cancel_requested,
            tell=lambda share: self._tell(handle, stage="executing", progress=share),
        )
        return success(f"Ran a verified motion of {motion.duration:.3f} s.")

    def _goal(self, request: OptimizeTrajectory.Goal) -> Goal:
        keys = self._scene.add_to(goal_keys(request, self._frames.in_root))
        if "start" not in keys:
            # What is wrong with the goal itself is said first, whether or not the arm is there.
            Goal.from_dict(keys | {"start": [0.0] * self.robot.dof})
            keys["start"] = self._states.positions().tolist()
        return Goal.from_dict(keys)

    async def _plan(self, handle: ServerGoalHandle, goal: Goal) -> Motion:
        """Plan on the worker's thread, so that the node goes on answering."""
        news: list[Progress] = []
        self._cancel.clear()
        self._tell(handle, stage="planning")
        planning = self._worker.submit(self._planner.plan, goal, cancel=self._cancel, progress=news.append)
        planning.add_done_callback(self.waiter.wake)

        def done() -> bool:
            if handle.is_cancel_requested:
                self._cancel.set()
            if news:
                latest, news[:] = news[-1], []
                self._tell(handle, stage=latest.stage, iteration=int(latest.iteration), cost=float(latest.cost))
            return planning.done()

        await self.waiter.until(done)
        return planning.result()

    def _tell(self, handle: ServerGoalHandle, stage: str, **fields: float) -> None:
        """Give feedback at each new stage, and otherwise now and then."""
        now = time.monotonic()
        if handle.is_active and (stage != self._told[0] or now - self._told[1] >= _FEEDBACK_PERIOD):
            self._told = stage, now
            handle.publish_feedback(OptimizeTrajectory.Feedback(stage=stage, **fields))

    def _show(self, motion: Motion, trajectory: JointTrajectory) -> None:
        header = Header(frame_id=self.root_frame)  # stamp 0, so that a viewer that starts later can still place it
        self._trajectories.publish(trajectory)
        self._paths.publish(path_message(self.robot, motion, header))
        self._markers.publish(plan_markers(header, self.robot.fk(motion.positions[-1])))


def main() -> None:
    run(TrajectoryOptimizer)


if __name__ == "__main__":
    main()
