# kinodyn batch examples/ur5e_batch.yaml --robot ur5e
defaults:
  start: [0, -90 deg, 90 deg, -90 deg, -90 deg, 0]
  payload: {com: [0, 0, 0.05]}
goals:
  - name: to_shelf
    target: {joints: [1.2, -1.2, 0.8, -1.2, -90 deg, 0]}
  - name: to_far_bin
    target: {joints: [-1.0, -0.4, 0.4, -90 deg, -90 deg, 0]}
sweep:
  payload.mass: [0, 2.5, 5]
