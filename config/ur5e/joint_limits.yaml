# MoveIt's format, in rad/s^2 and rad/s^3. Position, velocity and torque limits are in urdf/ur5e.urdf.
# Universal Robots publishes no acceleration or jerk limit. These are kinodyn's own cautious choice, not the vendor's:
# full speed is reached in about 0.3 s, and full acceleration in 0.05 s.
joint_limits:
  shoulder_pan_joint:
    has_acceleration_limits: true
    max_acceleration: 10.0
    has_jerk_limits: true
    max_jerk: 200.0
  shoulder_lift_joint:
    has_acceleration_limits: true
    max_acceleration: 10.0
    has_jerk_limits: true
    max_jerk: 200.0
  elbow_joint:
    has_acceleration_limits: true
    max_acceleration: 10.0
    has_jerk_limits: true
    max_jerk: 200.0
  wrist_1_joint:
    has_acceleration_limits: true
    max_acceleration: 10.0
    has_jerk_limits: true
    max_jerk: 200.0
  wrist_2_joint:
    has_acceleration_limits: true
    max_acceleration: 10.0
    has_jerk_limits: true
    max_jerk: 200.0
  wrist_3_joint:
    has_acceleration_limits: true
    max_acceleration: 10.0
    has_jerk_limits: true
    max_jerk: 200.0
