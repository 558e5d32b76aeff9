version: 1
start: home
base: {position: [1, 2, 0.5], orientation: [0, 0, 1, 0]}
tcp: {position: [0, 0, 0.1], mass: 0.5}
other_joints: {fr3_finger_joint1: 0.02}
obstacles:
  - {name: table, box: [0.4, 1, 0.1], position: [0.5, 2, 0.45]}
clearance: {default: 0.02, self: 0.001, pairs: [[fr3_link4, table, 0.05]]}
payload: {mass: 1, grip: {pull: 70, shear: 15, moment: 4}}
target:
  any_of:
    - {pose: {position: [0.5, 2.1, 0.6], orientation: [1, 0, 0, 0], symmetry: 2}}
    - {pose: {position: [0.5, 1.9, 0.6], orientation: [1, 0, 0, 0], free: rz}, tolerance: {position: 0.01}}
  speed: 0.5
tool: {approach: {distance: 0.06, touching: [table]}}
objective: smooth
duration: 3
