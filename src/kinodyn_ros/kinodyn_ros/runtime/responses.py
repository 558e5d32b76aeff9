"""Sending the response of a service or an action again when the middleware could not yet reach the client.

A new client may send its request before the server has discovered its side of the response topic. Fast DDS waits 0.1 s
for that and then drops the response, which rclpy tells only by a warning. The client would wait for ever, and
an action's goal would run although its client has no handle by which to cancel it.
"""

import warnings
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer
from rclpy.node import Node

from kinodyn_ros.runtime.waiting import Waiter

_DROPPED = "failed to send response"
_PAUSE = 0.5  # [s] An attempt that fails blocks the node, so its other callbacks get their turn in between
_ATTEMPTS = 20
_OF_AN_ACTION = ("send_goal_response", "send_cancel_response", "send_result_response")


def resend_dropped_responses(node: Node, waiter: Waiter) -> None:
    """For every service and action that `node` serves now. It must be the one node of its process."""
    for service in node.services:
        vars(service)["send_response"] = _persistent(service.send_response, node, waiter)
    # An action's handle is a compiled object, which takes no attributes and cannot be wrapped. Its class takes them.
    for kind in {type(each._handle) for each in node.waitables if isinstance(each, ActionServer)}:
        for name in _OF_AN_ACTION:
            setattr(kind, name, _persistent(getattr(kind, name), node, waiter))


def _persistent(send: Callable[..., None], node: Node, waiter: Waiter) -> Callable[..., None]:
    def delivered(*arguments: Any) -> bool:
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", _DROPPED)
            send(*arguments)
        return not any(str(each.message).startswith(_DROPPED) for each in caught)

    async def try_again(*arguments: Any) -> None:
        for _ in range(_ATTEMPTS):
            await waiter.until(lambda: False, _PAUSE)
            if delivered(*arguments):
                return
        node.get_logger().warning("a response could not be delivered")

    def send_response(*arguments: Any) -> None:
        if not delivered(*arguments) and node.executor:
            node.executor.create_task(try_again, *arguments)

    return send_response
