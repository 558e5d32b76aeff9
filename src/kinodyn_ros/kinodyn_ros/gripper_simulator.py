"""Starts the node: `python -m kinodyn_ros.gripper_simulator`."""

from kinodyn_ros.nodes.gripper_simulator import main

if __name__ == "__main__":
    main()
