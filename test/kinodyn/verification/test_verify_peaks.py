"""`verify` against brute force and closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import simpson

from kinodyn import Goal, Motion, load_robot, verify
from kinodyn.verification import verify_task
from support.chains import random_chain
from support.motions import answering, brute_force, goal_of, kinds, one_joint, stops


@pytest.mark.parametrize("seed", range(16))
def test_peaks_and_cost_agree_with_dense_sampling(seed):
    rng = np.random.default_rng(seed)
    robot = load_robot(random_chain(seed) if seed % 4 else "fr3")
    times = np.r_[0, np.cumsum(10 ** rng.uniform(-1.5, 0.5, 3))]
    states = 10 ** rng.uniform(-2, 0.3) * rng.normal(size=(3, 4, robot.dof))
    motion = Motion.from_samples(robot.joint_names, times, *states)
    root = rng.normal(size=(robot.dof, robot.dof))
    limits = {"acceleration": 5, "jerk": 50}
    report = verify(
        robot, motion, goal_of(motion, limits=limits, duration=motion.duration, effort_weights=root @ root.T)
    )
    times, dense = brute_force(robot, motion, 4001)
    for kind in ("velocity", "acceleration", "jerk", "effort"):
        found = np.array([abs(report.usage[kind][name].value) for name in robot.joint_names])
        sampled = np.abs(dense[kind]).max(axis=0)
        assert np.all(found >= sampled * (1 - (1e-5 if kind == "effort" else 1e-9))), kind
        assert found == pytest.approx(sampled, rel=2e-4), kind
    for name, usage in report.usage["position"].items():
        column = dense["position"][:, robot.joint_names.index(name)]
        assert min(abs(usage.value - column.max()), abs(usage.value - column.min())) < 1e-5
        assert motion.sample(usage.time).positions[robot.joint_names.index(name)] == pytest.approx(usage.value)
    assert report.cost == pytest.approx(np.sum(np.diff(times) * _mean((dense["effort"] @ root) ** 2)), rel=1e-4)


def _mean(values):
    total = values.sum(axis=1)
    return (total[1:] + total[:-1]) / 2


@pytest.mark.parametrize(
    ("kind", "peak"), [("velocity", 15 / 8), ("acceleration", 10 / 3**0.5), ("jerk", 60), ("effort", 10 / 3**0.5)]
)
def test_the_verdict_turns_at_the_promised_slack(kind, peak):
    robot = one_joint()
    motion = stops(robot, [0, 1], 0, 1)
    assert verify(robot, motion, goal_of(motion, limits={kind: peak / (1 + 0.8e-4)})).verified
    (fault,) = verify(robot, motion, goal_of(motion, limits={kind: peak / (1 + 1.01e-4)})).faults
    assert (fault.kind, fault.joint) == (kind, "j")
    assert abs(fault.value) == pytest.approx(peak, rel=1e-7)


@pytest.mark.parametrize("seed", range(8))
def test_a_peak_just_after_friction_reverses_is_found(seed):
    # The acceleration falls through the reversal, so the torque peaks within milliseconds of it.
    rng, robot = np.random.default_rng(seed), one_joint(inertia=0.01, friction=5, lower=-1e3, upper=1e3)
    speed = rng.uniform(2, 20)
    motion = Motion.from_samples(["j"], [0, 1], [[0], [speed]], [[-speed], [2 * speed]], [[6 * speed], [0]])
    times, dense = brute_force(robot, motion, 40_001)
    usage = verify(robot, motion).usage["effort"]["j"]
    assert usage.value == pytest.approx(dense["effort"].max(), rel=2e-6)
    assert usage.time == pytest.approx(times[dense["effort"].argmax()], abs=1e-4)


def test_one_long_interval_of_many_turns_meets_full_gravity():
    robot = one_joint("continuous", arm=0.5, axis=(0, 1, 0), inertia=1e-3, effort=9.8)
    report = verify(robot, stops(robot, [0, 600], np.pi / 2, np.pi / 2 + 128 * np.pi))
    assert kinds(report) == {"effort"}
    assert 9.81 <= abs(report.faults[0].value) <= 9.81 + 0.501 * 10 / 3**0.5 * 128 * np.pi / 600**2


def test_jerk_on_millisecond_intervals_late_in_a_motion():
    robot, t = one_joint(), np.r_[0, 600 + np.arange(20) / 1000]
    s = np.maximum(t - 600, 0)[:, None]
    motion = Motion.from_samples(["j"], t, 2.9 + 10 * s**3 / 6, 10 * s**2 / 2, 10 * s)
    assert verify(robot, motion, goal_of(motion, limits={"jerk": 10})).usage["jerk"]["j"].share == pytest.approx(
        1, 2e-5
    )


def test_one_bad_point_among_many_is_found():
    robot, t = one_joint(effort=2), np.arange(20_001)[:, None] / 1000
    a = -np.sin(t)
    assert verify(robot, Motion.from_samples(["j"], t[:, 0], np.sin(t), np.cos(t), a)).verified
    a[12_345] = 3
    (fault,) = verify(robot, Motion.from_samples(["j"], t[:, 0], np.sin(t), np.cos(t), a)).faults
    assert (fault.kind, fault.time, fault.value) == ("effort", pytest.approx(12.345), pytest.approx(3))


def test_a_curve_too_wild_to_resolve_does_not_verify():
    robot = one_joint("continuous", velocity=1e14, effort=1e14)
    assert "too far or too fast" in str(verify(robot, stops(robot, [0, 100], 0, 1e9)).faults[0])


def test_the_planner_gets_each_signed_peak_near_the_limit():
    robot = one_joint(effort=10 / 3**0.5 / 1.05)
    goal = Goal(start=[0], target={"joints": [1]})
    peaks = verify_task(goal.resolve(robot), answering(robot, goal, 1)).peaks["effort"]
    assert peaks.time == pytest.approx([0.5 - 3**0.5 / 6, 0.5 + 3**0.5 / 6], abs=1e-5)
    assert (peaks.joint.tolist(), peaks.share) == ([0, 0], pytest.approx([1.05, -1.05]))


def test_damping_and_friction_count():
    robot = one_joint(damping=2, friction=3, effort=4.9)
    motion = Motion.from_samples(["j"], [0, 1], [[0], [1]], [[1], [1]], [[0], [0]])
    assert verify(robot, motion).faults[0].value == pytest.approx(5)
    assert verify(one_joint(effort=4.9), motion).verified


@pytest.mark.parametrize(
    ("keys", "holding"),
    [
        ({"axis": (0, 1, 0), "arm": 0.5}, -9.81),
        ({"axis": (0, 1, 0), "arm": 0.5, "mount": (np.pi, 0, 0)}, 9.81),  # ceiling
        ({"axis": (0, 0, 1), "arm": 0.5, "mount": (np.pi / 2, 0, 0)}, 9.81),  # wall
        ({"axis": (0, -0.6, 0.8), "arm": 0.5}, 0.6 * 9.81),
        ({"kind": "prismatic", "axis": (0.6, 0, -0.8)}, -0.8 * 2 * 9.81),
    ],
)
def test_gravity_acts_the_right_way_on_any_mount_and_axis(keys, holding):
    robot = one_joint(**keys)
    assert verify(robot, stops(robot, [0, 1], 0, 0)).usage["effort"]["j"].value == pytest.approx(holding)


def test_the_cost_is_the_integral_on_the_curve():
    robot = load_robot("two_link")
    motion = answering(robot, Goal(start=[-1, 0], target={"joints": [-2, 1]}, duration=2, effort_weights=[1, 3]), 2)
    times, dense = brute_force(robot, motion, 2001)
    assert verify(robot, motion).cost == pytest.approx(simpson(dense["effort"] ** 2 @ [1, 3], x=times), rel=1e-6)
    assert verify(robot, replace(motion, goal=None)).cost == 2
