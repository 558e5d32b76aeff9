# MoveIt's format, in rad/s^2, rad/s^3 and N m/s. Position, velocity and torque limits are in urdf/fr3.urdf.
# These are the limits that Franka Robotics publishes for the FR3's control interface.
joint_limits:
  fr3_joint1:
    has_acceleration_limits: true
    max_acceleration: 10.0
    has_jerk_limits: true
    max_jerk: 5000.0
    has_effort_rate_limits: true
    max_effort_rate: 1000.0
  fr3_joint2:
    has_acceleration_limits: true
    max_acceleration: 10.0
    has_jerk_limits: true
    max_jerk: 5000.0
    has_effort_rate_limits: true
    max_effort_rate: 1000.0
  fr3_joint3:
    has_acceleration_limits: true
    max_acceleration: 10.0
    has_jerk_limits: true
    max_jerk: 5000.0
    has_effort_rate_limits: true
    max_effort_rate: 1000.0
  fr3_joint4:
    has_acceleration_limits: true
    max_acceleration: 10.0
    has_jerk_limits: true
    max_jerk: 5000.0
    has_effort_rate_limits: true
    max_effort_rate: 1000.0
  fr3_joint5:
    has_acceleration_limits: true
    max_acceleration: 10.0
    has_jerk_limits: true
    max_jerk: 5000.0
    has_effort_rate_limits: true
    max_effort_rate: 1000.0
  fr3_joint6:
    has_acceleration_limits: true
    max_acceleration: 10.0
    has_jerk_limits: true
    max_jerk: 5000.0
    has_effort_rate_limits: true
    max_effort_rate: 1000.0
  fr3_joint7:
    has_acceleration_limits: true
    max_acceleration: 10.0
    has_jerk_limits: true
    max_jerk: 5000.0
    has_effort_rate_limits: true
    max_effort_rate: 1000.0
