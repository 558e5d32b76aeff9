"""Real nodes in a ROS domain of their own, for the system tests."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from kinodyn_bringup.isolation import private_domain
from kinodyn_bringup.nodes import parameter_files
from kinodyn_bringup.processes import Nodes
from kinodyn_ros.client import Client, RequestError

CHECKOUT = Path(__file__).parents[2]
HOME = np.array([0.0, -1.57, 1.57, -1.57, -1.57, 0.0])
# On a loaded machine a node may stall for seconds, which must not read as a dead one.
PATIENT = {"input_timeout": 30, "max_joint_state_age": 30, "controller_timeout": 30}


@dataclass
class Cell:
    nodes: Nodes
    client: Client


@contextlib.contextmanager
def running(names, logs, parameters, namespace=""):
    with private_domain(), Nodes(logs) as nodes:
        nodes.start(names, parameter_files(CHECKOUT, "ur5e"), parameters, namespace)
        with Client(namespace, timeout=120) as client:
            client.node.create_timer(0.5, nodes.check)
            yield Cell(nodes, client)
        nodes.check()
    for label, process in nodes.processes.items():
        log = nodes.log(label).read_text()
        assert process.returncode == 0 and "Traceback" not in log, log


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
