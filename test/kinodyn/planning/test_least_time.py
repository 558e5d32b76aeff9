import numpy as np
import pytest

from kinodyn import load_robot
from support.chains import joint, link, random_chain, random_positions, urdf
from support.example_robots import peer_arm
from support.motions import one_joint
from support.planning import FR3_START, FR3_TARGET, UR5E_START, UR5E_TARGET, planned, planner_of

WHEEL = one_joint(inertia=2.0, effort=10)


@pytest.mark.parametrize(
    ("limits", "least"),
    [
        ({}, 2 * np.sqrt(2 * 2.0 / 10)),
        ({"acceleration": 2}, 2.0),
        ({"acceleration": 2, "velocity": 1}, 2 / 1 + 1 / 2),
        ({"acceleration": 2, "velocity": 1, "jerk": 20}, 2 / 1 + 1 / 2 + 2 / 20),
        ({"jerk": 2}, np.cbrt(32 * 2 / 2)),
        ({"effort_rate": 4}, np.cbrt(32 * 2 / 2)),
    ],
)
def test_one_joint_comes_near_the_closed_form(limits, least):
    assert least <= planned(WHEEL, [0], [2], limits=limits).duration <= 1.015 * least


def test_the_report_says_what_more_of_each_limit_would_save():
    limits = {"acceleration": 2, "velocity": 1}
    report = planned(WHEEL, [0], [2], limits=limits).report
    # T = d/v + v/a
    assert report.savings == {
        "velocity": {"j": pytest.approx(0.1 * (2 / 1 - 1 / 2), rel=0.05)},
        "acceleration": {"j": pytest.approx(0.1 * 1 / 2, rel=0.1)},
    }
    assert planned(WHEEL, [0], [2]).report.savings == {"effort": {"j": pytest.approx(0.05 * np.sqrt(1.6), rel=0.05)}}
    assert "velocity of j" in report.summary()
    assert {"solving", "verifying", "total"} <= report.timings.keys()


def test_p1_halved_effort_limits_give_a_slower_motion_within_them():
    keys = {"start": [0, -1.9, 1.2, -0.9, -1.57, 0], "target": [2.0, -1.3, -0.9, -1.2, -1.0, 0.8]}
    keys["payload"] = {"mass": 5.0}
    robot = peer_arm("ur5")
    full, half = planned(robot, **keys), planned(robot, **keys, limits={"scale": {"effort": 0.5}})
    assert half.duration > 1.02 * full.duration
    assert np.abs(half.effort / robot.limits.effort).max() <= 0.5 * (1 + 1e-4)


def test_p3_a_target_at_the_start_stays_put():
    motion = planned("ur5e", UR5E_START, UR5E_START)
    assert 0 < motion.duration <= 0.1
    assert (motion.positions == UR5E_START).all()
    assert not motion.velocities.any()


def test_p4_a_start_a_hair_outside_its_range_plans():
    upper = planner_of("fr3").robot.limits.upper
    assert planned("fr3", [upper[0] + 1e-6, *FR3_START[1:]], FR3_TARGET).positions[0, 0] > upper[0]


def test_both_ends_may_lie_on_limits():
    limits = planner_of("ur5e").robot.limits
    start, target = np.array(UR5E_START), np.array(UR5E_TARGET)
    start[[0, 4]], target[[0, 4, 5]] = limits.lower[[0, 4]], (limits.upper[0], limits.lower[4], limits.upper[5])
    assert planned("ur5e", start, target).duration < 1.15 * 4 * np.pi / limits.velocity[0]


def test_a_joint_whose_range_is_one_value_stays_there():
    target = [*UR5E_TARGET[:5], 0]
    motion = planned("ur5e", UR5E_START, target, limits={"position": {"wrist_3_joint": [0, 0]}})
    assert motion.duration == pytest.approx(planned("ur5e", UR5E_START, target).duration, rel=0.01)


