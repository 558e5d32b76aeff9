"""Joints that mimic driven ones, against Pinocchio's model of the same file with every joint free."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kinodyn import InputError, KinodynWarning, Payload, load_robot
from kinodyn.cli.commands.check_findings import examine
from kinodyn.dynamics import Regressor, closed_form, potential_energy
from kinodyn.identification import excite
from kinodyn.kinematics import BatchFK, IKSolver
from kinodyn.model.loading.loader import with_dynamics
from kinodyn.symbolic import inverse_dynamics
from support.chains import joint, link, random_positions, urdf
from support.linkages import Unconstrained, Y, mimic, palletiser, random_linkage

pytestmark = pytest.mark.filterwarnings("error:robot description:kinodyn.errors.KinodynWarning")


@pytest.mark.parametrize("seed", range(12))
def test_a_random_linkage_has_the_kinematics_and_dynamics_of_the_whole_model(seed):
    text, rng = random_linkage(seed), np.random.default_rng(seed)
    robot = load_robot(text, tip="link4").with_payload(Payload(2.0, (0.1, 0, 0.05), np.zeros((3, 3))))
    robot = pickle.loads(pickle.dumps(robot))
    whole = Unconstrained(text, robot.joint_names)
    whole.carry("link4", 2.0, (0.1, 0, 0.05))
    q = random_positions(robot, rng, 9)
    v, a = rng.normal(size=(2, *q.shape))
    for name in ("link4", "link7"):
        batch = BatchFK(robot, name)
        for poses in (robot.fk(q, name), batch.poses(q)):
            assert_allclose(poses, [whole.pose(each, name) for each in q], atol=1e-11)
        for jacobians in (robot.jacobian(q, name), batch.jacobians(q)):
            assert_allclose(jacobians, [whole.jacobian(each, name) for each in q], atol=1e-11)
    torque = np.array([whole.torque(*state) for state in zip(q, v, a, strict=True)])
    assert_allclose(robot.inverse_dynamics(q, v, a), torque, atol=1e-9)
    assert_allclose(robot.inverse_dynamics(q[0], v[0], a[0]), torque[0], atol=1e-9)
    assert_allclose(inverse_dynamics(robot).map(9)(q.T, v.T, a.T).full().T, torque, atol=1e-9)
    assert_allclose(robot.forward_dynamics(q, v, torque), a, atol=1e-8)
    terms = robot.mass_matrix(q[0]) @ a[0] + robot.coriolis_matrix(q[0], v[0]) @ v[0] + robot.gravity_torque(q[0])
    assert_allclose(terms + robot.friction_torque(v[0]), torque[0], atol=1e-9)
    rise = potential_energy(robot, q + 1e-6 * v) - potential_energy(robot, q - 1e-6 * v)
    assert_allclose(rise / 2e-6, (robot.gravity_torque(q) * v).sum(axis=1), atol=1e-5)


def test_a_palletiser_has_four_joints_and_reaches_level_poses():
    robot = load_robot(palletiser())
    assert robot.joint_names == ["swing", "shoulder", "elbow", "turn"]
    whole, solver = Unconstrained(palletiser(), robot.joint_names), IKSolver(robot)
    for q in random_positions(robot, np.random.default_rng(0), 10):
        target = whole.pose(q, "tool0")
        assert_allclose(target[:3, 2], [0, 0, 1], atol=1e-12)
        assert_allclose(whole.pose(solver.solve(target).positions, "tool0"), target, atol=1e-4)
    with pytest.raises(InputError, match=r"'level'.*mimics 'shoulder'"):
        robot.joint_vector({"level": 0})


def test_a_screw_is_not_taken_to_repeat_after_a_turn():
    lift = joint("lift", "nut", "tip", "prismatic", xyz=(0.3, 0, 0), extra=mimic("screw", 0.02), lower=0, upper=0.5)
    robot = load_robot(urdf(*map(link, ("base", "nut", "tip")), joint("screw", "base", "nut", "continuous"), lift))
    assert not robot.continuous[0]
    assert_allclose([robot.limits.lower[0], robot.limits.upper[0]], [0, 25])
    assert_allclose(IKSolver(robot).solve(robot.fk([20.0]), [0.0]).positions, [20], atol=1e-3)


def test_a_crank_beside_the_chain_drives_the_joint_on_it():
    parts = [
        joint("shoulder", "base", "a", axis=Y),
        joint("elbow", "a", "b", xyz=(1, 0, 0), axis=Y, extra=mimic("crank")),
    ]
    parts += [joint("wrist", "b", "tool0", xyz=(1, 0, 0)), joint("crank", "base", "c", axis=Y)]
    text = urdf(*map(link, ("base", "a", "b", "c", "tool0")), *parts)
    robot = load_robot(text)
    assert robot.joint_names == ["shoulder", "crank", "wrist"]
    whole, state = Unconstrained(text, robot.joint_names), np.random.default_rng(0).normal(size=(3, 3))
    assert_allclose(robot.fk(state[0]), whole.pose(state[0], "tool0"), atol=1e-12)
    assert_allclose(robot.inverse_dynamics(*state), whole.torque(*state), atol=1e-10)


def test_the_limits_of_a_follower_narrow_those_of_its_leader(tmp_path):
    text = palletiser(lower=-0.9, upper=2, velocity=1.5)
    robot = load_robot(text)
    assert (robot.limits.lower[1], robot.limits.upper[1], robot.limits.velocity[1]) == (-0.7, 0.9, 1.5)
    assert robot.limit_sources["upper"][1] == "URDF, of level"
    assert any("narrows that of 'shoulder'" in doubt.finding for doubt in robot.doubts)
    (tmp_path / "limits.yaml").write_text(
        "joint_limits:\n"
        "  shoulder: {has_velocity_limits: true, max_velocity: 1.8}\n"
        "  level: {has_velocity_limits: true, max_velocity: 1.2, min_position: -1.1}\n"
        "  balance: {has_acceleration_limits: true, max_acceleration: 3, has_velocity_limits: true, max_velocity: 0}\n"
    )
    limits = load_robot(text, limits=tmp_path / "limits.yaml").limits
    assert (limits.upper[1], limits.velocity[1], limits.acceleration[1]) == (1.1, 1.2, 4)


def test_a_range_that_a_follower_can_never_be_in_is_ignored_with_a_warning():
    with pytest.warns(KinodynWarning, match=r"'level'.*no room to move"):
        robot = load_robot(palletiser(lower=2, upper=3))
    assert (robot.limits.lower[1], robot.limits.upper[1]) == (-0.7, 1.2)


def test_the_model_hash_tells_multipliers_and_offsets_apart():
    text = palletiser()
    variants = [text, text.replace('"-0.75"', '"-0.5"'), text.replace('offset="0.1"', 'offset="0.2"')]
    assert len({load_robot(each).model_hash for each in variants}) == 3


def test_a_dynamics_file_adds_rotors_to_the_driven_joints_and_keeps_the_followers():
    robot = load_robot(palletiser())
    document = {"format": "kinodyn.dynamics", "version": 1, "joints": {"elbow": {"rotor_inertia": 0.7}}}
    geared, (q, v, a) = with_dynamics(robot, document), np.random.default_rng(0).normal(size=(3, 4))
    expected = robot.inverse_dynamics(q, v, a) + [0, 0, 0.7, 0] * a
    assert_allclose(geared.inverse_dynamics(q, v, a), expected, atol=1e-10)
    assert_allclose(inverse_dynamics(geared)(q, v, a).full().ravel(), expected, atol=1e-10)


def test_check_lists_the_followers_and_counts_their_mass():
    found = examine(load_robot(palletiser()))
    assert found["followers"]["balance"] == {"joint": "shoulder", "multiplier": -0.75, "offset": 0.1}
    assert found["moving_mass"] == 22.5 and not found["held"] and not found["coupled_motors"]
    assert [check["passed"] for check in found["checks"]] == [True, True]


@pytest.mark.parametrize("use", [Regressor, closed_form, lambda robot: excite(robot, [0, 0, 0, 0])])
def test_what_cannot_take_followers_says_so(use):
    with pytest.raises(InputError, match=r"joint 'level': it mimics 'shoulder', and .* does not support"):
        use(load_robot(palletiser()))
