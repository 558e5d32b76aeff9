"""What CAD exporters write: names of meshes, polygons, and a gripper's jaw at the end of the chain."""

import struct

import numpy as np
import pytest

from kinodyn import InputError, load_robot
from kinodyn.model.meshes.reading import read_mesh

pytestmark = pytest.mark.filterwarnings("ignore:.*it has no mass")

TRIANGLE = "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"
# A square of side 2 with a notch of area 1. A fan from the first corner would cover the notch.
CORNERS = [(2, 2, 0), (1, 1, 0), (0, 2, 0), (0, 0, 0), (2, 0, 0), (0, 0, 1)]


def arm(joints=("a",), meshes=(), reach=1.0):
    shapes = "".join(f'<collision><geometry><mesh filename="{name}"/></geometry></collision>' for name in meshes)
    text = f'<robot name="arm"><link name="l0">{shapes}</link>'
    for index, name in enumerate(joints):
        text += f'<link name="l{index + 1}"/><joint name="{name}" type="revolute"><parent link="l{index}"/>'
        text += f'<child link="l{index + 1}"/><limit lower="{-reach}" upper="{reach}" effort="1" velocity="1"/></joint>'
    return text + "</robot>"


def exported(folder, urdf, names, files):
    for file, text in {urdf: arm(meshes=names), **dict.fromkeys(files, TRIANGLE)}.items():
        (folder / "export" / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / "export" / file).write_text(text)
    return load_robot(folder / "export" / urdf).geometry


@pytest.mark.parametrize(
    ("urdf", "name", "file"),
    [
        ("arm.urdf", "package://part.off", "part.off"),
        ("arm.urdf", "package:///part.off", "part.off"),
        ("arm.urdf", "package://assets/part.off", "assets/part.off"),
        ("urdf/arm.urdf", "package://meshes/part.off", "meshes/part.off"),
        ("urdf/arm.urdf", "package://Assem1.SLDASM/meshes/Part%201.OFF", "meshes/part 1.off"),
        ("urdf/arm.urdf", "meshes/part.off", "meshes/part.off"),
        ("arm.urdf", r"meshes\Part.OFF", "meshes/part.off"),
        ("urdf/arm.urdf", r"C:\Users\me\arm\meshes\part.off", "meshes/part.off"),
        ("arm.urdf", "file:///home/somebody/arm/part.off", "part.off"),
    ],
)
def test_an_exported_mesh_is_found(tmp_path, urdf, name, file):
    geometry = exported(tmp_path, urdf, [name], [file])
    assert geometry.mesh_path(geometry.shapes("collision")[0]) == tmp_path / "export" / file


@pytest.mark.parametrize("other", ["meshes/base.off", "package://arm/meshes/base.off", "package://hand/meshes/tip.off"])
def test_a_missing_package_is_not_given_a_namesake_of_its_mesh(tmp_path, other):
    geometry = exported(tmp_path, "arm.urdf", ["package://hand/meshes/base.off", other], ["meshes/base.off"])
    with pytest.raises(InputError, match="the package 'hand' was not found"):
        geometry.mesh_path(geometry.shapes("collision")[0])


def polygon_file(form, faces):
    rows = [" ".join(map(str, row)) + "\n" for row in (*CORNERS, *((len(face), *face) for face in faces))]
    if form == "off":
        return f"OFF\n6 {len(faces)} 0\n{''.join(rows)}".encode()
    header = f"ply\nformat {form} 1.0\nelement vertex 6\nproperty float x\nproperty float y\nproperty float z\n"
    header += f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    if form == "ascii":
        return (header + "".join(rows)).encode()
    order = "<" if "little" in form else ">"
    body = [struct.pack(f"{order}3f", *corner) for corner in CORNERS]
    return b"".join([header.encode(), *body, *(struct.pack(f"{order}B{len(f)}i", len(f), *f) for f in faces)])


@pytest.mark.parametrize("form", ["off", "ascii", "binary_little_endian", "binary_big_endian"])
@pytest.mark.parametrize(
    ("faces", "area"),
    [([(3, 4, 5), (0, 1, 2, 3, 4)], 4), ([(0, 1, 2, 3, 4), (3, 4, 5)], 4), ([(2, 3, 4, 0, 1)], 3)],
)
def test_concave_polygons_keep_their_area(tmp_path, form, faces, area):
    file = tmp_path / f"shape.{'off' if form == 'off' else 'ply'}"
    file.write_bytes(polygon_file(form, faces))
    mesh = read_mesh(file)
    a, b, c = mesh.vertices[mesh.triangles].transpose(1, 0, 2)
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == pytest.approx(area)
    for damaged in (polygon_file(form, faces)[:-3], polygon_file(form, [*faces, (0, 1, 2, 6)])):
        file.write_bytes(damaged)
        with pytest.raises(InputError, match=r"cut short|names a vertex"):
            read_mesh(file)


@pytest.mark.parametrize(
    ("joints", "reach", "moving"),
    [
        (("a", "b", "gripper"), 1, 2),
        (("a", "b", "Jaw"), 1, 2),
        (("a", "b", "panda_finger_joint"), 1, 2),
        (("a", "b", "gripper_roll"), 1, 3),
        (("a", "b", "gripper"), 3, 3),
        (("finger_1", "finger_2", "finger_3"), 1, 3),
    ],
)
def test_a_jaw_is_not_part_of_the_arm(joints, reach, moving):
    assert load_robot(arm(joints, reach=reach)).dof == moving
    assert load_robot(arm(joints, reach=reach), tip="l3").dof == 3
