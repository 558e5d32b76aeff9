"""YAML and JSON documents as plain Python values."""

import contextlib
import json
import math
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any, ClassVar

import yaml

from kinodyn.errors import InputError
from kinodyn.files.kinds import Kind, kinds_by_look, kinds_of_document, wrong_kind
from kinodyn.files.text import FilePath, read_text
from kinodyn.files.values import number, shown

MAX_YAML_CHARACTERS = 4 * 2**20  # PyYAML is slow; JSON may be as large as any file
MAX_DEPTH = 64
MAX_YAML_VALUES = 1_000_000  # with aliases expanded

_MAX_BLAMED_BYTES = 16 * 2**20  # a refusal does not wait for a second reading of more
_TAG = "tag:yaml.org,2002:"
_TOO_DEEP = f"lists and maps are nested more than {MAX_DEPTH} deep"


def read_document(path: FilePath, *expected: Kind) -> Any:
    """The content of a YAML or JSON file; None if it is empty. One of a kind that is not `expected` is refused."""
    try:
        document = parse_document(read_text(path), path)
    except InputError as error:
        raise wrong_kind(kinds_by_look(path), expected, path) or error from None
    kinds = kinds_of_document(document) or kinds_by_look(path) if expected else []
    if (refusal := wrong_kind(kinds, expected, path)) is not None:
        raise refusal
    return document


def blame(error: InputError, path: FilePath, *expected: Kind) -> InputError:
    """What to raise for a file that could not be read: its kind, if that is none of `expected`, or else `error`."""
    if error.file is not None and Path(error.file) != Path(path):
        return error  # about a file that this one names
    kinds = kinds_by_look(path)
    with contextlib.suppress(InputError, OSError, RuntimeError):
        if not kinds and Path(path).expanduser().is_file():
            kinds = kinds_of_document(parse_document(read_text(path, max_bytes=_MAX_BLAMED_BYTES)))
    return wrong_kind(kinds, expected, path) or error.in_file(path)


def to_yaml(document: Any, *, width: int = 80) -> str:
    """Plain values as YAML that `parse_document` reads back the same, with lists of numbers on one line."""
    text = yaml.dump(
        document, Dumper=_Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True, width=width
    )
    return str(text).replace("\xa0", "\\_")


def parse_document(text: str, source: object = None) -> Any:
    """The content of YAML or JSON text. Errors name `source`.

    Numbers are read as in YAML 1.2: `1e-3` is a number, `010` is ten and `1:30` is text. A key may not repeat.
    """
    text = text.removeprefix("\ufeff")
    try:
        json_fault = None
        if text.lstrip().startswith(("{", "[")):
            try:
                return _parse_json(text)
            except json.JSONDecodeError as error:  # it may be YAML in flow style
                json_fault = InputError(f"not valid JSON: {error.msg}", field=f"line {error.lineno}")
        return _parse_yaml(text, json_fault)
    except InputError as error:
        raise error.in_file(source) from None
    except RecursionError:
        raise InputError(_TOO_DEEP, file=source) from None
    except (ValueError, KeyError, AttributeError) as error:  # an endless integer, or a value that belies its YAML tag
        raise InputError(f"a value cannot be read: {shown(str(error))}", file=source) from None


def _parse_json(text: str) -> Any:
    document = json.loads(text, object_pairs_hook=_unique_keys)
    level = [document]
    for _ in range(MAX_DEPTH):
        groups = (value.values() if isinstance(value, dict) else value for value in level)
        level = [value for group in groups for value in group if isinstance(value, (dict, list))]
        if not level:
            return document
    raise InputError(_TOO_DEEP)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise InputError(f"the key {shown(key)} appears twice")
        mapping[key] = value
    return mapping


