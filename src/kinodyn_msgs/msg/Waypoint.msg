# A target or a via point. Fill one of joints, name and pose.

float64[] joints        # rad or m
string name             # an SRDF group_state
PoseTarget[<=1] pose
float64[<=1] tolerance  # how far off a via point may be passed: rad or m
float64[<=2] line       # the tip comes here on a straight line: within so many m and, optionally, rad
