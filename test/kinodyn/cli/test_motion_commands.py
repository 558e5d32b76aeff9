import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import kinodyn
from kinodyn.cli import app
from support.motions import answering, sped_up

GOAL = "start: [-1.5, 0]\ntarget: {joints: [-1, 0.5]}\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("goal.yaml").write_text(GOAL)
    motion = answering(kinodyn.load_robot("two_link"), kinodyn.Goal.load("goal.yaml"), 1)
    motion.save("good.json")
    sped_up(motion, 4).save("fast.csv")


def run(line):
    return CliRunner().invoke(app, [*line.split(), "--robot", "two_link"], catch_exceptions=False)


def test_a_planned_motion_is_saved_and_passes_the_other_commands():
    result = run("plan goal.yaml -o motion.json --json")
    assert result.exit_code == 0
    assert json.loads(result.stdout) == json.loads(Path("motion.json").read_text())
    assert run("verify motion.json").stdout.startswith("Verified.")
    assert run("replay motion.json --mode windowed").exit_code == 0


def test_no_motion_is_status_1_with_the_reason_and_no_file():
    Path("goal.yaml").write_text(GOAL + "payload: {mass: 50}")
    result = run("plan goal.yaml -o motion.json --json")
    assert result.exit_code == 1 and "N·m" in result.stderr
    assert json.loads(result.stdout)["error"]["code"] == "too_heavy"
    assert not Path("motion.json").exists()


@pytest.mark.parametrize(("command", "verdict"), [("verify", "verified"), ("replay", "passed")])
def test_a_check_answers_in_its_status_and_in_json(command, verdict):
    good, bad = run(f"{command} good.json --json"), run(f"{command} fast.csv --json")
    assert (good.exit_code, json.loads(good.stdout)[verdict], good.stderr) == (0, True, "")
    assert (bad.exit_code, json.loads(bad.stdout)[verdict]) == (1, False)
    assert bad.stderr.startswith("error: fast.csv") and "joint1" in bad.stderr


def test_another_goal_replaces_the_motions_own():
    Path("goal.yaml").write_text(GOAL + "limits: {velocity: 0.1}")
    result = run("verify good.json --goal goal.yaml")
    assert result.exit_code == 1 and "limit of 0.1 rad/s" in result.stdout


def test_flags_give_a_payload_and_limits():
    heavy = run("verify good.json --payload 8,0.1,0,0 --json")
    assert {fault["kind"] for fault in json.loads(heavy.stdout)["faults"]} == {"effort"}
    assert "limit of 0.05 rad/s" in run("verify good.json --max velocity=1,0.1 --scale velocity=0.5").stdout


def test_retime_takes_a_table_a_goal_file_without_ends_and_flags():
    Path("path.csv").write_text("joint1,joint2\n-1.5,0\n-1.2,0\n-1.2,1\n")
    Path("load.yaml").write_text("payload: {mass: 0.1, com: [0.1, 0, 0]}\nlimits: {jerk: 50}")
    result = run("retime path.csv --goal load.yaml --payload 0.2 --tolerance 1deg -o motion.json")
    assert result.exit_code == 0 and "from the path" in result.stdout
    goal = kinodyn.Motion.load("motion.json").goal
    assert (goal.payload, goal.limits.jerk) == (kinodyn.Payload(0.2, [0.1, 0, 0]), 50)
    assert run("verify motion.json").exit_code == 0
    refused = run("retime path.csv --payload 8 --json")
    assert (refused.exit_code, json.loads(refused.stdout)["error"]["code"]) == (1, "too_heavy")


def test_plot_saves_beside_the_motion():
    assert run("plot good.json --replay tracking").stdout == "good.png\n"
    assert Path("good.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "extra", "words"),
    [
        ("plan goal.yaml", "durration: 1", "goal.yaml: durration: unknown key 'durration'; did you mean 'duration'?"),
        ("plan goal.yaml", "start_velocity: [0]", "goal.yaml: start_velocity: expected 2 values"),
        ("verify good.json --goal goal.yaml", "start_velocity: [0]", "goal.yaml: start_velocity"),
        ("plan missing.yaml", "", "missing.yaml"),
        ("plan goal.yaml -o motion.txt", "", "motion.txt: a motion is saved as"),
        ("plan goal.yaml --plot plot.doc", "", "plot.doc: a plot is saved as"),
        ("plan good.json -o good.json", "", "would overwrite"),
        ("verify goal.yaml", "", "goal.yaml: this is a goal, not a motion"),
        ("retime fast.csv --max jrek=1", "", "--max jrek: unknown key 'jrek'; did you mean 'jerk'?"),
        ("retime fast.csv --max velocity=9", "", "--max velocity: 9 rad/s is looser"),
        ("retime fast.csv --payload 1,5", "", "--payload: expected KG or KG,X,Y,Z"),
        ("retime fast.csv -o fast.csv", "", "would overwrite"),
        ("batch goal.yaml --sweep duration=1:2", "", "FROM:TO:COUNT"),
        ("plot good.json --tip nowhere", "", "nowhere"),
    ],
)
def test_bad_input_is_status_2_and_one_line(line, extra, words):
    Path("goal.yaml").write_text(GOAL + extra)
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr and result.stderr.count("\n") == 1


def test_the_module_runs_on_an_ascii_terminal_with_warnings_as_plain_lines():
    Path("arm.urdf").write_text(kinodyn.load_robot("two_link").urdf.replace('velocity="4', 'velocity="0'))
    command = [sys.executable, "-m", "kinodyn", "verify", "fast.csv", "--robot", "arm.urdf"]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert result.returncode == 1 and "the effort of joint1" in result.stdout
    assert {line.split(":")[0] for line in result.stderr.splitlines()} == {"warning", "error"}
