"""Tables and printed messages from elsewhere: how they are read, and on which curve they are checked."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from scipy.interpolate import CubicHermiteSpline, CubicSpline

from kinodyn import InputError, KinodynWarning, Motion, load_robot, verify
from kinodyn.motion.trajectory import read_trajectory
from support.motions import kinds, one_joint

ECHO = Path(__file__).parent / "samples" / "joint_trajectory.yaml"


@pytest.fixture(scope="module")
def robot():
    return load_robot("two_link")


@pytest.fixture
def saved(tmp_path):
    def save(content, suffix=".yaml"):
        path = tmp_path / f"trajectory{suffix}"
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
        return path

    return save


def message(times, **columns):
    points = [
        {"time_from_start": float(time)} | {name: [float(values[k])] for name, values in columns.items()}
        for k, time in enumerate(times)
    ]
    return {"joint_names": ["j"], "points": points}


def test_a_printed_message_is_a_motion_and_takes_any_payload(robot):
    motion = Motion.load(ECHO).in_order(robot.joint_names)
    assert (motion.duration, motion.positions.tolist()) == (1.25, [[-1.5, 0], [-1, 0.5]])
    report = verify(robot, ECHO, {"payload": {"mass": 0.1}})
    assert report.verified and not {"start", "target"} & set(report.checked)
    assert kinds(verify(robot, ECHO, {"payload": {"mass": 8}})) == {"effort"}
    assert kinds(verify(robot, ECHO, {"start": [0, 0]})) == {"start"}


def test_a_message_is_found_inside_moveits(robot, saved):
    inner = next(yaml.safe_load_all(ECHO.read_text()))
    display = {"model_id": "arm", "trajectory": [{"joint_trajectory": inner, "multi_dof_joint_trajectory": {}}]}
    assert verify(robot, saved(display)).usage == verify(robot, ECHO).usage


def test_without_accelerations_the_curve_is_cubic(saved):
    times, q, v = [0, 0.5, 1.5], [0, 0.4, 1], [0, 1.2, 0]
    path, cubic = saved(message(times, positions=q, velocities=v)), CubicHermiteSpline(times, q, v)
    report, dense = verify(one_joint(), path), np.linspace(0, 1.5, 30_001)
    assert report.verified and "cubics" in report.summary()
    assert report.usage["velocity"]["j"].value == pytest.approx(cubic(dense, 1).max())
    assert abs(report.usage["effort"]["j"].value) == pytest.approx(np.abs(cubic(dense, 2)).max())
    for kind in ("jerk", "effort_rate"):
        (fault,) = verify(one_joint(), path, {"limits": {kind: 1e6}}).faults
        assert (fault.kind, fault.time) == (kind, 0.5)
        assert f"steps by {cubic(0.5, 2) - cubic(0.5 - 1e-12, 2):.4g} rad/s²" in fault.message


def test_cubics_that_join_smoothly_keep_a_jerk_limit(saved):
    spline = CubicSpline([0, 0.5, 1.5], [0, 0.4, 1], bc_type="clamped")
    path = saved(message(spline.x, positions=spline(spline.x), velocities=spline(spline.x, 1)))
    assert verify(one_joint(), path, {"limits": {"jerk": 100}}).verified


def test_without_velocities_no_motor_can_follow(saved):
    report = verify(one_joint(effort=10), saved(message([2, 3], positions=[0, 0.5])))
    assert kinds(report) == {"acceleration"} and "steps by 0.5 rad/s at 0.0000 s" in report.faults[0].message
    assert report.usage["velocity"]["j"].value == pytest.approx(0.5) and "effort" not in report.usage
    assert "would ask 3 N·m of j, 30% of its limit" in report.summary()
    assert any(entry.startswith("lead-in: the first point is at 2 s") for entry in report.not_checked)


def test_a_grippers_joints_are_left_out_aloud(saved):
    robot = load_robot("ur5e", tip="wrist_2_link")
    names = [*robot.joint_names, "wrist_3_joint"]
    with pytest.warns(KinodynWarning, match="wrist_3_joint left out"):
        found = read_trajectory(saved(",".join(f"position:{n}" for n in names) + "\n0,1,2,3,4,5" * 2, ".csv"), robot)
    assert found.positions[0].tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    "table",
    [
        "time,joint1,joint2\n0,-1.5,0\n2,-1,0.5",
        "My path\n\nJOINT2;T;Joint1\n0;0;-1,5\n;;\n0,5;2;-1",
        "Time From Start,Joint1,Joint2\n0,-1.5,0\n# a remark\n2,-1,0.5",
        "# t,q0,q1\n0,-1.5,0\n2,-1,0.5",
        "time [ms]\tq1\tq2\n0\t-1.5\t0\n2000\t-1\t0.5",
        f"time,joint1/position,joint2 (deg)\n0,-1.5,0\n2,-1,{np.degrees(0.5)}",
        f"time_from_start,Position:joint1,position:joint2 [deg]\n0,-1.5,0\n2,-1,{np.degrees(0.5)}",
    ],
)
def test_tables_as_people_write_them(robot, saved, table):
    motion, _ = read_trajectory(saved(table, ".csv"), robot).as_followed(robot)
    assert motion.times.tolist() == [0, 2] and motion.positions == pytest.approx(np.array([[-1.5, 0], [-1, 0.5]]))


def test_a_column_that_is_not_read_is_named(robot, saved):
    with pytest.warns(KinodynWarning, match="velocty"):
        read_trajectory(saved("joint1,joint2,velocty:joint1\n0,0,0\n1,1,1", ".csv"), robot)


def test_a_table_in_degrees_gets_that_hint(robot, saved):
    assert "look like degrees" in verify(robot, saved("t,q1,q2\n0,-90,0\n900,-45,30", ".csv")).summary()


@pytest.mark.parametrize(
    ("content", "suffix", "words"),
    [
        ("0,1\n1,2", ".csv", "such as joint1,joint2"),
        ("joint1,joint2\n0,1\n1,2", ".csv", "no times"),
        ("t,joint1,joint2\n0,1,2", ".csv", "two or more rows"),
        ("t,q1,q2,q3\n0,1,2,3\n1,1,2,3", ".csv", "expected 2 joints"),
        ("t,joint1,joint2,joint1\n0,1,2,3\n1,1,2,3", ".csv", "two columns"),
        ("t,joint1,joint2,velocity:joint1\n0,1,2,3\n1,1,2,3", ".csv", "velocity:joint2: this column is missing"),
        ("t,joint1,joint2 [turns]\n0,1,2\n1,1,2", ".csv", "unknown unit"),
        ("t,joint1,joint2\n0,1,2\n1,1,x", ".csv", "line 3, joint2"),
        ("joint1,joint2\n0,1\n#VALUE!,1\n1,2", ".csv", "line 3, joint1"),
        ("joint1,joint2\n0,1\n#N/A,1\n1,2", ".csv", "line 3, joint1"),
        ("t,joint1,joint2\n0,1,2\n2,1,2\n1,1,2", ".csv", "point 2"),
        (ECHO.read_text().replace("---", "- '...'"), ".yaml", "--full-length"),
        (ECHO.read_text() * 2, ".yaml", "2 documents"),
        (ECHO.read_text().replace("nanosec: 25", "nsec: 25"), ".yaml", "did you mean 'nsecs'"),
        (ECHO.read_text().replace("  - 0.5\n", ""), ".yaml", "points[1].positions: expected 2 values"),
        ("start: [0, 0]", ".yaml", "this is a goal, not a motion"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_file_is_named_with_the_cause(robot, saved, content, suffix, words):
    with pytest.raises(InputError) as caught:
        verify(robot, saved(content, suffix))
    assert words in str(caught.value) and caught.value.file.endswith(suffix)
