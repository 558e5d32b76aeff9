"""Cycles and the cell's keys in the commands and in `replay`."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import kinodyn
from kinodyn import Cycle, Payload, PlannedCycle
from kinodyn.cli import app
from support.cell_oracle import Oracle
from support.cycles import CELL, PART, cycle_keys, short_cycle
from support.planning import planner_of

EXAMPLES = Path(__file__).parents[3] / "examples/cycles"
SWING = """
start: [-1.5, 0]
objects: {ball: {mass: 0.2, shape: {sphere: 0.02}, position: [0, 0, -9]}}
steps: [{move: {target: {joints: [-1.2, 0.3]}}}, {wait: 0.1}, {move: {target: {joints: [-1.5, 0]}}}]
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, compiled):
    monkeypatch.chdir(tmp_path)
    short_cycle().save("cycle.json")


def run(line, robot="ur5e"):
    return CliRunner().invoke(app, [*line.split(), *["--robot", robot] * bool(robot)], catch_exceptions=False)


def test_plan_names_each_move_and_saves_the_cycle():
    Path("swing.yaml").write_text(SWING)
    result = run("plan swing.yaml -o swing.json --json", "two_link")
    assert result.exit_code == 0 and "move 1 of 2 (step 0)\nplanning move 2 of 2 (step 2)" in result.stderr
    assert json.loads(result.stdout) == json.loads(Path("swing.json").read_text())
    assert PlannedCycle.load("swing.json").report.verified
    result = run("plan swing.yaml -o swing.csv", "two_link")
    assert result.exit_code == 2 and "kinodyn export" in result.stderr and "planning" not in result.stderr
    Path("swing.yaml").write_text(SWING.replace("{wait: 0.1}", "{release: ball}"))
    result = run("plan swing.yaml", "two_link")
    assert result.exit_code == 2 and "swing.yaml: steps[1].release.object" in result.stderr


def test_verify_takes_flags_and_another_cycle():
    Path("sorted.json").write_text(json.dumps(short_cycle().to_dict(), sort_keys=True))
    assert "Cycle time" in run("verify sorted.json").stdout

    def failed(flags):
        result = run(f"verify cycle.json --json {flags}")
        faults = json.loads(result.stdout)["faults"]
        assert result.exit_code == bool(faults)
        return {(fault["message"].partition(":")[0], fault["kind"]) for fault in faults}

    assert not failed("--payload 0.01")
    assert ("steps[0].move", "effort") in failed("--payload 30")
    # The second move has a limit of its own, and the flag wins over that too.
    assert failed("--max velocity=0.5") == {("steps[0].move", "velocity"), ("steps[2].move", "velocity")}
    heavy = cycle_keys()
    heavy["objects"][PART]["mass"] = 30
    Cycle.from_dict(heavy).save("heavy.yaml")
    assert {step for step, _ in failed("--goal heavy.yaml")} == {"steps[1].grip", "steps[2].move", "steps[3].release"}
    Path("goal.yaml").write_text("start: home\ntarget: up")
    assert "this is a goal, not a cycle" in run("verify cycle.json --goal goal.yaml").stderr


def test_export_finds_a_bundled_robot_and_its_table_is_read_back():
    result = run("export cycle.json --rate 125 --json", robot="")
    told = json.loads(result.stdout)
    assert told["table"] == "cycle_125hz.csv" and [event["object"] for event in told["events"]] == [PART, PART]
    result = run("verify cycle_125hz.csv")
    assert (
        result.exit_code == 1 and "these rows are at a fixed rate" in result.stdout and "warning" not in result.stderr
    )
    result = run("retime cycle_125hz.csv")
    assert result.exit_code == 0 and "grips, waits and objects are left out" in result.stderr
    result = run("export cycle.json --rate 125 --gravity 0,0,-3", robot="")
    assert result.exit_code == 2 and "--robot: is required" in result.stderr


def test_a_replay_carries_the_tool_and_each_object_under_the_cells_gravity():
    robot, cycle = planner_of("ur5e").robot, short_cycle()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = kinodyn.replay(robot, cycle)
        assert kinodyn.replay(robot, cycle.motions[1], "windowed").passed
    assert result.passed and result.times[-1] == pytest.approx(cycle.duration) and (np.diff(result.times) > 0).all()
    load = {"mass": 3, "com": [0, 0, 0.04], "inertia": [0.4 * 3 * 0.03**2] * 3}
    holding = Oracle(robot, CELL | {"payload": load}, cycle.motions[1], 2).torques[0]
    empty = Oracle(robot, CELL, cycle.motions[1], 2).torques[-1]
    assert_allclose(result.torque[result.times.searchsorted(cycle.steps[1].start + 0.05)], holding, atol=1e-5)
    assert_allclose(result.torque[-1], empty, atol=1e-5)
    assert_allclose(result.energy - result.energy[0], result.works.sum(axis=1), atol=1e-5)

    heavier = kinodyn.replay(robot, cycle, true_payload=Payload(0.5))
    assert not heavier.passed and "in steps[" in heavier.causes[0]


@pytest.mark.parametrize(("name", "steps"), [("ur5e_palletising", 4), ("fr3_machine_tending", 4)])
def test_the_examples_plan_as_far_as_their_first_release(name, steps):
    keys = yaml.safe_load((EXAMPLES / f"{name}.yaml").read_text())
    whole = Cycle.load(EXAMPLES / f"{name}.yaml")
    assert [step.kind for step in whole.steps].count("grip") == len(whole.objects) >= (24 if "ur5e" in name else 2)
    planner = planner_of(name.partition("_")[0])
    planned = planner.plan_cycle(Cycle.from_dict(keys | {"steps": keys["steps"][:steps]}))
    assert planned.report.verified and not planned.steps[-1].after.held
    fingers = kinodyn.export(planner.robot, planned, rate=20).other_joints
    if "fr3" in name:
        positions = fingers["fr3_finger_joint1"]
        assert positions[np.r_[True, np.diff(positions) != 0]].tolist() == [0.04, 0.025, 0.04]
