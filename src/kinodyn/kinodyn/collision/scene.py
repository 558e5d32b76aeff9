"""`Scene`: what the arm must keep clear of, independent of any robot."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.collision.clearance import Clearance
from kinodyn.collision.contents import SceneContents
from kinodyn.collision.moveit_scene import parse_moveit_scene
from kinodyn.collision.world import checker_for
from kinodyn.errors import InputError
from kinodyn.files import FilePath, number, read_document, read_text, shown
from kinodyn.model import Robot
from kinodyn.model.obstacles import Obstacle, read_name

MAX_OBSTACLES = 10_000
MAX_ALLOWED_PAIRS = 10_000
MAX_CLEARANCE = 10.0  # [m]


@dataclass(frozen=True, init=False)
class Scene(SceneContents):
    """Obstacles in the root link's frame, and the rules for keeping clear of them and of the arm itself.

    The arguments are the goal keys of the same names; see docs/obstacles.md. `obstacles` is a list of maps and of
    scene files, or one such file. `clearance` [m] is kept from obstacles, while links only must not touch each other.
    `self_collision` of None checks the links that have shapes, and True insists on all of them.
    """

    def __init__(
        self,
        obstacles: object = (),
        *,
        clearance: float = 0.0,
        self_collision: bool | None = None,
        allowed_collisions: object = (),
    ) -> None:
        if self_collision not in (None, True, False):
            raise InputError(f"expected true or false; got {shown(self_collision)}", field="self_collision")
        vars(self).update(
            obstacles=read_obstacles(obstacles),
            clearance=read_clearance(clearance),
            self_collision=None if self_collision is None else bool(self_collision),
            allowed_collisions=read_allowed_pairs(allowed_collisions),
        )

    def collision(self, robot: Robot, positions: ArrayLike | Mapping[str, float]) -> Clearance | None:
        """The two bodies that are furthest within their clearance in one posture, or None if the posture is free."""
        return checker_for(robot, self).deepest(robot.joint_vector(positions, "positions"))


def read_obstacles(value: object, field: str = "obstacles", folder: Path | None = None) -> tuple[Obstacle, ...]:
    """A scene file's name, or a list of obstacles and of such names. Paths are relative to `folder`."""
    entries = [value] if isinstance(value, str | os.PathLike) else value
    if not isinstance(entries, list | tuple):
        raise InputError(f"expected a list of obstacles, or a scene file's name; got {shown(value)}", field=field)
    _check_count(len(entries), field)
    obstacles: list[Obstacle] = []
    for index, entry in enumerate(entries):
        if isinstance(entry, Obstacle):
            obstacles.append(entry)
        elif isinstance(entry, str | os.PathLike):
            obstacles += load_obstacles((folder or Path()) / os.path.expanduser(entry))  # noqa: PTH111
            _check_count(len(obstacles), field)
        else:
            obstacles.append(Obstacle.read(entry, f"{field}[{index}]", f"obstacle {len(obstacles) + 1}", folder))
    _check_count(len(obstacles), field)
    return tuple(obstacles)


def load_obstacles(path: FilePath) -> tuple[Obstacle, ...]:
    """The obstacles in a MoveIt .scene file, or in a YAML or JSON file whose one key is `obstacles`."""
    try:
        if Path(path).suffix.lower() == ".scene":
            return parse_moveit_scene(read_text(path), MAX_OBSTACLES)
        document = read_document(path)
        entries = document["obstacles"] if isinstance(document, dict) and list(document) == ["obstacles"] else None
        if not isinstance(entries, list):
            raise InputError("expected the one key 'obstacles', with a list as in a goal file, or a .scene file")
        if any(isinstance(entry, str) for entry in entries):
            raise InputError("a scene file cannot name other scene files; list them all in the goal", field="obstacles")
        return read_obstacles(entries, folder=Path(path).expanduser().parent)
    except InputError as error:
        raise error.in_file(path) from None


def read_clearance(value: object, field: str = "clearance") -> float:
    """[m]"""
    if not 0 <= (clearance := number(value, field)) <= MAX_CLEARANCE:
        raise InputError(f"must be from 0 to {MAX_CLEARANCE:g} m, not {clearance:g}", field=field)
    return clearance


def read_allowed_pairs(value: Any, field: str = "allowed_collisions") -> tuple[tuple[str, str], ...]:
    """A list of pairs of names, each of a link, an obstacle or the payload."""
    if not isinstance(value, list | tuple | np.ndarray):
        raise InputError(f"expected a list of pairs, such as [[hand, part]]; got {shown(value)}", field=field)
    if len(value) > MAX_ALLOWED_PAIRS:
        raise InputError(f"{len(value):,} pairs are above the limit of {MAX_ALLOWED_PAIRS:,}", field=field)
    pairs = []
    for index, pair in enumerate(value):
        where = f"{field}[{index}]"
        if not isinstance(pair, list | tuple | np.ndarray) or len(pair) != 2:
            raise InputError(f"expected two names, as in [[hand, part]]; got {shown(pair)}", field=where)
        pairs.append((read_name(pair[0], where), read_name(pair[1], where)))
    return tuple(pairs)


def _check_count(count: int, field: str) -> None:
    if count > MAX_OBSTACLES:
        raise InputError(f"{count:,} obstacles are above the limit of {MAX_OBSTACLES:,}", field=field)
