"""The goal that a motion's own ends imply."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kinodyn.goal import Goal
from kinodyn.model import Robot
from kinodyn.motion.motion import Motion


def completed(keys: Mapping[str, Any], robot: Robot, motion: Motion) -> Goal:
    """The goal of `keys`, with the ends of `motion` (in the robot's joint order) where they name none."""
    keys, ends = {key: value for key, value in keys.items() if value is not None}, dict[str, Any]()
    q, v, a = motion.positions, motion.velocities, motion.accelerations
    if "start" not in keys:
        rates = {"start_velocity": v[0], "start_acceleration": a[0]}
        ends |= {"start": q[0]} | {key: rate for key, rate in rates.items() if rate.any()}
    if "target" not in keys:
        rates = {"velocity": v[-1], "acceleration": a[-1]}
        ends["target"] = {"joints": q[-1]} | {key: rate for key, rate in rates.items() if rate.any()}
        if (np.abs(q[-1] - q[0])[robot.continuous] > np.pi).any():
            ends["via"] = [{"joints": q[-1]}]  # after a via point, a continuous joint may end on any turn
    return Goal.from_dict(ends | keys)
