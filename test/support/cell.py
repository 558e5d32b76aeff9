"""Real nodes in a ROS domain of their own, for the system tests."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from kinodyn_msgs import srv
from kinodyn_msgs.msg import PoseTarget
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

import kinodyn
from kinodyn_bringup.isolation import private_domain
from kinodyn_bringup.nodes import parameter_files
from kinodyn_bringup.processes import Nodes
from kinodyn_ros.client import Client, RequestError
from kinodyn_ros.conversions.geometry import pose_message
from kinodyn_ros.conversions.outcomes import NotYet
from kinodyn_ros.runtime.node import LATCHED

CHECKOUT = Path(__file__).parents[2]
ROBOT = kinodyn.load_robot("ur5e")
SIMULATOR = "torque_replay_simulator"
SUCCEEDED, CANCELED, ABORTED = 4, 5, 6
TABLE = np.array([[0.0, -1, 0, 0.3], [1, 0, 0, 0.1], [0, 0, 1, 0.2], [0, 0, 0, 1]])
ON_TABLE = Header(frame_id="table")
HOME = np.array([0.0, -1.57, 1.57, -1.57, -1.57, 0.0])
# On a loaded machine a node may stall for seconds, which must not read as a dead one.
PATIENT = {"input_timeout": 30, "max_joint_state_age": 30, "controller_timeout": 30}


@dataclass
class Cell:
    nodes: Nodes
    client: Client


@contextlib.contextmanager
def running(names, logs, parameters, namespace="", robot="ur5e"):
    with private_domain(), Nodes(logs) as nodes:
        nodes.start(names, parameter_files(CHECKOUT, robot), parameters, namespace)
        with Client(namespace, timeout=120) as client:
            client.node.create_timer(0.5, nodes.check)
            yield Cell(nodes, client)
        nodes.check()
    for label, process in nodes.processes.items():
        log = nodes.log(label).read_text()
        assert process.returncode == 0 and "Traceback" not in log, log


@contextlib.contextmanager
def at_home(client):
    """Puts the simulated arm at home with no payload, and afterwards drops the subscriptions made meanwhile."""
    before = set(client.node.subscriptions)
    client.call(srv.SetPayload, f"{SIMULATOR}/set_payload")
    client.call(srv.Reset, f"{SIMULATOR}/reset")
    yield client
    for subscription in set(client.node.subscriptions) - before:
        client.node.destroy_subscription(subscription)


def set_parameters(client, node, **values):
    """Whether `node` took them all."""
    caller = client.node.create_client(SetParameters, f"{node}/set_parameters")
    client.wait_until(caller.service_is_ready, "set_parameters")
    parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
    response = client.wait_for(caller.call_async(SetParameters.Request(parameters=parameters)), "the parameters")
    client.node.destroy_client(caller)
    return all(result.successful for result in response.results)


def publish_table(client):
    table = TransformStamped(header=Header(frame_id=ROBOT.root), child_frame_id="table")
    table.transform.translation = Vector3(x=0.3, y=0.1, z=0.2)
    table.transform.rotation = Quaternion(z=0.5**0.5, w=0.5**0.5)
    client.node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[table]))


def on_table(pose):
    message = pose_message(np.linalg.inv(TABLE) @ pose)
    return PoseTarget(header=ON_TABLE, position=message.position, orientation=[message.orientation])


def publish(client, topic, message):
    publisher = client.node.create_publisher(type(message), topic, 1)
    client.wait_until(publisher.get_subscription_count, f"a subscriber of {topic}")
    publisher.publish(message)


def latched(client, message_type, topic, wanted=lambda _: True):
    messages = client.listen(message_type, topic, LATCHED)
    client.wait_until(lambda: any(map(wanted, messages)), topic)
    return next(filter(wanted, messages))


def frame_pose(client, frame, frames):
    """The latest, as soon as `frames` has one."""
    found = []

    def look():
        with contextlib.suppress(NotYet):
            found.append(frames.in_root(Header(frame_id=frame)))
        return found

    client.wait_until(look, f"{frame} on tf")
    return found[0]


def tip(client, **fields):
    pose = client.call(srv.ComputeFk, "compute_fk", **fields).pose.pose
    return matrix(pose.position, pose.orientation)


def refused(call, *arguments, **keywords):
    """The answer to a request that must not succeed."""
    try:
        answer = call(*arguments, **keywords)
    except RequestError as error:
        return error.answer
    raise AssertionError(f"it succeeded: {answer.outcome.message}")


def matrix(position, orientation):
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_quat([orientation.x, orientation.y, orientation.z, orientation.w]).as_matrix()
    pose[:3, 3] = position.x, position.y, position.z
    return pose
