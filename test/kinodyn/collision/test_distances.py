import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import ConvexHull

from kinodyn import InputError, Payload, Scene, load_robot
from kinodyn.collision.arm import arm_of
from kinodyn.collision.exact.contacts import contacts
from kinodyn.collision.pairs import CollisionPairs
from kinodyn.collision.shapes.distance_query import DistanceQuery
from kinodyn.collision.shapes.hulls import convex_hull, points_around
from kinodyn.collision.world import checker_for
from support.chains import joint, link, random_positions, urdf
from support.example_robots import ROBOTS, peer_arm
from support.scenes import BruteForce, boxes_mesh, collision, gantry, random_obstacles, shaped_chain, write_obj

ORIGIN = [0, 0, 0]
BIN = [((1, 1, 0.02), (0, 0, -0.49)), *(((0.02, 1, 1), (x, 0, 0)) for x in (-0.49, 0.49))]


def distance(robot, obstacle, posture):
    return Scene([obstacle], clearance=10).collision(robot, posture).distance


@pytest.mark.parametrize(
    ("obstacle", "expected"),
    [
        ({"sphere": 0.2, "position": [0.3, 0.4, 0]}, 0.29),
        ({"box": [0.2, 0.4, 0.4]}, -0.11),
        ({"box": [0.2, 0.2, 0.2], "position": [0.5, 0, 0], "orientation": [0, 0, 0.38268343, 0.92387953]}, 0.348579),
        ({"cylinder": {"radius": 0.1, "length": 0.4}, "position": [0.4, 0, 0.6]}, 0.49),
        ({"mesh": boxes_mesh(((100, 100, 100), (0, 0, 550))), "scale": 0.001}, 0.49),
        ({"mesh": {"vertices": [[0, 0, 0.5], [1e3, 0, 0.5], [0, 1e3, 0.5 + 1e-9]], "triangles": [[0, 1, 2]]}}, 0.49),
        ({"mesh": boxes_mesh(*BIN)}, 0.47),
        ({"mesh": boxes_mesh(((1, 1, 1), ORIGIN), open_top=True)}, 0.49),
    ],
)
def test_distances_in_closed_form(obstacle, expected):
    assert distance(gantry(), obstacle, ORIGIN) == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize("boxes", [[((1, 1, 1), ORIGIN)], [((0.4, 0.4, 0.4), ORIGIN), ((0.4, 0.4, 0.4), (2, 2, 0))]])
def test_a_body_wholly_inside_a_mesh_collides_and_so_does_one_that_holds_an_obstacle(tmp_path, boxes):
    assert Scene([{"mesh": boxes_mesh(*boxes)}]).collision(gantry(), ORIGIN).distance < 0
    hollow = gantry(f'mesh filename="{write_obj(tmp_path / "body.obj", boxes_mesh(*boxes))}"')
    specks = boxes_mesh(((0.01,) * 3, (-3, 0, 0)), ((0.01,) * 3, ORIGIN))
    assert Scene([{"sphere": 0.01}]).collision(hollow, ORIGIN).distance < 0
    assert Scene([{"mesh": specks}]).collision(hollow, ORIGIN).distance < 0
    assert Scene([{"sphere": 0.01, "position": [1, 1, 0]}]).collision(hollow, ORIGIN) is None


def test_the_hollow_of_a_closed_shell_is_free():
    outer, inner = (((side,) * 3, ORIGIN) for side in (1, 0.9))
    shell = boxes_mesh(outer, inner)
    shell["triangles"][12:] = [triangle[::-1] for triangle in shell["triangles"][12:]]
    assert distance(gantry(), {"mesh": shell}, ORIGIN) == pytest.approx(0.44)
    assert distance(gantry(), {"mesh": shell}, [0.475, 0, 0]) < 0


