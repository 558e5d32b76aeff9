import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kinodyn.model import load_robot

pytestmark = pytest.mark.filterwarnings("error::kinodyn.errors.KinodynWarning")
QUARTER = np.pi / 2


def screw(axis, angle, distance):
    direction = np.eye(3)["xyz".index(axis)]
    return pin.SE3(pin.exp3(angle * direction), distance * direction).homogeneous


def test_two_link_is_the_textbook_arm():
    robot = load_robot("two_link")
    assert_allclose(robot.mass_matrix([0, 0]), [[2.74, 0.87], [0.87, 0.37]])
    assert_allclose(robot.gravity_torque([0, 0]), [19.62, 4.905])
    assert_allclose(robot.fk([QUARTER, -QUARTER])[:3, 3], [1, 0, 1], atol=1e-12)
    assert_array_equal(
        [robot.limits.upper, robot.limits.velocity, robot.limits.effort], [[np.pi] * 2, [4, 4], [20, 20]]
    )


def test_the_ur5e_follows_its_published_dh_table():
    robot = load_robot("ur5e")
    q = np.random.default_rng(0).uniform(-3, 3, 6)
    table = zip(
        q, (0.1625, 0, 0, 0.1333, 0.0997, 0.0996), (1, 0, 0, 1, -1, 0), (0, -0.425, -0.3922, 0, 0, 0), strict=True
    )
    pose = np.linalg.multi_dot([screw("z", angle, d) @ screw("x", turns * QUARTER, a) for angle, d, turns, a in table])
    assert_allclose(robot.fk(q), robot.fk(q, "base") @ pose, atol=1e-12)
    assert robot.tip == "tool0"
    assert_array_equal(robot.limits.effort, [150, 150, 150, 28, 28, 28])
    assert np.isfinite([robot.limits.acceleration, robot.limits.jerk]).all()


def test_the_fr3_follows_its_published_dh_table_and_limits():
    robot = load_robot("fr3")
    q = np.random.default_rng(0).uniform(-3, 3, 7)
    twists, lengths = (0, -1, 1, 1, -1, 1, 1), (0, 0, 0, 0.0825, -0.0825, 0, 0.088)
    table = zip(twists, lengths, q, (0.333, 0, 0.316, 0, 0.384, 0, 0.107), strict=True)
    pose = np.linalg.multi_dot([screw("x", turns * QUARTER, a) @ screw("z", angle, d) for turns, a, angle, d in table])
    assert_allclose(robot.fk(q), pose @ screw("z", -np.pi / 4, 0.1034), atol=1e-12)
    assert robot.tip == "fr3_hand_tcp"
    rates = [robot.limits.acceleration, robot.limits.jerk, robot.limits.effort_rate]
    assert_array_equal(rates, [[10] * 7, [5000] * 7, [1000] * 7])


@pytest.mark.parametrize("name", ["two_link", "ur5e", "fr3"])
def test_the_parser_of_ros_reads_the_bundled_files_without_complaint(name, capfd):
    robot = load_robot(name)
    model = pin.buildModelFromXML(robot.urdf)
    shapes = pin.buildGeomFromUrdfString(model, robot.urdf, pin.COLLISION)
    assert {shape.parentJoint for shape in shapes.geometryObjects} == set(range(model.njoints))
    assert capfd.readouterr() == ("", "")
