"""Planning for MoveIt's clients: plan_kinematic_path, compute_cartesian_path, and the planning of move_action."""

import hashlib
import time
from collections import OrderedDict
from typing import Any, NamedTuple

import numpy as np
from kinodyn_msgs.action import OptimizeTrajectory
from kinodyn_msgs.msg import Outcome
from moveit_msgs import msg, srv
from rclpy.callback_groups import ReentrantCallbackGroup
from trajectory_msgs.msg import JointTrajectory

from kinodyn.execution.jobs import Rank, Request
from kinodyn.execution.moveit.codes import MoveItCode
from kinodyn.execution.moveit.groups import group_named
from kinodyn.motion import Motion
from kinodyn_ros.conversions.motions import trajectory_message
from kinodyn_ros.conversions.outcomes import success
from kinodyn_ros.moveit.errors import error_code
from kinodyn_ros.moveit.grippers import Grippers
from kinodyn_ros.moveit.requests import PathRequest, PlanRequest, Reading
from kinodyn_ros.moveit.scene_changes import SceneChanges
from kinodyn_ros.moveit.situation import Senses
from kinodyn_ros.nodes.trajectory_optimizer import TrajectoryOptimizer

_PLANS_KEPT = 64


class Planned(NamedTuple):
    """`trajectory` has no points where there is no motion."""

    outcome: Outcome
    start: msg.RobotState
    trajectory: msg.RobotTrajectory
    planning_time: float
    """[s]"""
    motion: Motion | None = None


class Planning:
    """Services displace nothing, so each of several clients gets its answer."""

    def __init__(self, node: TrajectoryOptimizer, senses: Senses, changes: SceneChanges, grippers: Grippers) -> None:
        self._node = node
        self._changes = changes
        self._senses = senses
        self._grippers = grippers
        self._plans: OrderedDict[bytes, dict[str, Any]] = OrderedDict()
        self._not_checked = ""
        self._display = node.create_publisher(msg.DisplayTrajectory, "display_planned_path", 10)
        group = ReentrantCallbackGroup()
        node.create_service(srv.GetMotionPlan, "plan_kinematic_path", self._plan, callback_group=group)
        node.create_service(srv.GetCartesianPath, "compute_cartesian_path", self._follow, callback_group=group)

    def conditions_for(self, motion: Motion) -> dict[str, Any]:
        """If `motion` was planned here of late, the limits on its tool, which then hold for a stop as well."""
        return self._plans.get(_fingerprint(motion), {})

    def outcome_of(self, result: OptimizeTrajectory.Result) -> Outcome:
        """MoveIt's answers have no report, so the sentence says what `verify` left out. The log says it once."""
        outcome = result.outcome
        if outcome.code == Outcome.SUCCESS and result.report.not_checked:
            sentence = f"Not checked: {'; '.join(result.report.not_checked)}."
            outcome.message += f" {sentence}"
            if sentence != self._not_checked:
                self._not_checked = sentence
                self._node.warn(sentence)
        if outcome.code == Outcome.SUCCESS:
            outcome.message = f"{outcome.message} {self._changes.lost.sentence()}".rstrip()
        return outcome

    async def for_arm(self, reading: Reading, request: Request) -> Planned:
        """Plan and, if its rank says so, execute."""
        began = time.monotonic()
        found: list[Planned] = []

        def shown(result: OptimizeTrajectory.Result) -> None:
            found.append(self._planned(reading, result.trajectory, time.monotonic() - began))

        await self._changes.settled(request.cancelled)
        if request.rank is Rank.EXECUTE:
            self._changes.lost.require_none()
        answered = await self._node.answers.to(request, shown)
        outcome = self.outcome_of(answered.result)
        motion = answered.motion
        if not found or motion is None or not (outcome.code == Outcome.SUCCESS or answered.result.sent):
            return failed(outcome, began)
        assert motion.goal
        keys = {key: getattr(motion.goal, key) for key in ("tool", "tcp") if getattr(motion.goal, key)}
        self._plans[_fingerprint(motion)] = keys
        if len(self._plans) > _PLANS_KEPT:
            self._plans.popitem(last=False)
        return found[-1]._replace(outcome=outcome, motion=motion if answered.result.sent else None)

    async def for_group(self, reading: Reading, message: msg.MotionPlanRequest, rank: Rank, **more: Any) -> Planned:
        """For the arm as `for_arm`. For a gripper it only plans, and `motion` is the plan."""
        began = time.monotonic()
        try:
            group = group_named(self._node.robot, message.group_name)
            if group.arm:
                return await self.for_arm(
                    reading, PlanRequest(reading, message, self._node.options).request(rank, **more)
                )
            if rank is Rank.EXECUTE:
                self._grippers.preempt(group)
            await self._changes.settled()
            motion = await self._grippers.plan(reading, group, message)
            planned = self._planned(reading, trajectory_message(self._node.robot, motion), time.monotonic() - began)
            return planned._replace(
                outcome=success(f"Planned a motion of the gripper of {motion.duration:.3f} s."), motion=motion
            )
        except Exception as error:
            outcome = self._node.explain(error)
            self._node.answers.report(outcome)
            return failed(outcome, began)

    def _planned(self, reading: Reading, trajectory: JointTrajectory, seconds: float) -> Planned:
        """It also goes to MoveIt's own display in RViz."""
        situation = reading.situation
        first = dict(zip(trajectory.joint_names, trajectory.points[0].positions, strict=True))
        start = situation.state_message(situation.last_known() | first)
        moved = msg.RobotTrajectory(joint_trajectory=trajectory)
        moved.joint_trajectory.header.frame_id = self._senses.planning_frame
        self._display.publish(
            msg.DisplayTrajectory(model_id=self._node.robot.name, trajectory=[moved], trajectory_start=start)
        )
        return Planned(Outcome(), start, moved, seconds)

    async def _plan(self, request: Any, response: Any) -> Any:
        message = request.motion_plan_request
        planned = await self.for_group(Reading(self._senses, message.start_state), message, Rank.QUERY)
        response.motion_plan_response = msg.MotionPlanResponse(
            trajectory_start=planned.start,
            group_name=message.group_name,
            trajectory=planned.trajectory,
            planning_time=planned.planning_time,
            error_code=error_code(planned.outcome, MoveItCode.INVALID_GOAL_CONSTRAINTS),
        )
        return response

    async def _follow(self, request: Any, response: Any) -> Any:
        reading = Reading(self._senses, request.start_state)
        asked = PathRequest(reading, request, self._node.options)
        try:
            planned = await self.for_arm(reading, asked.request())
        except Exception as error:
            planned = failed(self._node.explain(error), time.monotonic())
        outcome = planned.outcome
        if outcome.code == Outcome.SUCCESS:
            response.fraction = asked.path.fraction
            if asked.path.hindrance:
                outcome.message += (
                    f" It covers only {response.fraction:.1%} of the path: {asked.path.hindrance.rstrip('.')}."
                )
                self._node.warn(outcome.message)
                self._node.display.show_refusal(outcome.message)
            if not request.avoid_collisions:
                outcome.message += " Collisions are not checked until it is executed, as avoid_collisions is false."
        response.start_state = planned.start
        response.solution = planned.trajectory
        response.error_code = error_code(outcome)
        return response


def failed(outcome: Outcome, began: float) -> Planned:
    """`began` [s] is on `time.monotonic`."""
    return Planned(outcome, msg.RobotState(), msg.RobotTrajectory(), time.monotonic() - began)


def _fingerprint(motion: Motion) -> bytes:
    return hashlib.sha256(np.ascontiguousarray(motion.positions).tobytes()).digest()
