"""The node that stands in for the controllers of a MoveIt configuration's grippers. It knows no forces or contacts."""

from functools import partial
from typing import Any

import numpy as np
from control_msgs import action
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from kinodyn.execution.moveit.controllers import TRAJECTORY, Controller
from kinodyn.execution.moveit.groups import is_grippers
from kinodyn.execution.moveit.states import all_positions, independent_joints
from kinodyn.files import number
from kinodyn_ros.nodes import parameters
from kinodyn_ros.runtime.node import RESULT_TIMEOUT, RobotNode, run

_PERIOD = 0.05  # [s]
_WITHOUT_A_LIMIT = 1.0  # [rad/s or m/s]


class GripperSimulator(RobotNode):
    """Publishes every joint off the chain. A commanded one goes straight to its last point, at its velocity limit."""

    def __init__(self) -> None:
        super().__init__("gripper_simulator", parameters.GRIPPER_SIMULATOR)
        robot = self.robot
        initial = self.files.initial_positions(robot)
        names = [name for name in independent_joints(robot) if name not in robot.joint_names]
        self._positions = {name: number(initial[name], f"initial_positions.{name}") for name in names}
        self._targets = dict(self._positions)
        self._latest: dict[Controller, ServerGoalHandle] = {}
        self._publisher = self.create_publisher(JointState, "joint_states", 10)
        if names:
            self.create_timer(_PERIOD, self._step)
        self._servers = [
            ActionServer(
                self,
                getattr(action, controller.type),
                controller.action,
                partial(self._move, controller),
                callback_group=ReentrantCallbackGroup(),
                cancel_callback=lambda _: CancelResponse.ACCEPT,
                result_timeout=RESULT_TIMEOUT,
            )
            for controller in self.files.controllers(self.settings["controllers"])
            if all(name in robot.tree.joints and is_grippers(robot, name) for name in controller.joints)
        ]

    def _step(self) -> None:
        for name, target in self._targets.items():
            limit = self.robot.tree.joints[name].velocity
            step = _PERIOD * (limit if 0 < limit < np.inf else _WITHOUT_A_LIMIT)
            self._positions[name] = float(np.clip(target, self._positions[name] - step, self._positions[name] + step))
        tree = self.robot.tree
        named = {
            name: value
            for name, value in all_positions(self.robot, self._positions).items()
            if tree.leader_of(name).joint in self._positions
        }
        header = Header(stamp=self.get_clock().now().to_msg())
        self._publisher.publish(JointState(header=header, name=list(named), position=list(named.values())))

    async def _move(self, controller: Controller, handle: ServerGoalHandle) -> Any:
        self._latest[controller] = handle
        wanted = self._wanted(controller, handle.request)
        for name, position in wanted.items():
            self._targets[name] = float(
                np.clip(position, self.robot.tree.joints[name].lower, self.robot.tree.joints[name].upper)
            )

        def replaced() -> bool:
            return self._latest[controller] is not handle

        await self.waiter.until(
            lambda: (
                replaced()
                or handle.is_cancel_requested
                or all(self._positions[name] == self._targets[name] for name in wanted)
            )
        )
        result = getattr(action, controller.type).Result()
        reached = bool(wanted) and all(
            abs(self._positions[name] - position) < 1e-9 for name, position in wanted.items()
        )
        if controller.type != TRAJECTORY:
            result.reached_goal = reached
        if not replaced():
            self._targets |= {name: self._positions[name] for name in wanted}
        (handle.canceled if handle.is_cancel_requested else handle.succeed if reached else handle.abort)()
        return result

    def _wanted(self, controller: Controller, goal: Any) -> dict[str, float]:
        """By the joints that move on their own."""
        if controller.type == TRAJECTORY:
            last = goal.trajectory.points[-1].positions if goal.trajectory.points else ()
            named = dict(zip(goal.trajectory.joint_names, last, strict=False))
        else:
            positions = np.atleast_1d(goal.command.position).tolist()
            joints = controller.joints if controller.parallel else [controller.command_joint]
            named = {name: position / len(joints) for name in joints for position in positions[:1]}
        rules = {
            name: self.robot.tree.leader_of(name)
            for name in named
            if name in controller.joints and np.isfinite(named[name])
        }
        return {rule.joint: (named[name] - rule.offset) / (rule.multiplier or 1) for name, rule in rules.items()}


def main() -> None:
    run(GripperSimulator)
