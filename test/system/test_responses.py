"""A response that the middleware drops during discovery still reaches its client."""

import warnings

from kinodyn_msgs.action import OptimizeTrajectory
from kinodyn_msgs.srv import Reset
from rclpy.action import ActionServer, CancelResponse

from kinodyn_bringup.isolation import private_domain
from kinodyn_ros.client import Client
from kinodyn_ros.conversions.outcomes import success
from kinodyn_ros.runtime.responses import resend_dropped_responses
from kinodyn_ros.runtime.waiting import Waiter

DROPPED = "failed to send response (timeout): client will not receive response"


def test_a_dropped_response_is_sent_again_and_the_request_is_served_once():
    served = []
    drops = [DROPPED] * 2

    def answer(request, _):
        served.append(request)
        return Reset.Response(outcome=success("Done."))

    with private_domain(), Client() as client:
        service = client.node.create_service(Reset, "reset", answer)
        send = service.send_response

        def lossy(response, header):
            """The race in discovery cannot be brought about at will, so this does as rclpy does in it."""
            if drops:
                warnings.warn(drops.pop(), RuntimeWarning, stacklevel=1)
            else:
                send(response, header)

        service.send_response = lossy
        resend_dropped_responses(client.node, Waiter(client.node))
        assert client.call(Reset, "reset").outcome.message == "Done."
    assert (len(served), drops) == (1, [])


def test_so_is_each_response_of_an_action(monkeypatch):
    served = []
    undropped = {"send_goal_response", "send_cancel_response", "send_result_response"}

    async def execute(handle):
        served.append(handle)
        await waiter.until(lambda: handle.is_cancel_requested)
        handle.canceled()
        return OptimizeTrajectory.Result(outcome=success("Done."))

    def lossy(name, real):
        def send(*arguments):
            if name in undropped:
                undropped.remove(name)
                warnings.warn(DROPPED, RuntimeWarning, stacklevel=1)
            else:
                real(*arguments)

        return send

    with private_domain(), Client() as client:
        waiter = Waiter(client.node)
        server = ActionServer(
            client.node,
            OptimizeTrajectory,
            "optimize_trajectory",
            execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )
        kind = type(server._handle)
        for name in undropped:
            monkeypatch.setattr(kind, name, lossy(name, getattr(kind, name)))
        resend_dropped_responses(client.node, waiter)
        sent = client.send({})
        sent.cancel()
        assert client.wait_for(sent._endings[0], "the first request for the result").result.outcome.message == "Done."
    assert (len(served), undropped) == (1, set())
