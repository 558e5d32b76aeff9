"""What a motion is asked to do, in a form that tells whether it is still asked."""

import itertools
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from kinodyn.arrays import Array
from kinodyn.model import Robot
from kinodyn.viz.solids import Solid, placed

# The start is compared as numbers, and the duration implies any objective but smooth.
_NOT_COMPARED = ("start", "objective")
_GRID = np.pi * 1e-7  # [m] No round number lies on a cell's edge, where round-off would choose the cell.


@dataclass(frozen=True, eq=False)
class Brief:
    """The `keys` of a goal, its `start` (n,) [rad or m], and the outlines of the `obstacles` around a live arm."""

    keys: Mapping[str, Any]
    start: Array
    obstacles: frozenset[Hashable] = frozenset()

    def changes_since(self, planned: "Brief", robot: Robot, start_tolerance: float) -> list[str]:
        """The names of what differs from `planned`. The starts may be `start_tolerance` [rad or m] apart."""
        changes = []
        if np.abs(robot.short_way(self.start - planned.start)).max() > start_tolerance:
            changes.append("start")
        for name in sorted({*self.keys, *planned.keys}.difference(_NOT_COMPARED)):
            if self.keys.get(name) != planned.keys.get(name):
                changes.append(self._label(name, planned))
        if (self.keys.get("objective") == "smooth") != (planned.keys.get("objective") == "smooth"):
            changes.append("objective")
        # An obstacle that has gone takes nothing from a verdict.
        if not self.obstacles <= planned.obstacles:
            changes.append("scene")
        return list(dict.fromkeys(changes))

    def _label(self, key: str, planned: "Brief") -> str:
        other_objective = ("duration" in self.keys) != ("duration" in planned.keys)
        if other_objective and key in ("duration", "effort_weights"):
            return "objective"
        return key.replace("_", " ")


def outlines(solids: Iterable[Solid]) -> frozenset[Hashable]:
    """A value for each solid, equal for solids of one shape at one place."""
    return frozenset(_outline(solid) for solid in solids)


def possible_outlines(solids: list[Solid]) -> frozenset[Hashable]:
    """All that `outlines` may give for `solids` once a node has sent them, which sends a large mesh as its box."""
    return outlines(solids) | {("box", _on_grid(_corners(solid))) for solid in solids if solid.shape.kind == "mesh"}


def _outline(solid: Solid) -> Hashable:
    box = _on_grid(_corners(solid))
    if solid.shape.kind != "mesh":
        return (solid.shape.kind, box)
    middle = solid.vertices[solid.triangles].mean(axis=(0, 1))
    return ("mesh", box, len(solid.triangles), _on_grid(middle))


def _corners(solid: Solid) -> Array:
    """(8, 3) [m] in the link's frame: those of the box around `solid` that lies along its own axes."""
    own = placed(np.linalg.inv(solid.shape.origin).astype(float), solid.vertices)
    ends = np.stack([own.min(axis=0), own.max(axis=0)], axis=1)
    return placed(solid.shape.origin, np.array(list(itertools.product(*ends))))


def _on_grid(points: Array) -> bytes:
    return np.round(points / _GRID).astype(np.int64).tobytes()