def _parse_yaml(text: str, json_fault: InputError | None) -> Any:
    if len(text) > MAX_YAML_CHARACTERS:
        raise json_fault or InputError(f"the YAML is larger than the limit of {MAX_YAML_CHARACTERS // 2**20} MiB")
    if text.count(",") + text.count("\n") > MAX_YAML_VALUES:
        raise json_fault or InputError(f"it holds more than the limit of {MAX_YAML_VALUES:,} values or lines")
    try:
        # Text pasted from a web page is indented with no-break spaces.
        loaded = yaml.load_all(text.replace("\xa0", " "), _Loader)
        documents = [document for document in loaded if document is not None]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = error.problem or error.context or ""
        content = "".join(text.split("\n", mark.line + 1)[mark.line : mark.line + 1]) if mark else ""
        if "'\\t'" in cause or content.lstrip(" ").startswith("\t"):
            cause = "it has a tab; use spaces"
        elif content.startswith(("```", "//")):
            cause = "remove the ``` lines around it" if content[0] == "`" else "a comment begins with #, not //"
        elif error.context and error.context_mark and mark and error.context_mark.line != mark.line:
            cause += f", {error.context} that starts on line {error.context_mark.line + 1}"
        line = f"line {mark.line + 1}" if mark else None
        raise json_fault or InputError(f"not valid YAML: {cause}", field=line) from None
    except yaml.YAMLError as error:
        raise json_fault or InputError(f"not valid YAML: {str(error).splitlines()[0]}") from None
    if len(documents) > 1:
        raise InputError(f"it holds {len(documents)} documents divided by ---; keep one")
    return documents[0] if documents else None


# libyaml scans many times faster. Its own composer would overflow the C stack on deep nesting, so Python's is kept.
_Scanning: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(*[yaml.composer.Composer] * (_Scanning is not yaml.SafeLoader), _Scanning):  # type: ignore[misc]
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {
        first: [entry for entry in entries if entry[0].removeprefix(_TAG) in ("bool", "null", "merge")]
        for first, entries in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, text: str) -> None:
        _Scanning.__init__(self, text)
        yaml.composer.Composer.__init__(self)

    def construct_document(self, node: yaml.Node) -> Any:
        _count_values(node, 0, {})
        return super().construct_document(node)


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Quotes what only YAML 1.2 takes for a number, such as 1e3, and lets a no-break space be escaped."""
        is_quoted = "\xa0" in text or re.fullmatch(r"[-+.0-9][-+.0-9eE]*", text)
        return self.represent_scalar(_TAG + "str", text, '"' if is_quoted else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def _count_values(node: yaml.Node, depth: int, counted: dict[yaml.Node, int]) -> int:
    """The size of `node` with its aliases expanded. Refuses repeated keys on the way."""
    if isinstance(node, yaml.ScalarNode):
        return 1
    if depth >= MAX_DEPTH:
        raise InputError(_TOO_DEEP)
    if node not in counted:
        children = node.value
        if isinstance(node, yaml.MappingNode):
            _refuse_repeated_keys(node)
            children = [child for pair in node.value for child in pair]
        counted[node] = 1 + sum(_count_values(child, depth + 1, counted) for child in children)
        if counted[node] > MAX_YAML_VALUES:
            raise InputError(f"with its aliases expanded it holds more than the limit of {MAX_YAML_VALUES:,} values")
    return counted[node]


def _refuse_repeated_keys(node: yaml.MappingNode) -> None:
    lines: dict[Hashable, int] = {}
    for key, _ in node.value:
        if isinstance(key, yaml.ScalarNode) and key.value != "<<":
            if key.value in lines:
                cause = f"the key {shown(key.value)} appears twice, first on line {lines[key.value]}"
                raise InputError(cause, field=f"line {key.start_mark.line + 1}")
            lines[key.value] = key.start_mark.line + 1


def _add_unit(tag: str, in_si: float) -> None:
    def construct(loader: _Loader, node: Any) -> float:
        return in_si * number(loader.construct_scalar(node), f"line {node.start_mark.line + 1}")

    _Loader.add_constructor(tag, construct)


_Loader.add_implicit_resolver(_TAG + "int", re.compile(r"[-+]?[0-9]+$"), list("-+0123456789"))
_Loader.add_implicit_resolver(
    _TAG + "float",
    re.compile(r"([-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|\.(inf|Inf|INF))|\.(nan|NaN|NAN))$"),
    list("-+0123456789."),
)
_Loader.add_constructor(_TAG + "int", lambda _, node: int(str(node.value)))
# The tags of xacro's load_yaml, which vendors use in their limits files.
_add_unit("!degrees", math.pi / 180)
_add_unit("!radians", 1.0)
_add_unit("!meters", 1.0)
_add_unit("!millimeters", 1e-3)
