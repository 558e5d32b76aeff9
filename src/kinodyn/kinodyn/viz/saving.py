"""Pictures of a motion as files."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.cycles import Cycle, PlannedCycle
from kinodyn.errors import InputError
from kinodyn.files import FilePath, numbers, write_atomically
from kinodyn.goal import Goal
from kinodyn.model import Robot
from kinodyn.motion import Motion
from kinodyn.simulation import Replay
from kinodyn.viz.cycle_subject import subject_of
from kinodyn.viz.motion_plot import plot_motion, saved_format
from kinodyn.viz.panels import save_chart


def save_plot(
    robot: Robot,
    motion: Motion | PlannedCycle,
    path: FilePath,
    *,
    replay: Replay | None = None,
    goal: Goal | Cycle | None = None,
    camera: ArrayLike | None = None,
) -> None:
    """Write the figure of `plot_motion` to a .png, .svg or .pdf file, or the arm moving in wireframe to a .gif file.

    `camera` is a GIF's azimuth about the cell's z axis and its elevation [rad]; by default those that show the most.
    """
    kind, angles = saved_format(path), camera_angles(camera, path)
    if kind != "gif":
        save_chart(plot_motion(robot, motion, replay=replay, goal=goal), path)
        return
    from kinodyn.viz.animation import animate

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        write_atomically(path, animate(subject_of(robot, motion, goal, replay), angles))


def camera_angles(camera: ArrayLike | None, path: FilePath) -> tuple[float, float] | None:
    """`camera`, checked for the picture that is to be saved to `path`."""
    if camera is None:
        return None
    if not str(path).lower().endswith(".gif"):
        raise InputError("only a .gif has a camera", field="camera")
    azimuth, elevation = numbers(camera, "camera", 2).tolist()
    if abs(azimuth) > 2 * np.pi + 0.01 or abs(elevation) > np.pi / 2 + 0.01:
        cause = f"{azimuth:g} and {elevation:g} rad look like degrees; write {azimuth:g}deg {elevation:g}deg"
        raise InputError(cause, field="camera")
    return azimuth, elevation
