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
bool[] hit_stop               # the joint ran into an end of its range

# The energy audit, in J.
float64 motor_work
float64 disturbance_work
float64 friction_work         # never positive
float64 stop_work             # lost in hitting the ends of the ranges; never positive
float64 energy_change
float64 audit_residual        # the change less the four works
