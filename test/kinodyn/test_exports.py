import ast
import subprocess
import sys
from pathlib import Path

import pytest

import kinodyn


@pytest.mark.parametrize("name", kinodyn.__all__)
def test_a_public_name_resolves_and_type_checkers_see_it(name):
    assert getattr(kinodyn, name).__name__.removeprefix("kinodyn.") == name
    imports = [node for node in ast.walk(ast.parse(Path(kinodyn.__file__).read_text())) if type(node) is ast.ImportFrom]
    assert name in {alias.name for node in imports for alias in node.names}


def test_every_lazy_name_is_public_and_others_do_not_exist():
    assert set(kinodyn._PACKAGES) <= set(kinodyn.__all__) <= set(dir(kinodyn))
    assert not hasattr(kinodyn, "plan_it")


def test_the_package_and_the_command_line_import_nothing_heavy():
    code = "import sys, kinodyn.cli; print({'numpy', 'casadi', 'pinocchio', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
