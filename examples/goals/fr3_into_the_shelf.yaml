# From the table in front of a shelf to the space between its boards.
#   kinodyn plan examples/goals/fr3_into_the_shelf.yaml --robot fr3
start: [0, 0, 0, -2.6, 0, 2.6, pi/4]
target: {pose: {position: [0.68, 0.05, 0.43], orientation: [0.7071, 0, 0.7071, 0]}}
payload: {mass: 0.5, shape: {cylinder: {radius: 0.03, length: 0.1}, orientation: [0, 1, 0, 1]}}
obstacles: ../scenes/shelf.scene
clearance: 0.01
