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
        # Of moveit_msgs 2.6.0 and control_msgs 5.8.0. A hash covers every message that its type holds.
        ("moveit_msgs/action/MoveGroup", "8c41d70908a2d26b564ddac31e9710f697a753bbd2a4d229542f76271daefc0b"),
        ("moveit_msgs/action/ExecuteTrajectory", "e1ed3386f275fc8cea91cc78701074f892e78e583be2f8063eea5616dd1065fc"),
        ("moveit_msgs/srv/GetPositionFK", "2f16ec361a135d84b85a29385abeb9eeb025e39c09038bd6b2826645edc7edad"),
        ("moveit_msgs/srv/GetCartesianPath", "b19f501df5d378141d918199894c3ad24533e76021a880b15dc5d62fec8d7b1a"),
        ("moveit_msgs/srv/GetPlanningScene", "7ed7e96238b902174d985b0eb739ea08c95377e8e46a6a9014c22497faf79cd2"),
        ("moveit_msgs/srv/GetPositionIK", "054ed6f6f71a09b01b5246c5d80beb4dacc6f444f58df039849c76292933e9e3"),
        ("moveit_msgs/srv/QueryPlannerInterfaces", "c7550fca36d2ac8b3463b25c723baaf7ecd313d659d23d519c021b519e07b431"),
        ("moveit_msgs/srv/ApplyPlanningScene", "8e6134783db0987c0acedbfd2f16f608a8f7a54e83a7bbb372e851af419f4d72"),
        ("moveit_msgs/srv/GetMotionPlan", "0e118e1d8d53d5fea8eea309fc06a58239fa0e617864127e7de8399ab7335b27"),
        ("moveit_msgs/srv/GetStateValidity", "e9fcd24ae0fd8c2f16d4afe397efaf03427d1f899fe91ecf6cb7f7f1c6ca8720"),
        ("control_msgs/action/GripperCommand", "e17c0e644eccf14bea84a0a93e0977182872c2eb7873ca6694900059b46dbc84"),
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
