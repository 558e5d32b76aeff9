"""A joint_limits.yaml as its entries by joint name, with launch substitutions filled in."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from kinodyn.errors import InputError
from kinodyn.files import FilePath, read_document, shown

_SUBSTITUTION = re.compile(r"\$\((?:var|arg|env|optenv)\s+([^\s()]+)[^()]*\)|\$\{(\w+)\}")
_MOST_GUESSED = 3  # substitutions in one name


class Substitutions:
    """Fills in `$(var name)` and the like from `arguments`, or else with what makes the names the robot's."""

    def __init__(self, arguments: Mapping[str, object]) -> None:
        self._arguments = {str(name): str(value) for name, value in arguments.items()}
        self.used: set[str] = set()
        """The arguments that a file has asked for."""

    def entries(self, path: FilePath, chain: Collection[str], others: Collection[str]) -> dict[str, Any]:
        """The file's entries, for a robot that has the joints `chain` and `others`."""
        block = _limits_block(read_document(path, "limits"))
        names = [self._filled(str(name)) for name in block]
        guessed = _guess(names, chain, others)
        entries: dict[str, Any] = {}
        for name, entry in zip(names, block.values(), strict=True):
            joint = _fill(name, guessed)
            if joint in entries:
                cause = f"two entries stand for {shown(joint)} once their substitutions are filled in"
                remedy = "give each its value with --xacro-arg (xacro_args= in Python), or keep one"
                raise InputError(f"{cause}; {remedy}", field="joint_limits")
            entries[joint] = self._filled_entry({} if entry is None else entry)
        return entries

    def _filled_entry(self, entry: object) -> object:
        if not isinstance(entry, dict):
            return entry
        return {key: self._filled(x) if isinstance(x, str) else x for key, x in entry.items()}

    def _filled(self, text: str) -> str:
        self.used.update(_variables(text))
        return _fill(text, self._arguments)


def _variables(text: str) -> list[str]:
    return [match[1] or match[2] for match in _SUBSTITUTION.finditer(text)]


def _fill(text: str, values: Mapping[str, str]) -> str:
    return _SUBSTITUTION.sub(lambda match: values.get(match[1] or match[2], match[0]), text)


def _guess(names: list[str], chain: Collection[str], others: Collection[str]) -> dict[str, str]:
    """Values for the substitutions left in `names`: empty ones if those fit, else those that name most of `chain`."""
    names = [name for name in names if _variables(name)]
    empty = {variable: "" for name in names for variable in _variables(name)}
    if not names or any(_fill(name, empty) in {*chain, *others} for name in names):
        return empty
    fitted: dict[tuple[tuple[str, str], ...], int] = {}
    for name in names:
        variables = _variables(name)
        pattern = "(.*)".join(map(re.escape, _SUBSTITUTION.split(name)[::3]))
        for joint in chain if len(variables) <= _MOST_GUESSED else ():
            match = re.fullmatch(pattern, joint)
            if match:
                values = tuple(zip(variables, match.groups(), strict=True))
                fitted[values] = fitted.get(values, 0) + 1
    best = [dict(values) for values, count in fitted.items() if count == max(fitted.values())]
    if len(best) > 1:
        variable = next(iter(best[0]))
        cause = f"its names fit the joints in several ways: {shown(best[0])} or {shown(best[1])}"
        raise InputError(f"{cause}. Give --xacro-arg {variable}:=VALUE (xacro_args= in Python)", field="joint_limits")
    return best[0] if best else {}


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
