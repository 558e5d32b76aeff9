import pickle
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kinodyn.errors import InputError
from kinodyn.model import load_robot
from support.chains import joint, link, urdf

CORNERS = np.diag([1.0, 2.0, 3.0])
OBJ = b"v 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 2 3\n"
DAE = b"""<?xml version="1.0"?><COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit name="millimetre" meter="0.001"/><up_axis>Z_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh><source id="p">
<float_array id="a" count="9">0 0 0 -1000 2000 0 -1000 0 3000</float_array>
<technique_common><accessor source="#a" count="3" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source><vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles>
</mesh></geometry></library_geometries><library_visual_scenes><visual_scene id="s">
<node><translate>1000 0 0</translate><instance_geometry url="#g"/></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>"""
MESHES = {
    "binary.STL": bytes(80) + struct.pack("<I12fH", 1, 0, 0, 0, *CORNERS.flat, 0),
    "text.stl": b"solid a\nfacet normal 0 0 0\nouter loop\n"
    b"vertex 1 0 0\nvertex 0 2 0\nvertex 0 0 3\nendloop\nendfacet\nendsolid a\n",
    "part.obj": OBJ,
    "part.dae": DAE,
}


@pytest.fixture(autouse=True)
def without_ros(monkeypatch):
    monkeypatch.delenv("AMENT_PREFIX_PATH", raising=False)
    monkeypatch.delenv("ROS_PACKAGE_PATH", raising=False)


def write(path, content=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def package(folder, name="acme"):
    write(folder / "package.xml", f"<package><name>{name}</name></package>".encode())
    return write(folder / "part.obj", OBJ)


def load(folder, filename, scale="1 1 1", **keywords):
    body = f'<collision><geometry><mesh filename="{filename}" scale="{scale}"/></geometry></collision>'
    text = urdf(link("base"), link("arm", extra=body), joint("turn", "base", "arm"))
    robot = load_robot(write(folder / "arm.urdf", text.encode()), **keywords)
    return robot, robot.geometry.shapes("collision")[0]


def found(*arguments, **keywords):
    robot, shape = load(*arguments, **keywords)
    return robot.geometry.mesh_path(shape).resolve()


@pytest.mark.parametrize("name", MESHES)
def test_each_format_gives_the_same_scaled_triangle(tmp_path, name):
    write(tmp_path / name, MESHES[name])
    robot, shape = load(tmp_path, name, "2 3 4")
    mesh = robot.geometry.mesh(shape)
    assert_allclose(mesh.vertices[mesh.triangles], [CORNERS * (2, 3, 4)], atol=1e-6)


def test_a_mirrored_mesh_still_faces_outward(tmp_path):
    write(tmp_path / "part.obj", OBJ)
    robot, shape = load(tmp_path, "part.obj", "1 -1 1")
    mesh = robot.geometry.mesh(shape)
    assert np.linalg.det(mesh.vertices[mesh.triangles[0]]) == pytest.approx(np.linalg.det(CORNERS))


def test_each_place_to_look_for_a_package_outranks_those_before_it(tmp_path, monkeypatch):
    home, uri = tmp_path / "src/robot/urdf", "package://acme/part.obj"
    package(home.parent, "robot")
    assert package(tmp_path / "src/neighbour") == found(home, uri)

    monkeypatch.setenv("ROS_PACKAGE_PATH", f"{tmp_path}/nothing:{tmp_path}/ros1")
    assert package(tmp_path / "ros1/stack/renamed") == found(home, uri)

    write(tmp_path / "install/share/ament_index/resource_index/packages/acme")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "install"))
    assert package(tmp_path / "install/share/acme") == found(home, uri)

    assert package(home.parent) == found(home, uri)

    given = package(tmp_path / "given/src/acme-main")
    for folder in given.parents[:3]:
        assert found(home, uri, package_paths=[folder]) == given


def test_a_folder_without_a_package_xml_counts_by_its_name(tmp_path):
    mesh = write(tmp_path / "acme/part.obj", OBJ)
    assert found(tmp_path / "acme/urdf", "package://acme/part.obj") == mesh
    assert found(tmp_path / "elsewhere", "package://acme/part.obj", package_paths=tmp_path) == mesh


@pytest.mark.parametrize(
    "name", ["../my parts/a.obj", "..\\my parts\\a.obj", "{}/my parts/a.obj", "file://{}/my%20parts/a.obj"]
)
def test_plain_paths_and_file_uris(tmp_path, name):
    assert write(tmp_path / "my parts/a.obj", OBJ) == found(tmp_path / "urdf", name.format(tmp_path))


def test_a_mesh_is_found_after_pickling_and_a_change_of_folder(tmp_path, monkeypatch):
    mesh = write(tmp_path / "part.obj", OBJ)
    load(tmp_path, "part.obj")
    monkeypatch.chdir(tmp_path)
    geometry = pickle.loads(pickle.dumps(load_robot("arm.urdf"))).geometry
    monkeypatch.chdir(tmp_path.parent)
    assert geometry.mesh_path(geometry.shapes("collision")[0]) == mesh


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gone.stl", r"arm\.urdf: link 'arm': <mesh>: gone\.stl: there is no file at .*/gone\.stl"),
        ("package://acme/a.stl", r"link 'arm': .*package://acme/a\.stl: .*not found in package_paths .*ament index"),
        ("junk.stl", r"junk\.stl: not a mesh that can be read"),
    ],
)
def test_a_bad_mesh_troubles_only_what_needs_it(tmp_path, name, message, capfd, recwarn):
    write(tmp_path / "junk.stl", b"version 1 of a pointer to a large file")
    robot, shape = load(tmp_path, name)
    assert_allclose(robot.inverse_dynamics([0], [0], [1]), [0.01])
    with pytest.raises(InputError, match=message):
        robot.geometry.mesh(shape)
    assert capfd.readouterr() == ("", "")
    assert not recwarn.list


def test_primitives_come_with_their_size_place_and_colour():
    bodies = """
    <visual><origin xyz="1 2 3"/><geometry><cylinder length="2" radius="0.1"/></geometry><material name="red"/></visual>
    <visual><geometry><box size="1 2 3"/></geometry></visual>
    <collision><geometry><cone/></geometry></collision>"""
    red = '<material name="red"><color rgba="1 0 0 1"/></material>'
    geometry = load_robot(urdf(red, link("base"), link("arm", extra=bodies), joint("turn", "base", "arm"))).geometry
    cylinder, box = geometry.shapes("visual")
    assert (cylinder.link, cylinder.kind, cylinder.size, cylinder.color) == ("arm", "cylinder", (0.1, 2), (1, 0, 0, 1))
    assert (cylinder.origin[:3, 3].tolist(), box.size, box.color) == ([1, 2, 3], (1, 2, 3), None)
    with pytest.raises(InputError, match="link 'arm': <collision>: unknown geometry 'cone'"):
        geometry.shapes("collision")
