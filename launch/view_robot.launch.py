"""A robot in RViz, with sliders where joint_state_publisher_gui is installed. Like the demo, it stays local."""

from ament_index_python.packages import get_packages_with_prefixes
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import GroupAction, OpaqueFunction
from launch_ros.actions import Node

from kinodyn_bringup.launching import Cell, argument, common_arguments

_SLIDERS = "joint_state_publisher_gui"


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *common_arguments("ur5e"),
            argument("sliders", "true", f"Start {_SLIDERS}, if it is installed."),
            argument("network", "false", "Reach other machines."),
            OpaqueFunction(function=_start),
        ]
    )


def _start(context: LaunchContext) -> list[Action]:
    cell = Cell(context)
    actions = [*cell.nodes(["fk_broadcaster"], fk_broadcaster={"show_rest": True}), *cell.viewers(plans=False)]
    if cell.on("sliders") and _SLIDERS in get_packages_with_prefixes():
        actions.append(Node(package=_SLIDERS, executable=_SLIDERS, namespace=cell.given["namespace"] or "/"))
    return [GroupAction([*cell.isolation(), *actions])]
