# Where a UR5e on a table may swing: kinodyn excite --robot ur5e --goal examples/dynamics/ur5e_cell.yaml
start: [0, -1.57, 1.57, -1.57, -1.57, 0]
target: {joints: [0, -1.57, 1.57, -1.57, -1.57, 0]}
obstacles:
  - {name: table, box: [3, 3, 0.1], position: [0, 0, -0.06]}
