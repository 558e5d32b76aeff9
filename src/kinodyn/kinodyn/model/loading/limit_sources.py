"""A chain's limits, gathered from the URDF and from MoveIt's joint_limits.yaml."""

import math
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

import numpy as np

from kinodyn.arrays import frozen
from kinodyn.errors import InputError
from kinodyn.files import FilePath, number, read_document, shown, suggestion
from kinodyn.model.description.tree import BrakingLaw, Joint, Tree
from kinodyn.model.doubts import Doubt
from kinodyn.model.limits import RATES, Limits
from kinodyn.model.speed_envelope import SOFT_LAG, SpeedEnvelope

_KINDS = ("lower", "upper", *RATES)
_KEYS = (
    *("has_position_limits", "min_position", "max_position"),
    *(key for kind in (*RATES, "deceleration") for key in (f"has_{kind}_limits", f"max_{kind}")),
    *("has_soft_limits", "soft_lower_limit", "soft_upper_limit", "k_position"),
    *("angle_wraparound", "k_velocity"),  # ros2_control's; they bound nothing here
)


class LimitTable:
    """The limits of `chain` as they are gathered, each with where it came from."""

    def __init__(self, tree: Tree, chain: Sequence[Joint]) -> None:
        self._tree = tree
        self._chain = chain
        self._own = "DH table" if tree.from_table else "URDF"
        self._entries: dict[tuple[str, str], tuple[float, str]] = {}
        self._soft_laws: dict[str, tuple[float, float, float]] = {}
        self._doubts: list[Doubt] = []
        for joint in chain:
            self._read_urdf(joint)

    def limits(self) -> Limits:
        """The limits that hold, from all sources that were read."""
        return Limits(**{kind: np.array([self._value(joint, kind) for joint in self._chain]) for kind in _KINDS})

    def speed_envelope(self) -> SpeedEnvelope:
        """The speed limits near the ends of each joint's range."""
        soft, braking = [], []
        for joint in self._chain:
            lower, upper, gain = self._soft_laws.get(joint.name, (-math.inf, math.inf, 1.0))
            # A limits file may widen the range past the soft limits, which it then replaces.
            lower, upper = min(lower, self._value(joint, "lower")), max(upper, self._value(joint, "upper"))
            soft.append((lower - SOFT_LAG, upper + SOFT_LAG, gain))
            braking.append(astuple(joint.braking_law or BrakingLaw(-math.inf, math.inf, 1.0, 0.0)))
        soft_laws, braking_laws = frozen(soft).T, frozen(braking).T
        return SpeedEnvelope(soft_laws[:2], soft_laws[2], braking_laws[:2], braking_laws[2], braking_laws[3])

    def sources(self) -> dict[str, tuple[str | None, ...]]:
        """For each kind of limit and each joint: "URDF", "URDF soft limit", "DH table", a file's `source`, or None."""
        return {kind: tuple(self._entry(joint, kind)[1] for joint in self._chain) for kind in _KINDS}

    def doubts(self) -> list[Doubt]:
        """What is missing or looks wrong in the limits."""
        doubts = list(self._doubts)
        for joint in self._chain:
            subject = f"joint {joint.name!r}"
            for kind in ("velocity", "effort"):
                if math.isinf(self._value(joint, kind)) and not self._tree.from_table:
                    given = getattr(joint, kind)
                    finding = f'{kind}="{given:g}" is read as' if given <= 0 else "the URDF gives"
                    remedy = f"set it in <limit>, or as max_{kind} in a limits file"
                    doubts.append(Doubt(subject, f"{finding} no {kind} limit", remedy))
            if (lower := self._value(joint, "lower")) == self._value(joint, "upper"):
                remedy = "give <limit> a lower and an upper, or lock the joint"
                doubts.append(Doubt(subject, f"its range is the single value {lower:g}", remedy))
            elif joint.type == "revolute" and 4 * math.tau < max(-lower, self._value(joint, "upper")) <= 720:
                finding = f"its range ({lower:g} to {self._value(joint, 'upper'):g} rad) looks like degrees"
                doubts.append(Doubt(subject, finding, "write angles in radians", serious=False))
        if self._tree.from_table:
            doubts += self._table_doubts()
        for kind, risk in (
            ("acceleration", "only torque bounds it"),
            ("jerk", "acceleration may change in an instant"),
        ):
            if subject := self._lacking(kind):
                remedy = f"before moving a real arm, set max_{kind} in a limits file, or limits.{kind} in the goal"
                doubts.append(Doubt(subject, f"no {kind} limit, so {risk}", remedy, serious=False))
        return doubts

    def read_file(self, path: FilePath, source: str) -> None:
        """Replace the limits that a joint_limits.yaml gives. As in MoveIt, it may raise them too."""
        try:
            block = _limits_block(read_document(path, "limits"))
            on_chain = {joint.name: joint for joint in self._chain}
            if not any(name in on_chain for name in block):
                cause = f"it names none of the chain's joints ({', '.join(on_chain)}), but {shown(list(block))}"
                raise InputError(cause, field="joint_limits")
            for name, entry in block.items():
                if name in on_chain:
                    self._read_entry(on_chain[name], entry, source)
                elif name not in self._tree.joints:
                    finding = f"{source} gives limits for it, but the robot has no such joint"
                    self._doubts.append(Doubt(f"joint {shown(name)}", finding, suggestion(name, on_chain)))
        except InputError as error:
            raise error.in_file(path) from None

    def _lacking(self, kind: str) -> str:
        """Words for the joints without this limit; empty if all have it."""
        names = [joint.name for joint in self._chain if math.isinf(self._value(joint, kind))]
        return "every joint" if len(names) == len(self._chain) else ", ".join(names)

    def _table_doubts(self) -> list[Doubt]:
        # A table without masses is for kinematics, which needs neither limit.
        serious = any(link.mass for link in self._tree.links.values())
        return [
            Doubt(subject, f"no {kind} limit", f"give its row the key {kind}", serious)
            for kind in ("velocity", "effort")
            if (subject := self._lacking(kind))
        ]

    def _value(self, joint: Joint, kind: str) -> float:
        return self._entry(joint, kind)[0]

    def _entry(self, joint: Joint, kind: str) -> tuple[float, str | None]:
        entry = self._entries.get((joint.name, kind), (-math.inf if kind == "lower" else math.inf, None))
        if kind == "acceleration":
            # One limit serves both ways, so the gentler of the two holds.
            braking, source = self._entry(joint, "deceleration")
            if braking < entry[0]:
                return braking, f"{source} deceleration"
        return entry

    def _set(self, joint: Joint, kind: str, value: float, source: str) -> None:
        if math.isfinite(value):
            self._entries[joint.name, kind] = (value, source)
        else:
            self._entries.pop((joint.name, kind), None)

    def _narrow(self, joint: Joint, lower: float, upper: float, source: str) -> None:
        if lower > self._value(joint, "lower"):
            self._entries[joint.name, "lower"] = (lower, source)
        if upper < self._value(joint, "upper"):
            self._entries[joint.name, "upper"] = (upper, source)

    def _soften(self, joint: Joint, lower: float, upper: float, gain: float, source: str) -> None:
        self._narrow(joint, lower, upper, source)
        if 0 < gain < math.inf:
            self._soft_laws[joint.name] = (lower, upper, gain)

    def _refuse_crossed(self, joint: Joint, field: str) -> None:
        if self._value(joint, "lower") > self._value(joint, "upper"):
            lower, upper = (self._entries.get((joint.name, kind), (math.inf, "none")) for kind in ("lower", "upper"))
            cause = f"lower ({lower[0]:g}, {lower[1]}) is above upper ({upper[0]:g}, {upper[1]})"
            raise InputError(f"the limits are crossed: {cause}", field=field)

    def _read_urdf(self, joint: Joint) -> None:
        self._narrow(joint, joint.lower, joint.upper, self._own)
        if joint.soft_lower == joint.soft_upper == 0 and joint.lower < joint.upper:
            finding = "both soft limits are 0, which is read as none"  # what CAD exporters write for an empty form
            self._doubts.append(Doubt(f"joint {joint.name!r}", finding, "correct or remove <safety_controller>"))
        else:
            self._soften(joint, joint.soft_lower, joint.soft_upper, joint.k_position, "URDF soft limit")
        self._refuse_crossed(joint, f"joint {joint.name!r}")
        for kind in (*RATES, "deceleration"):
            self._set(joint, kind, _urdf_rate(joint, kind), self._own)

    def _read_entry(self, joint: Joint, entry: object, source: str) -> None:
        field = f"joint_limits.{joint.name}"
        if not isinstance(entry, dict):
            raise InputError(f"expected a map with keys such as max_velocity, got {shown(entry)}", field=field)
        for key in entry:
            if key not in _KEYS:
                raise InputError(f"unknown key {shown(key)}; {suggestion(key, _KEYS)}", field=field)
        for kind, key in (("lower", "min_position"), ("upper", "max_position")):
            if key in entry:
                self._set(joint, kind, number(entry[key], f"{field}.{key}"), source)
        if _flag(entry, "has_soft_limits", field):
            lower = number(entry.get("soft_lower_limit", -math.inf), f"{field}.soft_lower_limit", infinite=True)
            upper = number(entry.get("soft_upper_limit", math.inf), f"{field}.soft_upper_limit", infinite=True)
            gain = number(entry.get("k_position", 0), f"{field}.k_position", infinite=True)
            self._soften(joint, lower, upper, gain, source)
        self._refuse_crossed(joint, field)
        for kind in (*RATES, "deceleration"):
            self._read_rate(joint, entry, kind, source)

    def _read_rate(self, joint: Joint, entry: dict[str, Any], kind: str, source: str) -> None:
        field, flag, key = f"joint_limits.{joint.name}", f"has_{kind}_limits", f"max_{kind}"
        subject, enabled, in_urdf = f"joint {joint.name!r}", _flag(entry, flag, field), _urdf_rate(joint, kind)
        if enabled is None:
            if entry.get(key):
                self._doubts.append(Doubt(subject, f"{key} in {source} does not count", f"add {flag}: true"))
        elif not enabled or (key not in entry and math.isfinite(in_urdf)):
            self._set(joint, kind, in_urdf, self._own)
        else:
            self._set(joint, kind, value := _rate(entry, kind, field), source)
            if value > in_urdf * 1.01:  # files round the same figure differently
                finding = f"{source} raises its {kind} limit from the {self._own}'s {in_urdf:g} to {value:g}"
                self._doubts.append(Doubt(subject, finding, "make sure that the robot allows it"))


