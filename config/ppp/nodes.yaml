# Three sliding joints in a plane, for study.

/**:
  ros__parameters:
    robot: ppp

/**/torque_replay_simulator:
  ros__parameters:
    initial_positions: [0.0, 0.0, 0.0]  # the middle of each range
