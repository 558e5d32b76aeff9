"""URDF text to a `Tree`.

The text is read here, not by urdfdom, whose faults go to the terminal and not to the caller.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar
from xml.etree.ElementTree import Element

import numpy as np

from kinodyn.arrays import frozen
from kinodyn.errors import InputError
from kinodyn.files import shown, suggestion
from kinodyn.model.description.elements import attribute, child, origin_of, parse_xml, scalar, vector
from kinodyn.model.description.tree import JOINT_TYPES, MOVABLE, BrakingLaw, Joint, Link, Mimic, Tree

MAX_LINKS = 2000

_Named = TypeVar("_Named", Link, Joint)


def parse_urdf(text: str) -> Tree:
    """The links and joints of a URDF. Geometry and every other tag are left unread."""
    robot = parse_xml(text)
    if robot.tag != "robot":
        raise InputError(f"expected a URDF, whose outer element is <robot>, got <{robot.tag}>")
    if max(len(robot.findall("link")), len(robot.findall("joint"))) > MAX_LINKS:
        raise InputError(f"it has more than the limit of {MAX_LINKS} links or joints")
    links = _by_name(map(_link, robot.findall("link")), "link")
    if not links:
        raise InputError("it has no <link>; if it only defines macros or is an SRDF, load the robot's main file")
    joints = _by_name(map(_joint, robot.findall("joint")), "joint")
    for name, joint in joints.items():
        if joint.mimic and joint.mimic.joint not in joints:
            joints[name] = replace(joint, mimic=None, missing_leader=joint.mimic.joint)
    _refuse_mimic_loops(joints)
    root, ordered = _depth_first(links, joints)
    return Tree(
        name=robot.get("name", "").strip() or "robot",
        root=root,
        links={name: links[name] for name in (root, *(joint.child for joint in ordered))},
        joints={joint.name: joint for joint in ordered},
    )


def _by_name(items: Iterable[_Named], kind: str) -> dict[str, _Named]:
    named: dict[str, _Named] = {}
    for item in items:
        if named.setdefault(item.name, item) is not item:
            raise InputError(f"two {kind}s have this name", field=f"{kind} {item.name!r}")
    return named


def _link(element: Element) -> Link:
    name = attribute(element, "name", "")
    where = f"link {name!r}"
    inertial = element.find("inertial")
    if inertial is None or not len(inertial):
        return Link(name, 0.0, frozen(np.zeros(3)), frozen(np.zeros((3, 3))))
    mass = scalar(child(inertial, "mass", where), "value", where)
    moments = child(inertial, "inertia", where) if mass else inertial.find("inertia")
    xx, yy, zz = (scalar(moments, key, where, None if mass else 0.0) for key in ("ixx", "iyy", "izz"))
    xy, xz, yz = (scalar(moments, key, where, 0.0) for key in ("ixy", "ixz", "iyz"))
    origin = origin_of(inertial, where)
    inertia = origin[:3, :3] @ np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]) @ origin[:3, :3].T
    return Link(name, mass, frozen(origin[:3, 3]), frozen((inertia + inertia.T) / 2))


def _joint(element: Element) -> Joint:
    name = attribute(element, "name", "")
    where = f"joint {name!r}"
    kind = attribute(element, "type", where)
    if kind not in JOINT_TYPES:
        raise InputError(f"unknown type {shown(kind)}; {suggestion(kind, JOINT_TYPES)}", field=where)
    parent, moved = (attribute(child(element, tag, where), "link", where) for tag in ("parent", "child"))
    origin = origin_of(element, where)
    if kind not in MOVABLE:
        return Joint(name, kind, parent, moved, origin, frozen([1, 0, 0]))
    axis = vector(element.find("axis"), "xyz", where, (1, 0, 0))
    if not any(axis):
        raise InputError("<axis xyz> is zero, so the joint has no direction", field=where)
    dynamics = element.find("dynamics")
    losses = {key: scalar(dynamics, key, where, 0.0) for key in ("damping", "friction")}
    for key, value in losses.items():
        if value < 0:
            raise InputError(f"<dynamics {key}> is negative ({value:g})", field=where)
    numbers: dict[str, Any] = losses | _limits(element, kind, where)
    unit_axis = frozen(np.array(axis) / math.hypot(*axis))
    joint = Joint(name, kind, parent, moved, origin, unit_axis, mimic=_mimic(element, where), **numbers)
    return replace(joint, braking_law=_braking_law(element, joint, where))


def _limits(element: Element, kind: str, where: str) -> dict[str, float]:
    limit = element.find("limit")
    rates = ("velocity", "effort", "acceleration", "deceleration", "jerk")
    limits = {key: scalar(limit, key, where, math.inf, infinite=True) for key in rates}
    if kind == "continuous":
        return limits
    if limit is None:
        hint = '; a joint that turns without end has type="continuous"' if kind == "revolute" else ""
        raise InputError(f"a {kind} joint needs a <limit>{hint}", field=where)
    lower, upper = (scalar(limit, key, where, 0.0, infinite=True) for key in ("lower", "upper"))
    if lower > upper or lower == math.inf or upper == -math.inf:
        raise InputError(f"<limit> is crossed: lower ({lower:g}) is above upper ({upper:g})", field=where)
    safety = element.find("safety_controller")
    return limits | {
        "lower": lower,
        "upper": upper,
        "soft_lower": scalar(safety, "soft_lower_limit", where, -math.inf, infinite=True),
        "soft_upper": scalar(safety, "soft_upper_limit", where, math.inf, infinite=True),
        "k_position": scalar(safety, "k_position", where, 0.0, infinite=True),
        "k_velocity": scalar(safety, "k_velocity", where, 0.0, infinite=True),
    }


def _braking_law(element: Element, joint: Joint, where: str) -> BrakingLaw | None:
    law = element.find("position_based_velocity_limits")
    if law is None:
        return None
    deceleration = scalar(law, "deceleration_limit", where)
    offset = scalar(law, "velocity_offset", where, 0.0)
    if deceleration <= 0 or offset < 0:
        cause = f"<{law.tag}> needs a deceleration_limit above zero, and a velocity_offset of zero or more"
        raise InputError(cause, field=where)
    lower = scalar(law, "lower", where, joint.lower, infinite=True)
    upper = scalar(law, "upper", where, joint.upper, infinite=True)
    if upper - lower <= offset**2 / deceleration and joint.lower < joint.upper:
        raise InputError(f"<{law.tag}> allows no speed anywhere in the range", field=where)
    return BrakingLaw(lower, upper, deceleration, offset)


def _mimic(element: Element, where: str) -> Mimic | None:
    mimic = element.find("mimic")
    if mimic is None:
        return None
    leader = attribute(mimic, "joint", where)
    return Mimic(leader, scalar(mimic, "multiplier", where, 1.0), scalar(mimic, "offset", where, 0.0))


def _depth_first(links: dict[str, Link], joints: dict[str, Joint]) -> tuple[str, list[Joint]]:
    """The root link and the joints in order, once they are known to form one tree."""
    above: dict[str, Joint] = {}
    below: dict[str, list[Joint]] = defaultdict(list)
    for joint in joints.values():
        for role, link in (("parent", joint.parent), ("child", joint.child)):
            if link not in links:
                cause = f"its {role} link {shown(link)} does not exist; {suggestion(link, links)}"
                raise InputError(cause, field=f"joint {joint.name!r}")
        if (other := above.setdefault(joint.child, joint)) is not joint:
            cause = f"it is the child of both {other.name!r} and {joint.name!r}, which closes a loop; a URDF is a tree"
            raise InputError(cause, field=f"link {joint.child!r}")
        below[joint.parent].append(joint)
    roots = [name for name in links if name not in above]
    ordered, waiting = [], [joint for root in roots for joint in reversed(below[root])]
    while waiting:
        ordered.append(joint := waiting.pop())
        waiting += reversed(below[joint.child])
    if len(ordered) < len(joints):
        reached = {joint.name for joint in ordered}
        start = next(joint.child for joint in joints.values() if joint.name not in reached)
        loop = _loop(start, {link: joint.parent for link, joint in above.items()})
        cause = f"it closes a loop of links ({' → '.join(loop[::-1])}); a URDF is a tree"
        raise InputError(cause, field=f"joint {above[loop[0]].name!r}")
    if len(roots) > 1:
        cause = f"no joint joins it to the root {roots[0]!r}; a URDF has one root link, and this has {len(roots)}"
        raise InputError(cause, field=f"link {roots[1]!r}")
    return roots[0], ordered


def _refuse_mimic_loops(joints: dict[str, Joint]) -> None:
    leaders = {name: joint.mimic.joint for name, joint in joints.items() if joint.mimic}
    for name in leaders:
        if loop := _loop(name, leaders):
            raise InputError(f"joints mimic each other in a loop ({' → '.join(loop)})", field=f"joint {name!r}")


def _loop(name: str, following: dict[str, str]) -> list[str]:
    """The loop that `following` leads into from `name`, with its first name again at the end; empty if none."""
    visited: dict[str, int] = {}
    while name in following and name not in visited:
        visited[name] = len(visited)
        name = following[name]
    return [*list(visited)[visited[name] :], name] if name in visited else []
