"""A goal's keys before they are a `Goal`: laid over one another, or reduced to the conditions."""

from collections.abc import Mapping
from typing import Any

from kinodyn.goal.goal import Goal
from kinodyn.model import Robot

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


def conditions(goal: Goal) -> dict[str, Any]:
    """The keys that hold for any way and any timing: the load, the limits and the surroundings."""
    kept = ("payload", "limits", "obstacles", "clearance", "self_collision", "allowed_collisions")
    keys = goal.to_dict()
    tool = _without(keys.get("tool", {}), "retreat", "approach")
    return {key: keys[key] for key in kept if key in keys} | ({"tool": tool} if tool else {})
