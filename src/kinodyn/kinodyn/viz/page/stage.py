"""What stands around the arm: the floor, obstacles, via points and the tip's path."""

from typing import Any

import numpy as np
import viser

from kinodyn.arrays import Array
from kinodyn.viz.framing import best_view, grid_step, view_axes
from kinodyn.viz.page.nodes import Drawn, add_lines, rgb
from kinodyn.viz.solids import Solid, merged
from kinodyn.viz.subject import OBSTACLE, PLAN, TARGET

_FIELD_OF_VIEW = 0.7  # [rad]


class Stage:
    """`reach` (N, 3) are places to which the arm's joints can go."""

    def __init__(self, server: viser.ViserServer, reach: Array) -> None:
        self._server, self._scene, self._reach = server, server.scene, reach
        self.size = float(max(np.linalg.norm(reach - reach.mean(axis=0), axis=1).max(), 0.05))
        """[m] The radius of the arm's reach."""
        step = grid_step(2 * self.size)
        width = 2 * step * np.ceil(1.3 * np.abs(reach[:, :2]).max() / step + 1)
        lines: dict[str, Any] = {"cell_color": (215, 219, 224), "section_color": (170, 176, 184)}
        self._floor = self._scene.add_grid("/floor", width, width, cell_size=step, section_size=5 * step, **lines)
        self._obstacles: list[Drawn] = []
        self._marks: list[Any] = []
        self._path: Any = None
        self._wireframe = False

    def look_at(self, points: Array) -> None:
        """Have `points` (N, 3) in the picture when a browser connects, or resets its view."""
        # Halfway to the middle of the reach, so that the arm stays in view when it is turned round.
        middle = ((points.min(axis=0) + points.max(axis=0)) / 2 + self._reach.mean(axis=0)) / 2
        radius = max(float(np.linalg.norm(points - middle, axis=1).max()), 0.75 * self.size)
        flat = np.linalg.matrix_rank(self._reach - self._reach[0], tol=1e-9) < 3
        azimuth, elevation = best_view(self._reach if flat else points)
        camera = self._server.initial_camera
        camera.fov, camera.look_at = _FIELD_OF_VIEW, middle
        camera.position = middle + 3.7 * radius * view_axes(azimuth - 0.3 * flat, max(elevation, 0.35))[2]

    def set_obstacles(self, solids: list[Solid]) -> None:
        for drawn in self._obstacles:
            drawn.remove()
        self._obstacles = [
            Drawn(self._scene, f"/obstacle{index}", solid, OBSTACLE, 0.7, OBSTACLE)
            for index, solid in enumerate(merged(solids))
        ]
        self.set_wireframe(self._wireframe)
        # Above a table's top, the floor's lines would cut holes in it.
        lowest = min([0.0, *(float(solid.vertices[:, 2].min()) for solid in solids)])
        self._floor.position = (0.0, 0.0, lowest - 1e-3 * self.size)

    def set_waypoints(self, places: Array) -> None:
        for mark in self._marks:
            mark.remove()
        self._marks = [
            self._scene.add_icosphere(f"/waypoint{index}", 0.014 * self.size, rgb(TARGET), position=place)
            for index, place in enumerate(places)
        ]

    def set_path(self, places: Array | None) -> None:
        if self._path is not None:
            self._path.remove()
        segments = None if places is None else np.stack([places[:-1], places[1:]], axis=1)
        self._path = None if segments is None else add_lines(self._scene, "/path", segments, PLAN, 2.5)

    def set_wireframe(self, wireframe: bool) -> None:
        self._wireframe = wireframe
        for drawn in self._obstacles:
            drawn.set_wireframe(wireframe)
