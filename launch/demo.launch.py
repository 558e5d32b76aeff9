"""kinodyn's four nodes around a simulated arm, and RViz. Nothing leaves this machine unless network:=true."""

import contextlib
import os
from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, SetEnvironmentVariable, UnsetEnvironmentVariable
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

import kinodyn
from kinodyn_bringup.isolation import LOCAL_ONLY, WAYS_OUT
from kinodyn_bringup.nodes import NODES, PACKAGE, parameter_files


def generate_launch_description() -> LaunchDescription:
    switch = ["true", "false"]
    return LaunchDescription(
        [
            DeclareLaunchArgument("robot", default_value="ur5e", description="A bundled robot, or a URDF's path."),
            DeclareLaunchArgument("tip", default_value="", description="The chain's last link; empty: the usual one."),
            DeclareLaunchArgument("namespace", default_value="", description="Of the nodes."),
            DeclareLaunchArgument("params_file", default_value="", description="Parameters that win over config/."),
            DeclareLaunchArgument("rviz", default_value="true", choices=switch, description="Start RViz."),
            DeclareLaunchArgument(
                "network", default_value="false", choices=switch, description="Reach other machines."
            ),
            OpaqueFunction(function=_nodes),
        ]
    )


def _nodes(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    share = Path(get_package_share_directory("kinodyn_bringup"))
    parameters: list[object] = [*parameter_files(share, given["robot"])]
    parameters.append({name: ParameterValue(given[name], value_type=str) for name in ("robot", "tip") if given[name]})
    if given["params_file"]:
        # launch_ros would only warn of a missing file, and go on with the defaults.
        parameters.append(Path(given["params_file"]).expanduser().resolve(strict=True))

    actions: list[Action] = []
    if given["network"] == "false":
        actions += [SetEnvironmentVariable(name, value) for name, value in LOCAL_ONLY.items()]
        actions += [UnsetEnvironmentVariable(name) for name in WAYS_OUT if name in os.environ]
    common = {"namespace": given["namespace"], "output": "screen"}
    actions += [Node(package=PACKAGE, executable=name, parameters=parameters, **common) for name in NODES]
    if given["rviz"] == "true":
        arguments = ["-d", str(share / "rviz" / "demo.rviz")]
        # A description that needs further parameters is left to the nodes, and its frame to the user.
        with contextlib.suppress(kinodyn.InputError):
            arguments += ["-f", kinodyn.load_robot(given["robot"], tip=given["tip"] or None).root]
        actions.append(Node(package="rviz2", executable="rviz2", arguments=arguments, **common))
    return actions
