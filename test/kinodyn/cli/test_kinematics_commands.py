"""`kinodyn fk` and `kinodyn ik`."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

from kinodyn import load_robot
from kinodyn.cli import app

SQUARE = Path(__file__).parents[3] / "examples/square_path.yaml"


def run(line, *more):
    return CliRunner().invoke(app, [*line.split(), *map(str, more)])


@pytest.mark.parametrize(
    "values", ["pi/2 -1.5707963267949", "90 deg -90deg", "[pi/2, -pi/2]", "joint2=-90deg joint1=90deg"]
)
def test_fk_takes_positions_as_people_type_them(values):
    result = run(f"fk --robot two_link {values} --json")
    assert_allclose(json.loads(result.stdout)["position"], [1, 0, 1], atol=1e-12)


def test_fk_prints_any_link_and_warns_of_degrees():
    assert "position      1.000000   0.000000   0.000000  m" in run("fk --robot two_link 0 1 --link link2").stdout
    assert "for degrees write 90deg" in run("fk --robot two_link 90 0").stderr


def test_ik_answers_what_fk_confirms():
    result = run("ik --robot ur5e --position 0.4 -0.2 0.3 --orientation 2 0 0 0 --count 3 --trace --json")
    document = json.loads(result.stdout)
    assert (
        result.exit_code == 0 and len(document["alternatives"]) == 2 and document["trace"]["position_error"][-1] < 1e-6
    )
    for answer in (document, *document["alternatives"]):
        pose = json.loads(run("fk --robot ur5e --json", *answer["positions"]).stdout)
        assert_allclose(pose["matrix"][:3], [[1, 0, 0, 0.4], [0, -1, 0, -0.2], [0, 0, -1, 0.3]], atol=1e-6)


def test_ik_out_of_reach_exits_1_with_the_reason():
    result = run("ik --robot two_link --position 3 0 0")
    assert result.exit_code == 1 and "no answer" in result.stdout
    assert "out of reach: the nearest position is 1 m away" in result.stderr


def test_ik_follows_a_path_file():
    result = run("ik --robot ur5e --steps 20 --seed 0,-1.2,1.5,-1.9,-1.57,0 --path", SQUARE)
    postures = np.loadtxt(result.stdout.splitlines(), delimiter=",", skiprows=1)
    assert len(postures) == 81
    assert_allclose(load_robot("ur5e").fk(postures[30])[:3, 3], [0.6, 0, 0.2], atol=1e-6)
    coarse = run("ik --robot ur5e --path", SQUARE)
    assert coarse.exit_code == 1 and not coarse.stdout and "Sample 1:" in coarse.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fk --robot two_link 0", "expected 2 values"),
        ("fk --robot two_link 0,5 1,5", "decimals with a point"),
        ("fk --robot two_link 0 0 --lnk tip", "--lnk: no such option"),
        ("ik --robot two_link", "give --position"),
        ("ik --robot two_link --position 1 0 0 --orientation 0 0 0 0", "--orientation: all zeros"),
        ("ik --robot two_link --position 1 0 0 --rpy 180 0 0", "looks like degrees"),
        ("ik --robot two_link --position 1 0 nan", "NaN"),
        ("ik --robot two_link --position 1 0 0 --steps 3", "--steps: needs --path"),
        ("ik --robot two_link --path missing.yaml", "missing.yaml: no such file"),
    ],
)
def test_bad_input_exits_2(line, message):
    result = run(line)
    assert result.exit_code == 2 and message in result.stderr
