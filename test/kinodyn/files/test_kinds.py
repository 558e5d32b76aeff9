"""A file in the wrong place is named for what it is, and every file that is written reads back."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import kinodyn
from kinodyn import Goal, InputError, Motion, load_robot
from kinodyn.batch.running import _jobs
from kinodyn.cli import app
from kinodyn.collision.scene import load_obstacles
from kinodyn.files import parse_document, to_yaml
from kinodyn.files.joint_table import write_joint_table
from kinodyn.identification import Log
from kinodyn.kinematics.path_file import read_waypoints
from kinodyn.motion.trajectory import read_trajectory

ROOT = Path(__file__).parents[3]
FILES = {
    "a goal": "examples/goals/ur5e_fastest.yaml",
    "a motion": "test/kinodyn/motion/samples/motion_v1.json",
    "a table of a motion's points": "test/kinodyn/motion/samples/motion_v1.csv",
    "a JointTrajectory": "test/kinodyn/motion/samples/joint_trajectory.yaml",
    "a joint limits file": "config/ur5e/joint_limits.yaml",
    "a ROS parameter file": "config/ur5e/nodes.yaml",
    "a dynamics file": "test/kinodyn/model/samples/dynamics_v1.yaml",
    "a batch of goals": "examples/ur5e_batch.yaml",
    "the results of a batch": "test/kinodyn/batch/samples/results_v1.jsonl",
    "a scene": "examples/scenes/shelf.scene",
    "a path of the tip": "examples/square_path.yaml",
    "a Denavit-Hartenberg table": "examples/robots/ur5_dh.yaml",
    "a URDF": "urdf/two_link.urdf",
    "an SRDF": "urdf/ur5e.srdf",
    "a picture": "docs/motion.gif",
}
MOTIONS = ("a motion", "a table of a motion's points", "a JointTrajectory")
READERS = {
    ("a goal",): Goal.load,
    MOTIONS: Motion.load,
    (*MOTIONS, "a log"): lambda path: read_trajectory(path, load_robot("two_link")),
    ("a joint limits file",): lambda path: load_robot("two_link", limits=path),
    ("a dynamics file",): lambda path: load_robot("two_link", dynamics=path),
    ("a URDF", "a Denavit-Hartenberg table"): load_robot,
    ("an SRDF",): lambda path: load_robot("two_link", srdf=path),
    ("a batch of goals", "a goal"): lambda path: _jobs(path, {}),
    ("a scene",): load_obstacles,
    ("a path of the tip",): read_waypoints,
    ("a log", MOTIONS[1]): lambda path: Log.load(path, ["a"]),
}
ODD = ["pan (deg)", "lift [mm]", "a,b", "a;b;c;d", 'say "x"', "=1+1", "'=x", "1e3", "010", "on", "arm/position"]
ODD += ["effort:1", "#1", "time", "no\xa0break", "肩", "x [SI]"]


@pytest.mark.parametrize("taken", READERS, ids=lambda taken: taken[0])
def test_a_file_of_another_kind_is_named(taken, tmp_path):
    write_joint_table(tmp_path / "log.csv", ["a"], np.arange(3.0), {"position": np.eye(3)[:, :1]})
    for kind, file in (FILES | {"a log": tmp_path / "log.csv"}).items():
        if kind not in taken:
            with pytest.raises(InputError) as error:
                READERS[taken](ROOT / file)
            assert error.value.cause.startswith(f"this is {kind}, not {taken[0]}; ")
            assert error.value.file == str(ROOT / file)


def test_a_fault_in_a_file_of_the_right_kind_is_still_told(tmp_path):
    (tmp_path / "goal.yaml").write_text("start: [0]\ntarget: {joints: [1]}\njoint_limits: {}\n")
    with pytest.raises(InputError, match="unknown key"):
        Goal.load(tmp_path / "goal.yaml")


@pytest.mark.parametrize("names", [ODD, *([name] for name in ODD)])
def test_odd_names_read_back(names, tmp_path):
    values = np.arange(2.0 * len(names)).reshape(2, -1)
    for file in (tmp_path / "m.csv", tmp_path / "m.json"):
        Motion.from_samples(names, [0, 1], values, 2 * values, 3 * values).save(file)
        back = Motion.load(file)
        assert list(back.joint_names) == names
        assert_allclose([back.positions, back.accelerations], [values, 3 * values])
    write_joint_table(tmp_path / "log.csv", names, np.arange(2.0), {"position": values, "effort": -values})
    assert_allclose(Log.load(tmp_path / "log.csv", names).efforts, -values)
    goal = Goal(start=dict.fromkeys(names, 1e-5), target={"joints": dict.fromkeys(names, 1.0)})
    for file in (tmp_path / "g.yaml", tmp_path / "g.json"):
        goal.save(file)
        assert Goal.load(file) == goal
    assert parse_document(to_yaml({"links": names})) == {"links": names}


def test_the_table_that_ik_prints_reads_back(tmp_path):
    rows = [{"name": name, "a": 0.5} for name in ("pan (deg)", "a;b")]
    (tmp_path / "arm.yaml").write_text(to_yaml({"convention": "standard", "joints": rows}))
    (tmp_path / "path.csv").write_text("x y z\n0.7 0.1 0\n0.7 0.15 0\n")
    result = CliRunner().invoke(app, ["ik", "--robot", f"{tmp_path}/arm.yaml", "--path", f"{tmp_path}/path.csv"])
    (tmp_path / "joints.csv").write_text(result.stdout)
    robot = kinodyn.load_robot(tmp_path / "arm.yaml")
    points = read_trajectory(tmp_path / "joints.csv", robot)
    assert_allclose(robot.fk(points.positions)[:, :2, 3], [[0.7, 0.1], [0.7, 0.15]], atol=1e-6)
