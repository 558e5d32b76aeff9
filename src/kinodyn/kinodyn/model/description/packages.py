"""ROS packages and the files in them, found without ROS."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from kinodyn.errors import InputError
from kinodyn.files import FilePath, shown
from kinodyn.model.description.elements import parse_xml, read_xml
from kinodyn.model.description.exports import file_at

_SEARCH_DEPTH = 4  # workspace/src/repository/group/package


class Packages:
    """Resolves the file names in a description that lies in `folder`.

    A package is looked for in `package_paths`, above `folder`, in the ament index, in ROS_PACKAGE_PATH, and last beside
    the description's own package. Paths and the environment are read once, so a later change does not move a mesh.
    """

    def __init__(self, folder: Path, package_paths: Sequence[Path] = ()) -> None:
        self.folder = folder.absolute()
        self._given = [path.absolute() for path in package_paths]
        self._prefixes = [*_folders_in("AMENT_PREFIX_PATH"), Path(sys.prefix)]
        self._ros_path = _folders_in("ROS_PACKAGE_PATH")
        self._found: dict[str, Path | None] = {}

    def find(self, name: str) -> Path | None:
        """The folder of a package."""
        if name not in self._found:
            self._found[name] = next(self._candidates(name), None) if name else None
        return self._found[name]

    def not_found(self, name: str) -> str:
        """Where a package was looked for, and what to do."""
        places = {"package_paths": self._given, "the ament index": self._prefixes, "ROS_PACKAGE_PATH": self._ros_path}
        listed = ", ".join(f"{place} ({', '.join(map(str, paths)) or 'empty'})" for place, paths in places.items())
        return (
            f"the package {shown(name)} was not found in {listed}, or above {self.folder}; "
            "give its folder with --package-path (package_paths= in Python)"
        )

    def resolve(self, name: str) -> Path:
        """The existing file that a package://, file://, absolute or relative name stands for."""
        scheme, divider, rest = name.partition("://")
        if not divider or scheme == "file":
            folder, inside = self.folder, rest if divider else name
            fault = f"there is no file at {folder / inside}"
            places = [(folder, inside)]
        elif scheme in ("package", "model"):
            package, _, inside = rest.replace("\\", "/").lstrip("/").partition("/")
            inside, found = inside.lstrip("/"), self.find(package)
            fault = self.not_found(package) if found is None else f"there is no file at {found / inside}"
            places = [] if found is None else [(found, inside)]
            # Given no package's name, exporters write package://part.stl or package://meshes/part.stl.
            places += [(folder, rest.lstrip("/")) for folder in (self.folder, self.folder.parent)]
        else:
            raise InputError(f"{name}: only package://, file:// and plain paths can be read")
        for folder, inside in places:
            if (path := file_at(folder, inside)) is not None:
                return path
        raise InputError(f"{name}: {fault}")

    def _candidates(self, name: str) -> Iterator[Path]:
        for root in self._given:
            yield from _search(root, name)
        # As typed and with links followed, for a workspace built with --symlink-install.
        above = [folder for start in (self.folder, self.folder.resolve()) for folder in (start, *start.parents)]
        own = [folder for folder in above if _package_name(folder)]
        yield from (folder for folder in own if _package_name(folder) == name)
        for prefix in self._prefixes:
            if _exists(prefix / "share/ament_index/resource_index/packages" / name):
                yield prefix / "share" / name
        for root in self._ros_path:
            yield from _search(root, name)
        yield from (folder for folder in above if folder.name == name)
        for folder in own[:1]:
            yield from _search(folder.parent, name, depth=1)


def folders(package_paths: FilePath | Sequence[FilePath] | None) -> list[Path]:
    """The user's `package_paths`, checked."""
    given = [package_paths] if isinstance(package_paths, (str, os.PathLike)) else package_paths or []
    if not isinstance(given, (list, tuple)) or not all(isinstance(path, (str, os.PathLike)) for path in given):
        raise InputError(f"expected a list of folders, got {shown(package_paths)}", field="package_paths")
    paths = [Path(path).expanduser() for path in given]
    for path in paths:
        if not _exists(path / "."):
            raise InputError(f"there is no folder {path}", field="package_paths")
    return paths


def _folders_in(variable: str) -> list[Path]:
    return [Path(entry).absolute() for entry in os.environ.get(variable, "").split(os.pathsep) if entry]


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110  (unlike Path.exists, it never raises)


def _package_name(folder: Path) -> str | None:
    try:
        return (parse_xml(read_xml(folder / "package.xml")).findtext("name") or "").strip() or None
    except InputError:
        return None


def _search(root: Path, name: str, depth: int = _SEARCH_DEPTH) -> Iterator[Path]:
    """The package at or below `root`: by its package.xml, or else by the name of its folder."""
    if _package_name(root) == name:
        yield root
    for folder in (root / name, root / "share" / name):
        if _exists(folder) and (_package_name(folder) or folder.name != root.name):
            yield folder
    if root.name == name:
        yield root
    level = [root]
    for _ in range(depth):
        named = {folder: _package_name(folder) for parent in level for folder in _subfolders(parent)}
        yield from (folder for folder, package in named.items() if package == name)
        level = [folder for folder, package in named.items() if not package]


def _subfolders(folder: Path) -> list[Path]:
    names = sorted(next(os.walk(folder), ("", [], []))[1])
    return [folder / name for name in names if name[0] != "." and not _exists(folder / name / "COLCON_IGNORE")]
