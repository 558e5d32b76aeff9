"""The service set_scene, and the topic scene."""

from typing import NamedTuple

from kinodyn_msgs import msg
from kinodyn_msgs.srv import SetScene
from visualization_msgs.msg import Marker

from kinodyn.collision import Obstacle, Scene, load_obstacles
from kinodyn.errors import InputError
from kinodyn.execution.server import MotionServer
from kinodyn_ros.conversions import markers
from kinodyn_ros.conversions.obstacles import InRoot, obstacle_message, obstacles_keys
from kinodyn_ros.conversions.outcomes import success
from kinodyn_ros.display.topics import Display
from kinodyn_ros.runtime.node import LATCHED, RobotNode


class _Prepared(NamedTuple):
    obstacles: tuple[Obstacle, ...]
    message: msg.Scene
    markers: list[Marker]


class SceneService:
    """Changes the server's standing scene, which begins as the file in the parameter scene."""

    def __init__(self, node: RobotNode, server: MotionServer, in_root: InRoot, display: Display) -> None:
        self._node = node
        self._scene = server.scene
        self._workers = server.workers
        self._in_root = in_root
        self._display = display
        self._publisher = node.create_publisher(msg.Scene, "scene", LATCHED)
        first = SetScene.Request(file=node.settings["scene"])
        prepared = self._prepare(first, self._added(first))
        self._scene.obstacles = prepared.obstacles
        self._publish(prepared)
        node.serve(SetScene, "set_scene", self._change)

    async def _change(self, request: SetScene.Request) -> SetScene.Response:
        async with self._scene.turn():
            added = await self._workers.compute(lambda: self._added(request), patience=self._node.input_timeout)
            prepared = await self._workers.compute(lambda: self._prepare(request, added))
            await self._scene.confirm(prepared.obstacles)
            self._publish(prepared)
        names = list(dict.fromkeys(obstacle.name for obstacle in prepared.obstacles))
        return SetScene.Response(outcome=success(f"Obstacles in the scene: {len(names)}."), names=names)

    def _added(self, request: SetScene.Request) -> tuple[Obstacle, ...]:
        if not all(obstacle.name for obstacle in request.obstacles):
            raise InputError("each obstacle of the standing scene needs a name", field="obstacles")
        listed = Scene(obstacles_keys(request.obstacles, self._in_root, "obstacles")).obstacles
        return (*load_obstacles(request.file), *listed) if request.file else listed

    def _prepare(self, request: SetScene.Request, added: tuple[Obstacle, ...]) -> _Prepared:
        obstacles = self._scene.changed(added, request.remove, clear=request.clear)
        message = msg.Scene(obstacles=[obstacle_message(obstacle, self._node.root_frame) for obstacle in obstacles])
        return _Prepared(obstacles, message, markers.obstacles(self._node.robot, obstacles, "obstacles"))

    def _publish(self, prepared: _Prepared) -> None:
        self._display.show_scene(prepared.obstacles, prepared.markers)
        self._publisher.publish(prepared.message)
