import re
import struct
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kinodyn.errors import InputError
from kinodyn.model.meshes import collada, gltf, reading, stl
from kinodyn.model.meshes.reading import read_mesh
from kinodyn.model.obstacles import Obstacle
from support import mesh_files
from support.mesh_files import INSTANCE, WRITERS, dae, glb, ring

VERTICES, TRIANGLES = ring(4)
VERTICES = VERTICES.round(6) + np.array([1, 2, 3])


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content)
        return read_mesh(tmp_path / name)

    return read


def volume(mesh):
    return np.linalg.det(mesh.vertices[mesh.triangles]).sum() / 6


def assert_shape(mesh, *copies):
    """`mesh` is the ring, facing outward, once for each set of vertices."""
    whole = np.concatenate(copies)
    assert len(mesh.triangles) == len(copies) * len(TRIANGLES)
    assert_allclose([mesh.vertices.min(0), mesh.vertices.max(0)], [whole.min(0), whole.max(0)], atol=1e-5)
    assert volume(mesh) == pytest.approx(sum(abs(np.linalg.det(v[TRIANGLES]).sum()) / 6 for v in copies), rel=1e-3)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("large", [False, True], ids=["here", "in another process"])
def test_each_format_gives_the_same_shape(read, name, large, monkeypatch):
    if large:
        monkeypatch.setattr(reading, "_LARGE_FILE", 0)
    assert_shape(read(name, WRITERS[name](VERTICES, TRIANGLES)), VERTICES)


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_cut_short_is_refused_or_still_whole(read, name):
    content = WRITERS[name](VERTICES, TRIANGLES)
    # Once every vertex is in use, what is left of an OBJ file is a good open mesh.
    telling = content.index(b" 16", content.index(b"f ")) if name == "part.obj" else len(content)
    for end in [*range(0, telling, 13), *range(len(content) - 9, len(content))]:
        if name == "part.obj" and content[end - 1] == ord("\n") and end > telling:
            continue
        try:
            mesh = read(name, content[:end])
        except InputError as error:
            assert name in str(error)
        else:
            assert_shape(mesh, VERTICES)


def test_a_refusal_in_the_other_process_names_the_file_the_line_and_the_cause(read, monkeypatch):
    monkeypatch.setattr(reading, "_LARGE_FILE", 0)
    with pytest.raises(InputError, match=r"part\.obj: line 2: the file is cut short"):
        read("part.obj", b"v 0 0 0\nv 1 0")


def test_a_second_solid_counts_and_must_be_whole(read):
    content = b"".join(mesh_files.text_stl(VERTICES + k, TRIANGLES, "solid vertex normal") for k in (0, 1))
    assert_shape(read("two.stl", content), VERTICES, VERTICES + 1)
    with pytest.raises(InputError, match="cut short"):
        read("two.stl", content[: content.rindex(b"facet normal")])


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_vertex_that_is_not_finite_is_refused(read, name, bad):
    vertices = VERTICES.copy()
    vertices[5, 1] = bad
    with pytest.raises(InputError, match=f"{name}.*not a finite number"):
        read(name, WRITERS[name](vertices, TRIANGLES))


@pytest.mark.parametrize("name", [name for name in WRITERS if not name.endswith(".stl")])
def test_a_face_with_a_vertex_that_is_not_there_is_refused(read, name):
    with pytest.raises(InputError, match=name):
        read(name, WRITERS[name](VERTICES, np.vstack([TRIANGLES, [0, 1, 99]])))


@pytest.mark.parametrize("name", ["text.stl", "part.obj", "part.off"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(" ", "\t").replace("\n", "\n  ").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.strip().encode(),
    ],
    ids=["windows", "tabs", "utf-16", "no last line break"],
)
def test_text_as_editors_save_it(read, name, save):
    assert_shape(read(name, save(WRITERS[name](VERTICES, TRIANGLES).decode())), VERTICES)


def test_obj_with_relative_indices_and_a_concave_face(read):
    corners = [(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)]
    face = "f " + " ".join(f"{index}//1" for index in range(-6, 0)) + " # an L\n"
    layers = ["".join(f"v {x} {y} {z}\n" for x, y in corners) + face for z in (0, 1)]
    mesh = read("l.obj", ("mtllib gone.mtl\nvn 0 0 1\n" + "".join(layers)).encode())
    a, b, c = mesh.vertices[mesh.triangles.T]
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2 == pytest.approx(6)
    assert sorted(a[:, 2]) == [0] * 4 + [1] * 4


@pytest.mark.parametrize(
    ("asset", "factor"),
    [
        ('<unit meter="0.0254" name="inch"/>', 0.0254),
        ('<!-- <unit meter="0.01"/> --><unit name="metre" meter="1.0"/>', 1),
        ('<unit name="metre"/><up_axis>Y_UP</up_axis>', 1),
        ('<unit meter="1e-2"/><up_axis>X_UP</up_axis>', 0.01),
    ],
)
def test_a_dae_files_unit_counts_and_its_up_axis_does_not(read, asset, factor):
    assert_shape(read("a.dae", dae(VERTICES / factor, TRIANGLES, asset)), VERTICES)


