# Pick two parts from a belt that runs at 0.25 m/s, and set them down on a tray. Their poses are those at the cycle's start.
#   kinodyn plan examples/cycles/ur5e_belt_to_tray.yaml --robot ur5e --plot belt.png
start: home
tcp: {position: [0, 0, 0.1], mass: 0.8}
tool:
  retreat: &stroke {distance: 0.06, touching: [belt, tray, first, second]}
  approach: *stroke
obstacles:
  - {name: belt, box: [0.3, 3, 0.1], position: [0.5, 0, -0.05]}
  - {name: tray, box: [0.4, 0.3, 0.1], position: [0, 0.55, -0.05]}
objects:
  first: &part {mass: 1.5, shape: {box: [0.06, 0.06, 0.06]}, position: [0.5, -0.5, 0.03], moving: &belt [0, 0.25, 0]}
  second: {<<: *part, position: [0.5, -1.1, 0.03]}
steps:
  - move: {target: {pose: &top {position: [0.5, -0.5, 0.06], orientation: [1, 0, 0, 0], symmetry: 2}, moving: *belt}}
  - grip: {object: first, time: 0.3}   # the tip follows the part meanwhile
  - move: {target: {pose: {<<: *top, position: [-0.08, 0.55, 0.06]}}}
  - release: {object: first, time: 0.1}
  - move: {target: {pose: {<<: *top, position: [0.5, -1.1, 0.06]}, moving: *belt}}
  - grip: {object: second, time: 0.3}
  - move: {target: {pose: {<<: *top, position: [0.08, 0.55, 0.06]}}}
  - release: {object: second, time: 0.1}
