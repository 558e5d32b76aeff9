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


def changed(own: Mapping[str, Any], keys: Mapping[str, Any], robot: Robot) -> dict[str, Any]:
    """A motion's `own` keys with the user's `keys` on top. A value of None removes a key.

    What made sense only with a key that is replaced goes with it. Keys with a start and a target are a whole goal.
    """
    if keys.get("start") is not None and keys.get("target") is not None:
        return dict(keys)
    own = dict(own)
    if keys.get("start") is not None:
        own = _without(own, "start_velocity", "start_acceleration")
    if keys.get("objective") == "time" or ("duration" in keys and keys["duration"] is None):
        own = _without(own, "objective", "duration", "effort_weights")
    elif keys.get("duration") is not None:
        own = _without(own, "objective")
    merged = overlaid(own, keys)
    if "allowed_collisions" in own and "allowed_collisions" not in keys and {"obstacles", "payload"} & set(keys):
        known = _body_names(merged, robot)
        merged["allowed_collisions"] = [pair for pair in own["allowed_collisions"] if known.issuperset(pair)]
    return merged


def _without(keys: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if key not in names}


def _body_names(keys: Mapping[str, Any], robot: Robot) -> set[str]:
    anywhere = [0.0] * robot.dof
    bodies = {key: keys.get(key) for key in ("obstacles", "payload")}
    goal = Goal.from_dict({"start": anywhere, "target": {"joints": anywhere}} | bodies)
    payload = goal.payload or robot.payload
    return {*robot.link_names, *(shape.name for shape in (*goal.obstacles, *(payload.shape if payload else ())))}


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
