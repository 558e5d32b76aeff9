import itertools
import threading
import time

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from kinodyn import Goal, Planner, PlanningError, Refusal, Scene
from kinodyn.collision.shapes.hulls import convex_hull
from kinodyn.collision.shapes.surface import Surface
from kinodyn.model import Mesh
from kinodyn.model.interruption import interruptible
from support.mesh_files import binary_stl, obj, ring
from support.scenes import gantry

pytestmark = pytest.mark.usefixtures("both_ways")

_radii = itertools.count(3000)


def unseen_ring(steps):
    """One that no cache has."""
    return ring(steps, radius=1e-4 * next(_radii))


def planner_and_keys(role, folder):
    """Half a million triangles in the way, which take many seconds to prepare."""
    vertices, triangles = unseen_ring(500)
    path = folder / ("ring.obj" if role == "obstacle file" else "ring.stl")
    path.write_bytes((obj if role == "obstacle file" else binary_stl)(vertices, triangles))
    mesh = path if role == "obstacle file" else {"vertices": vertices, "triangles": triangles}
    ball = [{"sphere": 0.05}]
    keys = {
        "link": {"obstacles": ball},
        "payload": {"obstacles": ball, "payload": {"mass": 1, "shape": {"mesh": mesh}}},
    }
    planner = Planner(gantry(f'mesh filename="{path}"') if role == "link" else gantry())
    planner.warm_up()
    return planner, {
        "start": [-0.9, 0, 0],
        "target": {"joints": [0.9, 0, 0]},
        **keys.get(role, {"obstacles": [{"mesh": mesh}]}),
    }


@pytest.mark.parametrize("role", ["obstacle", "obstacle file", "payload", "link"])
def test_a_time_limit_and_a_cancel_hold_while_a_mesh_is_prepared(role, tmp_path):
    planner, keys = planner_and_keys(role, tmp_path)
    cancel = threading.Event()
    for goal, code in (Goal(**keys, method={"time_limit": 0.2}), Refusal.TIME_LIMIT), (Goal(**keys), Refusal.CANCELLED):
        if code == Refusal.CANCELLED:
            threading.Timer(0.2, cancel.set).start()
        began = time.perf_counter()
        with pytest.raises(PlanningError) as refusal:
            planner.plan(goal, cancel=cancel)
        assert refusal.value.code == code
        assert time.perf_counter() - began < 1.5


def test_work_that_was_interrupted_leaves_nothing_wrong_behind():
    vertices, triangles = unseen_ring(110)
    scene = Scene([{"mesh": {"vertices": vertices, "triangles": triangles}}])
    robot = gantry()
    for allowed in itertools.count(1, 3):
        calls = itertools.count()

        def check(calls=calls, allowed=allowed):
            if next(calls) >= allowed:
                raise TimeoutError

        try:
            with interruptible(check):
                found = scene.collision(robot, [0.3, 0, 0])
        except TimeoutError:
            continue
        break
    assert allowed > 1
    assert found.distance < 0


def test_patches_measure_as_the_whole_mesh_does():
    vertices, triangles = ring(150)
    assert len(Surface(Mesh(vertices, triangles)).patches) > 4
    scene = Scene([{"mesh": {"vertices": vertices, "triangles": triangles}}], clearance=5)
    robot = gantry()
    for point in np.random.default_rng(0).uniform(-0.5, 0.5, (40, 3)) * [1, 1, 0.3]:
        expected = np.hypot(np.hypot(*point[:2]) - 0.3, point[2]) - 0.08 - 0.01
        found = scene.collision(robot, point).distance
        assert found == pytest.approx(expected, abs=2e-4) if expected > 0 else found <= 0


def test_a_hull_of_very_many_vertices_is_simplified_and_still_encloses_them():
    points = np.random.default_rng(0).normal(size=(8000, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    corners = np.array(convex_hull(points).points())
    planes = ConvexHull(corners).equations
    assert len(corners) <= 2500
    assert np.linalg.norm(corners, axis=1).max() < 1.01
    assert max((points @ plane[:3] + plane[3]).max() for plane in planes) < 1e-12
