"""Changes of the standing scene: those that MoveIt's clients ask for, and those that a moving base brings."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from rclpy.callback_groups import ReentrantCallbackGroup

from kinodyn.arrays import Array
from kinodyn.execution.cell.contents import Contents
from kinodyn.execution.failures import Unavailable
from kinodyn.spatial import inverse_pose
from kinodyn_ros.moveit.lost_changes import LostChanges
from kinodyn_ros.moveit.situation import Senses, Situation
from kinodyn_ros.nodes.trajectory_optimizer import TrajectoryOptimizer
from kinodyn_ros.runtime.waiting import STEADY_CLOCK

_BASE_PERIOD = 0.25  # [s]
_SAME_BASE = 5e-4  # [m, or of a rotation matrix]


class SceneChanges:
    """The scene is kept in the root link's frame. MoveIt's stands still in the planning frame, so it is moved along."""

    def __init__(self, node: TrajectoryOptimizer, senses: Senses) -> None:
        self.lost = LostChanges()
        self._node = node
        self._senses = senses
        self._scene = node.motions.scene
        self._mobile = bool(senses.virtual_joint and not senses.virtual_joint.fixed)
        self._origin: Array | None = None  # of the planning frame, as the scene has it
        self._following = False
        if self._mobile:
            node.create_timer(_BASE_PERIOD, self._tick, ReentrantCallbackGroup(), STEADY_CLOCK)

    async def make(self, edit: Callable[[Situation], Contents]) -> None:
        """In its turn, and wholly or not at all. `edit` is called on a worker thread."""
        origins: list[Array | None] = []

        def work(contents: Contents) -> Contents:
            origin = self._new_origin()
            if origin is not None and self._origin is not None:
                contents = _shifted(contents, origin @ inverse_pose(self._origin))
            edited = edit(Situation(self._senses, contents))
            origins.append(origin if origin is not None or self._origin is not None else self._new_origin())
            return edited

        await self._node.scene.change(work)
        if origins[-1] is not None:
            self._origin = origins[-1]

    async def settled(self, give_up: Callable[[], bool] = lambda: False) -> None:
        """Wait until the scene has the changes that were asked for so far, and suits where the base is now."""
        await self._scene.settled(give_up)
        if not give_up() and self._new_origin() is not None:
            await self.make(lambda now: now.contents)

    async def _tick(self) -> None:
        if self._following:
            return
        self._following = True
        try:
            await self.settled()
        except Exception as error:
            self._node.get_logger().error(f"the scene does not follow the base: {self._node.explain(error).message}")
        self._following = False

    def _new_origin(self) -> Array | None:
        """The planning frame's pose (4, 4) in the root link's, if tf has it elsewhere than the scene does."""
        if not self._mobile:
            return None
        try:
            origin = Situation(self._senses, Contents(self._senses.robot)).frame("")
        except Unavailable:
            return None
        return origin if self._origin is None or np.abs(origin - self._origin).max() > _SAME_BASE else None


def _shifted(contents: Contents, transform: Array) -> Contents:
    bodies = {name: body if body.link else body.transformed(transform) for name, body in contents.bodies.items()}
    return replace(contents, bodies=bodies, frames={name: transform @ pose for name, pose in contents.frames.items()})
