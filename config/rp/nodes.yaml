# A turning joint and a sliding one, for study.

/**:
  ros__parameters:
    robot: rp

/**/torque_replay_simulator:
  ros__parameters:
    initial_positions: [0.0, 0.4]  # the slide up, and half way out
