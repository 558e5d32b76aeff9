# The UR5 from the standard Denavit-Hartenberg table, masses and centres of mass that Universal Robots publishes.
# That table gives the links no inertia of their own; these are rough values for cylinders of their size.
#   kinodyn fk --robot examples/robots/ur5_dh.yaml 0 -90deg 90deg 0 0 0
version: 1
name: ur5
convention: standard
base: {rpy: [0, 0, 180 deg]}  # ROS's base_link faces the other way from the controller's base frame
joints:
  - {name: shoulder_pan_joint, d: 0.089159, alpha: 90 deg,
     lower: -360 deg, upper: 360 deg, velocity: 180 deg, effort: 150,
     mass: 3.7, com: [0, -0.02561, 0.00193], inertia: [0.0103, 0.0067, 0.0103]}
  - {name: shoulder_lift_joint, a: -0.425,
     lower: -360 deg, upper: 360 deg, velocity: 180 deg, effort: 150,
     mass: 8.393, com: [0.2125, 0, 0.11336], inertia: [0.0151, 0.2269, 0.2269]}
  - {name: elbow_joint, a: -0.39225,
     lower: -180 deg, upper: 180 deg, velocity: 180 deg, effort: 150,
     mass: 2.33, com: [0.15, 0, 0.0265], inertia: [0.0041, 0.0494, 0.0494]}
  - {name: wrist_1_joint, d: 0.10915, alpha: 90 deg,
     lower: -360 deg, upper: 360 deg, velocity: 180 deg, effort: 28,
     mass: 1.219, com: [0, -0.0018, 0.01634], inertia: [0.002, 0.001, 0.002]}
  - {name: wrist_2_joint, d: 0.09465, alpha: -90 deg,
     lower: -360 deg, upper: 360 deg, velocity: 180 deg, effort: 28,
     mass: 1.219, com: [0, 0.0018, 0.01634], inertia: [0.002, 0.001, 0.002]}
  - {name: wrist_3_joint, d: 0.0823,
     lower: -360 deg, upper: 360 deg, velocity: 180 deg, effort: 28,
     mass: 0.1879, com: [0, 0, -0.001159], inertia: [0.0001, 0.0001, 0.00013]}
