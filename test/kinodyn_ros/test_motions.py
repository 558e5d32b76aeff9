import json
from dataclasses import replace

import numpy as np
import pytest
from builtin_interfaces.msg import Duration
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

import kinodyn
from kinodyn.motion import State
from kinodyn_ros.conversions.motion_json import motion_json
from kinodyn_ros.conversions.motions import report_message, trajectory_message
from kinodyn_ros.simulator.reference import Reference

ROBOT = kinodyn.load_robot("fr3")
GOAL = kinodyn.Goal(start=[0.0] * 7, target={"joints": [0.0] * 7}, payload={"mass": 2.0})
WHEEL = kinodyn.load_robot(
    """<robot name="wheel"><link name="base"/><link name="rim"><inertial><mass value="1"/>
    <inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial></link>
    <joint name="a" type="continuous"><parent link="base"/><child link="rim"/><limit effort="1" velocity="1"/></joint>
    </robot>"""
)
LOADED = ROBOT.with_payload(GOAL.payload)


@pytest.fixture(scope="module")
def motion():
    q, v, a = np.random.default_rng(0).uniform(-1, 1, (3, 3, 7))
    v[-1] = a[-1] = 0
    times = [0, 0.300000001, 2.000000007]
    return replace(
        kinodyn.Motion.from_samples(ROBOT.joint_names, times, q, v, a, LOADED.inverse_dynamics(q, v, a)), goal=GOAL
    )


def efforts(trajectory):
    return np.array([point.effort for point in trajectory.points])


def test_a_trajectory_has_exact_times_and_no_effort(motion):
    trajectory = trajectory_message(ROBOT, motion)
    times = [(point.time_from_start.sec, point.time_from_start.nanosec) for point in trajectory.points]
    assert times == [(0, 0), (0, 300_000_001), (2, 7)]
    assert efforts(trajectory).size == 0


def test_full_feedforward_is_the_whole_torque(motion):
    assert np.array_equal(efforts(trajectory_message(ROBOT, motion, "full")), motion.effort)


def test_an_arm_that_adds_gravity_and_friction_itself_gets_the_rest(motion):
    states = zip(motion.positions, motion.velocities, motion.accelerations, strict=True)
    inertial = [LOADED.mass_matrix(q) @ a + LOADED.coriolis_matrix(q, v) @ v for q, v, a in states]
    sent = efforts(trajectory_message(ROBOT, motion, "without_gravity_and_friction"))
    np.testing.assert_allclose(sent, inertial, atol=1e-10)


def test_a_report_keeps_its_faults(motion):
    report = kinodyn.verify(ROBOT, motion)
    message = report_message(motion.with_report(report))
    assert not message.verified
    assert message.faults == [fault.message for fault in report.faults] != []
    shares = {(usage.kind, usage.joint): usage.share for usage in message.usage}
    assert shares["velocity", ROBOT.joint_names[2]] == report.usage["velocity"][ROBOT.joint_names[2]].share


def test_the_simulator_follows_the_very_curve_of_a_motion(motion):
    trajectory = trajectory_message(ROBOT, motion.in_order(ROBOT.joint_names[::-1]))
    reference = Reference(trajectory, ROBOT, motion.sample(0), 0.0, takes_effort=False)
    times = np.linspace(0, 3, 50)
    np.testing.assert_allclose(reference.sample(times), motion.sample(times), atol=1e-10)


def point(seconds, **columns):
    return JointTrajectoryPoint(time_from_start=Duration(sec=seconds), **{"positions": [1.0]} | columns)


def reference(*points, names=("a",), delay=0.0, takes_effort=False):
    trajectory = JointTrajectory(joint_names=list(names), points=list(points))
    return Reference(trajectory, WHEEL, State(*np.zeros((3, 1))), delay, takes_effort=takes_effort)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({}, lambda s: s),
        ({"velocities": [0.0]}, lambda s: 3 * s**2 - 2 * s**3),
        ({"velocities": [0.0], "accelerations": [0.0]}, lambda s: 10 * s**3 - 15 * s**4 + 6 * s**5),
    ],
)
@pytest.mark.parametrize("delay", [0.0, 2.0])
def test_the_lead_in_is_linear_cubic_or_quintic(columns, expected, delay):
    share = np.linspace(0, 1, 9)
    sampled = reference(point(2, **columns), delay=delay).sample(share * (2 + delay))
    np.testing.assert_allclose(sampled.positions[:, 0], expected(share), atol=1e-12)
    assert sampled.velocities[-1] == 0


def test_each_interval_has_the_degree_that_both_its_ends_allow():
    rest = {"velocities": [0.0], "accelerations": [0.0]}
    mixed = reference(point(1, **rest), point(2, positions=[2.0], velocities=[0.0]), point(3, positions=[3.0]))
    s = 0.25
    expected = [10 * s**3 - 15 * s**4 + 6 * s**5, 1 + 3 * s**2 - 2 * s**3, 2 + s]
    assert mixed.sample(np.arange(3) + s).positions[:, 0] == pytest.approx(expected)


def test_a_continuous_joint_is_led_in_the_short_way():
    assert reference(point(1, positions=[6.0])).sample(np.ones(1)).positions[0] == pytest.approx([6 - 2 * np.pi])


def test_a_trajectory_stamped_in_the_past_is_joined_midway_and_its_effort_is_linear():
    joined = reference(point(0, positions=[0.0], effort=[0.0]), point(4, effort=[8.0]), delay=-1.0, takes_effort=True)
    assert joined.duration == 3
    assert joined.sample(np.zeros(1)).positions[0] == pytest.approx([0.25])
    assert joined.effort(1.0) == pytest.approx([4.0])


@pytest.mark.parametrize(
    ("points", "keywords", "message"),
    [
        ([], {}, "expected 1 to 100,000, got 0"),
        ([point(1), point(1)], {}, "strictly increase"),
        ([point(1)], {"names": ["b"]}, "expected each of a"),
        ([point(1, velocities=[1e-6])], {}, "not at rest"),
        ([point(1, effort=[1.0])], {}, "effort: is filled"),
        ([point(1)], {"delay": -2.0}, "ended 1.000 s ago"),
        ([point(1, positions=[np.nan])], {}, "finite"),
        ([point(1), point(2, velocities=[0.0, 0.0])], {}, "velocities: expected 1"),
    ],
)
def test_what_a_controller_rejects(points, keywords, message):
    with pytest.raises(kinodyn.InputError, match=message):
        reference(*points, **keywords)


def test_a_motion_with_a_mesh_is_written_in_blocks_to_the_same_document():
    robot = kinodyn.load_robot("two_link")
    mesh = {"vertices": np.random.default_rng(0).random((2500, 3)).tolist(), "triangles": [[0, 1, 2], [3, 4, 5]]}
    obstacles = [{"mesh": mesh, "position": [5, 0, 0], "scale": 2}, {"sphere": 0.1, "position": [0, 5, 0]}]
    goal = kinodyn.Goal(start=[0, 0], target={"joints": [0, 0]}, obstacles=obstacles)
    motion = kinodyn.Motion(robot.joint_names, [0, 1], *np.zeros((3, 2, 2)), goal=goal)
    assert json.loads(motion_json(motion)) == json.loads(json.dumps(motion.to_dict()))
