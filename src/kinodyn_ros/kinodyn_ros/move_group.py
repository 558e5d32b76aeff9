"""Starts the node: `python -m kinodyn_ros.move_group`."""

from kinodyn_ros.nodes.move_group import main

if __name__ == "__main__":
    main()
