"""The examples on dynamics run as they are written."""

import re
import runpy
from pathlib import Path

import pytest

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
