# The Franka FR3 without a hand. Its acceleration and jerk limits come from joint_limits.yaml beside this file.

/**:
  ros__parameters:
    robot: fr3

# A real FR3 adds gravity and friction itself. With an effort interface, say so in your params_file:
# /**/trajectory_optimizer:
#   ros__parameters:
#     effort_feedforward: without_gravity_and_friction

/**/torque_replay_simulator:
  ros__parameters:
    initial_positions: [0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785]  # elbow up, flange down
