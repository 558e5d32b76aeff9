"""What stands around the arm: the floor, obstacles, via points and the tip's path."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import viser

from kinodyn.arrays import Array
from kinodyn.viz.framing import best_view, grid_step, view_axes
from kinodyn.viz.page.nodes import ROOT, Drawn, add_lines, move, rgb
from kinodyn.viz.solids import Solid, merged, placed
from kinodyn.viz.subject import ASKED, OBSTACLE, PAYLOAD, PLAN, TARGET, Subject

_FIELD_OF_VIEW = 0.7  # [rad]


class Stage:
    """`reach` (N, 3) are places to which the arm's joints can go. Points and solids are in the root link's frame."""

    def __init__(self, server: viser.ViserServer, reach: Array) -> None:
        self._server, self._scene, self._reach = server, server.scene, reach
        self.size = float(max(np.linalg.norm(reach - reach.mean(axis=0), axis=1).max(), 0.05))
        """[m] The radius of the arm's reach."""
        step = grid_step(2 * self.size)
        width = 2 * step * np.ceil(1.3 * np.abs(reach[:, :2]).max() / step + 1)
        lines: dict[str, Any] = {"cell_color": (215, 219, 224), "section_color": (170, 176, 184)}
        self._floor = self._scene.add_grid("/floor", width, width, cell_size=step, section_size=5 * step, **lines)
        self._root = self._scene.add_frame(ROOT, show_axes=False)
        self._base = np.eye(4)
        self._solids: dict[str, list[Solid]] = {"obstacle": [], "object": []}
        self._drawn: dict[str, list[Drawn]] = {"obstacle": [], "object": []}
        self._lay_floor()
        self._marks: list[Any] = []
        self._path: Any = None
        self._asked: Any = None
        self._moving: list[Any] = []
        self._moving_solids: list[Drawn] = []
        self._moving_for: Subject | None = None
        self._wireframe = False

    def set_base(self, base: Array) -> None:
        """Stand the root link at that pose in the cell."""
        if not np.array_equal(base, self._base):
            self._base = base
            move(self._root, base)
            self._lay_floor()

    def look_at(self, points: Array) -> None:
        """Have `points` (N, 3) in the picture when a browser connects, or resets its view."""
        # With the cell's axes, about the base.
        points, reach = points @ self._base[:3, :3].T, self._reach @ self._base[:3, :3].T
        # Halfway to the middle of the reach, so that the arm stays in view when it is turned round.
        middle = ((points.min(axis=0) + points.max(axis=0)) / 2 + reach.mean(axis=0)) / 2
        radius = max(float(np.linalg.norm(points - middle, axis=1).max()), 0.75 * self.size)
        flat = np.linalg.matrix_rank(reach - reach[0], tol=1e-9) < 3
        azimuth, elevation = best_view(reach if flat else points)
        middle = middle + self._base[:3, 3]
        camera = self._server.initial_camera
        camera.fov, camera.look_at = _FIELD_OF_VIEW, middle
        camera.position = middle + 3.7 * radius * view_axes(azimuth - 0.3 * flat, max(elevation, 0.35))[2]

    def set_obstacles(self, solids: list[Solid]) -> None:
        self._draw("obstacle", solids, OBSTACLE, 0.7)

    def set_objects(self, solids: list[Solid]) -> None:
        """Those of a cycle that stand."""
        self._draw("object", solids, PAYLOAD, None)

    def _draw(self, kind: str, solids: list[Solid], colour: str, opacity: float | None) -> None:
        if solids == self._solids[kind]:
            return
        for drawn in self._drawn[kind]:
            drawn.remove()
        self._solids[kind] = solids
        self._drawn[kind] = [
            Drawn(self._scene, f"{ROOT}/{kind}{index}", solid, colour, opacity, OBSTACLE)
            for index, solid in enumerate(merged(solids))
        ]
        self.set_wireframe(self._wireframe)
        self._lay_floor()

    def _lay_floor(self) -> None:
        # Above a table's top, the floor's lines would cut holes in it.
        heights = (float(placed(self._base, solid.vertices)[:, 2].min()) for solid in self._solids["obstacle"])
        lowest = min([0.0, self._base[2, 3], *heights])
        if self._base[2, 2] < 0.99:  # An arm on a wall or a ceiling reaches below its base.
            lowest = min(lowest, float(placed(self._base, self._reach)[:, 2].min()))
        self._floor.position = np.append(self._base[:2, 3], lowest - 1e-3 * self.size)

    def set_waypoints(self, places: Array) -> None:
        """Whatever was moving goes with the old ones."""
        for mark in (*self._marks, *self._moving_solids, *self._moving):
            mark.remove()
        self._moving_solids = []
        self._moving = []
        self._moving_for = None
        self._marks = [
            self._scene.add_icosphere(f"{ROOT}/waypoint{index}", 0.014 * self.size, rgb(TARGET), position=place)
            for index, place in enumerate(places)
        ]

    def set_moving(self, part: Subject, time: float) -> None:
        """Have the objects and the poses that move in a motion or a step where they are at its `time` [s]."""
        places = np.empty((0, 3)) if part.objects else part.moving_places(time)
        if part is not self._moving_for:
            self.set_waypoints(part.scenery.waypoints[:-1])
            self._moving_for = part
            self._moving = [
                self._scene.add_frame(f"{ROOT}/moving{index}", show_axes=False)
                for index in range(len(part.scenery.moving))
            ]
            for frame, (solid, _) in zip(self._moving, part.scenery.moving, strict=True):
                self._moving_solids.append(Drawn(self._scene, f"{frame.name}/solid", solid, PAYLOAD, None, OBSTACLE))
            self._moving += [
                self._scene.add_icosphere(f"{ROOT}/part{index}", 0.02 * self.size, rgb(PAYLOAD))
                for index in range(len(places))
            ]
        drifts = [time * velocity for _, velocity in part.scenery.moving]
        for node, position in zip(self._moving, [*drifts, *places], strict=True):
            node.position = position

    def set_path(self, places: Array | None, asked: Sequence[Array] = ()) -> None:
        """The tip's `places` (K, 3), over the polylines that were `asked` for."""
        if self._asked is not None:
            self._asked.remove()
        pairs = [np.stack([way[:-1], way[1:]], axis=1) for way in asked]
        self._asked = add_lines(self._scene, f"{ROOT}/asked", np.concatenate(pairs), ASKED, 7) if pairs else None
        if self._path is not None:
            self._path.remove()
        segments = None if places is None else np.stack([places[:-1], places[1:]], axis=1)
        self._path = None if segments is None else add_lines(self._scene, f"{ROOT}/path", segments, PLAN, 2.5)

    def set_wireframe(self, wireframe: bool) -> None:
        self._wireframe = wireframe
        for drawn in (*self._drawn["obstacle"], *self._drawn["object"]):
            drawn.set_wireframe(wireframe)
