"""What a scene holds."""

from dataclasses import dataclass

from kinodyn.model.obstacles import Obstacle


@dataclass(frozen=True)
class SceneContents:
    """The fields of a `Scene`, taken as they are. `Scene` reads them from a user's input."""

    obstacles: tuple[Obstacle, ...] = ()
    clearance: float = 0.0
    self_collision: bool | None = None
    allowed_collisions: tuple[tuple[str, str], ...] = ()
