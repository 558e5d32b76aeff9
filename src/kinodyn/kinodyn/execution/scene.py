"""The standing scene: obstacles that are added to every goal."""

import contextlib
from collections.abc import AsyncIterator, Sequence

from kinodyn.collision import Obstacle, Scene
from kinodyn.errors import InputError
from kinodyn.execution.ports import Waiter
from kinodyn.files import shown, suggestion
from kinodyn.model import Robot


class StandingScene:
    """`obstacles` are in the root link's frame. Several may share a name, as parts of one object.

    `version` counts the changes, since a mesh file may have changed although the obstacles compare equal.
    """

    def __init__(self, robot: Robot, waiter: Waiter) -> None:
        self.obstacles: tuple[Obstacle, ...] = ()
        self.version = 0
        self._robot = robot
        self._waiter = waiter
        self._asked = 0
        self._served = 0
        self._holders: set[object] = set()

    def changed(self, added: Sequence[Obstacle], remove: Sequence[str], *, clear: bool) -> tuple[Obstacle, ...]:
        """The obstacles after a change, which is not yet made. It prepares their meshes, and so may take long.

        What would spoil every goal, such as a missing mesh, raises `InputError`.
        """
        names = dict.fromkeys(obstacle.name for obstacle in self.obstacles)
        for name in remove:
            if name not in names:
                raise InputError(f"there is no obstacle {shown(name)}; {suggestion(name, names)}", field="remove")
        gone = {*remove, *(obstacle.name for obstacle in added)}
        kept = [] if clear else [obstacle for obstacle in self.obstacles if obstacle.name not in gone]
        scene = Scene([*kept, *added], self_collision=False)
        scene.collision(self._robot, [0.0] * self._robot.dof)
        return scene.obstacles

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Changes are made one at a time, in the order of asking, each within this block."""
        ticket = self._asked
        self._asked += 1
        await self._waiter.until(lambda: self._served == ticket)
        try:
            yield
        finally:
            self._served += 1
            self._waiter.wake()

    async def confirm(self, obstacles: tuple[Obstacle, ...]) -> None:
        """Make a change. No motion is sent or returned afterwards that was not verified with these obstacles."""
        await self._waiter.until(lambda: not self._holders)
        self.obstacles = obstacles
        self.version += 1

    def hold(self, holder: object) -> None:
        """Have changes wait until `release`, so that a scene that changes all the time cannot starve a goal."""
        self._holders.add(holder)

    def release(self, holder: object) -> None:
        """Nothing happens if `holder` does not hold the scene."""
        self._holders.discard(holder)
