"""Sweeps of a cycle's base and masses, and their table and picture."""

import csv
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from kinodyn import InputError, PlannedCycle, load_robot, verify
from kinodyn.batch import Result, plot_sweep
from kinodyn.batch.jobs import jobs_of
from kinodyn.cli import app
from kinodyn.files import to_yaml

BALL = {"mass": 0.1, "shape": {"sphere": 0.02}}
START = [-1.5, 0.0]


def cycle():
    at_tip = load_robot("two_link").fk(START)[:3, 3].tolist()
    objects = {"ball.1": BALL | {"position": at_tip}, "other": BALL | {"position": [5, 0, 0]}}
    return {
        "start": START,
        "objects": objects,
        "steps": [{"grip": "ball.1"}, {"move": {"target": {"joints": [-1, 0]}}}],
    }


def test_a_sweep_sets_one_coordinate_and_the_objects_that_match():
    sweep = {"base.position.y": ["0.5"], "objects.ball*.mass": [2], "objects.other.position.z": [1], "payload": [3]}
    (job,) = jobs_of(cycle() | {"base": {"position": [1, 2, 3]}}, Path(), sweep | {"limits.scale.effort": [0.5]})
    assert [float(value) for value in job.goal.keys["base"]["position"]] == [1, 0.5, 3]
    assert [each.mass for each in job.goal.objects.values()] == [2, 0.1]
    assert job.goal.objects["other"].position == (5, 0, 1) and job.goal.keys["payload"]["mass"] == 3
    assert job.swept["base.position.y"] == 0.5 and job.goal.keys["limits"] == {"scale": {"effort": 0.5}}


@pytest.mark.parametrize(
    ("key", "words"),
    [("objects.mass", "objects.box.mass"), ("objects.cube.mass", "no object is called"), ("objects.*.mas", "'mass'")],
)
def test_a_bad_sweep(key, words):
    with pytest.raises(InputError, match=words):
        jobs_of(cycle(), Path(), {key: [1]})


def test_the_command_gives_a_table_and_a_picture_of_cycle_time(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cycle.yaml").write_text(to_yaml(cycle()))
    line = "batch cycle.yaml --robot two_link --workers 1 -o out --sweep objects.ball.1.mass=0.1,0.6,90"
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == 1 and "cycle time [s]" in result.stdout and Path("out/cycle_time.png").is_file()
    light, heavy, refused = csv.DictReader(Path("out/summary.csv").read_text("utf-8-sig").splitlines())
    assert float(light["duration"]) < float(heavy["duration"]) and heavy["sweep.objects.ball.1.mass"] == "0.6"
    assert refused["status"] == "refused" and refused["reason"].startswith("steps[0].grip")
    planned = PlannedCycle.load(Path("out", heavy["file"]))
    assert planned.motions[0].goal.payload.mass == 0.6 and verify(load_robot("two_link"), planned).verified
    assert "3 of these from an earlier run" in CliRunner().invoke(app, line.split()).stdout


def test_two_coordinates_make_a_map_and_other_keys_make_curves():
    def results(first, second):
        return [
            Result(
                f"$c_$,{first}={x},{second}={y}",
                "planned" if x + y else "refused",
                duration=1 + x + 10 * y,
                swept={first: x, second: y},
            )
            for x in (2.0, 0.0, 1.0)
            for y in (0.0, 1.0)
        ]

    figure = plot_sweep(results("base.position.x", "base.position.y"))
    np.testing.assert_equal(figure.axes[0].images[0].get_array().filled(np.nan), [[np.nan, 2, 3], [11, 12, 13]])
    figure = plot_sweep(results("payload", "duration"))
    figure.draw_without_rendering()
    np.testing.assert_equal([line.get_ydata() for line in figure.axes[0].lines[:2]], [[np.nan, 2, 3], [11, 12, 13]])
