"""What would work, as the command line prints it."""

import json

import pytest
from typer.testing import CliRunner

from kinodyn.cli import app

POSE = "pose: {position: [0.5, %g, 0.25], orientation: [1, 0, 0, 0]}"


@pytest.mark.usefixtures("compiled")
@pytest.mark.parametrize(
    ("keys", "field"),
    [
        (f"via: [{{{POSE % 0}}}]\ntarget: {{{POSE % 0.1}, line: true, feed: 1.5}}", "fastest_feed"),
        (f"target: {{{POSE % 0.5}, moving: [0, 0.5, 0]}}", "latest_meeting"),
    ],
    ids=["feed", "belt"],
)
def test_the_figure_is_in_the_sentence_and_in_the_json(tmp_path, keys, field):
    (tmp_path / "goal.yaml").write_text(f"start: home\n{keys}")
    result = CliRunner().invoke(app, ["plan", str(tmp_path / "goal.yaml"), "--robot", "ur5e", "--json"])
    error = json.loads(result.stdout)["error"]
    assert (result.exit_code, error["code"]) == (1, "too_fast")
    assert 0 < error[field] < 1.5
    assert f" {error[field]:g} " in result.stderr
