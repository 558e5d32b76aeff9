import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import kinodyn
from kinodyn.cli import app
from kinodyn.files.joint_table import write_joint_table
from support.logs import geared, make_log
from support.motions import stops

ROBOT = kinodyn.load_robot("two_link")
HANGING = f"--start={-np.pi / 2},0"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stops(ROBOT, [0, 0.5], [-1.5, 0], [-1.45, 0.1]).save("motion.json")
    Path("torques.csv").write_text("Time;joint1/effort;joint2/effort\n0;1,5;0\n0,3;1,5;0\n")


def run(line):
    return CliRunner().invoke(app, [*line.split(), "--robot", "two_link"], catch_exceptions=False)


def answer(line):
    return json.loads(run(f"{line} --json").stdout)


def test_excite_replay_identify_and_use_the_payload():
    Path("cell.yaml").write_text("start: [-1.5, 0]\nduration: 4\nlimits: {scale: {effort: 0.6}}\n")
    result = run("excite --goal cell.yaml --payload -o excitation.json")
    assert "Verified" in result.stdout and "of 4.0000 s" in result.stdout and "no obstacles" in result.stderr
    run("replay excitation.json --true-payload 0.4,0.05,0,0 -o log.csv")
    assert "Payload: 0.40" in run("identify log.csv --payload -o load.yaml").stdout
    assert kinodyn.load_robot("two_link", dynamics="load.yaml").payload.mass == pytest.approx(0.4, rel=0.01)
    assert answer("replay motion.json --true-payload 0.4,0.05,0,0")["max_error"] > 1e-4
    assert answer("replay motion.json --true-payload 0.4,0.05,0,0 --dynamics load.yaml")["max_error"] < 1e-5


def test_identify_takes_currents_only_with_their_scale():
    log = make_log(geared(ROBOT))
    write_joint_table("log.csv", ROBOT.joint_names, log.times, {"position": log.positions, "effort": log.efforts / 8})
    refused = run("identify log.csv -o dynamics.yaml")
    assert refused.exit_code == 2 and "log.csv" in refused.stderr and "amperes" in refused.stderr
    assert not Path("dynamics.yaml").exists()
    for scale in ("8", "joint1=8,joint2=8 --plot fit.svg"):
        assert answer(f"identify log.csv --effort-scale {scale}")["joints"]["joint1"]["friction"] == pytest.approx(
            3, 0.03
        )
    assert "fitted without the shaded part" in Path("fit.svg").read_text()


def test_pushes_are_read_with_their_windows():
    pushes = "--torque joint2=1@0.1:0.3 --torque 0,0.5@:0.1 --force 0,0,-1@0.4: --moment 0,0,1"
    result = answer(f"replay motion.json --mode computed_torque {pushes} --cancel-disturbances --plot replay.svg")
    q = kinodyn.Motion.load("motion.json").sample([0.1, 0.3, 0.4, 0.5]).positions
    work = q[1, 1] - 0.5 * q[0, 1] - np.diff(ROBOT.fk(q[2:])[:, 2, 3])[0]
    assert result["passed"] and result["audit"]["disturbance_work"] == pytest.approx(work)
    assert "change in energy" in Path("replay.svg").read_text()
    assert run("replay motion.json --torque joint2=5").exit_code == 1


def test_torques_alone_and_a_log_of_them():
    result = answer(f"replay torques.csv {HANGING} -o log.csv --plot replay.png")
    moved = result["joints"]["joint1"]["final_position"] + np.pi / 2
    assert result["audit"]["motor_work"] == pytest.approx(1.5 * moved) and moved > 0.02
    assert answer("replay log.csv")["audit"]["motor_work"] == pytest.approx(1.5 * moved)
    assert "Hit a stop: joint2" in run("replay torques.csv --start 0,3.1 --joint-stops --torque joint2=5").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("replay torques.csv", "need --start"),
        (f"replay torques.csv {HANGING} --mode tracking", "no plan"),
        (f"replay motion.json {HANGING}", "its own start"),
        ("replay motion.json --torque elbow=1", "--torque: unknown joint"),
        ("replay motion.json --torque joint1=1@2", "a window in seconds"),
        ("replay motion.json --force 1,2,3@2:1", "--force: a disturbance starts"),
        ("replay motion.json --true-payload 1,2", "--true-payload: expected a mass"),
        ("replay motion.json -o motion.json", "also an input"),
        ("identify torques.csv", "no column joint1/position"),
        ("identify torques.csv --plot fit.gif", ".png, .svg or .pdf"),
        ("excite", "either --goal or --start"),
    ],
)
def test_bad_input(line, message):
    result = run(line)
    assert result.exit_code == 2 and message in result.stderr
