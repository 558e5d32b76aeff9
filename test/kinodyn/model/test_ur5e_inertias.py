"""The bundled UR5e's inertias, and files that were saved with the cylinders that it had before."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kinodyn import KinodynWarning, Motion, load_robot, verify
from kinodyn.simulation import replay

MOTION = Path(__file__).parents[1] / "motion/samples/motion_v1_ur5e.json"
DYNAMICS = Path(__file__).parent / "samples/dynamics_v1_ur5e.yaml"


@pytest.mark.parametrize(
    ("link", "twist", "centre", "moments"),
    [  # As Universal Robots gives them: in the link's DH frame, as xx yy zz and yz.
        ("shoulder_link", 1, (0, -0.02561, 0.00193), (0.0070021, 0.00648091, 0.00657286, 0.00049994)),
        ("upper_arm_link", 0, (0.2125 - 0.425, 0, 0.11336), (0.01505885, 0.33388086, 0.33247207, -0.00000181)),
        ("forearm_link", 0, (0.15 - 0.3922, 0, 0.0265), (0.00399632, 0.07879254, 0.0784851, -0.0000066)),
        ("wrist_1_link", 1, (0, -0.0018, 0.01634), (0.00165491, 0.00135962, 0.00126279, 0.00010157)),
        ("wrist_2_link", -1, (0, 0.0018, 0.01634), (0.00135617, 0.00127827, 0.00096614, -0.00005048)),
        ("wrist_3_link", 0, (0, 0, -0.001159), (0.00018694, 0.00018908, 0.00025756, -0.00000092)),
    ],
)
def test_the_inertias_are_the_published_ones_on_the_dh_axes(link, twist, centre, moments):
    body = load_robot("ur5e").tree.links[link]
    axes = np.array([[1, 0, 0], [0, 0, -twist], [0, twist, 0]]) if twist else np.eye(3)
    assert_allclose(axes.T @ body.com, centre, atol=1e-12)
    assert_allclose((axes.T @ body.inertia @ axes)[[0, 1, 2, 1], [0, 1, 2, 2]], moments, atol=1e-12)


def test_an_old_motion_opens_and_its_effort_is_a_fault_with_the_cause():
    (fault,) = verify(load_robot("ur5e"), MOTION).faults
    assert fault.kind == "effort_column"
    assert "inertias Universal Robots has since corrected. Plan it again" in fault.message


def test_the_replay_of_an_old_motion_says_why_it_strays():
    with pytest.warns(KinodynWarning, match="has since corrected, so its effort does not fit"):
        assert not replay(load_robot("ur5e"), Motion.load(MOTION)).passed


def test_an_old_dynamics_file_gives_the_old_torques():
    robot, motion = load_robot("ur5e", dynamics=DYNAMICS), Motion.load(MOTION)
    states = motion.positions, motion.velocities, motion.accelerations
    assert_allclose(robot.inverse_dynamics(*states), motion.effort, atol=5e-3)
    assert np.abs(load_robot("ur5e").inverse_dynamics(*states) - motion.effort).max() > 0.1


def test_the_first_visuals_which_rviz_paints_with_have_three_colours():
    first = {shape.link: shape.color for shape in reversed(load_robot("ur5e").geometry.shapes("visual"))}
    assert len(set(first.values())) == 3
    assert first["upper_arm_link"] != first["shoulder_link"] == first["wrist_1_link"]
