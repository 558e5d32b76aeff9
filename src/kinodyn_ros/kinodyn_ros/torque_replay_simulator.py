"""Starts the node: `python -m kinodyn_ros.torque_replay_simulator`."""

from kinodyn_ros.nodes.torque_replay_simulator import main

if __name__ == "__main__":
    main()
