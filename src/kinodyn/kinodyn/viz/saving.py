"""Pictures of a motion as files."""

import io
import warnings

import numpy as np
from numpy.typing import ArrayLike

from kinodyn.errors import InputError
from kinodyn.files import FilePath, numbers, write_atomically
from kinodyn.model import Robot
from kinodyn.motion import Goal, Motion
from kinodyn.simulation import Replay
from kinodyn.viz.motion_plot import plot_motion, saved_format
from kinodyn.viz.subject import Subject


def save_plot(
    robot: Robot,
    motion: Motion,
    path: FilePath,
    *,
    replay: Replay | None = None,
    goal: Goal | None = None,
    camera: ArrayLike | None = None,
) -> None:
    """Write the figure of `plot_motion` to a .png, .svg or .pdf file, or the arm moving in wireframe to a .gif file.

    `camera` is a GIF's azimuth about the root's z axis and its elevation [rad]; by default those that show the most.
    """
    kind, angles = saved_format(path), camera_angles(camera, path)
    with warnings.catch_warnings():
        # A name in a script that the font lacks shows as boxes, which needs no warning for each letter.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        if kind == "gif":
            from kinodyn.viz.animation import animate

            content = animate(Subject(robot, motion, goal, replay), angles)
        else:
            picture = io.BytesIO()
            plot_motion(robot, motion, replay=replay, goal=goal).savefig(picture, format=kind, dpi=110)
            content = picture.getvalue()
    write_atomically(path, content)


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
