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
