"""xacro to plain XML, with or without ROS."""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kinodyn.errors import InputError
from kinodyn.files import shown
from kinodyn.model.description.elements import MAX_XML_BYTES, parse_xml, read_xml, strict_xml
from kinodyn.model.description.packages import Packages

MAX_ELEMENTS = 200_000

# $(find) of a missing package gives this. It is an error only if a file in it is needed: a mesh or a Gazebo plugin's
# settings must not stop the dynamics.
_MISSING = "/kinodyn-missing-package/"
_INCLUDE = "<xacro:include>"
_one_at_a_time = threading.Lock()  # xacro keeps its state in its module


def is_xacro(text: str) -> bool:
    """Whether XML text needs expanding, whatever its file is called."""
    if "xacro" not in text:
        return False
    return any(
        element.tag.startswith("xacro:")
        or any("${" in value or "$(find " in value for value in element.attrib.values())
        for element in parse_xml(text).iter()
    )


class Expander:
    """Expands a robot's files with the user's arguments, and notes which of those were read and what xacro said."""

    def __init__(self, arguments: object, packages: Packages) -> None:
        if not isinstance(arguments, Mapping):
            raise InputError(f"expected a map from name to value, got {shown(arguments)}", field="xacro_args")
        self.arguments = {
            str(name): str(value).lower() if isinstance(value, bool) else str(value)
            for name, value in arguments.items()
        }
        self.asked_for: set[str] = set()
        self.remarks: list[str] = []
        self._packages = packages
        self._elements = 0

    def expand(self, text: str, path: Path | None) -> str:
        """`text` as plain XML. Includes are relative to `path`."""
        if not is_xacro(text):
            return text
        import xacro

        with _one_at_a_time, self._hooks():
            xacro.init_stacks(str(path) if path else None)
            try:
                document = _document(text)
                xacro.process_doc(document, mappings=_Arguments(self.arguments, self.asked_for))
                expanded = document.toxml()
            except Exception as error:  # the file's own Python expressions may raise anything
                raise self._explained(error, xacro.filestack, xacro.macrostack) from None
            finally:
                xacro.init_stacks(None)
                xacro.all_includes.clear()
        if len(expanded) > MAX_XML_BYTES:
            raise InputError(f"it expands to more than the limit of {MAX_XML_BYTES // 2**20} MiB")
        return re.sub(f"(file://)?{_MISSING}", "package://", expanded)

    @contextmanager
    def _hooks(self) -> Iterator[None]:
        """xacro has no settings for how it finds packages, reads files or reports, so its functions are swapped."""
        import xacro
        from xacro import color, substitution_args

        evaluate = xacro.eval_all

        def count_and_evaluate(*arguments: Any) -> None:
            self._elements += 1
            if self._elements > MAX_ELEMENTS:
                raise InputError(f"it expands to more than the limit of {MAX_ELEMENTS:,} elements")
            evaluate(*arguments)

        swaps: list[tuple[dict[str, Any], str, Any]] = [
            (vars(substitution_args), "_eval_find", self._find),
            (substitution_args._eval_dict, "find", self._find),
            (vars(xacro), "parse", _included),
            (vars(xacro), "eval_all", count_and_evaluate),
            (vars(xacro), "print_location", lambda: None),
            (vars(color), "message", lambda *words, **_: self.remarks.append(" ".join(map(str, words)))),
        ]
        originals = [(namespace, name, namespace[name]) for namespace, name, _ in swaps]
        try:
            for namespace, name, function in swaps:
                namespace[name] = function
            yield
        finally:
            for namespace, name, function in originals:
                namespace[name] = function

    def _find(self, package: str) -> str:
        return str(self._packages.find(package) or _MISSING + package)

    def _explained(self, error: Exception, files: list[str | None], macros: list[Any]) -> InputError:
        from xacro.substitution_args import ArgException

        origin: Any = error
        while getattr(origin, "exc", None):
            origin = origin.exc
        if isinstance(origin, InputError):
            return origin.in_file(files[-1])
        field = f"<xacro:{macros[-1].body.getAttribute('name')}>" if macros else None
        cause = " ".join(str(error).split())[:1000] or repr(error)
        if isinstance(origin, ArgException):
            cause = f"the argument {str(origin)!r} has no value; give it with --xacro-arg {origin}:=VALUE"
            cause += " (xacro_args= in Python)"
        elif isinstance(origin, RecursionError):
            cause = "a macro or an include repeats itself without end"
        elif isinstance(origin, OSError) and origin.filename:
            cause = f"cannot read {origin.filename}: {origin.strerror}"
            if missing := re.match(f"{_MISSING}([^/]*)", str(origin.filename)):
                cause = f"cannot read {origin.filename.replace(_MISSING, 'package://')}: "
                cause += self._packages.not_found(missing[1])
            elif unset := sorted(self.asked_for - set(self.arguments)):
                cause += f"; the path may depend on a xacro argument that was not given ({', '.join(unset[:10])})"
            field = _INCLUDE if error.args[0] == _INCLUDE else "load_yaml"
        return InputError(cause, field=field, file=files[-1] if files else None)


class _Arguments(dict[str, str]):
    """A copy of the user's arguments that adds every name that xacro looks up to `asked_for`."""

    def __init__(self, given: Mapping[str, str], asked_for: set[str]) -> None:
        super().__init__(given)
        self._asked_for = asked_for

    def __contains__(self, name: object) -> bool:
        self._asked_for.add(str(name))
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        self._asked_for.add(name)
        return super().__getitem__(name)


def _document(text: str) -> Any:
    from xml.dom import expatbuilder

    parse_xml(text)  # for its errors
    return expatbuilder.parseString(strict_xml(text), namespaces=False)


def _included(_: object, filename: str) -> Any:
    import xacro

    try:
        Path(filename).stat()
    except OSError as error:
        xacro.filestack.pop()
        raise xacro.XacroException(_INCLUDE, exc=error) from None  # the form that an optional include forgives
    return _document(read_xml(filename))
