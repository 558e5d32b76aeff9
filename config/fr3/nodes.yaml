/**:
  ros__parameters:
    robot: fr3

/**/torque_replay_simulator:
  ros__parameters:
    initial_positions: [0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785]  # elbow up, flange down
