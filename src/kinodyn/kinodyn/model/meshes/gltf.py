"""glTF and GLB, by trimesh, turned from Y up to Z up as RViz turns them.

trimesh passes over what it does not know, so that is refused first, and its triangles are counted afterwards.
"""

import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from kinodyn.errors import InputError
from kinodyn.files import read_bytes, shown
from kinodyn.model.meshes.libraries import UNREADABLE, read_with_trimesh
from kinodyn.model.meshes.triangles import Triangles

_TRIANGLES = 4  # the modes of a primitive; lower ones are points and lines
_STRIP = 5
_ONLY_LOOKS = ("KHR_materials_", "KHR_texture_", "EXT_texture_", "KHR_lights_")  # extensions that move no vertex
_GLB_HEADER = struct.Struct("<4sIII4s")


def count_triangles(path: Path) -> int:
    """The triangles of all instances in the file's scene."""
    try:
        header = _header(path)
        for extension in header.get("extensionsRequired", ()):
            if not extension.startswith(_ONLY_LOOKS):
                raise InputError(f"the extension {extension} cannot be read; export the mesh without it")
        counts: dict[int, int] = {}
        return sum(_in_node(header, root, counts) for root in header["scenes"][header.get("scene", 0)]["nodes"])
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(f"{UNREADABLE}: its JSON is cut short or damaged ({error.msg}, line {error.lineno})") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, struct.error) as error:
        raise InputError(f"{UNREADABLE}: it is cut short or damaged") from error


def load(path: Path) -> Triangles:
    """The file's scene [m], with Z up."""
    expected = count_triangles(path)
    vertices, corners = read_with_trimesh(read_bytes(path), path.suffix[1:].lower(), _buffers(path))
    if len(corners) != expected:
        raise InputError(f"{len(corners):,} of its {expected:,} triangles could be read; export it as one mesh")
    return Triangles(vertices[:, [0, 2, 1]] * [1, -1, 1], corners)


def _buffers(path: Path) -> dict[str, bytes]:
    """The files that hold its vertices. They must lie where `Geometry` looks for changes."""
    files = {}
    for buffer in _header(path).get("buffers", ()):
        uri = buffer.get("uri", "data:")
        if uri.startswith("data:"):
            continue
        file = path.parent / unquote(uri)
        if file.parent != path.parent or file.suffix != ".bin" or not file.is_file():
            raise InputError(f"its buffer {shown(uri)} must be a .bin file in the same folder")
        files[uri] = read_bytes(file)
    return files


def _header(path: Path) -> Any:
    content = read_bytes(path)
    if path.suffix.lower() == ".gltf":
        return json.loads(content)
    magic, _, length, json_length, _ = _GLB_HEADER.unpack_from(content)
    if magic != b"glTF":
        raise InputError(f"{UNREADABLE}: it does not begin as a GLB file does")
    if len(content) < length:
        raise InputError(f"the file is cut short: its header says {length:,} bytes, and it has {len(content):,}")
    return json.loads(content[_GLB_HEADER.size : _GLB_HEADER.size + json_length])


def _in_node(header: Any, index: int, counts: dict[int, int]) -> int:
    if index not in counts:
        node = header["nodes"][index]
        mesh = header["meshes"][node["mesh"]] if "mesh" in node else {"primitives": []}
        if "skin" in node or any(node.get("weights", mesh.get("weights", ()))):
            raise InputError("a skin or a morph target cannot be read; apply it and export the plain mesh")
        if "EXT_mesh_gpu_instancing" in node.get("extensions", ()):
            raise InputError("the extension EXT_mesh_gpu_instancing cannot be read; export the mesh without it")
        own = sum(_in_primitive(header, primitive) for primitive in mesh["primitives"])
        counts[index] = own + sum(_in_node(header, child, counts) for child in node.get("children", ()))
    return counts[index]


def _in_primitive(header: Any, primitive: Any) -> int:
    mode = primitive.get("mode", _TRIANGLES)
    if mode < _TRIANGLES:
        return 0
    if mode > _STRIP:
        raise InputError("a triangle fan cannot be read; export the mesh as triangles")
    positions = header["accessors"][primitive["attributes"]["POSITION"]]
    indices = header["accessors"][primitive["indices"]] if "indices" in primitive else positions
    if any("sparse" in each or "bufferView" not in each or each.get("normalized") for each in (positions, indices)):
        raise InputError("sparse, compressed or quantised vertices cannot be read; export the mesh without them")
    return int(indices["count"] // 3 if mode == _TRIANGLES else indices["count"] - 2)
