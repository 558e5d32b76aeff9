"""The standing scene: obstacles that are added to every goal."""

from collections.abc import Callable, Sequence
from typing import Any

from kinodyn_msgs import msg
from kinodyn_msgs.srv import SetScene

from kinodyn.collision import Obstacle, Scene, load_obstacles
from kinodyn.errors import InputError
from kinodyn.files import shown, suggestion
from kinodyn_ros.conversions.obstacles import InRoot, obstacle_message, obstacles_keys
from kinodyn_ros.conversions.outcomes import success
from kinodyn_ros.runtime.node import LATCHED, RobotNode


class StandingScene:
    """Obstacles in the root link's frame, published on `scene`. Several may share a name, as parts of one object."""

    def __init__(self, node: RobotNode, in_root: InRoot, changed: Callable[[Sequence[Obstacle]], None]) -> None:
        self._node, self._in_root, self._changed = node, in_root, changed
        self._publisher = node.create_publisher(msg.Scene, "scene", LATCHED)
        self.obstacles: tuple[Obstacle, ...] = ()
        self.change(SetScene.Request(file=node.settings["scene"]))

    def add_to(self, keys: dict[str, Any]) -> dict[str, Any]:
        """The keys of a goal, with this scene's obstacles after its own."""
        own = [] if keys.get("obstacles") is None else keys["obstacles"]
        return keys | {"obstacles": [*(own if isinstance(own, list) else [own]), *self.obstacles]}

    def change(self, request: SetScene.Request) -> SetScene.Response:
        kept = () if request.clear else self.obstacles
        names = dict.fromkeys(obstacle.name for obstacle in self.obstacles)
        for name in request.remove:
            if name not in names:
                raise InputError(f"there is no obstacle {shown(name)}; {suggestion(name, names)}", field="remove")
        if not all(obstacle.name for obstacle in request.obstacles):
            raise InputError("each obstacle of the standing scene needs a name", field="obstacles")
        added = load_obstacles(request.file) if request.file else ()
        added += Scene(obstacles_keys(request.obstacles, self._in_root, "obstacles")).obstacles
        gone = {*request.remove, *(obstacle.name for obstacle in added)}
        scene = Scene([*(obstacle for obstacle in kept if obstacle.name not in gone), *added], self_collision=False)
        # What would spoil every goal, such as a missing mesh, is refused here and now.
        scene.collision(self._node.robot, [0.0] * self._node.robot.dof)
        self._changed(scene.obstacles)
        self.obstacles = scene.obstacles
        messages = [obstacle_message(obstacle, self._node.root_frame) for obstacle in self.obstacles]
        self._publisher.publish(msg.Scene(obstacles=messages))
        listed = list(dict.fromkeys(obstacle.name for obstacle in self.obstacles))
        return SetScene.Response(outcome=success(f"Obstacles in the scene: {len(listed)}."), names=listed)
