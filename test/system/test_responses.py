"""A response that the middleware drops during discovery still reaches its client."""

import warnings

from kinodyn_msgs.srv import Reset

from kinodyn_bringup.isolation import private_domain
from kinodyn_ros.client import Client
from kinodyn_ros.conversions.outcomes import success
from kinodyn_ros.runtime.responses import resend_dropped_responses
from kinodyn_ros.runtime.waiting import Waiter


def test_a_dropped_response_is_sent_again_and_the_request_is_served_once():
    served = []
    drops = ["failed to send response (timeout): client will not receive response"] * 2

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
