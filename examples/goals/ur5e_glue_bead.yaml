# Lay a closed bead of glue at a constant 0.1 m/s. The table of tool axes leaves the nozzle's spin free.
#   kinodyn plan examples/goals/ur5e_glue_bead.yaml --robot ur5e --plot bead.png
start: home
tcp: {position: [0, 0, 0.15], mass: 1.2, shape: {cylinder: {radius: 0.015, length: 0.15}, position: [0, 0, 0.075]}}
obstacles:
  - {name: housing, box: [0.2, 0.28, 0.1], position: [0.48, 0, 0.05]}
via:
  - {pose: {position: [0.4, 0, 0.104], orientation: [1, 0, 0, 0], free: rz}}   # the tip arrives here at the feed
  - {curve: {poses: ../paths/gasket.csv, tolerance: 0.0005}, feed: 0.1}
target: home
