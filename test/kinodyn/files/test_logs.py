"""UR's RTDE logs, tables with spaces, and repeated times."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kinodyn import InputError, Motion, load_robot, verify
from kinodyn.files.joint_table import JointTable
from kinodyn.identification import Log, identify
from kinodyn.model import Payload
from kinodyn.motion.trajectory import read_trajectory
from kinodyn.simulation import replay_torques

PER_AMPERE = np.array([12.0, 12, 12, 9, 9, 9])


@pytest.fixture(scope="module")
def robot():
    return load_robot("ur5e")


def record(path, robot, *, mark=" ", effort="actual_current", per_unit=PER_AMPERE):
    t, rates = np.arange(0, 4, 0.008)[:, None], np.array([1.1, 1.7, 2.3, 2.9, 3.1, 1.9])
    swing = 0.7 * np.sin(rates * t)
    q, v = swing + np.array([0, -1.5, 1.5, -1.5, -1.5, 0]), 0.7 * rates * np.cos(rates * t)
    torque = robot.with_payload(Payload(2.0)).inverse_dynamics(q, v, -(rates**2) * swing)
    columns = {"target_q": 0 * q, "target_moment": 0 * q, "actual_q": q, "actual_qd": v, effort: torque / per_unit}
    header = mark.join(["timestamp", *(f"{name}_{joint}" for name in columns for joint in range(6))])
    rows = np.column_stack([t + 5321.5, *columns.values()])
    np.savetxt(path, np.insert(rows, 100, rows[100], axis=0), "%.12g", mark, header=header, comments="")
    return q, torque


@pytest.mark.parametrize("mark", [" ", ","])
def test_an_rtde_log_weighs_a_payload_once_its_currents_have_a_scale(robot, tmp_path, mark):
    record(tmp_path / "robot_data.csv", robot, mark=mark)
    log = Log.load(tmp_path / "robot_data.csv", robot.joint_names)
    with pytest.raises(InputError, match=r"currents, not torques.*--effort-scale"):
        identify(robot, log, payload=True)
    assert identify(robot, log, payload=True, effort_scale=PER_AMPERE).robot.payload.mass == pytest.approx(2, abs=0.01)


def test_rtde_torques_need_no_scale_and_go_to_the_joints_by_name(robot, tmp_path):
    _, torque = record(tmp_path / "r.csv", robot, effort="actual_current_as_torque", per_unit=1)
    _, read = JointTable(tmp_path / "r.csv").read([f"left_{name}" for name in robot.joint_names[::-1]], ["effort"])
    assert_allclose(read[:, ::-1], torque, atol=1e-8)


def test_an_rtde_log_is_a_path_but_its_currents_are_never_torques(robot, tmp_path):
    q, _ = record(tmp_path / "r.txt", robot)
    points = read_trajectory(tmp_path / "r.txt", robot)
    assert_allclose(points.positions, q, atol=1e-10)
    assert points.effort is None and points.omissions[0].startswith("repeated rows: 1 left out")
    with pytest.raises(InputError, match="currents, not torques"):
        JointTable(tmp_path / "r.txt").read(robot.joint_names, ["effort"])
    with pytest.raises(InputError, match="six joints of a UR, and this robot has 2"):
        Log.load(tmp_path / "r.txt", ["a", "b"])


def test_an_rtde_log_without_currents_says_what_to_record(robot, tmp_path):
    record(tmp_path / "r.csv", robot, effort="target_current")
    with pytest.raises(InputError, match="record actual_current"):
        Log.load(tmp_path / "r.csv", robot.joint_names)


def test_aligned_columns_under_a_title_with_the_word_time(tmp_path):
    text = "Torque over time\n\n#  time [ms]   a/effort\n      0      1.5\n\t500\t  -2 \n"
    (tmp_path / "t.txt").write_text(text)
    times, efforts = JointTable(tmp_path / "t.txt").read(["a"], ["effort"])
    assert (times.tolist(), efforts.tolist()) == ([0, 0.5], [[1.5], [-2]])


@pytest.mark.filterwarnings("ignore:DH table")
def test_two_torques_at_one_time_are_a_step(tmp_path):
    slide = load_robot(
        {"convention": "standard", "joints": [{"name": "a", "type": "p", "lower": -9, "upper": 9, "mass": 1}]}
    )
    (tmp_path / "t.csv").write_text("time,a/effort\n0,9.81\n0,9.81\n0.1,9.81\n0.1,11.81\n0.2,11.81\n")
    result = replay_torques(slide, *JointTable(tmp_path / "t.csv").read(["a"], ["effort"]), [0])
    assert result.positions[-1, 0] == pytest.approx(0.5 * 2 * 0.1**2, rel=1e-3)


def test_a_motion_may_repeat_a_row_but_not_be_in_two_places_at_once(tmp_path):
    robot, file = load_robot("two_link"), tmp_path / "m.csv"
    Motion.from_samples(robot.joint_names, [0, 2], [[-1.5, 0], [-1.4, 0]], *np.zeros((2, 2, 2))).save(file)
    text = file.read_text()
    file.write_text(text + text.splitlines()[-1])
    assert Motion.load(file).times.tolist() == [0, 2]
    file.write_text(text + text.splitlines()[-1].replace("-1.4", "-1.3"))
    with pytest.raises(InputError, match=r"points 1 and 2 have the same time.*retime"):
        verify(robot, file)
