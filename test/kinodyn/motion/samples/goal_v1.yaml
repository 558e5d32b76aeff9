# A version 1 goal. Every later release must read it as it is.
version: 1
start: {joint1: -1.5, joint2: 0}
start_velocity: [0, 0]
start_acceleration: free
target: {joints: [-1.0, 0.5], velocity: [0, 0], acceleration: free}
objective: effort
duration: 2.0
effort_weights: [[2, 0.5], [0.5, 1]]
payload: {mass: 0.25, com: [0, 0, 0.05], inertia: [0.01, 0.01, 0.01, 0.001, 0, 0]}
limits:
  position: {joint2: [-1, 1]}
  velocity: 2.0
  acceleration: [10, 12]
  jerk: {joint1: 200}
  effort: [18, 15]
  scale: {velocity: 0.5}
self_collision: false
method: {scheme: spline, intervals: 20, refine: true, starts: 1, time_limit: 10}
