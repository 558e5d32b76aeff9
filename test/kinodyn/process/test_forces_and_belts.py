"""`wrench`, `moving` and `track`, by Pinocchio at 1 kHz."""

import numpy as np
import pinocchio as pin
import pytest
from numpy.testing import assert_allclose

from kinodyn import Goal, PlanningError, Refusal, load_robot, verify
from support.motions import kinds, one_joint
from support.planning import planner_of
from support.process import TOP, A, B, between_free_legs, leg_of, plan, pose


def torques_against(oracle, wrench):
    """With `wrench` on the tip at every sample, on the cell's axes."""
    in_root = (np.reshape(wrench, (2, 3)) @ oracle.base.rotation).ravel()
    frame = oracle.model, oracle.data
    jacobians = [pin.computeFrameJacobian(*frame, q, oracle.frame, pin.LOCAL_WORLD_ALIGNED) for q in oracle.states[0]]
    return oracle.torques - (in_root @ np.array(jacobians))[:, oracle.columns]


def test_a_moment_on_one_joint_gives_the_closed_form_time():
    """It speeds up at (10 − 6) / I and slows down at (10 + 6) / I."""
    robot = one_joint(effort=10)
    motion = planner_of(robot).plan(Goal(start=[0], target={"joints": [1], "wrench": [0, 0, 0, 0, 0, -6]}))
    assert motion.duration == pytest.approx(np.sqrt(2 * (1 / 4 + 1 / 16)), rel=0.02)
    assert_allclose(motion.effort, motion.accelerations + 6, atol=1e-9)


@pytest.mark.parametrize("timing", [{}, {"duration": 1.5}], ids=["time", "effort"])
def test_a_wrench_on_one_free_leg_counts_there_and_binds(timing):
    wrench = [40, 0, -90, 0, 2, 1]
    cell = {"base": {"orientation": [0, 0, 0.6, 0.8]}, "tcp": {"position": [0.05, 0, 0.1]}}
    via = [0.8, -1.2, 1.2, -1.57, -1.57, 0]
    target = {"joints": [1.6, -1.5, 1.3, -1.4, -1.57, 0], "wrench": wrench}
    keys = {"start": "home", "via": [{"joints": via}], "target": target, "limits": {"scale": {"effort": 0.8}}}
    motion, oracle = plan("ur5e", keys | cell | timing)
    change = np.abs(oracle.states[0] - via).max(axis=1).argmin()
    pushed, bare = torques_against(oracle, wrench), oracle.torques
    shares = np.abs(np.vstack([bare[:change], pushed[change + 1 :]])) / (0.8 * planner_of("ur5e").robot.limits.effort)
    assert shares.max() < 1.0001 and (timing or shares[change:].max() > 0.98)
    assert_allclose(motion.effort[[0, -1]], [bare[0], pushed[-1]], atol=1e-6)


def test_a_wrench_on_an_arc_is_in_the_feedforward_and_in_a_stop():
    wrench, planner = [10, -20, 60, 0, 0, 3], planner_of("fr3")
    keys = between_free_legs(pose(A), {"pose": pose(B), "arc": {"through": TOP}, "feed": 0.25, "wrench": wrench})
    motion, oracle = plan("fr3", keys)
    leg = leg_of(oracle, A, B)
    times = oracle.times[leg][30:-30]
    listed = np.column_stack([np.interp(times, motion.times, column) for column in motion.effort.T])
    assert_allclose(listed, torques_against(oracle, wrench)[leg][30:-30], atol=0.2)
    assert_allclose(planner.brake(motion, times[300]).effort[0], listed[300], atol=0.2)
    keys["via"][1]["wrench"] = [0, 0, -150, 0, 0, 0]
    assert {"effort", "effort_column"} <= kinds(verify(planner.robot, motion, Goal(**keys)))
    with pytest.raises(PlanningError, match=r"against the wrench \d+ mm along the arc") as caught:
        planner.plan(Goal(**keys))
    assert caught.value.code == Refusal.TOO_HEAVY and caught.value.needed > caught.value.limit


def from_part(oracle, place, velocity):
    return np.linalg.norm(oracle.places - place - np.outer(oracle.times, velocity), axis=1)


