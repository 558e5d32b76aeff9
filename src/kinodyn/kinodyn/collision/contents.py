"""What a scene holds."""

import copy
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from kinodyn.model.obstacles import Obstacle


@dataclass(frozen=True)
class Clearances:
    """The key `clearance` as a map [m]. What it leaves out is None."""

    default: float | None = None
    """From obstacles."""
    own: float | None = None
    """Between the arm's own bodies. Its key is `self`."""
    pairs: tuple[tuple[str, str, float], ...] = ()
    """Between two named bodies, in place of either. A later entry wins."""

    def to_dict(self) -> dict[str, Any]:
        """The map that was read."""
        keys = {"default": self.default, "self": self.own, "pairs": [list(pair) for pair in self.pairs] or None}
        return {key: value for key, value in keys.items() if value is not None}


class Touch(NamedTuple):
    """A `body` of the tool that rests on the `obstacle` of this index, `distance` [m] from it.

    For that body alone the obstacle stands further off by `shift` [m], just clear of it. A path that is clear of it
    there is nowhere deeper in the real one than that shift is long.
    """

    body: str
    obstacle: int
    distance: float
    shift: tuple[float, ...]


@dataclass(frozen=True)
class SceneContents:
    """The fields of a `Scene`, taken as they are. `Scene` reads them from a user's input. Lengths are in metres."""

    obstacles: tuple[Obstacle, ...] = ()
    clearance: float = 0.0
    self_collision: bool | None = None
    allowed_collisions: tuple[tuple[str, str], ...] = ()
    self_clearance: float = 0.0
    pair_clearances: tuple[tuple[str, str, float], ...] = ()
    touching: frozenset[str] = frozenset()
    """The names of the obstacles from which no clearance is kept."""
    touches: tuple[Touch, ...] = ()

    def changed(self, **fields: Any) -> Self:
        """A copy with other values in some fields."""
        scene = copy.copy(self)
        vars(scene).update(fields)
        return scene

    def clearance_of(self, first: str, second: str) -> float:
        """What two bodies keep from each other."""
        names = {first, second}
        if names & self.touching:
            return 0.0
        is_obstacle = any(each.name in names for each in self.obstacles)
        asked = [apart for a, b, apart in self.pair_clearances if {a, b} == names]
        return asked[-1] if asked else self.clearance if is_obstacle else self.self_clearance

    def with_clearance(self, clearance: float | Clearances) -> Self:
        """A copy under a `clearance` key, which replaces only what it gives."""
        if not isinstance(clearance, Clearances):
            return self.changed(clearance=clearance)
        return self.changed(
            clearance=self.clearance if clearance.default is None else clearance.default,
            self_clearance=self.self_clearance if clearance.own is None else clearance.own,
            pair_clearances=self.pair_clearances + clearance.pairs,
        )
