# Carry 1.5 kg in two seconds, with as little torque as possible.
#   kinodyn plan examples/goals/fr3_least_effort.yaml --robot fr3
start: [0, -pi/4, 0, -3*pi/4, 0, pi/2, pi/4]
target: {joints: [1.2, 0.3, 0, -1.8, 0, 2.1, 0]}
objective: effort
duration: 2.0
payload: {mass: 1.5, com: [0, 0, 0.03], inertia: [0.002, 0.002, 0.002]}
