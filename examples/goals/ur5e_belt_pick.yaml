# Come down on a part that a belt carries at 0.3 m/s, and stay on it for 0.4 s while the gripper closes.
#   kinodyn plan examples/goals/ur5e_belt_pick.yaml --robot ur5e --plot belt.gif
start: home
obstacles:
  - {name: belt, box: [0.3, 2.4, 0.1], position: [0.5, 0, 0]}
via:
  - {pose: &part {position: [0.5, -0.6, 0.16], orientation: [1, 0, 0, 0], free: rz}, moving: &belt [0, 0.3, 0]}
  - {pose: {<<: *part, position: [0.5, -0.6, 0.1]}, moving: *belt, line: true, track: 0.4}
  - {pose: *part, moving: *belt, line: true}   # straight up, as the belt sees it
target: home
