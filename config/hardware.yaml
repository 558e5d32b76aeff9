# What hardware.launch.py reads after nodes.yaml. docs/controller.md explains each line.

/**/trajectory_optimizer:
  ros__parameters:
    controller: joint_trajectory_controller
    speed_scale: 0.25                 # of the velocity, acceleration and jerk limits; ros2 param set changes it
    require_acceleration_limit: true  # torque alone would let a wrist accelerate at over 1,000 rad/s^2
    require_scene: true               # a fast motion leaves the straight line, and must know of the table
