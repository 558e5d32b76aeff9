"""The standing scene: what is added to every goal, and the order in which it is changed."""

import contextlib
from collections.abc import AsyncIterator, Callable, Iterator, Mapping

from kinodyn.execution.cell.contents import Contents
from kinodyn.execution.ports import Waiter
from kinodyn.model import Robot


class StandingScene:
    """`version` counts the changes of `contents`, since a mesh file may have changed although they look the same.

    `other_joints` gives the positions [rad or m] of joints off the chain that do not rest.
    """

    def __init__(self, robot: Robot, waiter: Waiter) -> None:
        self.contents = Contents(robot)
        self.version = 0
        self.in_flux = False
        self.other_joints: Callable[[], Mapping[str, float]] = dict
        self._waiter = waiter
        self._asked = 0
        self._served = 0
        self._holders: set[object] = set()

    async def settled(self, give_up: Callable[[], bool] = lambda: False) -> None:
        """Wait for the changes that have been asked for so far."""
        asked = self._asked
        await self._waiter.until(lambda: self._served >= asked or give_up())

    @contextlib.contextmanager
    def unsettled(self) -> Iterator[None]:
        """Within this block `other_joints` move, so the arm must not. What was verified before it is outdated."""
        self.in_flux = True
        try:
            yield
        finally:
            self.in_flux = False
            self.version += 1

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

    async def confirm(self, contents: Contents) -> None:
        """Make a change. No motion is sent or returned afterwards that was not verified among these contents."""
        await self._waiter.until(lambda: not self._holders)
        self.contents = contents
        self.version += 1

    def hold(self, holder: object) -> None:
        """Have changes wait until `release`, so that a scene that changes all the time cannot starve a goal."""
        self._holders.add(holder)

    def release(self, holder: object) -> None:
        """Nothing happens if `holder` does not hold the scene."""
        self._holders.discard(holder)
