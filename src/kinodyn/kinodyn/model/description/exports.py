"""Meshes of a CAD export, whose names were only true on the machine that wrote them."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from urllib.parse import unquote


def file_at(folder: Path, name: str) -> Path | None:
    """The file `name` below `folder`. As on Windows, letter case and the kind of slash do not count."""
    if os.path.isfile(folder / name):  # noqa: PTH113  (unlike Path.is_file, it never raises)
        return folder / name
    path = folder / Path(name).anchor
    for part in _parts(name):
        if not os.path.exists(path / part):  # noqa: PTH110
            _, folders, files = next(os.walk(path), ("", [], []))
            alike = [entry for entry in (*folders, *files) if entry.lower() == part.lower()]
            if len(alike) != 1:
                return None
            part = alike[0]
        path /= part
    return path if os.path.isfile(path) else None  # noqa: PTH113


def moved_meshes(folder: Path, names: Collection[str], needed: Collection[str]) -> dict[str, Path]:
    """The `needed` meshes of an export that was renamed or moved as a whole, whose URDF is now in `folder`.

    All its meshes' `names` must begin in one package or folder, and all that are needed must be there. One file of
    the right name proves nothing: many packages have a meshes/base.stl.
    """
    parts = {name: _parts(re.sub(r"^\w+://", "", name)) for name in names}
    for dropped, folders in enumerate(zip(*(path[:-1] for path in parts.values()), strict=False), 1):
        if len(set(folders)) > 1:
            break
        for root in (folder, folder.parent, folder / "meshes", folder.parent / "meshes"):
            found = {name: path for name in needed if (path := file_at(root, "/".join(parts[name][dropped:])))}
            if len(found) == len(set(needed)):
                return found
    return {}


def _parts(name: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", unquote(name)) if part]
