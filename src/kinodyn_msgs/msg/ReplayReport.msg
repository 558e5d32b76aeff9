# How the simulated arm followed one trajectory. Arrays have a value for each joint.

std_msgs/Header header
Outcome outcome
string[] joint_names
float64 duration              # simulated: s
float64[] tracking_error      # the largest: rad or m
float64[] peak_effort         # applied: N m or N
float64[] rms_effort          # N m or N
float64[] peak_power          # W
float64[] saturated_time      # spent at the effort limit: s

# The energy audit, in J; empty where none was made.
float64[<=1] motor_work
float64[<=1] disturbance_work
float64[<=1] friction_work
float64[<=1] energy_change
