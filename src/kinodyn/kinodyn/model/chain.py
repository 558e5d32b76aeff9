"""Which joints move, and where the others rest."""

import math
from collections.abc import Mapping

from kinodyn.errors import InputError
from kinodyn.files import number, shown
from kinodyn.model.tree import Joint, Tree

MAX_DOF = 64


def read_locked(tree: Tree, locked: object) -> dict[str, float]:
    """The user's `locked` map, checked."""
    if not isinstance(locked, Mapping):
        raise InputError(f"expected a map from joint name to position, got {shown(locked)}", field="locked")
    values = {}
    for name, given in locked.items():
        joint, field = tree.joint(name, "locked"), f"locked.{name}"
        values[name] = value = number(given, field)
        if not joint.movable and value != 0:
            raise InputError(f"a {joint.type} joint can only be held at 0, its origin", field=field)
        if not joint.lower - 1e-6 <= value <= joint.upper + 1e-6:
            raise InputError(f"{value:g} is outside its range, {joint.lower:g} to {joint.upper:g}", field=field)
    return values


def moving_joints(tree: Tree, tip: str, locked: Mapping[str, float]) -> list[Joint]:
    """The joints from the root to `tip` that get a coordinate."""
    path = [joint for joint in tree.path_to(tip) if joint.name not in locked]
    for joint in path:
        if joint.type in ("floating", "planar"):
            cause = f"a {joint.type} joint is on the chain to {tip!r}, and only revolute, continuous and prismatic ones"
            remedy = "can be driven; make it fixed, or lock it at 0"
            raise InputError(f"{cause} {remedy}", field=f"joint {joint.name!r}")
    chain = [joint for joint in path if joint.movable and not joint.mimic]
    if not chain:
        raise InputError(f"no joint moves between the root {tree.root!r} and {tip!r}", field="tip")
    if len(chain) > MAX_DOF:
        raise InputError(f"the chain to {tip!r} has {len(chain)} joints, above the limit of {MAX_DOF}", field="tip")
    for joint in tree.joints.values():
        if joint.mimic and joint.name not in locked:
            leader = tree.joints[tree.leader_of(joint.name).joint]
            loaded = any(tree.links[link].mass for link in tree.links_from(joint.child))
            if leader in chain and (joint in path or loaded):
                cause = f"it mimics {leader.name!r} on the chain to {tip!r}, and coupled joints are not supported"
                remedy = f"choose a tip before {leader.name!r}, or lock either joint"
                raise InputError(f"{cause}; {remedy}", field=f"joint {joint.name!r}")
    return chain


def resting_positions(tree: Tree, chain: list[Joint], locked: Mapping[str, float]) -> dict[str, float]:
    """Where each movable joint rests: at `locked`, else with its leader, else at the allowed value nearest zero."""
    movable = [joint for joint in tree.joints.values() if joint.movable]
    rules = {joint.name: tree.leader_of(joint.name) for joint in movable}
    leaders = {joint.name: min(max(0.0, joint.lower), joint.upper) for joint in tree.joints.values()}
    held_by: dict[str, str] = {}
    for name, value in locked.items():
        rule = rules.get(name)
        if rule is None or rule.multiplier == 0 or tree.joints[rule.joint] in chain:
            continue
        implied = (value - rule.offset) / rule.multiplier
        if rule.joint in held_by and not math.isclose(implied, leaders[rule.joint], abs_tol=1e-6):
            expected = rule.multiplier * leaders[rule.joint] + rule.offset
            cause = f"it is coupled to {held_by[rule.joint]!r}, which puts it at {expected:g}, not {value:g}"
            raise InputError(cause, field=f"locked.{name}")
        leaders[rule.joint], held_by[rule.joint] = implied, name
    return {name: locked.get(name, rule.multiplier * leaders[rule.joint] + rule.offset) for name, rule in rules.items()}
