"""The hint for angles that were probably typed in degrees."""

import numpy as np

from kinodyn.arrays import Array
from kinodyn.model import Robot


def degrees_hint(robot: Robot, positions: Array) -> str:
    """The end of a message about `positions`, (n,) or (N, n), if they make sense only as degrees; else ""."""
    turning = ~robot.prismatic
    angles, lower, upper = np.asarray(positions)[..., turning], robot.limits.lower[turning], robot.limits.upper[turning]
    # Just beyond a limit is a slip of another kind, and a joint without one may well have made a few turns.
    absurd = np.abs(angles) > np.where(np.isfinite(upper - lower), np.maximum(-lower, upper) + 1.5, 8 * np.pi)
    radians = np.radians(angles)
    fits = (radians >= np.maximum(lower, -4 * np.pi) - 0.1) & (radians <= np.minimum(upper, 4 * np.pi) + 0.1)
    if not (absurd.any() and fits.all()):
        return ""
    return f". These angles look like degrees, but are read as radians: write them as in {angles[absurd][0]:g} deg"
