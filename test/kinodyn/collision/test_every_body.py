"""Every body is checked, or named under `not_checked`."""

import itertools
import re

import coal
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kinodyn import InputError, load_robot, verify
from support.chains import joint, link, urdf
from support.motions import scipy_curve, stops
from support.scenes import collision

pytestmark = [pytest.mark.usefixtures("both_ways"), pytest.mark.filterwarnings("ignore::kinodyn.KinodynWarning")]

CUBE = collision('box size="0.2 0.2 0.2"')
BALL = {"name": "ball", "sphere": 0.05, "position": [0, 1, 0]}


def lines_naming(report, *names):
    return [line for line in report.not_checked if all(re.search(rf"\b{name}\b", line) for name in names)]


@pytest.mark.parametrize("post_first", [True, False])
@pytest.mark.parametrize("post_moves", [True, False])
def test_links_that_hang_on_one_bare_link_are_checked_against_each_other(post_first, post_moves):
    post = link("post", extra=CUBE) + joint("a", "frame", "post", "fixed", xyz=(1, 0, 0))
    carriage = link("carriage", extra=CUBE) + joint("rail", "frame", "carriage", "prismatic", axis=(1, 0, 0))
    frame = link("world", None) + link("frame") + joint("turn", "world", "frame", "revolute" if post_moves else "fixed")
    robot = load_robot(urdf(frame, *([post, carriage] if post_first else [carriage, post])), tip="carriage")
    ends = np.zeros((2, robot.dof))
    ends[1, -1] = 2
    (fault,) = verify(robot, stops(robot, [0, 10], *ends)).faults
    assert "carriage" in fault.message and "post" in fault.message


def test_a_gantry_with_bare_axes_is_checked_against_its_frame():
    parts = [link("frame", extra=CUBE), link("x"), link("head", extra=CUBE)]
    parts += [joint("jx", "frame", "x", "prismatic", axis=(1, 0, 0)), joint("jy", "x", "head", "prismatic")]
    robot = load_robot(urdf(*parts))
    assert not verify(robot, stops(robot, [0, 10], [-1, 0], [1, 0])).verified
    assert verify(robot, stops(robot, [0, 10], [-1, 1], [1, 1])).verified


def test_the_housings_of_a_wrist_with_a_bare_link_inside_are_neighbours():
    housing = collision('sphere radius="0.05"')
    parts = [link("forearm", extra=housing), link("cross"), link("hand", extra=CUBE)]
    parts += [joint("j1", "forearm", "cross"), joint("j2", "cross", "hand", axis=(1, 0, 0))]
    robot = load_robot(urdf(*parts))
    report = verify(robot, stops(robot, [0, 10], [0, 0], [1, 1]))
    assert report.verified and "no SRDF" in lines_naming(report, "forearm", "hand")[0]


@pytest.mark.parametrize(
    ("name", "parts", "keys"),
    [
        ("gripper", link("gripper") + joint("k", "arm", "gripper", "fixed", xyz=(1, 0, 0)), {}),
        ("payload", "", {"payload": {"mass": 5}}),
    ],
)
@pytest.mark.parametrize("scene", [{}, {"obstacles": [BALL]}, {"obstacles": [BALL], "self_collision": False}])
def test_a_body_that_cannot_be_seen_is_named(name, parts, keys, scene):
    robot = load_robot(urdf(link("base", None), link("arm", extra=CUBE), joint("j", "base", "arm"), parts), tip="arm")
    assert lines_naming(verify(robot, stops(robot, [0, 10], [0], [3]), keys | scene), name)


def test_a_link_behind_a_mimic_joint_is_checked_where_it_is_or_named_if_that_is_locked():
    guard = link("guard", None, extra=collision('box size="0.2 0.2 0.2"', (1, 0, 0)))
    guard += joint("k", "base", "guard", extra='<mimic joint="j"/>')
    text = urdf(link("base", None), link("arm", extra=CUBE), joint("j", "base", "arm"), guard)
    moving, locked = load_robot(text, tip="arm"), load_robot(text, tip="arm", locked={"k": 0})
    (fault,) = verify(moving, stops(moving, [0, 10], [0], [3]), {"obstacles": [BALL]}).faults
    assert "guard" in fault.message
    assert lines_naming(verify(locked, stops(locked, [0, 10], [0], [3]), {"obstacles": [BALL]}), "guard", "mimics")


def test_a_bare_link_is_named_beside_one_whose_mesh_is_missing():
    gone = collision('mesh filename="package://gone/b.stl"')
    parts = [link("base", extra=CUBE), link("a"), link("b", extra=gone)]
    robot = load_robot(urdf(*parts, joint("j1", "base", "a"), joint("j2", "a", "b", xyz=(1, 0, 0))))
    report = verify(robot, stops(robot, [0, 5], [0, 0], [0.1, 0.1]))
    assert lines_naming(report, "b", "gone") and lines_naming(report, "collisions of a")


