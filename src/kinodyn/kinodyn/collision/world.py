"""`World`: a scene applied to one robot."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.collision.arm import Arm, arm_of
from kinodyn.collision.clearance import Clearance
from kinodyn.collision.exact.broad_phase import ObstaclePairs, Pairs, SelfPairs
from kinodyn.collision.exact.distance_query import Gauge
from kinodyn.collision.omissions import listed, listed_pairs
from kinodyn.collision.scene import Scene
from kinodyn.errors import InputError
from kinodyn.files import shown, suggestion
from kinodyn.model import Robot


class World:
    """The pairs of bodies to check: `obstacles` and `own`, each None if there is no such pair.

    `not_checked` says what had to be left out. Raises `InputError` where the scene asks for what cannot be checked.
    """

    def __init__(self, robot: Robot, scene: Scene) -> None:
        self.robot, self.scene = robot, scene
        self.obstacles: ObstaclePairs | None = None
        self.own: SelfPairs | None = None
        self.not_checked: list[str] = []
        self.checks_itself = False
        allowed = _allowed_pairs(robot, scene)
        if scene.self_collision is False:
            self.not_checked.append("self_collision: the goal turns it off")
        if scene.self_collision is False and not scene.obstacles:
            return
        arm = arm_of(robot)
        self._admit(arm)
        names = [solid.name for solid in arm.solids]
        if scene.self_collision is not False:
            self.checks_itself = bool(arm.links.solids)
            pairs = [(a, b) for a, b in arm.pairs if (names[a], names[b]) not in allowed] if allowed else arm.pairs
            self.own = SelfPairs(arm, pairs) or None
            self._list_skipped_links(arm, allowed)
        if scene.obstacles:
            checked = np.ones((len(names), len(scene.obstacles)), dtype=bool)
            for row, name in enumerate(names if allowed else ()):
                checked[row] &= [(name, obstacle.name) not in allowed for obstacle in scene.obstacles]
            moves = arm.frames[:, None] > 0
            self.obstacles = ObstaclePairs(robot, arm, scene.obstacles, checked & moves, scene.clearance) or None
            self._list_standing_contacts(arm, checked & ~moves)

    @property
    def groups(self) -> list[Pairs]:
        return [pairs for pairs in (self.obstacles, self.own) if pairs is not None]

    def collision(self, posture: Array) -> Clearance | None:
        """The pair that is furthest within its clearance in `posture` (n,), or None if there is none."""
        found = [
            (pairs.required - each.distance, each) for pairs in self.groups for each in _collisions(pairs, posture)
        ]
        return max(found, key=lambda entry: entry[0])[1] if found else None

    def explain(self, found: Clearance) -> str:
        """A collision in the user's terms."""
        if found.distance > 0 and self.scene.clearance and found.second in (each.name for each in self.scene.obstacles):
            return f"{found}, within the clearance of {1e3 * self.scene.clearance:g} mm"
        return str(found)

    def _admit(self, arm: Arm) -> None:
        """Refuse what was asked for and cannot be checked, and list what is left out of the default."""
        scene, links = self.scene, arm.links
        asked = "self_collision" if scene.self_collision else "obstacles" if scene.obstacles else None
        for link, fault in links.faults.items():
            if scene.self_collision or (scene.obstacles and links.frames[link]):
                raise InputError(f"{fault.cause}. The key {asked} needs it", field=fault.field, file=fault.file)
        if (scene.self_collision and not links.solids) or (scene.obstacles and not arm.frames.any()):
            cause = f"cannot be checked: no moving link of {self.robot.name} has a <collision> shape"
            raise InputError(cause, field=asked)
        if links.faults:
            first = next(iter(links.faults.values()))
            what = "collisions" if scene.obstacles else "self_collision"
            self.not_checked.append(f"{what} of {listed(links.faults)}: {first.cause}")
        self.not_checked += links.not_checked
        if self.robot.payload is not None and not self.robot.payload.shape:
            self.not_checked.append("collisions of the payload: it has no shape")

    def _list_skipped_links(self, arm: Arm, allowed: set[tuple[str, str]]) -> None:
        for reason, pairs in arm.skipped.items():
            unasked = [pair for pair in pairs if pair not in allowed]
            if unasked:
                self.not_checked.append(f"self_collision of {listed_pairs(unasked)}: {reason}")

    def _list_standing_contacts(self, arm: Arm, checked: NDArray[np.bool_]) -> None:
        """A base on its table is no fault of a motion, but the report names it."""
        pairs = ObstaclePairs(self.robot, arm, self.scene.obstacles, checked, self.scene.clearance)
        names = [(found.first, found.second) for found in _collisions(pairs, np.zeros(self.robot.dof))]
        if names:
            self.not_checked.append(f"obstacles for {listed_pairs(names)}: they collide, but the link never moves")


def _collisions(pairs: Pairs, posture: Array) -> Iterator[Clearance]:
    gauge = Gauge(pairs.arm.linkage.poses(posture[None]))
    for pair in pairs.near(gauge.poses, np.arange(len(pairs)), pairs.required)[1].tolist():
        a, b = pairs.solids(pair)
        if gauge.at_least(0, a, b, pairs.required, -math.inf) >= pairs.required and not gauge.nested(0, a, b):
            continue
        distance = gauge.exact(0, a, b)
        if distance < pairs.required:
            yield Clearance(distance, a.name, b.name)


def world_of(robot: Robot, scene: Scene) -> World:
    """A `World`, kept for the next call unless it reads a mesh file, which may change."""
    shapes = (*scene.obstacles, *(robot.payload.shape if robot.payload else ()))
    return World(robot, scene) if any(isinstance(each.mesh, str) for each in shapes) else _kept_world(robot, scene)


_kept_world = lru_cache(maxsize=4)(World)


def _allowed_pairs(robot: Robot, scene: Scene) -> set[tuple[str, str]]:
    """Both orders of each allowed pair."""
    if not scene.allowed_collisions:
        return set()
    shapes = (*(robot.payload.shape if robot.payload else ()), *scene.obstacles)
    known = dict.fromkeys([*(shape.name for shape in shapes), *robot.link_names])
    for index, pair in enumerate(scene.allowed_collisions):
        for name in pair:
            if name not in known:
                cause = f"{shown(name)} is no link, obstacle or shape of the payload; {suggestion(name, known)}"
                raise InputError(cause, field=f"allowed_collisions[{index}]")
    return {pair for a, b in scene.allowed_collisions for pair in ((a, b), (b, a))}
