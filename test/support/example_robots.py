"""The robots of example-robot-data, with a chain and a small move for each."""

import functools
import sysconfig
from pathlib import Path

import numpy as np

from kinodyn.collision import Scene
from kinodyn.errors import InputError
from kinodyn.model import load_robot
from kinodyn.model.description.urdf import parse_urdf
from kinodyn.model.inertia import sample_postures

ROBOTS = Path(sysconfig.get_paths()["purelib"]) / "cmeel.prefix/share/example-robot-data/robots"
URDFS = sorted(ROBOTS.rglob("*.urdf"))
_ARMS = {
    "ur5": ("ur_description/urdf/ur5_robot.urdf", "tool0"),
    "panda": ("panda_description/urdf/panda.urdf", "panda_hand_tcp"),
}


@functools.cache
def peer_arm(name):
    file, tip = _ARMS[name]
    return load_robot(ROBOTS / file, tip=tip)


def load_a_chain(path):
    """The default chain; for a robot with several ends, the longest one without a mimic joint or its leader."""
    try:
        return load_robot(path)
    except InputError as error:
        if "several ends" not in error.cause:
            raise
    tree = parse_urdf(path.read_text())
    mimics = [joint for joint in tree.joints.values() if joint.mimic]
    coupled = {joint.name for joint in mimics} | {joint.mimic.joint for joint in mimics}
    coupled |= {joint.name for joint in tree.joints.values() if joint.missing_leader}
    chains = {link: {joint.name for joint in tree.path_to(link) if joint.movable} for link in tree.links}
    return load_robot(path, tip=max(chains, key=lambda link: len(chains[link]) * coupled.isdisjoint(chains[link])))


def small_move(robot):
    """A goal that moves each joint by 0.1, or by a tenth of its range, from a free posture that is easy to hold."""
    step = 0.1 * np.minimum(1, robot.limits.upper - robot.limits.lower)
    starts = np.minimum(sample_postures(robot.limits, 200), robot.limits.upper - step)
    shares = np.abs([robot.gravity_torque(starts), robot.gravity_torque(starts + step)]) / robot.limits.effort
    easiest = starts[np.argsort(shares.max(axis=(0, 2)), kind="stable")]
    free = (q for q in easiest if not (Scene().collision(robot, q) or Scene().collision(robot, q + step)))
    start = next(free, easiest[0])
    return {"start": start.tolist(), "target": {"joints": np.minimum(start + step, robot.limits.upper).tolist()}}