def test_a_mesh_whose_hull_has_a_vertex_with_hundreds_of_neighbours():
    rim = np.exp(2j * np.pi * np.arange(900) / 900) / 2
    vertices = np.vstack([np.column_stack([rim.real, rim.imag, np.full(900, 0.3)]), [0, 0, 0.2], [0, 0, 0.3]])
    triangles = [face for i in range(900) for face in ([i, 900, (i + 1) % 900], [i, (i + 1) % 900, 901])]
    cone = {"mesh": {"vertices": vertices, "triangles": triangles}}
    assert distance(gantry(), cone, ORIGIN) == pytest.approx(0.19, abs=1e-5)
    planes = ConvexHull(np.array(convex_hull(vertices).points())).equations
    assert -1e-3 < (vertices @ planes[:, :3].T + planes[:, 3]).max() < 1e-12


def test_a_mesh_file_that_changes_is_read_again(tmp_path):
    robot, obstacle = gantry(), {"mesh": tmp_path / "part.obj"}
    for height in (0.5, 0.75):
        write_obj(obstacle["mesh"], boxes_mesh(((0.2, 0.2, 0.2), (0, 0, height))))
        assert distance(robot, obstacle, ORIGIN) == pytest.approx(height - 0.11, abs=1e-6)
    obstacle["mesh"].unlink()
    with pytest.raises(InputError, match=r"the mesh of 'obstacle 1'.*part\.obj"):
        distance(robot, obstacle, ORIGIN)


@pytest.mark.parametrize("name", ["ur5", "panda"])
def test_real_meshes_are_as_far_as_pinocchio_finds_them(name):
    robot, rng = peer_arm(name), np.random.default_rng(0)
    scene = Scene(random_obstacles(rng, 3), clearance=10, self_collision=False)
    brute = BruteForce(robot, scene.obstacles, package_dirs=[str(ROBOTS.parents[1])])
    for posture in random_positions(robot, rng, 12):
        found, expected = scene.collision(robot, posture).distance, brute.distance(posture)
        assert found == pytest.approx(expected, abs=1e-5) if expected > 0 else found <= 0


@pytest.mark.parametrize(("kind", "size"), [("sphere", (0.3,)), ("cylinder", (0.2, 0.5)), ("capsule", (0.2, 0.5))])
def test_the_points_around_a_round_shape_enclose_it(kind, size):
    planes = ConvexHull(points_around(kind, size)).equations
    across = np.hypot(planes[:, 0], planes[:, 1]) if kind == "cylinder" else 1.0
    extent = size[0] * across + sum(size[1:]) / 2 * np.abs(planes[:, 2])
    assert (extent <= -planes[:, 3] + 1e-12).all()
    assert (extent > -planes[:, 3] - 0.05 * size[0]).all()


def test_the_pieces_of_a_concave_link_enclose_its_mesh_more_tightly_than_its_hull():
    solid = next(solid for solid in arm_of(peer_arm("ur5")).solids if solid.name == "upper_arm_link")
    (form,), hulls = solid.forms, [ConvexHull(piece.points) for piece in solid.pieces]
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], 4)
    points = (weights @ form.surface.vertices[form.surface.triangles]).reshape(-1, 3)
    points = np.c_[points, np.ones(len(points))] @ form.pose.T
    assert np.min([(points @ hull.equations.T).max(axis=1) for hull in hulls], axis=0).max() < 1e-9
    assert sum(hull.volume for hull in hulls) < 0.85 * ConvexHull(solid.hull.points).volume


@pytest.mark.parametrize("seed", range(4))
def test_the_optimisers_slopes_are_those_of_finite_differences(seed):
    robot, rng = shaped_chain(seed), np.random.default_rng(seed)
    world, posture = CollisionPairs(robot, Scene(random_obstacles(rng, 2))), random_positions(robot, rng)
    postures = posture + 1e-3 * np.vstack([np.zeros(robot.dof), np.eye(robot.dof), -np.eye(robot.dof)])
    for pairs in world.groups:
        found = contacts(pairs, DistanceQuery(pairs.arm.linkage.poses(postures)), np.arange(len(pairs)), 100.0)
        rooms = found.distance.reshape(len(postures), -1)
        differences = (rooms[1 : 1 + robot.dof] - rooms[1 + robot.dof :]).T / 2e-3
        errors = np.abs(found.jacobian[found.sample == 0] - differences).max(axis=1)
        assert np.quantile(errors, 0.8) < 5e-3  # a distance has kinks


