# Deburr an oval rim with the tool leaning outwards. The CAM program turns the tool once round, which is more than the
# last joint can at any fixed spin. Remove `free: rz` from the curve to see the refusal.
#   kinodyn plan examples/goals/fr3_deburr_rim.yaml --robot fr3 --plot rim.png
start: home
via:
  - {pose: {position: [0.58, 0, 0.2], orientation: [0.984808, 0.0, -0.173648, 0.0]}}
  - curve: {poses: ../paths/rim.csv, tolerance: 0.0005, angle: 2 deg, free: rz}
    feed: 0.08
    wrench: [0, 0, 15, 0, 0, 0]   # the rim pushes back
target: home
