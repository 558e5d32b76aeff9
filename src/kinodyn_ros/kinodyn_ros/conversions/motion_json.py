"""A motion file's text, written so that a large mesh in it does not hold up the node's other threads."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from kinodyn.collision import Obstacle
from kinodyn.model.meshes.mesh import Mesh
from kinodyn.motion import Motion

_BLOCK = 1000  # rows. `tolist` and `json.dumps` hold the GIL until they are done


def motion_json(motion: Motion) -> str:
    """The same document as `json.dumps(motion.to_dict())`."""
    goal = motion.goal
    if goal is None or not any(isinstance(obstacle.mesh, Mesh) for obstacle in goal.obstacles):
        return json.dumps(motion.to_dict())
    document = replace(motion, goal=replace(goal, obstacles=())).to_dict()
    document["goal"]["obstacles"] = [_keys(obstacle) for obstacle in goal.obstacles]
    return _text(document)


def _keys(obstacle: Obstacle) -> dict[str, Any]:
    mesh = obstacle.mesh
    if not isinstance(mesh, Mesh):
        return obstacle.to_dict()
    return replace(obstacle, mesh="-").to_dict() | {"mesh": {"vertices": mesh.vertices, "triangles": mesh.triangles}}


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)}: {_text(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_text, value)) + "]"
    if isinstance(value, np.ndarray):
        blocks = (json.dumps(value[row : row + _BLOCK].tolist())[1:-1] for row in range(0, len(value), _BLOCK))
        return "[" + ", ".join(blocks) + "]"
    return json.dumps(value)
