import ast
import json
import re
import sys
import tomllib
from itertools import chain
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ament_index_python.packages import get_package_share_directory

from kinodyn_bringup.nodes import NODES
from support.cell import CHECKOUT

SOURCE = CHECKOUT / "src"
ROSDEP_KEYS = {"tf2_ros": "tf2_ros_py", "PIL": "python3-pil"} | {
    name: f"python3-{name}" for name in ("matplotlib", "numpy", "rich", "scipy", "typer", "yaml")
}
EXTRAS = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
REQUIREMENTS = [*(CHECKOUT / "tools" / "jazzy-requirements.txt").read_text().splitlines(), *chain(*EXTRAS.values())]
FROM_PIP = {re.match(r"\w*", line)[0] for line in REQUIREMENTS} | {"dask"}  # which comes with distributed


def dependencies(package):
    manifest = ElementTree.parse(SOURCE / package / "package.xml").getroot()
    return {element.text for element in manifest if element.tag in ("depend", "exec_depend")}


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("tf2_msgs/msg/TFMessage", "e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087"),
        (
            "control_msgs/action/FollowJointTrajectory",
            "738ebcb7a2d7cfa42f9f1001cc99ce3a4383d1cfe508015d9be8485e4b1c66f6",
        ),
    ],
)
def test_the_stand_ins_have_jazzys_type_hashes(name, digest):
    package, path = name.split("/", 1)
    description = json.loads(Path(get_package_share_directory(package), f"{path}.json").read_text())
    assert {"type_name": name, "hash_string": f"RIHS01_{digest}"} in description["type_hashes"]


@pytest.mark.parametrize("package", ["kinodyn", "kinodyn_ros", "kinodyn_bringup"])
def test_a_manifest_lists_what_its_package_imports(package):
    files = list((SOURCE / package / package).rglob("*.py"))
    if package == "kinodyn_bringup":
        files += (CHECKOUT / "launch").glob("*.py")
    imported = set()
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_text()))):
        if isinstance(node, ast.Import):
            imported |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported.add(node.module.split(".")[0])
    needed = {ROSDEP_KEYS.get(name, name) for name in imported - sys.stdlib_module_names - FROM_PIP - {package}}
    assert needed - dependencies(package) == set()


def test_every_interface_is_built():
    folder = SOURCE / "kinodyn_msgs"
    listed = re.findall(r"(?:msg|srv|action)/\w+\.\w+", (folder / "CMakeLists.txt").read_text())
    assert sorted(listed) == sorted(str(file.relative_to(folder)) for file in folder.glob("*/*"))


def test_colcon_installs_an_executable_for_every_node():
    assignment = re.search(r"^NODES = (.*)$", (SOURCE / "kinodyn_ros" / "setup.py").read_text(), re.MULTILINE)
    assert ast.literal_eval(assignment[1]) == NODES


def test_the_lock_file_names_pypi_alone():
    hosts = set(re.findall(r"\w+://([^/\"]*)", (CHECKOUT / "uv.lock").read_text()))
    assert hosts == {"pypi.org", "files.pythonhosted.org"}
