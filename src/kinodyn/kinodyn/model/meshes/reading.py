"""From a file to its triangles, whatever the format."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import numpy as np

from kinodyn.errors import InputError
from kinodyn.model.interruption import POLL_PERIOD, checkpoint, in_background
from kinodyn.model.meshes import collada, gltf, obj, ply, stl
from kinodyn.model.meshes.libraries import NOT_FINITE, UNREADABLE
from kinodyn.model.meshes.limits import check_mesh_size
from kinodyn.model.meshes.mesh import Mesh
from kinodyn.model.meshes.triangles import Triangles

_FORMATS = {".stl": stl, ".obj": obj, ".dae": collada, ".glb": gltf, ".gltf": gltf, ".ply": ply, ".off": ply}
# Parsers hold the GIL and cannot be stopped. Beyond these sizes that lasts too long, so another process runs them.
_LARGE_FILE = 2 * 2**20  # [bytes]
_MANY_TRIANGLES = 30_000
_REFUSED = 3  # the exit status of that process


def read_mesh(path: Path, scale: tuple[float, ...] = (1, 1, 1)) -> Mesh:
    """An STL, OBJ, DAE, glTF, PLY or OFF file, stretched by `scale` along x, y and z.

    As in RViz, a DAE file's unit counts and its up axis does not, and glTF is turned from Y up to Z up.
    Raises `InputError` for a file that cannot be read truly.
    """
    vertices, triangles = read_triangles(Path(path).expanduser())
    triangles.flags.writeable = False
    return Mesh(vertices, triangles).scaled(scale)


def read_triangles(path: Path) -> Triangles:
    """The triangles [m] of a mesh file, or an `InputError` that names the file and the cause."""
    try:
        reader = _reader_of(path)
        is_plain_array = reader is stl and stl.binary_count(path) is not None
        if not is_plain_array and path.stat().st_size > _LARGE_FILE:
            return _read_in_another_process(path)
        count = reader.count_triangles(path)
        check_mesh_size(count)
        if not is_plain_array and count > _MANY_TRIANGLES:
            return _read_in_another_process(path)
        return in_background(lambda: _checked(reader.load(path)), if_long=count > _MANY_TRIANGLES)
    except InputError as error:
        raise error.in_file(path) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}", file=path) from None


def answer_parent(path: Path) -> int:
    """Write a file's triangles, or why it is refused, to standard output. Returns the exit status."""
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)  # whatever a library prints must not get into the answer
        try:
            reader = _reader_of(path)
            check_mesh_size(reader.count_triangles(path))
            triangles = _checked(reader.load(path))
        except InputError as error:
            answer.write(json.dumps({"cause": error.cause, "field": error.field}).encode())
            return _REFUSED
        arrays = io.BytesIO()
        np.save(arrays, triangles.vertices)
        np.save(arrays, triangles.corners)
        answer.write(arrays.getbuffer())
    return 0


def _reader_of(path: Path) -> ModuleType:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"{UNREADABLE}: its name must end in one of {', '.join(_FORMATS)}; convert it")
    return _FORMATS[path.suffix.lower()]


def _checked(triangles: Triangles) -> Triangles:
    if not len(triangles.corners):
        raise InputError("the mesh has no triangles")
    if not np.isfinite(triangles.vertices).all():
        raise InputError(NOT_FINITE)
    check_mesh_size(len(triangles.corners))
    return triangles


def _read_in_another_process(path: Path) -> Triangles:
    command = [sys.executable, "-P", "-m", __package__, str(path)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment
    ) as process:
        try:
            answer, log = _output_of(process)
        finally:
            process.kill()
    if process.returncode == _REFUSED:
        raise InputError(**json.loads(answer))
    if process.returncode:
        last_line = log.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(f"{UNREADABLE}: its reader ended with status {process.returncode}. {last_line}".strip())
    arrays = io.BytesIO(answer)
    vertices = np.load(arrays)
    return Triangles(vertices, np.load(arrays))


def _output_of(process: "subprocess.Popen[bytes]") -> tuple[bytes, bytes]:
    while True:
        try:
            return process.communicate(timeout=POLL_PERIOD)
        except subprocess.TimeoutExpired:
            checkpoint()
