"""A goal's keys before they are a `Goal`: laid over one another, or reduced to the conditions."""

from collections.abc import Mapping
from typing import Any

from kinodyn.goal.goal import Goal
from kinodyn.model import Robot

SECTIONS = ("payload", "limits", "tool", "method")


def overlaid(keys: Mapping[str, Any], further: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`keys` with `further` on top. Sections such as `payload`, and limits by joint, are merged key by key."""
    merged = dict(keys)
    for key, value in further.items():
        name, below = f"{prefix}{key}", merged.get(key)
        is_section = (
            (name in SECTIONS or name.startswith("limits."))
            and isinstance(value, Mapping)
            and isinstance(below, Mapping)
        )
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


def dropped(own: Goal, used: Goal) -> list[str]:
    """The names of the conditions that a motion's `own` goal sets and the `used` one lacks. A new value is no loss."""
    lost = []
    missing = [each for each in own.obstacles if each not in used.obstacles]
    if missing:
        lost.append(
            f"obstacles ({', '.join(dict.fromkeys(each.name for each in missing))})" if used.obstacles else "obstacles"
        )
    if own.payload is not None and used.payload is None:
        lost.append("payload")
    if own.clearance and used.obstacles and not used.clearance:
        lost.append("clearance")
    lost += _lacking(own.limits.to_dict(), used.limits.to_dict(), "limits")
    own_tool = _without(own.tool.to_dict(), "retreat", "approach")
    return lost + [f"tool.{key}" for key in own_tool if getattr(used.tool, key) is None]


def _lacking(own: object, used: object, name: str) -> list[str]:
    if isinstance(own, Mapping) and isinstance(used, Mapping):
        return [lost for key, value in own.items() for lost in _lacking(value, used.get(key), f"{name}.{key}")]
    # One value for all joints, replaced by values for some, may leave the others without.
    return [name] if used is None or isinstance(used, Mapping) else []


def conditions(goal: Goal) -> dict[str, Any]:
    """The keys that hold for any way and any timing: the load, the limits and the surroundings."""
    kept = ("payload", "limits", "obstacles", "clearance", "self_collision", "allowed_collisions")
    keys = goal.to_dict()
    tool = _without(keys.get("tool", {}), "retreat", "approach")
    return {key: keys[key] for key in kept if key in keys} | ({"tool": tool} if tool else {})
