"""Subscriptions that cost a resting node next to nothing.

Waking rclpy's executor takes longer than anything that is then done with a joint state or a transform. So these leave
their messages in the middleware's queue, and take them from there, still serialised, when they are needed.
"""

import contextlib
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.exceptions import InvalidHandle
from rclpy.node import Node
from rclpy.qos import QoSProfile

EMPTYING_PERIOD = 0.25  # [s] at which an owner that must miss nothing takes the messages
DEPTH = 1000  # of a queue that holds that long


class Letter(NamedTuple):
    raw: bytes
    arrived: float
    """[s] as `time.time` counts. Where the middleware does not tell, when it was taken."""


class _Gate(ReentrantCallbackGroup):
    """The executor does not wait for an entity that cannot execute."""

    is_open = False

    def can_execute(self, entity: Any) -> bool:
        return self.is_open


class Inbox:
    """Its messages wait until they are taken, by one thread at a time."""

    def __init__(self, node: Node, message_type: Any, topic: str, qos: QoSProfile) -> None:
        self._gate = _Gate()
        self._reader: Callable[[bytes], None] | None = None
        self._subscription = node.create_subscription(
            message_type, topic, self._deliver, qos, callback_group=self._gate, raw=True
        )
        self.topic: str = self._subscription.topic_name

    def take(self) -> list[Letter]:
        """All that wait, the oldest first."""
        subscription = self._subscription
        letters = []
        with contextlib.suppress(InvalidHandle), subscription.handle:  # its node may have destroyed it
            for raw, details in iter(lambda: subscription.handle.take_message(subscription.msg_type, True), None):
                letters.append(Letter(raw, (details.get("received_timestamp") or time.time_ns()) / 1e9))
        return letters

    def forward(self, reader: Callable[[bytes], None] | None) -> None:
        """Drop what waits, and give `reader` each message as it arrives. With None they wait again."""
        if reader and not self._reader:
            self.take()
        self._reader = reader
        self._gate.is_open = reader is not None

    def _deliver(self, raw: bytes) -> None:
        if self._reader:
            self._reader(raw)
