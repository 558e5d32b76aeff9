"""The standing scene: obstacles that are added to every goal."""

from typing import Any

from kinodyn_msgs.srv import SetScene

from kinodyn.errors import InputError
from kinodyn.files import read_document, shown, suggestion
from kinodyn.motion import Goal
from kinodyn_ros.goals import InRoot, obstacle_keys
from kinodyn_ros.outcomes import success


class Scene:
    """Obstacles by name, as a goal file has them, in the root link's frame."""

    def __init__(self, in_root: InRoot) -> None:
        self._in_root = in_root
        self._obstacles: dict[str, dict[str, Any]] = {}

    def add_to(self, keys: dict[str, Any]) -> dict[str, Any]:
        """The keys of a goal, with this scene's obstacles beside its own."""
        own = keys.get("obstacles") or []
        if not self._obstacles or not isinstance(own, list):  # the library says what is wrong with the latter
            return keys
        return keys | {"obstacles": [*own, *self._obstacles.values()]}

    def change(self, request: SetScene.Request) -> SetScene.Response:
        obstacles = {} if request.clear else dict(self._obstacles)
        for name in request.remove:
            if obstacles.pop(name, None) is None:
                raise InputError(f"there is no obstacle {shown(name)}; {suggestion(name, obstacles)}", field="remove")
        added = _read_obstacles(request.file) if request.file else []
        added += [obstacle_keys(shape, self._in_root, f"obstacles[{i}]") for i, shape in enumerate(request.obstacles)]
        for obstacle in added:
            if not isinstance(obstacle, dict) or not isinstance(obstacle.get("name"), str):
                raise InputError("each obstacle of the standing scene needs a name", field="obstacles")
            obstacles[obstacle["name"]] = obstacle
        if obstacles:
            # What the library would refuse in a goal, it refuses here and now.
            Goal.from_dict({"start": [0], "target": {"joints": [0]}, "obstacles": list(obstacles.values())})
        self._obstacles = obstacles
        return SetScene.Response(outcome=success(f"Obstacles in the scene: {len(obstacles)}."), names=list(obstacles))


def _read_obstacles(path: str) -> list[Any]:
    document = read_document(path)
    if not isinstance(document, dict) or list(document) != ["obstacles"] or not isinstance(document["obstacles"], list):
        raise InputError("expected the one key 'obstacles', with a list as in a goal file", file=path)
    return document["obstacles"]
