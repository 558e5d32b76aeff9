"""A second set of the robot's frames that plays the last plan over and over, for RViz to hang a model on."""

import contextlib

from geometry_msgs.msg import TransformStamped
from std_msgs.msg import Header

from kinodyn.motion import Motion
from kinodyn_ros.conversions.outcomes import NotYet
from kinodyn_ros.runtime.joint_states import JointStates
from kinodyn_ros.runtime.link_frames import LinkFrames
from kinodyn_ros.runtime.node import RobotNode

PREFIX = "plan/"
_PAUSE = 1.0  # [s] at the end of the motion


class Ghost:
    """Until there is a plan, it stands where the arm is."""

    def __init__(self, node: RobotNode, states: JointStates, rate: float) -> None:
        self._node, self._states = node, states
        prefix = node.frame_prefix + PREFIX
        root = TransformStamped(header=Header(frame_id=node.root_frame), child_frame_id=prefix + node.robot.root)
        self._frames = LinkFrames(node, node.robot, prefix, [root])
        self._motion: Motion | None = None
        self._began = 0.0
        node.create_timer(1 / rate, self._publish)

    def play(self, motion: Motion) -> None:
        self._motion, self._began = motion, self._node.now()

    def _publish(self) -> None:
        with contextlib.suppress(NotYet):
            if motion := self._motion:
                positions = motion.sample((self._node.now() - self._began) % (motion.duration + _PAUSE)).positions
            else:
                positions = self._states.positions()
            named = dict(zip(self._node.robot.joint_names, positions, strict=True))
            self._frames.publish(self._frames.rest | named, self._node.get_clock().now().to_msg())
