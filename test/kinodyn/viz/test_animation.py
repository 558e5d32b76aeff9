import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image, ImageSequence
from scipy.spatial import ConvexHull

from kinodyn import Goal, InputError, KinodynWarning, load_robot, replay
from kinodyn.model import Shape
from kinodyn.spatial import make_pose
from kinodyn.viz import save_plot
from kinodyn.viz.solids import Solid, link_solids, merged
from kinodyn.viz.subject import OBSTACLE, PAYLOAD, REPLAY
from support.chains import joint, link, urdf
from support.motions import answering, stops

ARM = np.s_[60:, :490]  # the part of a frame that shows the arm


def frames_of(path):
    with Image.open(path) as gif:
        return [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]


def pixels_of(colour, frame, within=25):
    """Rows and columns."""
    return np.argwhere(np.abs(frame[ARM] - 255 * np.array(to_rgb(colour))).max(axis=2) < within)


def middle_of_payload(frame):
    pixels = pixels_of(PAYLOAD, frame)
    pixels = pixels[np.abs(pixels - np.median(pixels, axis=0)).max(axis=1) < 20]  # the edges of orange lines match too
    return (pixels.min(axis=0) + pixels.max(axis=0)) / 2


def test_the_gif_shows_the_payload_where_the_arm_takes_it_beside_the_obstacle_and_the_replay(tmp_path):
    robot = load_robot("two_link")
    wall = {"box": [0.2, 0.2, 2], "position": [-1, 0, 1]}
    load = {"mass": 0.01, "shape": {"sphere": 0.15}}
    goal = Goal(start=[0, 0], target={"joints": [np.pi / 2, 0]}, payload=load, obstacles=[wall])
    motion = answering(robot, goal, 0.5)
    save_plot(robot, motion, tmp_path / "lift.gif", replay=replay(robot, motion), camera=["-90 deg", 0])
    first, *_, last = frames_of(tmp_path / "lift.gif")
    start, end = (middle_of_payload(frame) for frame in (first, last))
    per_metre = (start[1] - end[1]) / 2  # the tip goes from (2, 0) to (0, 2)
    assert per_metre > 80 and start[0] - end[0] == pytest.approx(2 * per_metre, rel=0.05)
    wall_columns = pixels_of(OBSTACLE, first, 40)[:, 1]
    assert np.median(wall_columns[wall_columns < end[1]]) == pytest.approx(end[1] - per_metre, abs=0.12 * per_metre)
    # The motors cannot lift it so fast, and the replayed arm stays far to the right of the upright plan.
    assert pixels_of(REPLAY, last)[:, 1].max() > end[1] + per_metre
    assert tuple(first[0, 0]) == (255, 255, 255)


def test_an_arm_without_shapes_or_limits_and_with_odd_names_is_animated(tmp_path):
    name = '$\\oops$ <b>"关节"'
    odd = name.replace("<", "&lt;").replace('"', "&quot;")
    parts = link("a"), link("b"), link("c", None), joint(odd, "a", "b"), joint("end", "b", "c", "fixed", (1, 0, 0))
    robot = load_robot(urdf(*parts, name=odd))
    save_plot(robot, stops(robot, [0, 1], 0, 1), tmp_path / "arm.gif")
    first, *_, last = frames_of(tmp_path / "arm.gif")
    assert robot.joint_names == [name] and (first[ARM] != last[ARM]).any()


@pytest.mark.parametrize(("file", "camera", "cause"), [("a.png", (0, 0), "only a .gif"), ("a.gif", (45, 20), "45deg")])
def test_a_wrong_camera_is_refused(tmp_path, file, camera, cause):
    robot = load_robot("two_link")
    with pytest.raises(InputError, match=cause):
        save_plot(robot, stops(robot, [0, 1], [0, 0], [1, 1]), tmp_path / file, camera=camera)


@pytest.mark.parametrize(
    ("kind", "size", "volume"),
    [
        ("box", (1, 2, 3), 6),
        ("cylinder", (1, 3), 3 * np.pi),
        ("sphere", (2,), 32 / 3 * np.pi),
        ("capsule", (1, 3), 13 / 3 * np.pi),
    ],
)
def test_primitives_are_closed_surfaces_that_face_outward_also_when_merged(kind, size, volume):
    solids = [Solid.of(Shape("link", kind, size, make_pose([x, 2, 3], [1, 2, 3, 4]))) for x in (0, 10)]
    (both,) = merged(solids)
    assert np.linalg.det(both.vertices[both.triangles]).sum() / 6 == pytest.approx(2 * volume, rel=0.03)
    assert ConvexHull(solids[0].wires.reshape(-1, 3)).volume == pytest.approx(volume, rel=0.15)
    assert solids[1].vertices.mean(axis=0) == pytest.approx([10, 2, 3])


def test_a_missing_visual_mesh_gives_way_to_the_collision_shape():
    shapes = '<visual><geometry><mesh filename="gone.stl"/></geometry></visual>'
    shapes += '<collision><geometry><sphere radius="0.1"/></geometry></collision>'
    robot = load_robot(urdf(link("a"), link("b", extra=shapes), joint("j", "a", "b")))
    with pytest.warns(KinodynWarning, match=r"gone\.stl"):
        assert [solid.shape.kind for solid in link_solids(robot)] == ["sphere"]


def test_the_circle_example_draws_its_animation(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["circle.py", str(tmp_path / "circle.gif")])
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples/circle.py"))
    tips = example["robot"].fk(example["motion"].positions)[:, :3, 3]
    assert np.linalg.norm(tips - (0.58, 0, 0.2), axis=1) == pytest.approx(0.17, abs=1e-5)
    assert example["kinodyn"].verify(example["robot"], example["motion"]).verified
    assert "1000 poses" in capsys.readouterr().out and len(frames_of(tmp_path / "circle.gif")) > 50
