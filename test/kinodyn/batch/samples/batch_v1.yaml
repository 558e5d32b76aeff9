# A version 1 batch. Every later release must read it as it is.
version: 1
defaults:
  start: [-1.5, 0]
  payload: {mass: 9, com: [0.1, 0, 0]}
  limits: {velocity: 3}
goals:
  - {name: lift, target: {joints: [-1, 0.5]}, limits: {jerk: 100}}
  - {target: {joints: [-2, 0]}}
  - ../../motion/samples/goal_v1.yaml
sweep:
  payload.mass: [0, 0.1]
  duration: {from: 2, to: 3, count: 3}
