"""The commands and examples of docs/obstacles.md, as they are written."""

import re
import shlex
from pathlib import Path

import yaml
from typer.testing import CliRunner

from kinodyn import Goal
from kinodyn.cli import app
from support.planning import planner_of

CHECKOUT = Path(__file__).parents[3]


def blocks(language):
    found = re.findall(rf"```{language}\n(.*?)```", (CHECKOUT / "docs/obstacles.md").read_text("utf-8"), re.DOTALL)
    assert found
    return found


def test_the_commands_and_the_python_run(monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    for line in "".join(blocks("sh")).splitlines():
        result = CliRunner().invoke(app, shlex.split(line)[1:])
        assert result.exit_code == 0, f"{line}\n{result.output}"
    exec("".join(blocks("python")), {})


def test_the_goal_goes_round_its_post():
    motion = planner_of("ur5e").plan(Goal.from_dict(yaml.safe_load(blocks("yaml")[0])))
    assert motion.report.clearance.second == "post" and "measuring" in motion.report.timings
