from dataclasses import replace

import numpy as np
import pytest

import kinodyn
from kinodyn import Goal, Motion, Planner, PlanningError, Refusal, load_robot
from kinodyn.simulation import SimulatedArm
from kinodyn.verification.checks.torque import effort_integrals
from kinodyn.viz.motion_plot import plot_motion
from support.motors import arm, sampled, with_limits

ENDS = [[-1.5, 0], [1.5, 0]]
CURVES = {
    "falling": [[0, 20], [0.5, 20], [3, 2]],
    "to zero": [[0, 10], [3.5, 0]],
    "constant power": [[0, 16], [0.5, 16], [1, 8], [2, 4], [4, 2]],
}


def goal(**keys):
    return Goal(start=ENDS[0], target={"joints": ENDS[1]}, **keys)


def fastest(robot, how, **keys):
    return Planner(robot).plan(goal(**keys)) if how == "plan" else kinodyn.retime(robot, ENDS, keys)


def curve_share(robot, motion, curve):
    v, torque = sampled(robot, motion)
    return (np.abs(torque[:, 0]) / np.interp(np.abs(v[:, 0]), *np.transpose(curve))).max()


def rms(robot, motion):
    return np.sqrt(np.mean(sampled(robot, motion)[1] ** 2, axis=0))


@pytest.fixture(scope="module")
def too_fast():
    return fastest(load_robot(arm()), "retime", limits={"velocity": 3})


@pytest.mark.parametrize("how", ["plan", "retime"])
@pytest.mark.parametrize("curve", CURVES.values(), ids=CURVES)
def test_the_fastest_motion_rides_the_curve(tmp_path, curve, how):
    robot = with_limits(tmp_path, arm(), j1={"effort_at_speed": curve})
    motion = fastest(robot, how)
    assert 0.97 < curve_share(robot, motion, curve) <= 1 + 1e-4
    assert kinodyn.replay(robot, motion).passed


def test_a_slope_to_zero_takes_the_time_of_its_closed_form(tmp_path):
    """With v̇ = ±(a − k·v), speeding up and braking mirror each other."""
    robot = with_limits(tmp_path, arm(), j1={"effort_at_speed": CURVES["to zero"]})
    lag, times = robot.mass_matrix(ENDS[0])[0, 0] * 3.5 / 10, np.linspace(0, 3, 3000)
    half = np.interp(1.5, 3.5 * (times - lag * (1 - np.exp(-times / lag))), times)
    assert fastest(robot, "retime").duration == pytest.approx(2 * half, rel=0.01)


@pytest.mark.parametrize("how", ["plan", "retime"])
def test_a_goal_caps_and_scales_the_curve(tmp_path, how):
    robot = with_limits(tmp_path, arm(), j1={"effort_at_speed": CURVES["falling"]})
    motion = fastest(robot, how, limits={"effort": {"j1": 12}, "scale": {"effort": {"j1": 0.5}}})
    assert 0.97 < 2 * curve_share(robot, motion, CURVES["falling"]) <= 1 + 1e-4
    assert 5.9 < np.abs(sampled(robot, motion)[1][:, 0]).max() <= 6.001


def test_verify_finds_a_notch_between_its_samples(tmp_path, too_fast):
    curve = [[0, 30], [1.234, 30], [1.234001, 20], [1.234002, 30], [4, 30]]
    (fault,) = kinodyn.verify(with_limits(tmp_path, arm(), j1={"effort_at_speed": curve}), too_fast).faults
    assert fault.kind == "effort_at_speed" and abs(fault.value / fault.limit) == pytest.approx(1.5, rel=0.02)


def test_a_stop_and_the_textbook_form_keep_to_the_curve(tmp_path):
    robot = with_limits(tmp_path, arm(), j1={"effort_at_speed": CURVES["falling"], "max_rms_effort": 6})
    planner = Planner(robot)
    motion = planner.plan(goal())
    stop = planner.brake(motion, motion.duration / 3)
    assert 0.95 < curve_share(robot, stop, CURVES["falling"]) <= 1 + 1e-4
    assert any(entry.startswith("rms_effort") for entry in stop.report.not_checked)
    raw = planner.plan(goal(method={"scheme": "trapezoidal", "intervals": 15, "refine": False}))
    allowed = np.interp(np.abs(raw.velocities[:, 0]), *np.transpose(CURVES["falling"]))
    assert 0.97 < (np.abs(raw.effort[:, 0]) / allowed).max() < 1.001
    assert any("RMS" in note for note in raw.report.notes)


