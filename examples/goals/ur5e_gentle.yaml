# A first run on a real arm: a quarter of the speed, and torque to spare.
#   kinodyn plan examples/goals/ur5e_gentle.yaml --robot ur5e
start: [0, -90 deg, 90 deg, -90 deg, -90 deg, 0]
target: {joints: [45 deg, -70 deg, 70 deg, -90 deg, -90 deg, 0]}
limits:
  position: {shoulder_pan_joint: [-10 deg, 60 deg]}
  acceleration: 2.0
  scale: {velocity: 0.25, effort: 0.8}
