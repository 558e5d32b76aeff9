"""The commands and examples of two pages, as they are written."""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from kinodyn.cli import app

CHECKOUT = Path(__file__).parents[3]


@pytest.mark.parametrize("page", ["kinematics.md", "viewer.md"])
def test_a_page_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (CHECKOUT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    for language, block in blocks:
        if language == "python":
            exec(block, names)
        else:
            for line in block.splitlines():
                result = CliRunner().invoke(app, shlex.split(line)[1:])
                assert result.exit_code == 0, f"{line}\n{result.output}"
