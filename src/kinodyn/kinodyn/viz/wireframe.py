"""An arm and its surroundings as lines on Matplotlib axes, in parallel projection."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from scipy.spatial import ConvexHull

from kinodyn.arrays import Array
from kinodyn.viz.framing import best_view, grid_step, joint_poses, view_axes
from kinodyn.viz.scenery import Scenery
from kinodyn.viz.solids import Solid, link_solids, placed
from kinodyn.viz.subject import INK, OBSTACLE, PAYLOAD, PLAN, REPLAY, TARGET, Subject, joint_colour

_Colour: TypeAlias = tuple[float, float, float, float]


class _Look(NamedTuple):
    line: str
    fill: _Colour
    wires: float
    """Their opacity."""


class _Layer(NamedTuple):
    depth: float
    path: Path
    fill: _Colour
    line: _Colour
    width: float


_CLEAR = (0.0, 0.0, 0.0, 0.0)
_ARM = _Look(INK, to_rgba("#eef3f9", 0.92), 0.3)
_CARRIED = _Look(INK, to_rgba(PAYLOAD, 0.92), 0.3)
_OBSTACLE = _Look(OBSTACLE, to_rgba("#ecd9c6", 0.55), 0.6)
_MAX_SORTED_OBSTACLES = 200  # more than these are drawn once, behind the arm


class Wireframe:
    """Draws what stands still at once; `at(frame)` gives the artists that move, for one of `times` [s]."""

    def __init__(self, axes: Axes, subject: Subject, times: Array, camera: tuple[float, float] | None) -> None:
        robot, scenery = subject.robot, Scenery.of(subject.task)
        postures = subject.motion.sample(times).positions
        self._solids = [(solid, _ARM) for solid in link_solids(robot)]
        self._solids += [(solid, _CARRIED) for solid in scenery.carried]
        self._poses = {link: robot.fk(postures, link) for link in {solid.shape.link for solid, _ in self._solids}}
        joints = joint_poses(robot, postures)[..., :3, 3]
        self._view = view_axes(*(camera or best_view(joints.reshape(-1, 3))))
        self._joints = joints @ self._view[:2].T
        self._replayed = None
        if (replay := subject.replay) is not None:
            reached = replay.positions[np.minimum(np.searchsorted(replay.times, times), len(replay.times) - 1)]
            self._replayed = joint_poses(robot, reached)[..., :3, 3] @ self._view[:2].T

        swept = np.concatenate([joints.reshape(-1, 3), *self._swept_corners()])
        self._frame(axes, swept, scenery)
        backdrop: list[_Layer] = []
        self._obstacles: list[_Layer] = []
        for solid in scenery.obstacles:
            # What lies wholly below the arm's joints, such as a table, is behind the arm wherever its middle may be.
            behind = (
                solid.vertices[:, 2].max() <= joints[..., 2].min() or len(scenery.obstacles) > _MAX_SORTED_OBSTACLES
            )
            (backdrop if behind else self._obstacles).extend(self._layers(solid, _OBSTACLE, np.eye(4)))
        axes.add_collection(_stacked(backdrop), autolim=False)
        if not backdrop:
            self._draw_floor(axes, swept)
        self._axes = axes

        self._times, self._trail_times = times, subject.times
        self._trail = robot.fk(subject.curves["position"])[:, :3, 3] @ self._view[:2].T
        axes.plot(*self._trail.T, color=PLAN, linewidth=0.8, linestyle=(0, (2, 3)))
        axes.plot(*(scenery.waypoints @ self._view[:2].T).T, "o", color=TARGET, markersize=6)

    def at(self, frame: int) -> Iterator[Artist]:
        """In the order of drawing. Each is taken off the axes again once the next is asked for."""
        axes, joints = self._axes, self._joints[frame]
        layers = list(self._obstacles)
        for solid, look in self._solids:
            layers += self._layers(solid, look, self._poses[solid.shape.link][frame])
        artists: list[Artist] = [axes.add_collection(_stacked(layers), autolim=False)]
        artists += axes.plot(*self._trail[self._trail_times <= self._times[frame]].T, color=PLAN, linewidth=1.8)
        artists += axes.plot(*joints.T, color=INK, linewidth=0.6 if self._solids else 2.5)
        if self._replayed is not None:
            artists += axes.plot(*self._replayed[frame].T, color=REPLAY, linewidth=2, linestyle=(0, (2, 1)))
        colours = [joint_colour(joint) for joint in range(len(joints) - 1)]
        artists.append(
            axes.scatter(joints[:-1, 0], joints[:-1, 1], s=34, c=colours, edgecolors="white", linewidths=0.8)
        )
        for artist in artists:
            yield artist
            artist.remove()

    def _swept_corners(self) -> Iterator[Array]:
        """The points of each solid that lie furthest along its link's axes, in every frame."""
        for solid, _ in self._solids:
            outermost = solid.vertices[np.r_[solid.vertices.argmin(axis=0), solid.vertices.argmax(axis=0)]]
            yield from (placed(pose, outermost) for pose in self._poses[solid.shape.link])

    def _frame(self, axes: Axes, swept: Array, scenery: Scenery) -> None:
        """Fit the arm's whole motion into the picture, and as much of the obstacles as lies near it."""
        near = 0.12 * np.ptp(swept, axis=0).max()
        low, high = swept.min(axis=0) - near, swept.max(axis=0) + near
        extra = [np.clip(solid.vertices, low, high) for solid in scenery.obstacles if solid.vertices[:, 2].max() > 0]
        points = np.concatenate([swept, scenery.waypoints, *extra]) @ self._view[:2].T
        if self._replayed is not None:
            points = np.concatenate([points, self._replayed.reshape(-1, 2)])
        middle, box = (points.min(axis=0) + points.max(axis=0)) / 2, np.array(axes.bbox.size)
        half = 0.56 * box * max((np.ptp(points, axis=0) / box).max(), 1e-6)
        axes.set(xlim=(middle[0] - half[0], middle[0] + half[0]), ylim=(middle[1] - half[1], middle[1] + half[1]))
        axes.set_axis_off()

    def _draw_floor(self, axes: Axes, swept: Array) -> None:
        step = grid_step(max(np.ptp(swept, axis=0).max(), 1e-3))
        low, high = np.floor(swept.min(axis=0) / step - 0.5), np.ceil(swept.max(axis=0) / step + 0.5)
        lines = [[(x, low[1], 0), (x, high[1], 0)] for x in np.arange(low[0], high[0] + 1)]
        lines += [[(low[0], y, 0), (high[0], y, 0)] for y in np.arange(low[1], high[1] + 1)]
        floor = list(step * np.array(lines) @ self._view[:2].T)
        axes.add_collection(LineCollection(floor, colors="#dde1e6", linewidths=0.7, zorder=0), autolim=False)

    def _layers(self, solid: Solid, look: _Look, pose: Array) -> list[_Layer]:
        """A solid's silhouette, and its wires to go on top."""
        wires = placed(pose, solid.wires) @ self._view.T
        if not len(wires):
            return []
        depth, is_mesh = float(wires[..., 2].mean()), solid.edges is None
        strokes = Path(wires[..., :2].reshape(-1, 2), np.tile([Path.MOVETO, Path.LINETO], len(wires)))
        lines = _Layer(depth, strokes, _CLEAR, to_rgba(look.line, max(look.wires, 0.45 * is_mesh)), 0.5)
        # The hull is a primitive's outline. Of a mesh it is only a backdrop, and would hide an obstacle's hollows.
        if is_mesh and look is _OBSTACLE:
            return [lines]
        points = wires.reshape(-1, 3)[:, :2] if is_mesh else placed(pose, solid.vertices) @ self._view[:2].T
        if len(points) < 4 or not np.ptp(points, axis=0).any():
            return [lines]
        hull = points[ConvexHull(points, qhull_options="QJ").vertices]
        outline = _CLEAR if is_mesh else to_rgba(look.line)
        return [_Layer(depth, Path([*hull, hull[0]], closed=True), look.fill, outline, 0.9), lines]


def _stacked(layers: list[_Layer]) -> PathCollection:
    layers = sorted(layers, key=lambda layer: layer.depth)
    return PathCollection(
        [layer.path for layer in layers],
        facecolors=[layer.fill for layer in layers],
        edgecolors=[layer.line for layer in layers],
        linewidths=[layer.width for layer in layers],
    )
