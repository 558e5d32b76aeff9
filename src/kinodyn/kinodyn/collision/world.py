"""`World`: a scene applied to one robot."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision.arm import Arm, arm_of
from kinodyn.collision.clearance import Clearance
from kinodyn.collision.gauge import Gauge
from kinodyn.collision.pairs import ObstaclePairs, Pairs, SelfPairs
from kinodyn.collision.scene import Scene
from kinodyn.errors import InputError
from kinodyn.files import shown, suggestion
from kinodyn.model import Robot

_LINKS_NAMED = 5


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
        if scene.obstacles:
            checked = np.repeat(arm.frames[:, None] > 0, len(scene.obstacles), axis=1)
            for row, name in enumerate(names if allowed else ()):
                checked[row] &= [(name, obstacle.name) not in allowed for obstacle in scene.obstacles]
            self.obstacles = ObstaclePairs(robot, arm, scene.obstacles, checked, scene.clearance) or None

    @property
    def groups(self) -> list[Pairs]:
        return [pairs for pairs in (self.obstacles, self.own) if pairs is not None]

    def collision(self, posture: Array) -> Clearance | None:
        """The pair that is furthest within its clearance in `posture` (n,), or None if there is none."""
        worst, shortfall = None, 0.0
        gauge = None
        for pairs in self.groups:
            gauge = gauge or Gauge(pairs.arm.linkage.poses(posture[None]))
            for pair in pairs.near(gauge.poses, np.arange(len(pairs)), pairs.required)[1].tolist():
                a, b = pairs.solids(pair)
                if gauge.at_least(0, a, b, pairs.required, -math.inf) >= pairs.required and not gauge.nested(0, a, b):
                    continue
                distance = gauge.exact(0, a, b)
                if pairs.required - distance > shortfall:
                    worst, shortfall = Clearance(distance, a.name, b.name), pairs.required - distance
        return worst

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
        if links.faults and scene.self_collision is None:
            first = next(iter(links.faults.values()))
            self.not_checked.append(f"self_collision of {_listed(list(links.faults))}: {first.cause}")
        elif not links.solids:
            self.not_checked.append("collisions of the links: the robot's description has no <collision> shapes")
        elif links.bare:
            self.not_checked.append(f"collisions of {_listed(links.bare)}: the description gives no <collision> shape")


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


def _listed(links: list[str]) -> str:
    more = f" and {len(links) - _LINKS_NAMED} more" if len(links) > _LINKS_NAMED else ""
    return ", ".join(links[:_LINKS_NAMED]) + more
