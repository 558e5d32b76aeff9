"""Some keys change a motion's goal, and keep the rest of it."""

import numpy as np
import pytest

from kinodyn import Goal, load_robot, retime, verify
from support.motions import answering, kinds
from support.planning import UR5E_START

ROBOT = load_robot("ur5e")
TARGET = {"joints": np.add(UR5E_START, [1.5, 0, 0, 0, 0, 0])}
TABLE = {"name": "table", "box": [2, 2, 0.1], "position": [0, 0, -0.06]}
LONG_PART = {"mass": 1, "shape": {"box": [0.05, 0.05, 0.6], "position": [0, 0, 0.3]}}


def slow(**keys):
    return answering(ROBOT, Goal(start=UR5E_START, target=TARGET, **keys), keys.get("duration", 3.0))


def test_another_payload_meets_the_motions_own_table(tmp_path):
    motion = slow(obstacles=[TABLE])
    motion.save(tmp_path / "motion.json")
    assert verify(ROBOT, motion).verified
    for source in (motion, tmp_path / "motion.json"):
        assert kinds(verify(ROBOT, source, {"payload": LONG_PART})) == {"collision"}


def test_sections_are_merged_key_by_key():
    motion = slow(obstacles=[TABLE], payload=LONG_PART, limits={"velocity": 0.5}, tool={"speed": 0.1})
    further = {"payload": {"mass": 2}, "limits": {"scale": {"effort": 0.9}}, "tool": {"upright": 1.0}}
    for keys in ({}, further):
        assert kinds(verify(ROBOT, motion, keys)) == {"collision", "velocity", "tip_speed"}
    assert verify(ROBOT, motion, {"obstacles": None, "limits": {"velocity": None}, "tool": None}).verified


def test_keys_that_depend_on_a_replaced_one_go_with_it():
    motion = slow(obstacles=[TABLE], payload=LONG_PART, allowed_collisions=[["payload", "table"]], duration=3.0)
    lamp = {"name": "lamp", "sphere": 0.1, "position": [2, 2, 2]}
    assert verify(ROBOT, motion, {"obstacles": [lamp]}).verified
    assert verify(ROBOT, motion, {"obstacles": [lamp, TABLE]}).verified
    assert verify(ROBOT, motion, {"objective": "time"}).cost == 3.0
    assert kinds(verify(ROBOT, slow(objective="time"), {"duration": 2})) == {"duration"}


@pytest.mark.parametrize("whole", [Goal, dict])
def test_a_whole_goal_replaces_the_motions_own_and_the_report_says_what_is_lost(whole):
    report = verify(ROBOT, slow(obstacles=[TABLE], tool={"speed": 0.1}), whole(start=UR5E_START, target=TARGET))
    assert report.verified and any(line.startswith("obstacles:") for line in report.not_checked)


def test_retime_keeps_the_conditions_that_its_keys_do_not_name():
    motion = slow(obstacles=[TABLE], payload={"mass": 2}, limits={"acceleration": 1.0})
    slower = retime(ROBOT, motion, {"limits": {"scale": {"velocity": 0.5}}})
    assert "obstacles" in slower.report.checked
    assert slower.goal.payload.mass == 2
    assert np.abs(slower.accelerations).max() <= 1.0001
    assert slower.limits.velocity == pytest.approx(ROBOT.limits.velocity / 2)


LAMP = {"name": "lamp", "sphere": 0.1, "position": [2, 2, 2]}
WHOLE = {"start": UR5E_START, "target": TARGET}


@pytest.mark.parametrize(
    ("own", "keys", "name"),
    [
        ({"obstacles": [TABLE]}, {"obstacles": [LAMP]}, "obstacles (table)"),
        ({"obstacles": [LAMP], "clearance": 0.1}, WHOLE | {"obstacles": [LAMP]}, "clearance"),
        ({"payload": {"mass": 0.0}}, WHOLE, "payload"),
        ({"limits": {"velocity": 2}}, WHOLE, "limits.velocity"),
        ({"limits": {"velocity": 2}}, {"limits": {"velocity": {"elbow_joint": 1}}}, "limits.velocity"),
        ({"limits": {"scale": {"effort": 0.9}}}, WHOLE, "limits.scale"),
        ({"tool": {"speed": 2}}, WHOLE, "tool.speed"),
    ],
)
def test_every_condition_of_the_motions_own_that_is_lost_is_named(own, keys, name):
    motion = slow(**own)
    for report in (verify(ROBOT, motion, keys), retime(ROBOT, motion, keys).report):
        assert [line.split(":")[0] for line in report.not_checked if "motion's own" in line] == [name]
    assert not [line for line in verify(ROBOT, motion, {"payload": {"mass": 1}}).not_checked if "motion's own" in line]


def test_limits_by_joint_are_merged_joint_by_joint():
    motion = slow(limits={"velocity": {"shoulder_pan_joint": 0.01}})
    assert kinds(verify(ROBOT, motion, {"limits": {"velocity": {"elbow_joint": 1}}})) == {"velocity"}
