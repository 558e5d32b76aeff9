"""What the simulated controller tells of itself: joint_states, controller_state and an action's feedback."""

from collections import deque

from builtin_interfaces.msg import Duration
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTrajectoryControllerState
from rclpy.action.server import ServerGoalHandle
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectoryPoint

from kinodyn.arrays import Array
from kinodyn_ros.conversions.motions import doubles, time_message
from kinodyn_ros.runtime.node import RobotNode
from kinodyn_ros.simulator.simulated_controller import SimulatedController

_FEEDBACK_PERIOD = 50 * 10**6  # [ns]


class Telemetry:
    """Each method takes the simulator's time [ns]."""

    def __init__(self, node: RobotNode, controller: SimulatedController) -> None:
        self._node = node
        self._controller = controller
        self._joint_states = node.create_publisher(JointState, "joint_states", 10)
        self._controller_states = node.create_publisher(JointTrajectoryControllerState, "~/controller_state", 10)
        self._held_back: deque[tuple[int, JointState]] = deque()
        self._told = 0

    def header(self, now: int) -> Header:
        return Header(stamp=time_message(now), frame_id=self._node.root_frame)  # RViz drops efforts that have no frame

    def publish(self, now: int) -> None:
        self._publish_joint_state(now)
        if self._node.settings["passthrough"] or not self._controller_states.get_subscription_count():
            return
        state = JointTrajectoryControllerState(header=self.header(now), joint_names=self._node.robot.joint_names)
        state.reference, state.feedback, state.error = self._points()
        if hasattr(state, "speed_scaling_factor"):  # an older control_msgs lacks it
            state.speed_scaling_factor = self._controller.scaling
        self._controller_states.publish(state)

    def give_feedback(self, goal: ServerGoalHandle, now: int) -> None:
        if self._node.settings["passthrough"] or abs(now - self._told) < _FEEDBACK_PERIOD:
            return
        self._told = now
        feedback = FollowJointTrajectory.Feedback(header=self.header(now), joint_names=self._node.robot.joint_names)
        feedback.desired, feedback.actual, feedback.error = self._points()
        goal.publish_feedback(feedback)

    def _publish_joint_state(self, now: int) -> None:
        arm = self._controller.arm
        state = JointState(
            header=self.header(now),
            name=self._node.robot.joint_names,
            position=doubles(arm.positions),
            velocity=doubles(arm.velocities),
            effort=doubles(arm.torque),
        )
        self._held_back.append((now, state))
        delay = 1e9 * self._node.settings["joint_state_delay"]
        while self._held_back and abs(now - self._held_back[0][0]) >= delay:
            self._joint_states.publish(self._held_back.popleft()[1])

    def _points(self) -> tuple[JointTrajectoryPoint, JointTrajectoryPoint, JointTrajectoryPoint]:
        """The reference, the arm, and the error between them."""
        run = self._controller.following
        since_start = time_message(round(1e9 * (run.time - run.reference.delay)) if run else 0, Duration)

        def point(positions: Array, velocities: Array) -> JointTrajectoryPoint:
            return JointTrajectoryPoint(
                time_from_start=since_start, positions=doubles(positions), velocities=doubles(velocities)
            )

        arm = self._controller.arm
        wanted = self._controller.wanted
        reference = point(wanted.positions, wanted.velocities)
        reference.accelerations = doubles(wanted.accelerations)
        error = point(wanted.positions - arm.positions, wanted.velocities - arm.velocities)
        return reference, point(arm.positions, arm.velocities), error
