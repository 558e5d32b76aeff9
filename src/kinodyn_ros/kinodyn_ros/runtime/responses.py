"""Sending a service's response again when the middleware could not yet reach the client.

A new client may send its request before the server has discovered its side of the response topic. Fast DDS waits 0.1 s
for that and then drops the response, which rclpy tells only by a warning. The client would wait for ever.
"""

import warnings
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from kinodyn_ros.runtime.waiting import Waiter

_DROPPED = "failed to send response"
_PAUSE = 0.5  # [s] An attempt that fails blocks the node, so its other callbacks get their turn in between
_ATTEMPTS = 20


def resend_dropped_responses(node: Node, waiter: Waiter) -> None:
    """For every service that `node` has now."""
    for service in node.services:
        vars(service)["send_response"] = _persistent(service.send_response, node, waiter)


def _persistent(send: Callable[[Any, Any], None], node: Node, waiter: Waiter) -> Callable[[Any, Any], None]:
    def delivered(response: Any, header: Any) -> bool:
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", _DROPPED)
            send(response, header)
        return not any(str(each.message).startswith(_DROPPED) for each in caught)

    async def try_again(response: Any, header: Any) -> None:
        for _ in range(_ATTEMPTS):
            await waiter.until(lambda: False, _PAUSE)
            if delivered(response, header):
                return
        node.get_logger().warning("a service's response could not be delivered")

    def send_response(response: Any, header: Any) -> None:
        if not delivered(response, header) and node.executor:
            node.executor.create_task(try_again, response, header)

    return send_response
