"""The examples and the pages on dynamics run as they are written."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from kinodyn.cli import app

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("model_terms", r"(?s)5 base parameters.*N gives c: True.*skew: False"),
        ("disturbance", r"motors -3.9270 J, disturbances \+3.9270 J, friction \+0.0000 J; energy \+0.0000 J"),
        ("weigh_payload", r"Payload: (1\.9[6-9]|2\.0[0-3])"),
    ],
)
def test_an_example(name, printed, capsys):
    runpy.run_path(str(ROOT / "examples" / "dynamics" / f"{name}.py"))
    assert re.search(printed, capsys.readouterr().out)


@pytest.mark.parametrize("page", ["dynamics", "identification"])
def test_a_page(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    blocks, names = re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", (ROOT / "docs" / f"{page}.md").read_text()), {}
    assert blocks
    for language, text in blocks:
        if language == "python":
            exec(text, names)
        for line in text.splitlines() if language == "sh" else ():
            result = CliRunner().invoke(app, shlex.split(line, comments=True)[1:], catch_exceptions=False)
            assert result.exit_code == ("# fails" in line), result.output
