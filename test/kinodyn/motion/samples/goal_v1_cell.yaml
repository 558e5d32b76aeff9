# A version 1 goal for ur5e, with the keys that goal_v1.yaml lacks. Every later release must read it as it is.
version: 1
start: [0, -90 deg, 90 deg, -90 deg, -90 deg, 0]
via:
  - {joints: [0.3, -1.6, 1.4, -1.4, -pi/2, 0.3], tolerance: 0.05}
  - {pose: {position: [0.3, 0.4, 0.5]}, line: {tolerance: 0.02, angle: 0.1}}
target:
  pose: {position: {x: 0.1, y: 0.5, z: 0.3}, orientation: [1, 0, 0, 0]}
  line: 0.005
tool:
  speed: 0.5
  upright: {angle: 10 deg, axis: [0, 0, -1], direction: [0, 0, 2]}
  retreat: {distance: 0.05, axis: [0, 0, -1], tolerance: 0.002, angle: 0.02}
  approach: {distance: 0.1, direction: [0, 0, -1]}
payload: {mass: 1, shape: {box: [0.04, 0.04, 0.04], position: [0, 0, 0.05]}}
limits:
  effort_rate: 1000
  scale: {acceleration: 0.5, jerk: 0.5, effort: 0.9, effort_rate: 0.8}
obstacles:
  - {name: table, box: [1, 1, 0.05], position: [0.8, 0, -0.03], orientation: [0, 0, 0, 1]}
  - {name: post, cylinder: {radius: 0.05, length: 1}, position: [-0.6, -0.3, 0.5]}
  - {sphere: 0.1, position: [0, -0.8, 0.5]}
clearance: 0.01
self_collision: true
allowed_collisions: [[payload, table]]
method: {scheme: lgr, intervals: 4, degree: 5, refine: false, starts: 2}
