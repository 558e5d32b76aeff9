"""`export`: a table at a fixed rate, and its bounds against dense samples."""

import csv
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kinodyn
from kinodyn import Goal, InputError, KinodynError, Motion, load_robot
from support.cycles import PART, PICK, PLACE, short_cycle
from support.motions import answering, sped_up
from support.planning import planner_of


def lines(table, times):
    return np.column_stack([np.interp(times, table.times, column) for column in table.positions.T])


def moving(start_velocity, target_velocity):
    rates = [[start_velocity, 0], [target_velocity, 0]]
    return Motion.from_samples(["joint1", "joint2"], [0, 1.03], [[-1.5, 0], [-1.3, 0.1]], rates, np.zeros((2, 2)))


@pytest.mark.parametrize(("name", "rate"), [("two_link", 3), ("two_link", 300), ("rp", 7), ("ppp", 50)])
def test_the_bounds_hold_on_dense_samples_and_are_close(name, rate):
    robot = load_robot(name)
    start = np.clip(np.full(robot.dof, -1.5), robot.limits.lower, None) + 0.05
    motion = answering(robot, Goal(start=start, target={"joints": start + 0.25}), 2.01)
    table = kinodyn.export(robot, motion, rate=rate)
    assert_allclose(table.times, np.arange(np.ceil(2.01 * rate) + 1) / rate, atol=5e-10, rtol=0)
    assert_array_equal(table.positions[[0, -1]], motion.positions[[0, -1]])
    assert not table.velocities[-1].any()

    times = np.linspace(0, table.times[-1], 12_001)
    true, joined = motion.sample(times).positions, lines(table, times)
    joints = np.abs(joined - true).max(axis=0)
    tip = np.linalg.norm((robot.fk(joined) - robot.fk(true))[:, :3, 3], axis=1).max()
    assert (joints <= table.joint_departure + 1e-15).all() and (table.joint_departure < 1.03 * joints).all()
    assert tip <= table.tip_departure + 1e-15 < 1.15 * tip


def test_a_cycle_has_a_row_at_every_stop_and_its_events(tmp_path):
    robot, cycle = planner_of("ur5e").robot, short_cycle()
    table = kinodyn.export(robot, cycle, tmp_path / "table.csv", rate=50)
    rows = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))
    events = [row for row in rows if row["event"]]
    assert [(row["step"], row["event"], row["object"]) for row in events] == [
        ("1", "grip", "'" + PART),
        ("3", "release", "'" + PART),
    ]
    for row, posture in zip([*events, rows[-1]], (PICK, PLACE, PLACE), strict=True):
        assert [float(row[f"position:{name}"]) for name in robot.joint_names] == posture
    assert [row["step"] for row in rows].count("1") == 6  # 0.105 s, rounded up
    assert table.times[-1] == pytest.approx(cycle.duration + table.waiting) and 0 < table.waiting < 0.1

    worst = 0.0
    for index in (0, 2):
        motion = cycle.steps[index].motion
        times = np.linspace(0, motion.duration, 3001)
        true, joined = motion.sample(times).positions, lines(table, table.times[table.steps == index][0] + times)
        assert (np.abs(joined - true) <= table.joint_departure + 1e-15).all()
        worst = max(worst, np.linalg.norm((robot.fk(joined) - robot.fk(true)) @ [0, 0, 0.1, 1], axis=1).max())
    assert worst <= table.tip_departure < 1.1 * worst

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert_array_equal(Motion.load(tmp_path / "table.csv").positions, table.positions)
        report = kinodyn.verify(robot, tmp_path / "table.csv")
    assert any(line.startswith("events:") for line in report.not_checked)
    assert_allclose(kinodyn.retime(robot, tmp_path / "table.csv").positions[-1], PLACE, atol=1e-9)


def test_what_ends_moving_waits_before_it_sets_off():
    robot = load_robot("two_link")
    motion = moving(0, 0.2)
    table = kinodyn.export(robot, motion, rate=10)
    assert table.waiting == pytest.approx(0.07)
    assert_allclose(table.velocities, motion.sample(table.times - 0.07).velocities, atol=1e-12)
    assert table.velocities[-1, 0] == 0.2
    with pytest.raises(InputError, match="moves at both ends"):
        kinodyn.export(robot, moving(0.2, 0.2), rate=10)
    assert len(kinodyn.export(robot, moving(0.2, 0.2), rate=100).times) == 104


def test_nothing_is_written_of_a_motion_that_fails(tmp_path):
    with pytest.raises(KinodynError, match="does not verify"):
        kinodyn.export(load_robot("two_link"), sped_up(moving(0, 0), 30), tmp_path / "table.csv", rate=100)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "rate", "words"),
    [
        ("a.csv", 0, "must be from"),
        ("a.csv", "fast", "rate"),
        ("a.json", 10, ".csv"),
        ("a.csv", 1e5, "above the limit"),
    ],
)
def test_bad_input(tmp_path, name, rate, words):
    with pytest.raises(InputError, match=words):
        kinodyn.export(load_robot("two_link"), sped_up(moving(0, 0), 0.05), tmp_path / name, rate=rate)