def test_a_base_inside_an_obstacle_is_named_unless_the_pair_is_allowed():
    robot = load_robot("ur5e")
    motion = stops(robot, [0, 5], robot.named_state("home"), robot.named_state("home") + 0.1)
    keys = {"obstacles": [{"name": "table", "box": [1, 1, 0.1], "position": [0, 0, -0.04]}]}
    report = verify(robot, motion, keys)
    assert report.verified
    (line,) = lines_naming(report, "table")
    base = re.match(r"obstacles for (\w+) with table", line)[1]
    assert not lines_naming(verify(robot, motion, keys | {"allowed_collisions": [[base, "table"]]}), "table")


def test_the_limits_of_a_joint_that_mimics_a_driven_one_are_named():
    guard = link("guard", None) + joint("k", "base", "guard", extra='<mimic joint="j" multiplier="3"/>')
    robot = load_robot(urdf(link("base", None), link("arm", extra=CUBE), joint("j", "base", "arm"), guard), tip="arm")
    assert any(line.startswith("limits of k") for line in verify(robot, stops(robot, [0, 10], [0], [3])).not_checked)


def test_two_shapes_in_one_geometry_are_refused():
    both = CUBE.replace("</geometry>", '<box size="3 0.1 0.1"/></geometry>')
    robot = load_robot(urdf(link("base", None), link("arm", extra=both), joint("j", "base", "arm")))
    with pytest.raises(InputError, match="holds 2 shapes"):
        verify(robot, stops(robot, [0, 10], [0], [3]), {"obstacles": [BALL]})


class RandomTree:
    """A description with bare, fixed and mimic links, and its own forward kinematics."""

    def __init__(self, rng):
        self.joints, self.shapes, parts = [], {}, []
        spine = int(rng.integers(1, 4))
        for index in range(spine + int(rng.integers(2, 6))):
            name, shape = f"link{index}", ""
            if index == spine or rng.random() < 0.65:
                size, centre = rng.uniform(0.04, 0.25, 3), rng.uniform(-0.15, 0.15, 3)
                self.shapes[name] = (coal.Box(*size), centre)
                shape = collision(f'box size="{" ".join(map(str, size))}"', centre)
            parts.append(link(name, 1.0 if 0 < index <= spine else None, extra=shape))
            if index == 0:
                continue
            on_spine = index <= spine
            parent = f"link{index - 1 if on_spine else rng.integers(index)}"
            leader = None if on_spine or rng.random() < 0.7 else int(rng.integers(spine))
            kind = rng.choice(["revolute", "prismatic"]) if on_spine or leader is not None else "fixed"
            xyz, axis = rng.uniform(-0.35, 0.35, 3), np.eye(3)[rng.integers(3)]
            mimic = "" if leader is None else f'<mimic joint="joint{leader + 1}"/>'
            span = {"lower": -0.5, "upper": 0.5} if kind == "prismatic" else {}
            parts.append(joint(f"joint{index}", parent, name, kind, xyz, axis=axis, extra=mimic, effort=1e4, **span))
            self.joints.append((parent, name, kind, xyz, axis, index - 1 if on_spine else leader))
        self.robot = load_robot(urdf(*parts), tip=f"link{spine}")

    def colliding(self, q, ball):
        poses = {"link0": (Rotation.identity(), np.zeros(3))}
        for parent, child, kind, xyz, axis, source in self.joints:
            rotation, position = poses[parent]
            move = axis * (0.0 if source is None else q[source])
            turn = Rotation.from_rotvec(move * (kind == "revolute"))
            poses[child] = (rotation * turn, position + rotation.apply(xyz + move * (kind == "prismatic")))
        bodies = {"ball": (coal.Sphere(ball["sphere"]), coal.Transform3s(np.eye(3), ball["position"]))}
        for name, (box, centre) in self.shapes.items():
            rotation, position = poses[name]
            bodies[name] = (box, coal.Transform3s(rotation.as_matrix(), position + rotation.apply(centre)))
        return {
            (a, b)
            for a, b in itertools.combinations(bodies, 2)
            if coal.collide(*bodies[a], *bodies[b], coal.CollisionRequest(), coal.CollisionResult())
        }


def test_whatever_collides_in_a_random_tree_is_a_fault_or_is_named():
    outcomes = set()
    for seed in range(150):
        rng = np.random.default_rng(seed)
        tree = RandomTree(rng)
        robot, ball = tree.robot, {"name": "ball", "sphere": 0.08, "position": rng.uniform(-0.5, 0.5, 3)}
        motion = stops(robot, [0, 20], *rng.uniform(robot.limits.lower, robot.limits.upper, (2, robot.dof)))
        report = verify(robot, motion, {"obstacles": [ball]})
        postures = scipy_curve(motion)(np.linspace(0, motion.duration, 60))
        pairs = set().union(*(tree.colliding(q, ball) for q in postures))
        outcomes.add((report.verified, bool(pairs)))
        for pair in pairs if report.verified else ():
            assert lines_naming(report, *pair), f"seed {seed}: {pair}"
    assert {(True, True), (True, False), (False, True)} <= outcomes
