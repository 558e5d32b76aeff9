"""A goal's keys before they are a `Goal`: laid over one another, or completed from a motion's ends."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kinodyn.model import Robot
from kinodyn.motion.goal import Goal
from kinodyn.motion.motion import Motion

SECTIONS = ("payload", "limits", "limits.scale", "tool", "method")


def overlaid(keys: Mapping[str, Any], further: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`keys` with `further` on top. Sections such as `payload` are merged key by key; anything else is replaced."""
    merged = dict(keys)
    for key, value in further.items():
        name, below = f"{prefix}{key}", merged.get(key)
        is_section = name in SECTIONS and isinstance(value, Mapping) and isinstance(below, Mapping)
        merged[key] = overlaid(merged[key], value, f"{name}.") if is_section else value
    return merged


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


def conditions(goal: Goal) -> dict[str, Any]:
    """The keys that hold for any way and any timing: the load, the limits and the surroundings."""
    kept = ("payload", "limits", "obstacles", "clearance", "self_collision", "allowed_collisions")
    keys = goal.to_dict()
    tool = {key: value for key, value in keys.get("tool", {}).items() if key in ("speed", "upright")}
    return {key: keys[key] for key in kept if key in keys} | ({"tool": tool} if tool else {})
