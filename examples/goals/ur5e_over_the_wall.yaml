# The quickest way to carry a 5 kg box from one side of a wall to the other.
#   kinodyn plan examples/goals/ur5e_over_the_wall.yaml --robot ur5e --plot docs/motion.gif
start: [-60 deg, -60 deg, 85 deg, -115 deg, -90 deg, 30 deg]
target: {pose: {position: [0.45, 0.5, 0.16], orientation: [1, 0, 0, 0]}}
payload:
  mass: 5.0
  com: [0, 0, 0.065]
  shape: {box: [0.14, 0.14, 0.12], position: [0, 0, 0.065]}
obstacles:
  - {name: table, box: [1.0, 1.3, 0.04], position: [0.35, 0, -0.025]}
  - {name: wall, box: [0.5, 0.04, 0.36], position: [0.58, 0, 0.175]}
clearance: 0.02
