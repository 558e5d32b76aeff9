/**:
  ros__parameters:
    robot: ur5e

/**/torque_replay_simulator:
  ros__parameters:
    initial_positions: [0.0, -1.57, 1.57, -1.57, -1.57, 0.0]  # elbow up, tool down
