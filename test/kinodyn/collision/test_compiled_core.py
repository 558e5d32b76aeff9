"""The compiled core against Coal, on random arms, shapes and postures."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from kinodyn import InputError, Payload, Scene, load_robot
from kinodyn.collision.compiled.checker import CompiledChecker
from kinodyn.collision.exact.checker import ExactChecker
from kinodyn.collision.path import Path
from kinodyn.collision.world import checker_for
from kinodyn.model.interruption import interruptible
from support.chains import random_positions
from support.scenes import BruteForce, boxes_mesh, gantry, random_obstacles, shaped_chain

pytestmark = pytest.mark.usefixtures("compiled")


def random_mesh(rng, size):
    """Convex, a fork, an open box, or loose triangles."""
    kind = rng.integers(4)
    if kind == 0:
        points = rng.normal(size=(60, 3)) * size / 3
        return {"vertices": points.tolist(), "triangles": ConvexHull(points).simplices.tolist()}
    if kind == 1:
        prongs = [((size, size / 8, size / 4), (0, side * size / 2, 0)) for side in (-1, 1)]
        return boxes_mesh(*prongs, ((size / 8, size, size / 5), (size / 2, 0, 0)))
    if kind == 2:
        return boxes_mesh(((size, size, size), (0, 0, 0)), open_top=True)
    return {
        "vertices": (rng.normal(size=(30, 3)) * size / 2).tolist(),
        "triangles": np.arange(30).reshape(-1, 3).tolist(),
    }


def random_cell(seed):
    """Both checkers for a random arm that carries a mesh among primitives and meshes, and the generator."""
    rng = np.random.default_rng(seed)
    carried = {"mesh": random_mesh(rng, 0.12), "position": rng.uniform(-0.1, 0.1, 3), "orientation": rng.normal(size=4)}
    arm = shaped_chain(seed) if seed % 4 else load_robot(("fr3", "ur5e")[seed // 4 % 2])
    robot = arm.with_payload(Payload(0.1, shape=carried))
    places = [{"position": rng.uniform(-0.6, 0.6, 3), "orientation": rng.normal(size=4)} for _ in range(3)]
    meshes = [{"mesh": random_mesh(rng, rng.uniform(0.1, 0.4))} | place for place in places]
    checker = checker_for(robot, Scene(random_obstacles(rng, 5) + meshes, clearance=rng.choice([0, 0.02])))
    assert isinstance(checker, CompiledChecker)
    return checker, ExactChecker(checker.pairs), rng


@pytest.mark.parametrize("seed", range(16))
def test_it_never_calls_clear_what_coal_calls_colliding_and_seldom_the_other_way_round(seed):
    core, coal, rng = random_cell(seed)
    postures = random_positions(core.pairs.robot, rng, 60)
    colliding = np.array([coal.deepest(posture) is not None for posture in postures])
    # Bisection between a free and a colliding posture gives many that are micrometres from the boundary.
    near = []
    for free, blocked in list(zip(postures[~colliding], postures[colliding], strict=False))[:4]:
        for _ in range(16):
            near.append((free + blocked) / 2)
            free, blocked = (near[-1], blocked) if coal.deepest(near[-1]) is None else (free, near[-1])
    postures = np.array([*postures, *near])
    colliding = np.append(colliding, [coal.deepest(posture) is not None for posture in near]).astype(bool)
    found = core.collides(postures)
    assert not (colliding & ~found).any()
    assert (found & ~colliding).sum() <= 0.05 * len(postures)
    assert [core.deepest(posture) is not None for posture in postures] == colliding.tolist()


@pytest.mark.parametrize("seed", range(16))
def test_both_prove_the_same_paths_and_find_the_same_clearance(seed):
    core, coal, rng = random_cell(seed)
    for start in random_positions(core.pairs.robot, rng, 8):
        path = Path.through(start + np.cumsum(rng.normal(size=(3, len(start))) * 0.08, axis=0))
        ours, theirs = core.advance(path, nearest=True), coal.advance(path, nearest=True)
        assert [finding.clear for finding in ours] == [finding.clear for finding in theirs]
        if ours[0].clear and theirs[0].nearest.distance < 0.3:
            assert ours[0].nearest.distance == pytest.approx(theirs[0].nearest.distance, rel=0.25, abs=2e-3)


@pytest.mark.parametrize("seed", range(6))
def test_contacts_are_coals_distances_and_their_jacobians_those_of_finite_differences(seed):
    robot, rng = shaped_chain(seed), np.random.default_rng(seed)
    scene = Scene(random_obstacles(rng, 6), self_collision=False)
    checker, brute = checker_for(robot, scene), BruteForce(robot, scene.obstacles)
    cosines = []
    for posture in random_positions(robot, rng, 150):
        distance = brute.distance(posture)
        if -0.01 < distance < 0.05:
            found = checker.contacts(posture[None], 0.06)
            row = found.distance.argmin()
            assert distance - 0.06 * abs(distance) - 1e-3 < found.distance[row] <= distance + 1e-5
            steps = 1e-4 * np.eye(robot.dof)
            slope = np.array([brute.distance(posture + step) - brute.distance(posture - step) for step in steps])
            cosines.append(slope @ found.jacobian[row] / np.linalg.norm(slope) / np.linalg.norm(found.jacobian[row]))
    assert np.nanmedian(cosines) > 0.97


def test_a_dense_mesh_whose_triangles_share_leaves_is_measured_to_a_millimetre(monkeypatch):
    monkeypatch.setattr("kinodyn.collision.compiled.trees.MOST_LEAVES", 500)
    x, y = np.meshgrid(*[np.linspace(-0.5, 0.5, 61)] * 2)
    corner = np.arange(x.size).reshape(x.shape)[:-1, :-1].ravel()
    triangles = np.concatenate([corner[:, None] + [0, 1, 61], corner[:, None] + [1, 62, 61]])
    bowl = {"vertices": np.column_stack([x.ravel(), y.ravel(), (x**2 + y**2).ravel() / 2]), "triangles": triangles}
    checker = checker_for(gantry(), Scene([{"mesh": bowl}]))
    heights = np.array([0.009, 0.00999, 0.0115, 0.05])
    assert checker.collides(heights[:, None] * [0, 0, 1]).tolist() == [True, True, False, False]
    (finding,) = checker.advance(Path.through(np.array([[0, 0, 0.1], [0, 0, 0.0101]])), nearest=True)
    assert finding.clear and finding.nearest.distance == pytest.approx(1e-4, abs=2e-5)


def test_a_long_proof_can_be_stopped_and_has_the_same_result_if_it_is_not(monkeypatch):
    checker = checker_for(gantry(), Scene([{"box": [3, 1, 0.1], "position": [0, 0, -0.0601]}]))
    path = Path.through(np.array([[-0.9, 0, 0], [0.9, 0, 0]]))
    expected = checker.advance(path, nearest=True)
    monkeypatch.setattr("kinodyn.collision.compiled.checker._QUICK_WORK", 10)
    with interruptible(lambda: None):
        assert checker.advance(path, nearest=True) == expected and expected[0].clear
    with interruptible(lambda: 1 / 0), pytest.raises(ZeroDivisionError):
        checker.advance(path)


def test_a_posture_that_is_not_finite_is_refused():
    with pytest.raises(InputError, match="finite"):
        checker_for(load_robot("ur5e"), Scene()).collides(np.full((1, 6), np.nan))
