# The textbook problem: lift a level two-link arm upright in two seconds, with the least ∫ τ₁² + τ₂² dt.
#   kinodyn plan examples/goals/two_link_lift.yaml --robot two_link
start: [0, 0]
start_acceleration: free
target: {joints: [pi/2, 0], acceleration: free}
duration: 2.0
effort_weights: [1, 1]
