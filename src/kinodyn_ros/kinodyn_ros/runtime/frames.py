"""tf, at little cost while nothing is looked up. tf2_ros's listener would wake the node for every message."""

import threading

import numpy as np
from kinodyn_msgs.msg import Outcome
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from kinodyn.arrays import Array
from kinodyn_ros.conversions.motions import nanoseconds_of
from kinodyn_ros.conversions.outcomes import NotYet
from kinodyn_ros.runtime.inbox import DEPTH, EMPTYING_PERIOD, Inbox
from kinodyn_ros.runtime.transform_tree import TransformTree
from kinodyn_ros.runtime.waiting import STEADY_CLOCK

TF_QOS = QoSProfile(depth=100)
STATIC_TF_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Frames:
    """Finds where any tf frame is in `root_frame`.

    A node that needs no `history` begins to listen at its first look-up. With `history`, any thread may look up.
    """

    def __init__(self, node: Node, root_frame: str, *, history: bool = True) -> None:
        self._node = node
        self.root_frame = root_frame
        self._tree = TransformTree()
        self._inboxes: list[tuple[Inbox, bool]] = []
        self._lock = threading.Lock()
        if history:
            self._listen()

    def in_root(self, header: Header) -> Array:
        """The pose (4×4) of the header's frame at its stamp. No frame means the root, and stamp 0 the latest."""
        frame = header.frame_id.removeprefix("/")
        if frame in ("", self.root_frame):
            return np.eye(4)
        if not self._inboxes:
            self._listen()
        try:
            return self._look_up(frame, nanoseconds_of(header.stamp))
        except LookupError as error:
            message = f"There is no transform from {frame!r} to {self.root_frame!r}: {error}"
            raise NotYet(Outcome.NO_TRANSFORM, message) from None

    def _listen(self) -> None:
        self._inboxes = [
            (Inbox(self._node, TFMessage, "/tf", QoSProfile(depth=DEPTH)), False),
            (Inbox(self._node, TFMessage, "/tf_static", STATIC_TF_QOS), True),
        ]
        self._node.create_timer(EMPTYING_PERIOD, self._catch_up, clock=STEADY_CLOCK)

    def _look_up(self, frame: str, nanoseconds: int) -> Array:
        if nanoseconds < 0:
            raise LookupError("the stamp is negative.")
        self._catch_up()
        with self._lock:
            return self._tree.pose(frame, self.root_frame, nanoseconds)

    def _catch_up(self) -> None:
        with self._lock:
            letters = [(letter, static) for inbox, static in self._inboxes for letter in inbox.take()]
            # In the order of arrival, since a frame may change between static and moving.
            for letter, static in sorted(letters, key=lambda each: each[0].arrived):
                self._tree.add(letter.raw, static=static)
