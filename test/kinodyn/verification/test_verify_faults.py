from dataclasses import replace

import numpy as np
import pytest

from kinodyn import Goal, KinodynWarning, Motion, Payload, Report, load_robot, verify
from support.motions import answering, kinds, one_joint, stops

GOAL = Goal(start=[-1.5, 0], target={"joints": [-1, 0.5]}, payload={"mass": 0.2}, duration=2)


@pytest.fixture(scope="module")
def robot():
    return load_robot("two_link")


@pytest.fixture(scope="module")
def motion(robot):
    return answering(robot, GOAL, 2)


def nudged(motion, column, point, by):
    values = getattr(motion, column).copy()
    values[point, 1] += by
    return replace(motion, **{"effort": None, column: values})


def test_a_sound_motion_says_what_was_and_was_not_checked(robot, motion):
    report = verify(robot, motion)
    assert report.verified
    limits = {"position", "velocity", "effort", "self_collision"}
    assert set(report.checked) == {"start", "target", "duration", "effort_column", *limits}
    assert [entry.split(":")[0] for entry in report.not_checked] == [
        "acceleration",
        "jerk",
        "collisions of the payload",
    ]
    assert "jerk: no limit is set" in report.summary()


@pytest.mark.parametrize(
    ("column", "point", "by", "kind"),
    [
        *((column, 0, 2e-6, "start") for column in ("positions", "velocities", "accelerations")),
        ("positions", -1, 2e-6, "target"),
        ("velocities", -1, 1e-12, "target"),
        ("accelerations", -1, 2e-6, "target"),
        ("effort", 1, 2e-5, "effort_column"),
        *((column, 1, np.nan, "not_finite") for column in ("positions", "velocities", "accelerations", "effort")),
        ("positions", 0, np.inf, "not_finite"),
        ("velocities", 0, 1e300, "not_finite"),
    ],
)
def test_a_wrong_value_is_a_fault_whatever_the_stored_report_says(robot, motion, column, point, by, kind):
    report = verify(robot, nudged(motion, column, point, by).with_report(Report(verified=True)))
    assert kinds(report) == {kind}
    assert report.faults[0].joint == "joint2" and "joint2" in report.summary()


def test_free_ends_and_the_duration(robot, motion):
    free = replace(GOAL, start_acceleration="free", target={"joints": [-1, 0.5], "velocity": "free"})
    assert verify(robot, nudged(nudged(motion, "accelerations", 0, 1), "velocities", -1, 0.1), free).verified
    assert kinds(verify(robot, motion, replace(GOAL, duration=2.001))) == {"duration"}


def test_joints_are_matched_by_name(robot, motion):
    assert verify(robot, motion.in_order(["joint2", "joint1"])).usage == verify(robot, motion).usage
    report = verify(robot, replace(motion, joint_names=["joint1", "elbow"]))
    assert kinds(report) == {"joint_names"} and "lacks joint2" in report.summary()


def test_the_payload_counts(robot, motion):
    assert kinds(verify(robot, motion, replace(GOAL, payload={"mass": 5}))) == {"effort", "effort_column"}
    assert kinds(verify(robot.with_payload(Payload(5)), replace(motion, goal=None, effort=None))) == {"effort"}
    what_if = verify(robot, motion, {"payload": {"mass": 0.1}})
    assert what_if.verified and "effort_column" not in what_if.checked and "effort_column" in what_if.summary()
    with pytest.warns(KinodynWarning, match="replaces the 5 kg"):
        verify(robot.with_payload(Payload(5)), motion)


@pytest.mark.parametrize("limit", [0.1, 1.0, 2.8973, np.pi, 2 * np.pi, 100.3])
@pytest.mark.parametrize("side", [-1, 1])
def test_a_start_a_millionth_outside_the_range_verifies(limit, side):
    robot = one_joint(lower=-limit, upper=limit)
    assert verify(robot, stops(robot, [0, 10], side * (limit + 1e-6), 0)).verified
    assert kinds(verify(robot, stops(robot, [0, 10], side * (limit + 1.001e-6), 0))) == {"position"}


def test_an_overshoot_between_points_is_found():
    motion = Motion.from_samples(["j"], [0, 1], [[2.9], [2.9]], [[1], [-1]], [[-2], [-2]])  # a parabola
    (fault,) = verify(one_joint(), motion).faults
    assert (fault.kind, fault.time, fault.value, fault.limit) == ("position", 0.5, pytest.approx(3.15), 3)


def test_a_continuous_joint_must_go_the_short_way():
    robot, goal = one_joint("continuous"), Goal(start=[3.1], target={"joints": [-3.1]})
    assert verify(robot, stops(robot, [0, 5], 3.1, 2 * np.pi - 3.1), goal).verified
    assert kinds(verify(robot, stops(robot, [0, 5], 3.1, -3.1), goal)) == {"target"}
    for end in (-np.pi, np.pi):
        assert verify(robot, stops(robot, [0, 5], 0, end), Goal(start=[0], target={"joints": [np.pi]})).verified
