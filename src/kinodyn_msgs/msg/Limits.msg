# Limits tighter than the robot's own. Each array is empty, or has one value for all joints, or one for each.

float64[] velocity      # rad/s or m/s
float64[] acceleration  # rad/s^2 or m/s^2
float64[] jerk          # rad/s^3 or m/s^3
float64[] effort        # N m or N
float64[] effort_rate   # N m/s or N/s

# Shares of the limits to use, above 0 and at most 1.
float64 velocity_scale 1.0
float64 acceleration_scale 1.0
float64 jerk_scale 1.0
float64 effort_scale 1.0
float64 effort_rate_scale 1.0