def test_p6_jerk_holds_when_sampled_at_a_kilohertz():
    motion = planned("ur5e", UR5E_START, UR5E_TARGET, limits={"jerk": 50})
    positions = motion.sample(np.arange(-0.005, motion.duration + 0.005, 1e-3)).positions
    assert 49 < np.abs(np.diff(positions, 3, axis=0)).max() / 1e-9 <= 50 * (1 + 1e-4)


def test_p9_a_tiny_move_plans():
    motion = planned("ur5e", UR5E_START, np.add(UR5E_START, 1e-5))
    assert motion.duration < 0.03
    assert np.diff(motion.times).min() >= 0.999e-3


def test_p10_a_continuous_joint_goes_the_short_way():
    motion = planned(one_joint("continuous", effort=10), [3.1], [-3.1])
    assert motion.positions[-1, 0] - 3.1 == pytest.approx(2 * np.pi - 6.2)


def test_r4_damping_and_friction_count():
    assert planned(one_joint(damping=5, effort=10, upper=30), [0], [20]).velocities.max() == pytest.approx(2, rel=0.01)
    # Friction hinders the start and helps the stop: t = √(2d·(1/a₁ + 1/a₂)).
    least = np.sqrt(2 * 2 * (1 / (10 - 4) + 1 / (10 + 4)))
    assert planned(one_joint(friction=4, effort=10), [0], [2]).duration == pytest.approx(least, rel=0.02)


@pytest.mark.parametrize(("roll", "pull"), [(0, -9.81), (np.pi, 9.81), (np.pi / 2, 0)])
def test_r7_gravity_follows_the_mounting(roll, pull):
    lift = one_joint("prismatic", mount=(roll, 0, 0), effort=30)
    motion = planned(lift, [0], [1])
    assert motion.accelerations.max() == pytest.approx(15 + pull, rel=0.01)
    assert motion.accelerations.min() == pytest.approx(-15 + pull, rel=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_r8_rails_and_odd_axes_plan(seed):
    robot = load_robot(random_chain(seed, dof=3))
    start, target = random_positions(robot, np.random.default_rng(seed), 2)
    least = (np.abs(robot.short_way(target - start)) / robot.limits.velocity).max()
    assert least < planned(robot, start, target).duration < 1.2 * least + 0.1


def test_a_joint_with_nothing_to_gain_does_not_wander():
    motion = planned("ur5e", UR5E_START, [2.5, *UR5E_START[1:]])
    assert np.ptp(motion.positions[:, 1:], axis=0).max() < 0.01


def test_an_arm_without_limits_on_its_rates_plans_under_the_goals():
    with pytest.warns(match="is read as no"):
        robot = load_robot(urdf(link("base"), link("body"), joint("j", "base", "body", velocity=0, effort=0)))
    assert "velocity: no limit is set" in planned(robot, [0], [1], limits={"acceleration": 5}).report.not_checked


def test_the_number_of_intervals_can_be_chosen():
    assert len(planned(WHEEL, [0], [2], method={"intervals": 3}).times) == 4
    assert len(planned("ur5e", UR5E_START, UR5E_TARGET, method={"intervals": 31}).times) == 32


def test_a_free_end_is_met_on_the_move():
    motion = planned(WHEEL, [0], {"joints": [2], "velocity": "free", "acceleration": "free"}, start_acceleration="free")
    assert motion.duration == pytest.approx(np.sqrt(2 * 2 / 5), rel=0.005)


def test_a_continuous_joint_with_a_range_goes_the_way_that_is_allowed():
    motion = planned(one_joint("continuous", effort=10), [3.0], [-3.0], limits={"position": 3.1})
    assert motion.positions[-1, 0] == -3.0


def test_a_tight_limit_on_the_rate_of_torque_is_met_without_slowing_down():
    start, target = [0.19, -1.61, 1.5, -1.59, -1.01, 0.65], [-0.23, -2.35, 3.09, -2.37, -1.47, 0.68]
    keys = {"tool": {"speed": 0.5}, "limits": {"effort_rate": 30}}
    assert planned("ur5e", start, target, **keys).duration < 2.1
