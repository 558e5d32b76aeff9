"""A goal's keys before they are a `Goal`: laid over one another, or reduced to the conditions."""

from collections.abc import Collection, Mapping
from typing import Any

from kinodyn.collision.contents import Clearances
from kinodyn.goal.goal import Goal
from kinodyn.model import Robot

SECTIONS = ("payload", "limits", "tool", "method", "base", "tcp", "other_joints")
CELL = ("base", "tcp", "other_joints")


def overlaid(keys: Mapping[str, Any], further: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`keys` with `further` on top. Sections such as `payload`, and limits by joint, are merged key by key."""
    merged = dict(keys)
    for key, value in further.items():
        name, below = f"{prefix}{key}", merged.get(key)
        is_section = (
            (name in SECTIONS or name.startswith(("limits.", "payload.grip")))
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
    merged = laid_over(own, keys)
    if {"obstacles", "payload", "tcp"} & set(keys):
        kept = {key: value for key, value in merged.items() if key not in keys or key in SECTIONS}
        merged |= about_known_bodies(kept, _body_names(merged, robot))
    return merged


def laid_over(own: Mapping[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    """`overlaid`, where a new objective or duration ends the old, and a clearance keeps what it does not name."""
    if keys.get("objective") == "time" or ("duration" in keys and keys["duration"] is None):
        own = _without(own, "objective", "duration", "effort_weights")
    elif keys.get("duration") is not None:
        own = own if own.get("objective") == "smooth" else _without(own, "objective")
    merged = overlaid(own, keys)
    both = own.get("clearance"), keys.get("clearance")
    if None not in both and any(isinstance(each, Mapping) for each in both):
        below, above = (each if isinstance(each, Mapping) else {"default": each} for each in both)
        merged["clearance"] = {**below, **above}
    return merged


def about_known_bodies(keys: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """A goal's `keys` without the rules that name a body which is not `known`."""

    def kept(key: str, value: Any) -> Any:
        if key in ("allowed_collisions", "pairs") and isinstance(value, list):
            return [pair for pair in value if all(name in known for name in pair[:2])]
        if key == "touching" and isinstance(value, list):
            return [name for name in value if name in known or "*" in str(name)]
        if key in ("via", "any_of") and isinstance(value, list):
            return [kept("target", place) for place in value]
        if key in ("target", "tool", "approach", "retreat", "clearance") and isinstance(value, Mapping):
            return about_known_bodies(value, known)
        return value

    return {key: kept(key, value) for key, value in keys.items()}


def _without(keys: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if key not in names}


def _body_names(keys: Mapping[str, Any], robot: Robot) -> set[str]:
    anywhere = [0.0] * robot.dof
    bodies = {key: keys.get(key) for key in ("obstacles", "payload", "tcp")}
    goal = Goal.from_dict({"start": anywhere, "target": {"joints": anywhere}} | bodies)
    payload = goal.payload or robot.payload
    shapes = (*goal.obstacles, *(payload.shape if payload else ()), *(goal.tcp.shape if goal.tcp else ()))
    return {*robot.link_names, *(shape.name for shape in shapes)}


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
    elif own.payload is not None and own.payload.grip and used.payload is not None:
        lost += _lacking(
            own.payload.grip.to_dict(), used.payload.grip.to_dict() if used.payload.grip else {}, "payload.grip"
        )
    lost += [key for key in CELL if getattr(own, key) and not getattr(used, key)]
    if own.clearance and used.obstacles and not used.clearance:
        lost.append("clearance")
    elif isinstance(own.clearance, Clearances):
        still = used.clearance.to_dict() if isinstance(used.clearance, Clearances) else {}
        lost += [f"clearance.{key}" for key in own.clearance.to_dict() if key != "default" and key not in still]
    lost += _lacking(own.limits.to_dict(), used.limits.to_dict(), "limits")
    for key in ("speed", "clearance", "wrench", "arc", "curve", "feed", "moving"):
        if has_leg_key(own, key) and not has_leg_key(used, key):
            lost.append(f"a leg's {key}")
    own_tool = _without(own.tool.to_dict(), "retreat", "approach")
    return lost + [f"tool.{key}" for key in own_tool if getattr(used.tool, key) is None]


def has_leg_key(goal: Goal, key: str) -> bool:
    """Whether any via point, target or stroke has that key."""
    legs = (*goal.via, goal.target, *goal.target.any_of, goal.tool.retreat, goal.tool.approach)
    return any(getattr(leg, key, None) is not None for leg in legs)


def _lacking(own: object, used: object, name: str) -> list[str]:
    if isinstance(own, Mapping) and isinstance(used, Mapping):
        return [lost for key, value in own.items() for lost in _lacking(value, used.get(key), f"{name}.{key}")]
    # One value for all joints, replaced by values for some, may leave the others without.
    return [name] if used is None or isinstance(used, Mapping) else []


def conditions(goal: Goal) -> dict[str, Any]:
    """The keys that hold for any way and any timing: the load, the limits and the surroundings."""
    kept = ("payload", "limits", "obstacles", "clearance", "self_collision", "allowed_collisions", *CELL)
    keys = goal.to_dict()
    tool = _without(keys.get("tool", {}), "retreat", "approach")
    return {key: keys[key] for key in kept if key in keys} | ({"tool": tool} if tool else {})
