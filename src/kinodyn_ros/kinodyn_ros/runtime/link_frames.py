"""A robot's whole tree of links on tf, mimic joints included, as robot_state_publisher puts it there."""

from collections.abc import Mapping, Sequence

from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from kinodyn.model import Robot
from kinodyn_ros.conversions.geometry import fill
from kinodyn_ros.runtime.frames import TF_QOS
from kinodyn_ros.runtime.node import LATCHED


class LinkFrames:
    """Each frame is a link's name after `prefix`. The fixed joints, and any `further` transforms, go out at once."""

    def __init__(self, node: Node, robot: Robot, prefix: str, further: Sequence[TransformStamped] = ()) -> None:
        self._joints = robot.tree.joints
        self._leaders = {name: robot.tree.leader_of(name) for name, joint in self._joints.items() if joint.movable}
        self.rest = {rule.joint: robot.resting_positions[rule.joint] for rule in self._leaders.values()}
        """The resting position of each joint that moves on its own."""
        self._transforms = {
            name: TransformStamped(header=Header(frame_id=prefix + joint.parent), child_frame_id=prefix + joint.child)
            for name, joint in self._joints.items()
        }
        self._tf = node.create_publisher(TFMessage, "/tf", TF_QOS)
        now = node.get_clock().now().to_msg()
        self._fixed = [
            *(self._transform(name, 0.0, now) for name in self._joints if name not in self._leaders),
            *further,
        ]
        self._static = node.create_publisher(TFMessage, "/tf_static", LATCHED)
        self.hold([])

    def hold(self, transforms: Sequence[TransformStamped]) -> None:
        """Publish these as static, beside the fixed joints and in place of any that were held before."""
        self._static.publish(TFMessage(transforms=[*self._fixed, *transforms]))

    def publish(self, positions: Mapping[str, float], stamp: Time) -> None:
        """The joints in `positions`, and those that mimic them."""
        self._tf.publish(TFMessage(transforms=self.transforms(positions, stamp)))

    def transforms(self, positions: Mapping[str, float], stamp: Time) -> list[TransformStamped]:
        """Of the same joints. The next call writes into the same messages."""
        return [
            self._transform(name, rule.multiplier * positions[rule.joint] + rule.offset, stamp)
            for name, rule in self._leaders.items()
            if rule.joint in positions
        ]

    def _transform(self, joint: str, position: float, stamp: Time) -> TransformStamped:
        message = self._transforms[joint]
        message.header.stamp = stamp
        fill(message.transform.translation, message.transform.rotation, self._joints[joint].child_in_parent(position))
        return message
