"""Starts the node: `python -m kinodyn_ros.viewer_link`."""

from kinodyn_ros.nodes.viewer_link import main

if __name__ == "__main__":
    main()