def test_dae_nodes_are_nested_instanced_and_mirrored(read):
    library = f'<node id="unit"><scale>2 2 2</scale>{INSTANCE}</node>'
    nodes = """<node><translate>0 0 10</translate>
        <node><rotate>0 0 1 90</rotate><instance_node url="#unit"/></node>
        <node><matrix>-1 0 0 0 0 1 0 5 0 0 1 0 0 0 0 1</matrix><instance_node url="#unit"/></node></node>"""
    turned = 2 * VERTICES[:, [1, 0, 2]] * [-1, 1, 1] + [0, 0, 10]
    mirrored = 2 * VERTICES * [-1, 1, 1] + [0, 5, 10]
    assert_shape(read("a.dae", dae(VERTICES, TRIANGLES, nodes=nodes, library=library)), turned, mirrored)


def test_a_scale_on_the_only_dae_node_counts(read):
    assert_shape(
        read("a.dae", dae(VERTICES, TRIANGLES, nodes=f"<node><scale>3 3 3</scale>{INSTANCE}</node>")), 3 * VERTICES
    )


@pytest.mark.parametrize(
    ("inside", "cause"),
    [
        ('<instance_geometry url="#gone"/>', "'#gone', which is no <geometry>"),
        ('<instance_node url="other.dae#a"/>', "no <node> in this file"),
        ('<instance_node url="#a"/>', "contain themselves"),
        ('<instance_controller url="#skin"/>', "cannot be read"),
        ("<rotate>0 0 2 90</rotate>", "not of length 1"),
        ("<scale>1 nan 1</scale>", "3 finite numbers"),
        ('<asset><unit meter="0.001"/></asset>', "a unit of its own"),
    ],
)
def test_what_assimp_would_pass_over_is_refused(read, inside, cause):
    with pytest.raises(InputError, match=cause):
        read("a.dae", dae(VERTICES, TRIANGLES, nodes=f'<node id="a">{inside}{INSTANCE}</node>'))


@pytest.mark.parametrize(("old", "new"), [(b'triangles count="32"', b'triangles count="20"'), (b'"48"', b'"45"')])
def test_a_dae_count_that_is_wrong_is_refused(read, old, new):
    with pytest.raises(InputError, match=r"count says|indices"):
        read("a.dae", dae(VERTICES, TRIANGLES).replace(old, new))


def test_gltf_nodes_are_nested_instanced_and_mirrored(read):
    nodes = [
        {"name": "world", "scale": [2, 2, 2], "children": [1, 2]},
        {"name": "same", "mesh": 0, "translation": [0, 5, 0]},
        {"name": "same", "mesh": 0, "scale": [-1, 1, 1]},
    ]
    raised = 2 * (VERTICES + np.array([0, 0, 5]))
    assert_shape(read("a.glb", glb(VERTICES, TRIANGLES, nodes)), raised, VERTICES * [-2, 2, 2])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, "KHR_draco_mesh_compression cannot be read"),
        ({"meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 6}]}]}, "fan"),
        ({"nodes": [{"mesh": 0, "weights": [1.0]}]}, "morph"),
        ({"nodes": [{"mesh": 0, "children": [0]}]}, "damaged"),
        ({"nodes": [{"mesh": 0, "children": [1]}, {"mesh": 0, "camera": 0}], "cameras": [{}]}, "32 of its 64"),
    ],
)
def test_what_trimesh_would_pass_over_is_refused(read, changes, cause):
    with pytest.raises(InputError, match=cause):
        read("a.glb", glb(VERTICES, TRIANGLES, **changes))


def test_another_format_is_refused(read):
    with pytest.raises(InputError, match=r"a\.fbx: .*\.stl, \.obj.*convert it"):
        read("a.fbx", b"anything")


def test_a_mesh_past_the_limit_is_refused_before_it_is_built(tmp_path, read, monkeypatch):
    for module in (stl, collada, gltf):
        monkeypatch.delattr(module, "load")
    with (tmp_path / "big.stl").open("wb") as file:
        file.write(bytes(80) + struct.pack("<I", 1_000_001))
        file.truncate(84 + 50 * 1_000_001)
    with pytest.raises(InputError, match=r"big\.stl: a mesh of 1,000,001 triangles is above the limit"):
        read_mesh(tmp_path / "big.stl")

    doubling = "".join(f'<node id="n{k + 1}">' + f'<instance_node url="#n{k}"/>' * 2 + "</node>" for k in range(30))
    library = f'<node id="n0">{INSTANCE}</node>{doubling}'
    with pytest.raises(InputError, match=re.escape(f"{32 * 2**30:,} triangles")):
        read("a.dae", dae(VERTICES, TRIANGLES, nodes='<node><instance_node url="#n30"/></node>', library=library))

    nodes = [{"children": list(range(1, 601))}] + [{"mesh": 0}] * 600
    with pytest.raises(InputError, match="1,080,000 triangles"):
        read("a.glb", glb(*ring(30), nodes))
    with pytest.raises(InputError, match="1,000,001 triangles"):
        Obstacle.read({"mesh": {"vertices": [], "triangles": [None] * 1_000_001}}, "obstacles[0]", "big")


def test_importing_kinodyn_imports_no_mesh_library():
    code = "import sys, kinodyn; kinodyn.load_robot('ur5e'); assert 'trimesh' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
