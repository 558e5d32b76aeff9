"""Starts the node: `python -m kinodyn_ros.ik_server`."""

from kinodyn_ros.nodes.ik_server import main

if __name__ == "__main__":
    main()
