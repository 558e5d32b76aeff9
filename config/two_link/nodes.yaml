# A planar arm for study. It has no acceleration limit, so torque alone bounds its motions.

/**:
  ros__parameters:
    robot: two_link

/**/torque_replay_simulator:
  ros__parameters:
    initial_positions: [0.0, 0.0]  # stretched out