def _urdf_rate(joint: Joint, kind: str) -> float:
    value = getattr(joint, kind, math.inf)
    if kind == "deceleration":
        value = abs(value)
    return value if value > 0 else math.inf


def _limits_block(document: object) -> dict[Any, Any]:
    """The map under `joint_limits`, which a parameter file nests below a node's name."""
    level = [document]
    while level := [value for value in level if isinstance(value, dict)]:
        maps: list[Any] = level
        if blocks := [value["joint_limits"] for value in maps if "joint_limits" in value]:
            if any(block != blocks[0] for block in blocks):
                raise InputError("there are several that differ; keep one", field="joint_limits")
            if not isinstance(blocks[0], dict):
                raise InputError(f"expected a map by joint name, got {shown(blocks[0])}", field="joint_limits")
            return blocks[0]
        level = [inner for value in maps for inner in value.values()]
    raise InputError("expected MoveIt's format: a key joint_limits, and below it each joint's name")


def _flag(entry: dict[str, Any], key: str, field: str) -> bool | None:
    if key not in entry:
        return None
    meaning = {"true": True, "1": True, "false": False, "0": False}.get(str(entry[key]).strip().lower())
    if meaning is None:
        raise InputError(f"expected true or false, got {shown(entry[key])}", field=f"{field}.{key}")
    return meaning


def _rate(entry: dict[str, Any], kind: str, field: str) -> float:
    flag, key = f"has_{kind}_limits", f"max_{kind}"
    if key not in entry:
        raise InputError(f"{flag} is true, but there is no {key}", field=field)
    value = number(entry[key], f"{field}.{key}", infinite=True)
    if kind == "deceleration":
        value = abs(value)  # Pilz writes it negative
    if value <= 0:
        raise InputError(f"must be above zero, got {value:g}; for no limit, set {flag}: false", field=f"{field}.{key}")
    return value
