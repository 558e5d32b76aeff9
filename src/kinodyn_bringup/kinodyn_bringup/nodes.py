"""The one list of nodes, and where their parameters come from."""

from pathlib import Path

PACKAGE = "kinodyn_ros"
NODES = ("fk_broadcaster", "ik_server", "trajectory_optimizer", "torque_replay_simulator")
"""Each is the name of a node, of its executable and of its module in PACKAGE."""
SIMULATORS = ("torque_replay_simulator", "gripper_simulator")
BESIDE_MOVEIT = {"fk_broadcaster": {"compute_fk": "~/compute_fk"}}
"""Remappings, by node, of the names that move_group has for something else."""


def parameter_files(share: Path, robot: str) -> list[Path]:
    """The files in `share`/config for `robot`, which is a bundled robot's name or a path. Later ones win."""
    folders = [share / "config", *(folder for folder in (share / "config").iterdir() if folder.name == robot)]
    return [file for folder in folders if (file := folder / "nodes.yaml").is_file()]
