"""Mesh files in each format, written from vertices (V, 3) and triangles (T, 3)."""

import base64
import json
import struct

import numpy as np


def _words(values):
    return " ".join(map(str, np.ravel(values).tolist()))


def binary_stl(vertices, triangles):
    records = np.zeros(len(triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    records["corners"] = vertices[triangles]
    return b"solid, as some exporters begin".ljust(80) + struct.pack("<I", len(triangles)) + records.tobytes()


def text_stl(vertices, triangles, name="part"):
    lines = [f"solid {name}"]
    for corners in vertices[triangles]:
        lines += ["facet normal 0 0 1", "outer loop", *(f"vertex {_words(c)}" for c in corners), "endloop", "endfacet"]
    return "\n".join([*lines, f"endsolid {name}", ""]).encode()


def obj(vertices, triangles):
    lines = [f"v {x} {y} {z}\n" for x, y, z in vertices.tolist()]
    lines += [f"f {a} {b} {c}\n" for a, b, c in (triangles + 1).tolist()]
    return "".join(lines).encode()


def _rows(vertices, triangles):
    return "".join([f"{_words(row)}\n" for row in vertices] + [f"3 {_words(row)}\n" for row in triangles]).encode()


def off(vertices, triangles):
    return f"OFF\n{len(vertices)} {len(triangles)} 0\n".encode() + _rows(vertices, triangles)


def _ply_header(kind, vertices, triangles):
    return (
        f"ply\nformat {kind} 1.0\nelement vertex {len(vertices)}\nproperty float x\nproperty float y\n"
        f"property float z\nelement face {len(triangles)}\nproperty list uchar int vertex_indices\nend_header\n"
    ).encode()


def text_ply(vertices, triangles):
    return _ply_header("ascii", vertices, triangles) + _rows(vertices, triangles)


def binary_ply(vertices, triangles):
    faces = b"".join(struct.pack("<B3i", 3, *face) for face in triangles.tolist())
    return _ply_header("binary_little_endian", vertices, triangles) + vertices.astype("<f4").tobytes() + faces


INSTANCE = '<instance_geometry url="#part"/>'


def dae(vertices, triangles, asset="", nodes=f"<node>{INSTANCE}</node>", library=""):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset>{asset}</asset>
<library_geometries><geometry id="part"><mesh>
<source id="points"><float_array id="numbers" count="{vertices.size}">{_words(vertices)}</float_array>
<technique_common><accessor source="#numbers" count="{len(vertices)}" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source>
<vertices id="corners"><input semantic="POSITION" source="#points"/></vertices>
<triangles count="{len(triangles)}"><input semantic="VERTEX" source="#corners" offset="0"/>
<p>{_words(triangles)}</p></triangles>
</mesh></geometry></library_geometries>
<library_nodes>{library}</library_nodes>
<library_visual_scenes><visual_scene id="cell">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#cell"/></scene>
</COLLADA>""".encode()


def _gltf_parts(vertices, triangles, nodes, changes):
    """`vertices` have Z up, and are stored with Y up."""
    points = (vertices[:, [0, 2, 1]] * [1, 1, -1]).astype("<f4").tobytes()
    indices = triangles.astype("<u4").tobytes()
    header = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": nodes or [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": len(vertices)},
            {"bufferView": 1, "componentType": 5125, "type": "SCALAR", "count": triangles.size},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": len(points)},
            {"buffer": 0, "byteOffset": len(points), "byteLength": len(indices)},
        ],
        "buffers": [{"byteLength": len(points) + len(indices)}],
    }
    return header | changes, points + indices


def gltf(vertices, triangles):
    header, data = _gltf_parts(vertices, triangles, None, {})
    header["buffers"][0]["uri"] = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    return json.dumps(header).encode()


def glb(vertices, triangles, nodes=None, **changes):
    header, data = _gltf_parts(vertices, triangles, nodes, changes)
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I", len(text)) + b"JSON" + text + struct.pack("<I", len(data)) + b"BIN\0" + data
    return b"glTF" + struct.pack("<II", 2, 12 + len(chunks)) + chunks


WRITERS = {
    "binary.stl": binary_stl,
    "text.stl": text_stl,
    "part.obj": obj,
    "part.dae": dae,
    "part.glb": glb,
    "part.gltf": gltf,
    "text.ply": text_ply,
    "binary.ply": binary_ply,
    "part.off": off,
}


def ring(steps, radius=0.3, thickness=0.08):
    """A closed torus around z, of 2·`steps`² triangles that face outward."""
    around, across = np.meshgrid(*[2 * np.pi * np.arange(steps) / steps] * 2, indexing="ij")
    reach = radius + thickness * np.cos(across)
    vertices = np.stack([reach * np.cos(around), reach * np.sin(around), thickness * np.sin(across)], axis=-1)
    a = np.arange(steps**2).reshape(steps, steps)
    b = np.roll(a, -1, axis=0)
    c = np.roll(b, -1, axis=1)
    d = np.roll(a, -1, axis=1)
    return vertices.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
