# The UR5e. Its acceleration and jerk limits come from joint_limits.yaml beside this file.

/**:
  ros__parameters:
    robot: ur5e

# The UR driver takes positions, so it needs no effort_feedforward. Name its controller in your params_file:
# /**/trajectory_optimizer:
#   ros__parameters:
#     controller: scaled_joint_trajectory_controller

/**/torque_replay_simulator:
  ros__parameters:
    initial_positions: [0.0, -1.57, 1.57, -1.57, -1.57, 0.0]  # elbow up, tool down
