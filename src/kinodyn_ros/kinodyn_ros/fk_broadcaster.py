"""Starts the node: `python -m kinodyn_ros.fk_broadcaster`."""

from kinodyn_ros.nodes.fk_broadcaster import main

if __name__ == "__main__":
    main()
