"""A robot's collision shapes as solids, and which of them are checked against each other."""

from __future__ import annotations

import itertools
import threading
import weakref
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from kinodyn.arrays import Array
from kinodyn.collision.clearance import TOUCHING
from kinodyn.collision.gauge import Gauge
from kinodyn.collision.linkage import Linkage
from kinodyn.collision.solids import Form, Solid
from kinodyn.collision.surface import surface_of
from kinodyn.errors import InputError
from kinodyn.model import Geometry, Robot
from kinodyn.model.obstacles import Obstacle

_POSTURES_TRIED = 200  # to tell the pairs that always touch
_PAYLOADS_KEPT = 16


class Links:
    """The links that have collision shapes. `faults` says, for each link whose shapes cannot be had, why not."""

    def __init__(self, robot: Robot) -> None:
        self.linkage = Linkage(robot)
        self.solids: list[Solid] = []
        self.faults: dict[str, InputError] = {}
        model = robot.pinocchio
        self.frames = {link: model.frames[model.getBodyId(link)].parentJoint for link in robot.link_names}
        self._tree, self._disabled, self._limits = robot.tree, robot.semantics.disabled_pairs, robot.limits
        try:
            shapes = robot.geometry.shapes("collision")
        except InputError as error:
            shapes, self.faults = (), dict.fromkeys(robot.link_names, error.in_file(None))
        for link, own in itertools.groupby(shapes, key=lambda shape: shape.link):
            mount, forms = model.frames[model.getBodyId(link)].placement.homogeneous, []
            for shape in own:
                try:
                    surface = surface_of(robot.geometry.mesh(shape)) if shape.kind == "mesh" else None
                    forms.append(Form(shape.kind, shape.size, mount @ shape.origin, surface))
                except InputError as error:
                    self.faults[link] = error.in_file(None)  # a copy, whose traceback holds no robot
            if forms:
                self.solids.append(Solid(link, self.frames[link], forms))
        self.bare = [] if self.faults else _bare_links(robot, {solid.name for solid in self.solids})
        self.arms: dict[tuple[Obstacle, ...], Arm] = {}

    @cached_property
    def pairs(self) -> list[tuple[Solid, Solid]]:
        """Links that may move against each other, the one nearer the tip first.

        Those that the SRDF disables are left out. If it disables none, neighbours and pairs that always touch are.
        """
        pairs = [(a, b) for a in self.solids for b in self.solids if a.frame > b.frame]
        skipped = self._disabled or set(self._neighbours())
        pairs = [(a, b) for a, b in pairs if frozenset((a.name, b.name)) not in skipped]
        if self._disabled or not pairs:
            return pairs
        lower, upper = sampling_range(self._limits.lower, self._limits.upper)
        gauge = Gauge(self.linkage.poses(np.random.default_rng(0).uniform(lower, upper, (_POSTURES_TRIED, len(lower)))))
        return [
            (a, b)
            for a, b in pairs
            if any(gauge.at_least(k, a, b, TOUCHING, TOUCHING) >= TOUCHING for k in range(_POSTURES_TRIED))
        ]

    def _neighbours(self) -> Iterator[frozenset[str]]:
        """Pairs of links on the two sides of a joint, or with only links that have no shape between them."""
        solid = {solid.name for solid in self.solids}
        groups: dict[str, list[str]] = {self._tree.root: [self._tree.root]}
        for joint in self._tree.joints.values():
            beside = [joint.parent] if joint.parent in solid else groups[joint.parent]
            yield from (frozenset((joint.child, link)) for link in beside)
            groups[joint.child] = beside
            if joint.child in solid and joint.parent not in solid and not joint.movable:
                beside.append(joint.child)


class Arm:
    """The links, with the payload's shapes as further solids on the last joint."""

    def __init__(self, links: Links, payload: list[Solid]) -> None:
        self.links, self.linkage, self.payload = links, links.linkage, payload
        self.solids = links.solids + payload
        self.frames = np.array([solid.frame for solid in self.solids], dtype=np.intp)
        clouds = [solid.hull.points for solid in self.solids]
        middles = [_middle(points) for points in clouds]
        self.centres = np.array([[*middle, 1.0] for middle in middles]).reshape(-1, 4)
        self.radii = np.array([np.linalg.norm(p - c, axis=1).max() for p, c in zip(clouds, middles, strict=True)])
        self._reach: tuple[Array, tuple[Array, Array]] | None = None

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """Indices into `solids`."""
        pairs = self.links.pairs + [(a, b) for a in self.payload for b in self.links.solids if a.frame > b.frame]
        return [(self.solids.index(a), self.solids.index(b)) for a, b in pairs]

    def centres_at(self, poses: Array) -> Array:
        """The centres (K, solids, 3) of the balls of `radii` around the solids."""
        return np.einsum("ksij,sj->ksi", poses[:, self.frames, :3], self.centres)

    def reach(self, extent: Array) -> tuple[Array, Array]:
        """`Linkage.reach` of the solids, for postures within ±`extent` (n,)."""
        slide = np.ceil(4 * extent) / 4 * self.linkage.prismatic  # rounded up, so that it seldom changes
        known = self._reach
        if known is None or not np.array_equal(known[0], slide):
            known = self._reach = (slide, self.linkage.reach(self.solids, slide))
        return known[1]


_links: weakref.WeakKeyDictionary[Geometry, Links] = weakref.WeakKeyDictionary()
_lock = threading.Lock()


def arm_of(robot: Robot) -> Arm:
    """The solids of `robot` and its payload, made once."""
    shapes = robot.payload.shape if robot.payload else ()
    with _lock:
        if (links := _links.get(robot.geometry)) is None:
            links = _links[robot.geometry] = Links(robot)
        # A mesh file may have changed since it was last read.
        if (arm := links.arms.get(shapes)) is None or any(isinstance(shape.mesh, str) for shape in shapes):
            forms: dict[str, list[Form]] = {}
            for shape in shapes:
                forms.setdefault(shape.name, []).append(_form_of(robot, shape, robot.tip_in_last_joint @ shape.pose))
            if len(links.arms) >= _PAYLOADS_KEPT:
                links.arms.clear()
            arm = links.arms[shapes] = Arm(links, [Solid(name, robot.dof, own) for name, own in forms.items()])
        return arm


def _form_of(robot: Robot, obstacle: Obstacle, pose: Array) -> Form:
    surface = surface_of(robot.geometry.obstacle_mesh(obstacle)) if obstacle.kind == "mesh" else None
    return Form(obstacle.kind, obstacle.size, pose, surface)


def sampling_range(lower: Array, upper: Array) -> tuple[Array, Array]:
    """The range of each joint, with one turn in place of an end that it lacks."""
    low = np.where(np.isfinite(lower), lower, np.where(np.isfinite(upper), upper - 2 * np.pi, -np.pi))
    return low, np.where(np.isfinite(upper), upper, low + 2 * np.pi)


def _bare_links(robot: Robot, solid: set[str]) -> list[str]:
    """Links that can be seen and have no collision shape."""
    try:
        return list(dict.fromkeys(shape.link for shape in robot.geometry.shapes("visual") if shape.link not in solid))
    except InputError:
        return []


def _middle(points: Array) -> Array:
    """Near the centre of the smallest ball around `points`, by the iteration of Bădoiu and Clarkson."""
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    for step in range(10, 40):
        centre = centre + (points[((points - centre) ** 2).sum(axis=1).argmax()] - centre) / step
    return centre
