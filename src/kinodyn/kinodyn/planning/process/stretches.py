"""A task's waypoints in stretches: free legs, and then legs that are followed as the goal prescribes."""

from dataclasses import dataclass
from itertools import pairwise

from kinodyn.errors import InputError
from kinodyn.goal import Task, Waypoint


@dataclass(frozen=True, eq=False)
class Stretch:
    """The optimiser plans the `lead`, whose last waypoint is the entry. The `legs` from there each have a shape.

    Without a lead, they begin at the task's start. An entry that is moving needs no legs.
    """

    lead: tuple[Waypoint, ...]
    legs: tuple[Waypoint, ...]

    @property
    def is_moving(self) -> bool:
        """Whether it follows a moving pose."""
        return bool(self.lead) and self.lead[-1].moving is not None


def stretches_of(task: Task) -> tuple[list[Stretch], tuple[Waypoint, ...]]:
    """The stretches, and the waypoints after the last. A line beside an arc, a curve or a feed is followed with it."""
    waypoints = task.waypoints
    heads = [index for index, point in enumerate(waypoints) if point.line is None and point.path is None]
    stretches, done = [], 0
    for entry, end in pairwise([-1, *heads, len(waypoints)]):
        if any(point.is_process for point in waypoints[max(entry, 0) : end]):
            stretches.append(Stretch(waypoints[done : entry + 1], waypoints[entry + 1 : end]))
            _refuse_steps_in_feed(stretches[-1].legs)
            done = end
    return stretches, waypoints[done:]


def _refuse_steps_in_feed(legs: tuple[Waypoint, ...]) -> None:
    for before, after in pairwise(legs):
        if before.feed is not None and after.feed is not None and before.feed.speed != after.feed.speed:
            cause = (
                f"the speed cannot jump from the {before.feed.speed:g} m/s of {before.field}; "
                "put a short leg without a feed between them, on which it can change"
            )
            raise InputError(cause, field=f"{after.field}.feed")
