"""tf: through tf2_ros where it is installed, else on plain subscriptions."""

import threading
from functools import partial

import numpy as np
from kinodyn_msgs.msg import Outcome
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from kinodyn.arrays import Array
from kinodyn_ros.conversions.geometry import matrix_of
from kinodyn_ros.conversions.motions import nanoseconds_of
from kinodyn_ros.conversions.outcomes import NotYet
from kinodyn_ros.runtime.transform_tree import TransformTree

try:
    import tf2_ros
except ImportError:
    tf2_ros = None

TF_QOS = QoSProfile(depth=100)
STATIC_TF_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Frames:
    """Finds where any tf frame is in `root_frame`.

    Listening to tf costs time for every message, so a node that needs no `history` begins at its first look-up.
    With `history`, any thread may look up.
    """

    def __init__(self, node: Node, root_frame: str, *, history: bool = True) -> None:
        self._node, self.root_frame = node, root_frame
        self._listening = False
        self._lock = threading.Lock()
        if history:
            self._listen()

    def _listen(self) -> None:
        node, self._listening = self._node, True
        if tf2_ros:
            self._buffer = tf2_ros.Buffer()
            self._listener = tf2_ros.TransformListener(self._buffer, node)
        else:
            self._tree = TransformTree()
            node.create_subscription(TFMessage, "/tf", partial(self._add, static=False), TF_QOS)
            node.create_subscription(TFMessage, "/tf_static", partial(self._add, static=True), STATIC_TF_QOS)

    def in_root(self, header: Header) -> Array:
        """The pose (4×4) of the header's frame at its stamp. No frame means the root, and stamp 0 the latest."""
        frame = header.frame_id.removeprefix("/")
        if frame in ("", self.root_frame):
            return np.eye(4)
        if not self._listening:
            self._listen()
        try:
            return self._look_up(frame, nanoseconds_of(header.stamp))
        except LookupError as error:
            message = f"There is no transform from {frame!r} to {self.root_frame!r}: {error}"
            raise NotYet(Outcome.NO_TRANSFORM, message) from None

    def _look_up(self, frame: str, nanoseconds: int) -> Array:
        if nanoseconds < 0:
            raise LookupError("the stamp is negative.")
        if not tf2_ros:
            with self._lock:
                return self._tree.pose(frame, self.root_frame, nanoseconds)
        try:
            found = self._buffer.lookup_transform(self.root_frame, frame, Time(nanoseconds=nanoseconds)).transform
        except tf2_ros.TransformException as error:
            raise LookupError(str(error)) from None
        return matrix_of(found.translation, found.rotation, "tf")

    def _add(self, message: TFMessage, static: bool) -> None:
        with self._lock:
            for transform in message.transforms:
                self._tree.add(transform, static=static)
