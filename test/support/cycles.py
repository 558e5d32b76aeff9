"""A short cycle of the UR5e for several tests, with a leaning base, a tool and a name like a formula."""

import functools

import numpy as np
from scipy.spatial.transform import Rotation

from kinodyn import Cycle
from support.planning import planner_of

PART = '=1+$x$, "a"'
PICK = [0.3, -1.3, 1.5, -1.7, -1.57, 0.2]
PLACE = [1.0, -1.2, 1.2, -1.5, -1.4, 0.6]
CELL = {
    "start": "home",
    "base": {"position": [1, 2, 0.5], "orientation": Rotation.from_euler("xz", [0.4, 0.9]).as_quat().tolist()},
    "tcp": {"position": [0, 0, 0.1], "mass": 0.8, "shape": {"box": [0.03, 0.03, 0.09], "position": [0, 0, 0.05]}},
}
BASE = np.eye(4)
BASE[:3, :3] = Rotation.from_quat(CELL["base"]["orientation"]).as_matrix()
BASE[:3, 3] = CELL["base"]["position"]


def in_cell(posture, along_z):
    """The point that far along the flange's z."""
    return (BASE @ planner_of("ur5e").robot.fk(posture) @ [0, 0, along_z, 1])[:3]


def cycle_keys():
    return CELL | {
        "objects": {PART: {"mass": 3, "shape": {"sphere": 0.03}, "position": in_cell(PICK, 0.14).tolist()}},
        "steps": [
            {"move": {"target": {"joints": PICK}}},
            {"grip": {"object": PART, "time": 0.105}},
            {"move": {"target": {"joints": PLACE}, "limits": {"velocity": 3}}},
            {"release": PART},
            {"wait": 0.05},
        ],
    }


@functools.cache
def short_cycle():
    return planner_of("ur5e").plan_cycle(Cycle.from_dict(cycle_keys()))


BELT = [0, 0.25, 0]
ON_BELT = [0.5, -0.4, 0.06]
PUSH = [10, 0, 60, 0, 0, 0]


def belt_keys():
    """Wait, pick a part from a belt, and press it along an arc. The arm stands on a turned pedestal."""
    down = {"orientation": [1, 0, 0, 0]}
    arc = {"arc": {"through": [0.45, 0.35, 0.15]}, "feed": 0.25, "wrench": PUSH}
    return {
        "start": [-0.9, -1.4, 1.5, -1.7, -1.57, 0],
        "base": {"position": [0, 0.1, 0.05], "orientation": Rotation.from_euler("z", 0.3).as_quat().tolist()},
        "tcp": {"position": [0, 0, 0.1], "mass": 0.8},
        "obstacles": [{"name": "belt", "box": [0.3, 3, 0.1], "position": [0.5, 0, -0.05]}],
        "allowed_collisions": [["part", "wrist_3_link"]],
        "objects": {"part": {"mass": 2, "shape": {"box": [0.06] * 3}, "position": [0.5, -0.4, 0.03], "moving": BELT}},
        "steps": [
            {"wait": 0.1},
            {"move": {"target": {"pose": {"position": ON_BELT, "free": "rz"} | down, "moving": BELT}}},
            {"grip": {"object": "part", "time": 0.2}},
            {
                "move": {
                    "tool": {"retreat": {"distance": 0.05, "touching": "belt"}},
                    "target": {"pose": {"position": [0.5, 0.3, 0.15]} | down},
                }
            },
            {"move": {"target": {"pose": {"position": [0.4, 0.3, 0.15]} | down} | arc}},
        ],
    }


@functools.cache
def belt_cycle():
    return planner_of("ur5e").plan_cycle(Cycle.from_dict(belt_keys()))
