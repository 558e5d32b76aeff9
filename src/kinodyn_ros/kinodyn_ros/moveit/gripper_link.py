"""The way to a gripper's controller, of any of the three types that MoveIt knows."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from control_msgs import action
from rclpy.action import ActionClient

from kinodyn.execution.cell.links import position_of
from kinodyn.execution.failures import Code, ExecutionError
from kinodyn.execution.moveit.controllers import TRAJECTORY, Controller
from kinodyn.model import Robot
from kinodyn.motion import Motion
from kinodyn.motion.points import Points
from kinodyn_ros.conversions.motions import points_message
from kinodyn_ros.runtime.node import RobotNode

_SLOW_GRIPPER = 10.0  # [s] beyond the motion's own time. A command is run at the gripper's own speed


class GripperLink:
    def __init__(self, node: RobotNode, controller: Controller) -> None:
        self._node = node
        self._controller = controller
        self._type = getattr(action, controller.type)
        self._name = node.valid_name(controller.action, "controllers")
        self._client = ActionClient(node, self._type, controller.action)
        self._timeout = node.settings["controller_timeout"]

    async def run(
        self,
        motion: Motion,
        positions: Mapping[str, float],
        interruption: Callable[[], ExecutionError | None],
        effort: float = 0.0,
    ) -> str:
        """Have it run `motion`, and say how it ended. `positions` are those of the joints that `motion` leaves out."""
        waiter = self._node.waiter
        if not await waiter.until(self._client.server_is_ready, self._timeout):
            raise ExecutionError(Code.NO_CONTROLLER, f"No controller serves {self._name}, so nothing was sent.")
        _go_on(interruption)
        answer = self._client.send_goal_async(self._goal(motion, positions, effort or self._controller.max_effort))
        if not await waiter.done(answer, timeout=self._timeout):
            answer.add_done_callback(lambda late: late.result().cancel_goal_async())
            raise ExecutionError(Code.CONTROLLER_LOST, f"{self._name} did not answer within {self._timeout:g} s.")
        handle = answer.result()
        if not handle.accepted:
            raise ExecutionError(Code.CONTROLLER_REJECTED, f"{self._name} rejected the goal. Its log says why.")
        ending = handle.get_result_async()
        patience = motion.duration + _SLOW_GRIPPER + self._timeout
        if not await waiter.done(ending, lambda: interruption() or not self._client.server_is_ready(), patience):
            handle.cancel_goal_async()
            if await waiter.done(ending, timeout=self._timeout):
                _go_on(interruption)
            raise ExecutionError(
                Code.CONTROLLER_LOST, f"{self._name} has gone, or does not finish. The gripper may be moving."
            )
        return self._account(ending.result().status, ending.result().result)

    def _goal(self, motion: Motion, positions: Mapping[str, float], effort: float) -> Any:
        robot = self._node.robot
        controller = self._controller
        goal = self._type.Goal()
        if controller.type == TRAJECTORY:
            goal.trajectory = points_message(_for_joints(robot, motion, controller.joints, positions))
            return goal
        end = {**positions, **dict(zip(motion.joint_names, motion.positions[-1], strict=True))}
        joints = controller.joints if controller.parallel else [controller.command_joint]
        position = float(sum(position_of(robot, name, end) for name in joints))
        if controller.type == "GripperCommand":
            goal.command.position = position
            goal.command.max_effort = effort
        else:
            goal.command.name = [controller.command_joint]
            goal.command.position = [position]
            goal.command.velocity = [controller.max_velocity] if controller.max_velocity else []
            goal.command.effort = [effort] if effort else []
        return goal

    def _account(self, status: int, result: Any) -> str:
        stalled = getattr(result, "stalled", False)
        if status == GoalStatus.STATUS_SUCCEEDED and not getattr(result, "error_code", 0):
            return (
                "The gripper has stalled, as on an object, which its controller calls success."
                if stalled
                else "The gripper's controller has finished."
            )
        if status == GoalStatus.STATUS_ABORTED and self._controller.allow_failure:
            return "The gripper has not reached its goal, which allow_failure lets pass."
        reason = getattr(result, "error_string", "") or ("it has stalled." if stalled else "it gave no reason.")
        raise ExecutionError(Code.CONTROLLER_ABORTED, f"{self._name} did not finish: {reason}")


def _go_on(interruption: Callable[[], ExecutionError | None]) -> None:
    error = interruption()
    if error:
        raise error


def _for_joints(robot: Robot, motion: Motion, joints: tuple[str, ...], positions: Mapping[str, float]) -> Points:
    """A controller may list joints that mimic the motion's, or that stay."""
    named = {**positions, **dict(zip(motion.joint_names, motion.positions.T, strict=True))}
    rules = [robot.tree.leader_of(name) for name in joints]
    gains = np.array([[rule.multiplier * (rule.joint == name) for rule in rules] for name in motion.joint_names])
    q = np.column_stack([np.broadcast_to(position_of(robot, name, named), motion.times.shape) for name in joints])
    return Points(list(joints), motion.times, q, motion.velocities @ gains, motion.accelerations @ gains)
