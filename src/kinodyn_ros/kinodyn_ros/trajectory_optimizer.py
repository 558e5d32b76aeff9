"""Starts the node: `python -m kinodyn_ros.trajectory_optimizer`."""

from kinodyn_ros.nodes.trajectory_optimizer import main

if __name__ == "__main__":
    main()
