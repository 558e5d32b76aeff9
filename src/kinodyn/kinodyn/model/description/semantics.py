"""What an SRDF says about a robot: groups, named states and pairs of links that are never checked for collision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from kinodyn.errors import InputError
from kinodyn.files import number, shown, suggestion
from kinodyn.model.description.elements import attribute, parse_xml
from kinodyn.model.description.tree import Tree
from kinodyn.model.doubts import Doubt


@dataclass(frozen=True)
class Group:
    """Joints in the tree's order, fixed ones included, and the tips that its <chain>s name."""

    joints: tuple[str, ...]
    chain_tips: tuple[str, ...]


@dataclass(frozen=True)
class NamedState:
    """A <group_state>: `positions` [rad or m] by joint name."""

    name: str
    group: str
    positions: Mapping[str, float]


@dataclass(frozen=True)
class Semantics:
    """An SRDF, without whatever it names that the URDF lacks. Empty if there is no SRDF."""

    groups: Mapping[str, Group] = field(default_factory=dict)
    states: tuple[NamedState, ...] = ()
    end_effector_links: tuple[str, ...] = ()
    passive_joints: tuple[str, ...] = ()
    disabled_pairs: frozenset[frozenset[str]] = frozenset()

    def group(self, name: object) -> Group:
        """The group of that name, or an `InputError` that suggests one."""
        if not self.groups:
            raise InputError("groups come from an SRDF, and none with groups was given", field="group")
        if not isinstance(name, str) or name not in self.groups:
            raise InputError(f"the SRDF has no group {shown(name)}; {suggestion(name, self.groups)}", field="group")
        return self.groups[name]

    def states_of(self, joints: Sequence[str]) -> list[NamedState]:
        """The states that set any of `joints`."""
        return [state for state in self.states if not state.positions.keys().isdisjoint(joints)]

    def positions(self, name: str, joints: Sequence[str], field: str) -> dict[str, float]:
        """The state called `name` or `group/name`, which must set all `joints`. Several groups may each set a part."""
        states = self.states_of(joints)
        if not states:
            cause = f"{shown(name)} would be the name of an SRDF group_state, and none was loaded for this chain"
            raise InputError(f"{cause}; give joint values, or the SRDF with --srdf", field=field)
        named = [state for state in states if name in (state.name, f"{state.group}/{state.name}")]
        if not named:
            hint = suggestion(name, dict.fromkeys(state.name for state in states))
            raise InputError(f"the SRDF has no state {shown(name)} for this chain; {hint}", field=field)
        positions: dict[str, float] = {}
        for state in named:
            for joint, value in state.positions.items():
                if positions.setdefault(joint, value) != value and joint in joints:
                    choices = " or ".join(repr(f"{state.group}/{state.name}") for state in named)
                    raise InputError(f"groups give {name!r} different values for {joint}; write {choices}", field=field)
        if missing := [joint for joint in joints if joint not in positions]:
            cause = f"the SRDF's state {name!r} has no value for {', '.join(missing)}"
            raise InputError(f"{cause}; load the robot with its group, or lock those joints", field=field)
        return positions


def parse_srdf(text: str, tree: Tree) -> tuple[Semantics, list[Doubt]]:
    """As in MoveIt, a name that the URDF lacks is skipped; a doubt lists them."""
    robot = parse_xml(text)
    if robot.tag != "robot" or robot.find("link") is not None:
        raise InputError("expected an SRDF: a <robot> with <group>, <group_state> or <disable_collisions> elements")
    reader = _Reader(robot, tree)
    semantics = Semantics(
        groups={name: reader.group(name) for name in reader.group_elements},
        states=tuple(map(reader.state, robot.findall("group_state"))),
        end_effector_links=reader.names(robot.findall("end_effector"), "parent_link", tree.links),
        passive_joints=reader.names(robot.findall("passive_joint"), "name", tree.joints),
        disabled_pairs=reader.disabled_pairs(),
    )
    unknown = sorted(reader.unknown - {joint.get("name") for joint in robot.findall("virtual_joint")})
    if not unknown:
        return semantics, []
    finding = f"names that do not exist are skipped: {shown(unknown)[1:-1]}"
    return semantics, [Doubt("the SRDF", finding, "check that it belongs to this URDF")]


class _Reader:
    def __init__(self, robot: Element, tree: Tree) -> None:
        self._robot = robot
        self._tree = tree
        self._groups: dict[str, Group] = {}
        self.group_elements = {attribute(group, "name", ""): group for group in robot.findall("group")}
        self.unknown: set[str] = set()

    def names(self, elements: list[Element], key: str, known: Mapping[str, object], where: str = "") -> tuple[str, ...]:
        """The attribute `key` of each element, where it is one of `known`."""
        names = [attribute(element, key, where) for element in elements]
        self.unknown.update(name for name in names if name not in known)
        return tuple(name for name in names if name in known)

    def group(self, name: str, inside: tuple[str, ...] = ()) -> Group:
        if name in self._groups:
            return self._groups[name]
        element, where, tree = self.group_elements[name], f"group {name!r}", self._tree
        if name in inside or len(inside) > 64:
            raise InputError("it holds itself as a subgroup", field=where)
        joints = set(self.names(element.findall("joint"), "name", tree.joints, where))
        links = self.names(element.findall("link"), "name", tree.links, where)
        joints.update(joint.name for joint in tree.joints.values() if joint.child in links)
        tips: list[str] = []
        for chain in element.findall("chain"):
            ends = [link for key in ("base_link", "tip_link") for link in self.names([chain], key, tree.links, where)]
            if len(ends) == 2:
                joints.update(joint.name for joint in set(tree.path_to(ends[0])) ^ set(tree.path_to(ends[1])))
                tips.append(ends[1])
        for subgroup in self.names(element.findall("group"), "name", self.group_elements, where):
            part = self.group(subgroup, (*inside, name))
            joints.update(part.joints)
            tips += part.chain_tips
        self._groups[name] = Group(tuple(joint for joint in tree.joints if joint in joints), tuple(dict.fromkeys(tips)))
        return self._groups[name]

    def state(self, element: Element) -> NamedState:
        name = attribute(element, "name", "")
        where, positions = f"group_state {name!r}", {}
        for entry in element.findall("joint"):
            joint = self._tree.joints.get(attribute(entry, "name", where))
            if joint and joint.movable:
                positions[joint.name] = number(attribute(entry, "value", where), f"{where}: joint {joint.name!r}")
            elif not joint and len(entry.get("value", "").split()) == 1:  # more values are a floating base's
                self.unknown.add(entry.attrib["name"])
        return NamedState(name, element.get("group", ""), positions)

    def disabled_pairs(self) -> frozenset[frozenset[str]]:
        links = self._tree.links
        by_default = self.names(self._robot.findall("disable_default_collisions"), "link", links)
        pairs = {frozenset((link, other)) for link in by_default for other in links}
        pairs = (pairs - self._pairs("enable_collisions")) | self._pairs("disable_collisions")
        return frozenset(pair for pair in pairs if len(pair) == 2)

    def _pairs(self, tag: str) -> set[frozenset[str]]:
        return {
            frozenset(link for key in ("link1", "link2") for link in self.names([pair], key, self._tree.links))
            for pair in self._robot.findall(tag)
        }
