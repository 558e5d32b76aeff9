version: 1
start: home
tcp: {position: [0, 0, 0.1], mass: 0.8}
tool:
  retreat: &stroke {distance: 0.06, touching: [table, part]}
  approach: *stroke
clearance: 0.02
obstacles:
  - {name: table, box: [0.5, 1.2, 0.1], position: [0.55, 0, -0.05]}
objects:
  part: {mass: 2, shape: {box: [0.1, 0.1, 0.1]}, position: [0.5, -0.3, 0.05]}
steps:
  - move: {target: {pose: {position: [0.5, -0.3, 0.1], orientation: [1, 0, 0, 0], symmetry: 4}}}
  - grip: {object: part, time: 0.2, reach: 0.01}
  - move: {target: {pose: {position: [0.5, 0.3, 0.1], orientation: [1, 0, 0, 0], symmetry: 4}}}
  - release: {object: part, time: 0.1}
  - wait: 0.5
