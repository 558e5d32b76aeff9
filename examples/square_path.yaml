# A square on a level surface, with the tool pointing down.
#   kinodyn ik --robot ur5e --path examples/square_path.yaml --steps 20 --seed 0,-1.2,1.5,-1.9,-1.57,0
version: 1
poses:
  - {position: [0.4, -0.1, 0.2], orientation: [1, 0, 0, 0]}
  - {position: [0.6, -0.1, 0.2], orientation: [1, 0, 0, 0]}
  - {position: [0.6, 0.1, 0.2], orientation: [1, 0, 0, 0]}
  - {position: [0.4, 0.1, 0.2], orientation: [1, 0, 0, 0]}
  - {position: [0.4, -0.1, 0.2], orientation: [1, 0, 0, 0]}