def test_a_state_beyond_the_curve_is_refused(tmp_path):
    robot = with_limits(tmp_path, arm(), j2={"effort_at_speed": [[0, 20], [2, 2]]})
    with pytest.raises(PlanningError, match=r"limit at that speed is 2.9 N·m"):
        Planner(robot).plan(goal(start_velocity=[0, 1.9]))


@pytest.mark.parametrize("how", ["plan", "retime"])
def test_inertia_alone_meets_the_closed_form_for_an_rms_limit(tmp_path, how):
    """The least mean square acceleration over a distance d in a time T is 12·d²/T⁴."""
    robot = with_limits(tmp_path, arm(), j1={"max_rms_effort": 2}, j2={"min_position": -1e-3, "max_position": 1e-3})
    motion = fastest(robot, how)
    assert 0.98 < rms(robot, motion)[0] / 2 <= 1 + 1e-4
    assert motion.duration == pytest.approx((12**0.5 * 3 * robot.mass_matrix(ENDS[0])[0, 0] / 2) ** 0.5, rel=0.02)


@pytest.mark.parametrize("how", ["plan", "retime"])
def test_gravity_counts_in_the_rms(tmp_path, how):
    robot = with_limits(tmp_path, arm(), j2={"max_rms_effort": 5})
    ends = [[0, -0.3], [0, 0.3]]
    keys = {"limits": {"position": {"j2": 0.3}}}
    if how == "plan":
        motion = Planner(robot).plan(Goal(start=ends[0], target={"joints": ends[1]}, **keys))
    else:
        motion = kinodyn.retime(robot, ends, keys)
    assert 0.98 < rms(robot, motion)[1] / 5 <= 1 + 1e-4


@pytest.mark.parametrize("how", ["plan", "retime"])
def test_slowing_down_is_not_offered_where_gravity_overheats(tmp_path, how):
    robot = with_limits(tmp_path, arm(), j2={"max_rms_effort": 3, "min_position": -0.2, "max_position": 0.2})
    with pytest.raises(PlanningError, match=r"RMS effort of j2.*slowing down does not help") as caught:
        fastest(robot, how)
    assert caught.value.code == Refusal.TOO_HEAVY and caught.value.limit == 3


def test_a_given_duration_keeps_to_the_rms_limit_or_is_too_short(tmp_path):
    planner = Planner(with_limits(tmp_path, arm(), j1={"max_rms_effort": 2}))
    shortest = planner.plan(goal()).duration
    motion = planner.plan(goal(duration=round(1.25 * shortest, 2), effort_weights=[1e-4, 1]))
    assert rms(planner.robot, motion)[0] <= 2.0002
    with pytest.raises(PlanningError, match="held back most by the rms_effort limit of j1"):
        planner.plan(goal(duration=round(0.8 * shortest, 2)))


def test_integrals_agree_with_sampling(too_fast):
    robot = load_robot(arm())
    v, torque = sampled(robot, too_fast, 20000)
    found = effort_integrals(robot, too_fast)
    assert found.squares == pytest.approx(np.mean(torque**2, axis=0) * too_fast.duration, rel=2e-3)
    assert found.work == pytest.approx(np.maximum(torque * v, 0).mean(axis=0) * too_fast.duration, rel=2e-3)


def test_replay_and_the_simulated_arm_saturate_and_overheat(tmp_path, too_fast):
    robot = with_limits(tmp_path, arm(), j1={"effort_at_speed": [[0, 30], [4, 1]], "max_rms_effort": 4})
    result = kinodyn.replay(robot, too_fast)
    assert (np.abs(result.torque[:, 0]) <= 30 - 29 / 4 * np.abs(result.velocities[:, 0]) + 1e-4).all()
    assert "at that speed" in result.causes[0] and "j1 overheats" in result.causes[1]
    assert abs(result.audit.residual) < 1e-5 * result.audit.work_done
    simulated = SimulatedArm(robot, [0, 0], [2, 0])
    simulated.step([[1, 0], [2, 0], [0, 0]])
    assert simulated.saturated[0] and simulated.torque[0] == pytest.approx(30 - 29 / 2, rel=0.02)


def test_files_and_plots_show_the_motors(tmp_path):
    robot = with_limits(tmp_path, arm(), j1={"effort_at_speed": CURVES["falling"], "max_rms_effort": 6})
    motion = fastest(robot, "retime")
    motion.save(tmp_path / "m.json")
    assert Motion.load(tmp_path / "m.json").limits == robot.limits != replace(robot.limits, effort_at_speed=None)
    assert list(motion.in_order(["j2", "j1"]).limits.curves()) == [1]
    panel = plot_motion(robot, motion).axes[3]
    assert "limit at that speed" in [line.get_label() for line in panel.lines]
    assert any(text.get_text().startswith("RMS") for text in panel.texts)
