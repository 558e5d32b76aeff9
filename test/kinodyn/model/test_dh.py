"""Robots from Denavit-Hartenberg tables, and the bundled textbook arms."""

import warnings
from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

from kinodyn import InputError, load_robot
from support.example_robots import peer_arm

pytestmark = pytest.mark.filterwarnings("ignore:DH table")

UR5_TABLE = Path(__file__).parents[3] / "examples/robots/ur5_dh.yaml"


def screw(axis, angle, distance):
    return pin.exp6(np.concatenate([distance * np.eye(3)[axis], angle * np.eye(3)[axis]])).homogeneous


def table(*rows, **keys):
    return {"convention": "standard", "joints": list(rows)} | keys


@pytest.mark.parametrize("convention", ["standard", "modified"])
def test_every_frame_is_the_product_of_the_rows_here_and_in_the_exported_urdf(convention):
    rng = np.random.default_rng(0)
    kinds = ["revolute", "prismatic", "revolute", "prismatic"]
    rows = [dict(zip(("theta", "d", "a", "alpha"), rng.uniform(-2, 2, 4), strict=True), type=kind) for kind in kinds]
    rows[0] |= {"lower": -2, "upper": 2, "name": 'Gelenk "1" <ü> &'}
    rows[2] |= {"theta": np.pi / 2, "alpha": -np.pi / 2, "lower": -2, "upper": 2}
    robot = load_robot(table(*rows, convention=convention, base={"xyz": [0, 0, 1]}, tool={"rpy": ["90 deg", 0, 0]}))
    q, pose = rng.uniform(-1, 1, 4), screw(2, 0, 1)
    for index, row in enumerate(rows):
        slides = row["type"] == "prismatic"
        z = screw(2, row["theta"] + q[index] * (not slides), row["d"] + q[index] * slides)
        x = screw(0, row["alpha"], row["a"])
        pose = pose @ (z @ x if convention == "standard" else x @ z)
        assert_allclose(robot.fk(q, f"link{index + 1}"), pose, atol=1e-13)
    assert_allclose(robot.fk(q), pose @ screw(0, np.pi / 2, 0), atol=1e-13)
    assert np.isinf([robot.limits.upper[1], *robot.limits.velocity, *robot.limits.effort]).all()

    model = pin.buildModelFromXML(robot.urdf)  # urdfdom, the parser of ROS and RViz
    data = model.createData()
    pin.framesForwardKinematics(model, data, q)
    assert_allclose(data.oMf[model.getFrameId("tip")].homogeneous, robot.fk(q), atol=1e-13)
    assert list(model.names)[1:] == robot.joint_names


def test_the_published_ur5_table_agrees_with_the_urdf():
    robot, peer = load_robot(UR5_TABLE), peer_arm("ur5")
    q = np.random.default_rng(0).uniform(-3, 3, (50, 6))
    assert robot.joint_names == peer.joint_names
    assert_allclose(robot.fk(q), peer.fk(q), atol=1e-9)
    assert_allclose(robot.limits.velocity, np.pi)


def test_a_revolute_joint_without_limits_is_continuous():
    assert load_robot(table({"a": 1, "velocity": 2})).continuous.all()


A1, M1, D1, I1, M2, D2, I2, G = 0.3, 2, 0.1, 0.05, 1, 0.4, 0.06, 9.81
RP_TABLE = table(
    {"a": A1, "alpha": "-pi/2", "mass": M1, "com": [0, 0, D1], "inertia": [I1, I1, 0.01]},
    {"type": "prismatic", "mass": M2, "com": [0, 0, -D2], "inertia": [I2, I2, 0.001]},
)


@pytest.mark.parametrize(("source", "gravity"), [("rp", None), (RP_TABLE, [0, -G, 0])])
def test_rp_has_the_textbook_dynamics(source, gravity):
    robot, (q1, q2) = load_robot(source, gravity=gravity), (0.7, 0.55)
    rho1 = I1 + M1 * D1**2 + I2 + M2 * D2**2 + (M1 + M2) * A1**2
    mass = [[rho1 - 2 * M2 * D2 * q2 + M2 * q2**2, M2 * A1], [M2 * A1, M2]]
    weight = [(M1 + M2) * A1 * np.cos(q1) + (M2 * D2 - M1 * D1 - M2 * q2) * np.sin(q1), M2 * np.cos(q1)]
    assert_allclose(robot.mass_matrix([q1, q2]), mass)
    assert_allclose(robot.gravity_torque([q1, q2]), G * np.array(weight))


def test_ppp_has_the_textbook_jacobian_and_mass_matrix():
    robot, s = load_robot("ppp"), np.sqrt(0.5)
    assert_allclose(robot.jacobian([0.1, 0.2, 0.3])[:2], [[1, 0, s], [0, 1, s]])
    assert_allclose(robot.mass_matrix([0.1, 0.2, 0.3]), [[3, 0, s], [0, 2, s], [s, s, 1]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("joints: [{a: 1}]", "convention: is required"),
        ("", "expected a Denavit-Hartenberg table"),
        ("{convention: standard, joints: []}", "joints: expected a list of 1 to 64 rows"),
        ("{convention: standard, joints: [{alpha: 90}]}", r"joints\[0\].alpha: 90 rad looks like degrees"),
        ("{convention: standard, joints: [{a: 425}]}", r"joints\[0\].a: .*metres"),
        ("{convention: standard, joints: [{d: 90 deg}]}", r"joints\[0\].d: expected a length"),
        ("{convention: standard, joints: [{alfa: 1}]}", "did you mean 'alpha'"),
        ("{convention: standard, joints: [{lower: 1}]}", r"joints\[0\].upper: expected a number"),
        ("{convention: standard, joints: [{mass: -1}]}", r"joints\[0\].mass: .*negative"),
        ("{convention: standard, joints: [{name: a}, {name: a}]}", "two joints are named"),
        ("{version: 2, convention: standard, joints: [{}]}", "version: this release reads version 1"),
    ],
)
def test_a_bad_table_names_the_file_and_the_field(tmp_path, text, message):
    (tmp_path / "arm.yaml").write_text(text)
    with pytest.raises(InputError, match=f"arm.yaml: .*{message}"):
        load_robot(tmp_path / "arm.yaml")


def test_a_table_warns_of_missing_limits_only_once_it_has_masses():
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        load_robot({"convention": "standard", "joints": [{"a": 1}, {"a": 1}]})
        assert not said
        row = {"a": 1, "mass": 1, "inertia": [0.1, 0.1, 0.1], "velocity": 2}
        robot = load_robot({"convention": "standard", "joints": [row, row]})
    assert [str(each.message) for each in said] == [
        "DH table: every joint: no effort limit; give its row the key effort"
    ]
    assert robot.limit_sources["velocity"] == ("DH table", "DH table")