@pytest.mark.parametrize(
    ("robot", "place", "velocity"),
    [
        ("ur5e", [0.5, -0.5, 0.2], [0, 0.25, 0]),
        ("fr3", [0.5, -0.4, 0.2], [0, 0.3, 0]),
        ("ur5e", [0.4, 0, 0.2], [-0.1, 0.3, 0.05]),
    ],
)
def test_a_part_is_met_about_as_soon_as_its_place_at_rest_and_is_followed(robot, place, velocity):
    motion, oracle = plan(robot, {"start": "home", "target": {"pose": pose(place), "moving": velocity, "track": 0.4}})
    met = motion.duration - 0.4
    assert from_part(oracle, place, velocity)[oracle.times >= met].max() < 1e-4
    assert np.abs(oracle.velocities[oracle.times >= met] - velocity).max() < 1e-3
    at_rest = planner_of(robot).plan(Goal(start="home", target={"pose": pose(place + met * np.array(velocity))}))
    assert met < 1.15 * at_rest.duration


def test_the_arm_waits_for_a_part_and_goes_on_to_the_next():
    velocity, places = [0, 0.4, 0], [[0.5, -1.8, 0.2], [0.4, -2.3, 0.2]]
    via = [{"pose": pose(place), "moving": velocity, "track": 0.3} for place in places]
    _, oracle = plan("ur5e", {"start": "home", "via": via, "target": "home"}, 500)
    first, second = (oracle.times[from_part(oracle, place, velocity) < 1e-3] for place in places)
    assert np.ptp(first) > 0.3 and np.ptp(second) > 0.3 and 2.5 < first[0] < first[-1] < second[0]
    assert not oracle.speeds[oracle.times < 1].any()


def test_an_approach_is_straight_as_the_part_sees_it():
    place, velocity = [0.5, -0.3, 0.2], [0, 0.25, 0]
    target = {"pose": pose(place), "moving": velocity}
    _, oracle = plan("ur5e", {"start": "home", "target": target, "tool": {"approach": 0.06}})
    offsets = oracle.places - place - np.outer(oracle.times, velocity)
    last = offsets[np.flatnonzero(offsets[:, 2] > 0.06)[-1] + 1 :]
    assert np.abs(last[:, :2]).max() < 1e-3 and abs(last[-1, 2]) < 1e-4


def test_a_free_spin_is_kept_on_a_part_that_comes_from_far_upstream():
    place, velocity = [0.45, -1.5, 0.2], [0, 0.2, 0]
    target = {"pose": pose(place, free="rz"), "moving": velocity, "track": 0.5}
    motion, oracle = plan("ur5e", {"start": "home", "target": target, "tool": {"approach": 0.06}}, 200)
    is_on_it = oracle.times >= motion.duration - 0.5
    assert from_part(oracle, place, velocity)[is_on_it].max() < 1e-3
    assert np.ptp(oracle.poses[is_on_it, :3, :3], axis=0).max() < 1e-3


def test_an_arm_that_cannot_keep_its_orientation_still_has_the_velocity_of_the_part():
    robot = load_robot("ur5e", tip="wrist_2_link")
    place, velocity = [0.5, 0, 0.3], [0.03, 0.005, 0.01]
    target = {"pose": {"position": place}, "moving": velocity, "track": 0.4}
    _, oracle = plan(robot, {"start": [0, -1.5, 1.5, -1.5, -1.5], "target": target}, 100)
    assert np.abs(oracle.velocities[-1] - velocity).max() < 1e-3 and from_part(oracle, place, velocity)[-1] < 1e-3


def test_a_part_that_leaves_first_is_refused_with_the_last_time_at_which_it_could_be_met():
    def goal(start):
        return Goal(start=start, target={"pose": pose([0.5, 0.2, 0.2]), "moving": [0, 0.6, 0], "track": 0.2})

    planner = planner_of("ur5e")
    with pytest.raises(PlanningError, match="could have been met until") as caught:
        planner.plan(goal("home"))
    latest = caught.value.latest_meeting
    # The wrist is at full stretch some 0.87 m from the base.
    assert caught.value.code == Refusal.TOO_FAST and 0.75 < np.hypot(0.5, 0.2 + 0.6 * (latest + 0.2)) < 0.92
    near = planner.plan(Goal(start="home", target={"pose": pose([0.5, 0.35, 0.2])})).positions[-1]
    assert planner.plan(goal(near)).duration - 0.2 < latest
    for later in (0.68, 2):  # at the edge of the reach, and beyond it
        target = {"pose": pose([0.5, 0.2 + 0.6 * later, 0.2]), "moving": [0, 0.6, 0], "track": 0.2}
        with pytest.raises(PlanningError, match="too far gone") as caught:
            planner.plan(Goal(start="home", target=target))
        assert caught.value.latest_meeting + later == pytest.approx(latest, abs=0.05)
    with pytest.raises(PlanningError, match="not found within the arm's reach"):
        planner.plan(Goal(start="home", target={"pose": pose([2, 0, 0.2]), "moving": [0, 0.3, 0]}))
