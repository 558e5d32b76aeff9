import numpy as np
import pytest

from kinodyn import Scene
from kinodyn.collision.shapes.surface import Surface
from kinodyn.model import Mesh
from support.mesh_files import binary_stl, ring
from support.scenes import boxes_mesh, gantry

pytestmark = pytest.mark.usefixtures("both_ways")

ORIGIN = (0.0, 0.0, 0.0)


def box(side=1.0, centre=ORIGIN):
    """Its triangles as (12, 3, 3) corners, facing outward."""
    mesh = boxes_mesh(((side,) * 3, centre))
    corners = np.array(mesh["vertices"])[mesh["triangles"]]
    return corners if np.linalg.det(corners - centre).sum() > 0 else flipped(corners)


def flipped(corners):
    return corners[:, ::-1]


def some_flipped(corners):
    return np.concatenate([flipped(corners[:5]), corners[5:]])


def jittered(corners):
    return corners + np.random.default_rng(0).uniform(-1e-7, 1e-7, corners.shape)


def with_t_junctions(corners):
    a, b, c = corners[0]
    cuts = [a + share * (b - a) for share in (0, 0.2, 0.7, 1)]
    return np.concatenate([[(cuts[k], cuts[k + 1], c) for k in range(3)], corners[1:]])


def other_diagonals(corners):
    a, b, c = corners[::2].transpose(1, 0, 2)
    d = a + c - b
    return np.concatenate([np.stack([a, b, d], axis=1), np.stack([b, c, d], axis=1)])


def as_mesh(corners):
    return Mesh(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))


BOX = box()
SOLIDS = {
    "inside out": [flipped(BOX)],
    "some faces flipped": [some_flipped(BOX)],
    "both sides": [BOX, flipped(BOX)],
    "both sides, cut the other way": [BOX, flipped(other_diagonals(BOX))],
    "listed twice": [BOX, BOX],
    "one face twice": [BOX, BOX[:1]],
    "a face without area": [BOX, BOX[:1, [0, 0, 1]]],
    "unwelded": [jittered(BOX)],
    "unwelded on both sides": [jittered(BOX), flipped(jittered(BOX))],
    "T-junctions": [with_t_junctions(BOX)],
    "T-junctions, unwelded and flipped": [jittered(some_flipped(with_t_junctions(BOX)))],
    "a fin": [BOX, [[BOX[0, 0], BOX[0, 1], [3, 3, 3]]]],
    "a loose face": [BOX, BOX[:1] + 3],
    "a second shell inside out": [BOX, flipped(box(centre=(3, 0, 0)))],
    "a shared face": [BOX, box(centre=(1, 0, 0))],
    "a shared edge": [BOX, flipped(box(centre=(1, 1, 0)))],
    "nested": [BOX, box(0.5)],
    "nested with a shared corner": [BOX, box(0.75, (0.125,) * 3)],
    "nested, the outer inside out": [flipped(BOX), box(0.5)],
    "nested, each on both sides": [BOX, flipped(BOX), flipped(box(0.5)), box(0.5)],
    "overlapping": [BOX, box(centre=(0.2, 0.1, 0.3))],
    "overlapping, one inside out": [BOX, flipped(box(0.9, (0.2, 0.1, 0.3)))],
    "an island in a cavity": [BOX, flipped(box(0.8)), box(0.4)],
}


@pytest.mark.parametrize("name", SOLIDS)
def test_a_closed_mesh_is_solid_as_an_obstacle_and_as_a_link(name, tmp_path):
    mesh = as_mesh(np.concatenate(SOLIDS[name]))
    scene = Scene([{"mesh": {"vertices": mesh.vertices, "triangles": mesh.triangles}}])
    assert scene.collision(gantry(), ORIGIN).distance < 0
    assert scene.collision(gantry(), [-0.7, 0.1, 0]) is None

    (tmp_path / "body.stl").write_bytes(binary_stl(mesh.vertices, mesh.triangles))
    robot = gantry(f'mesh filename="{tmp_path / "body.stl"}"')
    assert Scene([{"sphere": 0.01}]).collision(robot, ORIGIN).distance < 0
    assert Scene([{"sphere": 0.01}]).collision(robot, [0.7, 0.1, 0]) is None


@pytest.mark.parametrize("sides", [1, 2])
def test_an_open_mesh_has_no_inside(sides):
    surface = Surface(as_mesh(np.concatenate([BOX[2:], flipped(BOX[2:])][:sides])))
    assert not surface.encloses(np.random.default_rng(0).uniform(-0.4, 0.4, (50, 3)))


@pytest.mark.parametrize("seed", range(10))
def test_boxes_on_a_grid_with_random_windings_enclose_their_union(seed):
    """They overlap and share corners, edges and faces, but close off no room between them."""
    rng = np.random.default_rng(seed)
    sides = rng.integers(1, 4, 4)
    centres = rng.integers(0, 3, (4, 3)) + sides[:, None] / 2
    corners = np.concatenate([box(side, centre) for side, centre in zip(sides, centres, strict=True)])
    corners = np.where(rng.random((len(corners), 1, 1)) < 0.5, corners, flipped(corners))
    surface = Surface(as_mesh(rng.permutation(corners)))
    for point in rng.uniform(0, 5, (200, 3)):
        assert surface.encloses(point[None]) == (np.abs(point - centres).max(axis=1) < sides / 2).any()


def test_the_hole_of_a_ring_on_both_sides_is_free():
    vertices, triangles = ring(20)
    surface = Surface(Mesh(vertices, np.concatenate([triangles, flipped(triangles)])))
    assert surface.encloses(np.array([[0.3, 0, 0]]))
    assert not surface.encloses(np.zeros((1, 3)))
