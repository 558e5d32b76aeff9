"""A palletiser is planned, retimed and replayed. Pinocchio's model with every joint free is the judge."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kinodyn import Goal, Planner, load_robot, replay, retime, verify
from kinodyn.planning.sampling.sampler import Sampler, _turns
from kinodyn.planning.sampling.search.space import Space, tilt
from support.chains import joint, link, random_positions
from support.linkages import Unconstrained, palletiser, random_linkage
from support.motions import scipy_curve, stops

pytestmark = pytest.mark.usefixtures("compiled")

START, END = [-1.0, 0.3, 0.2, 0.0], [1.0, 0.5, 0.4, 1.0]
MOVE = {"start": START, "target": {"joints": END}}


@pytest.fixture(scope="module")
def robot():
    return load_robot(palletiser(velocity=1.5))


def torques(whole, motion):
    curve, times = scipy_curve(motion), np.linspace(0, motion.duration, 400)
    return np.array([whole.torque(*state) for state in zip(*(curve(times, order) for order in range(3)), strict=True)])


def test_the_fastest_motion_with_a_tool_on_a_tilted_base_uses_the_motors_fully(robot):
    keys = {
        "tcp": {"position": [0, 0, -0.1], "mass": 1.0, "com": [0, 0, 0]},
        "base": {"orientation": [np.sin(0.1), 0, 0, np.cos(0.1)]},
    }
    motion = Planner(robot).plan(Goal.from_dict(MOVE | keys | {"limits": {"effort": [15, 100, 60, 5]}}))
    whole = Unconstrained(palletiser(), robot.joint_names)
    whole.carry("tool0", 1.0, (0, 0, 0))
    whole.model.gravity.linear = -9.81 * np.array([0, np.sin(0.2), np.cos(0.2)])
    assert 0.95 < (np.abs(torques(whole, motion)) / [15, 100, 60, 5]).max() <= 1.001


def test_the_weight_behind_the_column_goes_round_a_ball(robot):
    whole = Unconstrained(palletiser(), robot.joint_names)
    middle = np.add(START, END) / 2
    ball = {"name": "ball", "sphere": 0.04, "position": (whole.pose(middle, "weight") @ [-0.42, 0, 0, 1])[:3]}
    (fault,) = verify(robot, stops(robot, [0, 10], START, END), {"obstacles": [ball]}).faults
    assert "weight" in fault.message
    place = whole.pose(END, "tool0")[:3, 3]
    goal = {"start": START, "target": {"pose": {"position": place}}, "obstacles": [ball]}
    motion = Planner(robot).plan(Goal.from_dict(goal))
    assert min(whole.distance(q, ball) for q in scipy_curve(motion)(np.linspace(0, motion.duration, 300))) > 0
    assert_allclose(whole.pose(motion.positions[-1], "tool0")[:3, 3], place, atol=1e-4)


def test_a_retimed_path_keeps_the_speed_of_a_follower_and_replays(robot):
    motion = retime(robot, [[0, -0.5, 0, 0], [0.2, 1.0, 0.3, 0]], {"limits": {"acceleration": 8}})
    assert 1.45 < np.abs(motion.velocities[:, 1]).max() <= 1.5015
    assert any(line.startswith("limits of level in the URDF (position, effort)") for line in motion.report.not_checked)
    assert_allclose(replay(robot, motion, "open_loop").positions[-1], motion.positions[-1], atol=5e-3)


def test_the_acceleration_of_the_tool_is_that_of_finite_differences(robot):
    motion = stops(robot, [0, 3], START, END)
    times = np.linspace(0, 3, 601)
    tips = robot.fk(scipy_curve(motion)(times))[:, :3, 3]
    peak = np.linalg.norm(np.diff(tips, 2, axis=0), axis=1).max() / 0.005**2
    for share in (0.98, 1.02):
        assert verify(robot, motion, {"tool": {"acceleration": share * peak}}).verified == (share > 1)


def test_a_finger_is_placed_by_other_joints_while_the_followers_still_follow():
    finger = link("finger") + joint("finger", "flange", "finger", "prismatic", axis=(1, 0, 0), lower=0, upper=0.1)
    text = palletiser().replace("</robot>", f"{finger}</robot>")
    robot = Goal.from_dict(MOVE | {"other_joints": {"finger": 0.07}}).resolve(load_robot(text)).robot
    whole = Unconstrained(text, [*robot.joint_names, "finger"])
    assert_allclose(robot.fk(END, "finger"), whole.pose([*END, 0.07], "finger"), atol=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_the_sampler_knows_how_far_the_tool_leans(seed):
    robot = load_robot(random_linkage(seed), tip="link4")
    q = random_positions(robot, np.random.default_rng(seed))
    task = Goal.from_dict({"start": q, "target": {"joints": q}, "tool": {"upright": 3.1}}).resolve(robot)
    space = Space(*[None] * 6, _turns(task), robot.mechanism.leaders, robot.mechanism.multipliers, 0.0, 0.0)

    def lean(q):
        return np.arccos(robot.fk(q)[:3, :3] @ task.upright.axis @ task.upright.direction)

    q = q + 0.3
    angle, slope = tilt(space, q)
    assert_allclose(angle, lean(q), atol=1e-7)
    assert_allclose(slope, [(lean(q + step) - lean(q - step)) / 2e-5 for step in 1e-5 * np.eye(robot.dof)], atol=1e-4)


def test_the_compiled_sampler_finds_a_level_way_over_a_wall(robot, monkeypatch):
    searches, connect = [], Sampler.connect
    monkeypatch.setattr(Sampler, "connect", lambda self, *rest: searches.append(self._native) or connect(self, *rest))
    wall = {"name": "wall", "box": [0.9, 0.05, 0.95], "position": [0.85, 0, 0.475]}
    goal = {"start": [-1.2, 0.7, 0.6, 0], "target": {"joints": [1.2, 0.7, 0.6, 1]}, "tool": {"upright": 0.05}}
    motion = Planner(robot).plan(Goal.from_dict(goal | {"obstacles": [wall]}))
    assert searches and all(searches)
    whole = Unconstrained(palletiser(), robot.joint_names)
    tips = np.array([whole.pose(q, "tool0")[:3, 3] for q in scipy_curve(motion)(np.linspace(0, motion.duration, 300))])
    x, _, z = tips[np.abs(tips[:, 1]).argmin()]
    assert z > 0.95 or x < 0.4
