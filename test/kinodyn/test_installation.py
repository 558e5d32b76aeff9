"""The versions that an install may take, and the hint for a missing extra."""

import shlex
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from kinodyn import errors

CHECKOUT = Path(__file__).parents[2]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
ALLOWED = {each.name: each.specifier for each in map(Requirement, PROJECT["dependencies"])}
KNOWN_TO_FAIL = {
    "matplotlib": ["3.6.3", "3.8.3"],
    "pin": ["3.3.0", "3.9.0"],
    "pyyaml": ["6.0"],
    "threadpoolctl": ["3.4.0"],
    "typer": ["0.12.0", "0.15.2"],
}


def hinted(extra):
    return shlex.split(str(errors.missing_extra(extra, "this needs that")).partition("Install it with: ")[2])


@pytest.mark.parametrize("name", KNOWN_TO_FAIL)
def test_no_version_that_is_known_to_fail_is_allowed(name):
    assert list(ALLOWED[name].filter(KNOWN_TO_FAIL[name])) == []


def test_colcons_install_has_the_same_floors():
    lines = (CHECKOUT / "tools" / "jazzy-requirements.txt").read_text().splitlines()
    listed = {each.name: each.specifier for each in (Requirement(line) for line in lines if not line.startswith("#"))}
    assert "2.0" not in listed.pop("numpy")  # so Ubuntu's Matplotlib 3.6 imports
    assert listed == {name: ALLOWED[name] for name in listed}
    manifest = ElementTree.parse(CHECKOUT / "src" / "kinodyn" / "package.xml")
    assert Version(manifest.find("exec_depend[.='pinocchio']").get("version_gte")) > Version("3.3")


@pytest.mark.parametrize("extra", EXTRAS)
def test_a_hint_installs_the_extras_packages_by_name_for_this_python(extra):
    command = hinted(extra)
    assert command[-len(EXTRAS[extra]) :] == EXTRAS[extra]
    assert sys.executable in command


@pytest.mark.parametrize(
    ("prefix", "has_pip", "start"),
    [
        ("/usr", True, ["python", "-m", "pip", "install", "--user", "--break-system-packages"]),
        ("/venv", True, ["python", "-m", "pip", "install"]),
        ("/venv", False, ["uv", "pip", "install", "--python", "python"]),
    ],
)
def test_a_hint_suits_ubuntus_python_and_virtual_environments(monkeypatch, tmp_path, prefix, has_pip, start):
    (tmp_path / "EXTERNALLY-MANAGED").touch()
    monkeypatch.setattr("sysconfig.get_path", lambda _: str(tmp_path))
    monkeypatch.setattr(errors, "find_spec", lambda _: has_pip or None)
    for name, value in {"executable": "python", "prefix": prefix, "base_prefix": "/usr"}.items():
        monkeypatch.setattr(sys, name, value)
    assert hinted("bags") == [*start, *EXTRAS["bags"]]


def test_no_message_or_page_tells_pip_to_install_kinodyn_by_name():
    files = [*(CHECKOUT / "src").rglob("*.py"), *(CHECKOUT / "docs").glob("*.md"), CHECKOUT / "README.md"]
    assert [file.name for file in files if "pip install 'kinodyn" in file.read_text()] == []