def test_the_quick_test_of_postures_agrees_with_the_distances(both_ways):
    robot, rng = load_robot("fr3"), np.random.default_rng(0)
    allowed = [[name, "obstacle 1"] for name in ("fr3_link2", "fr3_link3", "fr3_link4")]
    obstacles = [{"sphere": 0.15, "position": [0, 0, 0.6]}, *random_obstacles(rng, 4)]
    scene = Scene(obstacles, clearance=0.03, allowed_collisions=allowed)
    test, postures = checker_for(robot, scene).validity(np.full(7, 5.0)), random_positions(robot, rng, 150)
    expected = [scene.collision(robot, posture) is not None for posture in postures]
    assert [test.collides(posture) for posture in postures] == expected
    assert 20 < sum(expected) < 130


def folding_arm(**options):
    """Three bars in a plane. The cuff on the second always touches the base, and the third can swing onto the first."""
    bar, ball = collision('box size="1 0.1 0.1"', (0.5, 0, 0)), collision('sphere radius="0.2"')
    parts = [link("base", extra=ball), link("bar1", extra=bar), link("cuff", extra=ball), link("wrist")]
    parts += [link("bar2", extra=bar), link("bar3", extra=bar), joint("j1", "base", "bar1")]
    parts += [joint("j2", "bar1", "wrist", xyz=(1, 0, 0)), joint("j3", "wrist", "bar2", axis=(1, 0, 0))]
    parts += [joint("j4", "bar2", "bar3", xyz=(1, 0, 0)), joint("clamp", "bar1", "collar", "fixed")]
    parts += [link("collar", extra=bar), joint("hold", "collar", "cuff", "fixed")]
    return load_robot(urdf(*parts), tip="bar3", **options)


def checked_pairs(robot):
    arm = arm_of(robot)
    return {(arm.solids[a].name, arm.solids[b].name) for a, b in arm.pairs}


def test_without_an_srdf_neighbours_and_pairs_that_always_touch_are_skipped_and_no_others():
    outer = {("bar3", name) for name in ("base", "bar1", "collar", "cuff")}
    assert checked_pairs(folding_arm()) == outer | {("bar2", "base"), ("bar2", "cuff")}


def test_an_srdf_decides_alone():
    srdf = '<robot name="test"><disable_collisions link1="bar1" link2="bar3"/></robot>'
    pairs = checked_pairs(folding_arm(srdf=srdf))
    assert ("bar3", "bar1") not in pairs
    assert {("bar2", "bar1"), ("bar3", "collar")} <= pairs


def test_the_payload_meets_obstacles_and_the_arm_unless_that_is_allowed():
    robot = folding_arm().with_payload(Payload(1, shape={"sphere": 0.1, "position": [1, 0, 0.3]}))
    part, posture = {"name": "part", "sphere": 0.1, "position": [3, 0, 0.45]}, [0, 0, 0, 0]
    found = Scene([part]).collision(robot, posture)
    assert (found.first, found.second) == ("payload", "part")
    assert_allclose(found.distance, -0.05, atol=5e-3)
    assert Scene([part], allowed_collisions=[["part", "payload"]]).collision(robot, posture) is None
    assert ("payload", "bar1") in checked_pairs(robot)
    with pytest.raises(InputError, match=r"allowed_collisions\[0\].*did you mean 'part'"):
        Scene([part], allowed_collisions=[["prat", "payload"]]).collision(robot, posture)


def test_links_that_never_move_are_not_checked_against_obstacles():
    robot = load_robot("ur5e")
    assert Scene([{"box": [1, 1, 0.1]}]).collision(robot, robot.named_state("home")) is None
