"""The viewer in the browser."""

from typing import Self

from kinodyn.cycles import Cycle, PlannedCycle
from kinodyn.errors import InputError
from kinodyn.goal import Goal
from kinodyn.model import Robot
from kinodyn.motion import Motion


class Viewer:
    """Serves a page at `url` on which to pose `robot`, plan for it and watch its motions, until `close`.

    `goal` gives the first start and target, and the payload, limits and obstacles of every plan. Without a `port`
    it is 8080 or, if that is taken, any free one. Needs the extra `viewer`.
    """

    def __init__(
        self, robot: Robot, goal: Goal | None = None, *, host: str = "127.0.0.1", port: int | None = None
    ) -> None:
        from kinodyn.planning import Planner
        from kinodyn.viz.page.page import Page

        if goal is not None and not isinstance(goal, Goal):
            raise InputError(
                f"expected a Goal; got {type(goal).__name__}. A motion or a planned cycle goes to show()", field="goal"
            )
        self._page = Page(robot, Planner(robot).plan, goal, host=host, port=port)
        self.url = self._page.url

    def show(self, motion: Motion | PlannedCycle, goal: Goal | Cycle | None = None) -> None:
        """Verify `motion`, or a planned cycle, against `goal`, by default its own, and play it."""
        self._page.show(motion, goal)

    def close(self) -> None:
        """Stop planning and serving."""
        self._page.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
