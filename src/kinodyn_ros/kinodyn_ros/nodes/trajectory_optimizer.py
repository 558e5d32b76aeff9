"""The node that plans a motion for an action goal and, if asked, has a controller run it."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import PointStamped, PoseStamped
from kinodyn_msgs.action import OptimizeTrajectory
from kinodyn_msgs.msg import Outcome, PoseTarget, Waypoint
from kinodyn_msgs.srv import SetScene
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle

from kinodyn.goal import Goal
from kinodyn.motion import Motion, State
from kinodyn_ros.conversions.goals import START_KEYS, goal_keys
from kinodyn_ros.conversions.motions import report_message, trajectory_message
from kinodyn_ros.conversions.outcomes import Failure, NotYet, success
from kinodyn_ros.display.topics import Display
from kinodyn_ros.execution.controller import Controller
from kinodyn_ros.execution.jobs import Job, Jobs
from kinodyn_ros.execution.planning_thread import PlanningThread
from kinodyn_ros.execution.runner import Execution
from kinodyn_ros.execution.safeguards import Safeguards
from kinodyn_ros.execution.scene import StandingScene
from kinodyn_ros.nodes import parameters
from kinodyn_ros.runtime.frames import Frames
from kinodyn_ros.runtime.joint_states import JointStates
from kinodyn_ros.runtime.node import RESULT_TIMEOUT, RobotNode, run


class TrajectoryOptimizer(RobotNode):
    """Every goal is accepted, since a rejection cannot carry a reason."""

    def __init__(self) -> None:
        super().__init__("trajectory_optimizer", parameters.TRAJECTORY_OPTIMIZER)
        self._feedforward = self.settings["effort_feedforward"]
        self._states = JointStates(self)
        self._frames = Frames(self, self.root_frame)
        self._safeguards = Safeguards(self, self._states)
        self._display = Display(self, self._states)
        self._scene = StandingScene(self, self._frames.in_root, self._display.show_scene)
        self._thread = PlanningThread(self.robot, self.waiter)
        self._execution = Execution(self, Controller(self, self._feedforward), self._safeguards, self._thread)
        self._jobs = Jobs()
        self.serve(SetScene, "set_scene", self._scene.change)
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
        self._jobs.shut_down()
        return not self._jobs

    def stop(self) -> None:
        self._thread.stop()

    def _accept_cancel(self, _: ServerGoalHandle) -> CancelResponse:
        self.waiter.wake()
        return CancelResponse.ACCEPT

    async def _answer(self, handle: ServerGoalHandle) -> OptimizeTrajectory.Result:
        result = await self._result(Job(handle.request, handle))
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
        result = await self._result(Job(OptimizeTrajectory.Goal(target=Waypoint(pose=[target])), None))
        if result.outcome.code not in (Outcome.SUCCESS, Outcome.PREEMPTED):
            self._display.show_refusal(result.outcome.message)

    async def _result(self, job: Job) -> OptimizeTrajectory.Result:
        result = job.result
        try:
            result.outcome = await self._work(job)
        except Exception as error:
            result.outcome = self.explain(error)
        self.get_logger().info(f"{result.outcome.code}: {result.outcome.message}")
        return result

    async def _work(self, job: Job) -> Outcome:
        """Fill the job's result as far as it gets."""
        keys = await self.waiter.retry(lambda: goal_keys(job.request, self._frames.in_root), self.input_timeout)
        goal = await self.waiter.retry(lambda: self._goal(keys, self._execution.destination), self.input_timeout)
        if self._jobs:
            goal.resolve(self.robot)  # a goal that does not fit the robot displaces nothing
        if job.request.execute:
            self._safeguards.require_allowed(goal)
        with self._jobs.admitted(job):
            self.waiter.wake()
            if not job.request.execute:
                self._show(job, motion := await self._thread.plan(job, goal))
                return success(f"Planned a verified motion of {motion.duration:.3f} s.")
            motion = await self._execution.run(
                job,
                partial(self._plan_to_run, job, keys),
                partial(self._show, job),
                from_anywhere=keys.keys().isdisjoint(START_KEYS),
            )
            return success(f"Ran a verified motion of {motion.duration:.3f} s.")

    def _goal(self, keys: dict[str, Any], start: State | None) -> Goal:
        """The goal in the standing scene. Unless it has a start of its own, it has `start`, or else the arm's."""
        keys = self._scene.add_to(keys)
        if "start" not in keys:
            try:
                rows = [self._states.positions()] if start is None else start
            except NotYet:
                # What is wrong with the goal itself is said first, whether or not the arm is there.
                Goal.from_dict(keys | {"start": [0.0] * self.robot.dof})
                raise
            keys = {key: row.tolist() for key, row in zip(START_KEYS, rows, strict=False)} | keys
        return self._safeguards.slowed(Goal.from_dict(keys))

    async def _plan_to_run(
        self,
        job: Job,
        keys: dict[str, Any],
        start: State | None = None,
        previous: tuple[Motion, float] | None = None,
        too_late: Callable[[], bool] = lambda: False,
    ) -> Motion:
        goal = await self.waiter.retry(lambda: self._goal(keys, start), self.input_timeout)
        scene = self._scene.obstacles
        motion = await self._thread.plan(job, goal, previous, too_late)
        if scene != self._scene.obstacles and motion.report.verified:
            goal = self._goal(keys, motion.sample(0.0))
            if faults := " ".join(map(str, (await self._thread.verify(motion, goal)).faults)):
                raise Failure(Outcome.NOT_VERIFIED, f"The scene changed during planning, so nothing was sent. {faults}")
        return motion

    def _show(self, job: Job, motion: Motion) -> None:
        """Put the motion in the job's result and, if it is verified, on the topics."""
        result = job.result
        result.trajectory = trajectory_message(self.robot, motion, self._feedforward)
        result.report = report_message(motion)
        result.motion_json = json.dumps(motion.to_dict())
        if not motion.report.verified:
            faults = " ".join(result.report.faults)
            raise Failure(Outcome.NOT_VERIFIED, f"The motion is for study only, and nothing was sent. {faults}")
        self._display.show_plan(motion, result)


def main() -> None:
    run(TrajectoryOptimizer)
