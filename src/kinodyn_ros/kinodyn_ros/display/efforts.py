"""The topic display_efforts: those joint states that RViz's Effort display can draw."""

import math
import time

from builtin_interfaces.msg import Time
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from kinodyn_ros.runtime.node import RobotNode

_PERIOD = 1 / 30  # [s] RViz's own frame rate


class Efforts:
    """That display turns red for a joint without an effort or with NaN, and drops a message that has no frame."""

    def __init__(self, node: RobotNode) -> None:
        self._node = node
        self._publisher = node.create_publisher(JointState, "display_efforts", 5)
        self._latest: dict[str, float] = {}
        self._published = -math.inf

    def publish(self, message: JointState, stamp: Time) -> None:
        if len(message.effort) != len(message.name) or not self._publisher.get_subscription_count():
            return
        for name, effort in zip(message.name, message.effort, strict=True):
            if name in self._node.robot.resting_positions and math.isfinite(effort):
                self._latest[name] = effort
        if self._latest and time.monotonic() - self._published >= _PERIOD:
            self._published = time.monotonic()
            header = Header(stamp=stamp, frame_id=self._node.root_frame)
            self._publisher.publish(
                JointState(header=header, name=list(self._latest), effort=list(self._latest.values()))
            )
