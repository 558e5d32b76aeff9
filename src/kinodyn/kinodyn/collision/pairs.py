"""Which pairs of bodies a scene asks one robot to keep apart, and which cannot be checked."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from kinodyn.arrays import Array
from kinodyn.collision.arm import Arm, arm_of
from kinodyn.collision.broad_phase import ObstaclePairs, Pairs, SelfPairs
from kinodyn.collision.clearance import Clearance
from kinodyn.collision.contents import SceneContents
from kinodyn.collision.omissions import listed, listed_pairs
from kinodyn.collision.shapes.distance_query import DistanceQuery
from kinodyn.errors import InputError
from kinodyn.files import shown, suggestion
from kinodyn.model import Robot


class CollisionPairs:
    """The pairs of bodies to check: `obstacles` and `own`, each None if there is no such pair.

    `not_checked` says what had to be left out. Raises `InputError` where the scene asks for what cannot be checked.
    """

    def __init__(self, robot: Robot, scene: SceneContents) -> None:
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
        """Those of `obstacles` and `own` that there are, in this order."""
        return [pairs for pairs in (self.obstacles, self.own) if pairs is not None]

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
        names = [(found.first, found.second) for found in collisions(pairs, np.zeros(self.robot.dof))]
        if names:
            self.not_checked.append(f"obstacles for {listed_pairs(names)}: they collide, but the link never moves")


def collisions(pairs: Pairs, posture: Array) -> Iterator[Clearance]:
    """Each of `pairs` that is within its required distance in `posture` (n,), by the true shapes."""
    query = DistanceQuery(pairs.arm.linkage.poses(posture[None]))
    for pair in pairs.near(query.poses, np.arange(len(pairs)), pairs.required)[1].tolist():
        a, b = pairs.solids(pair)
        if query.at_least(0, a, b, pairs.required, -math.inf) >= pairs.required and not query.nested(0, a, b):
            continue
        distance = query.exact(0, a, b)
        if distance < pairs.required:
            yield Clearance(distance, a.name, b.name)


def _allowed_pairs(robot: Robot, scene: SceneContents) -> set[tuple[str, str]]:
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
