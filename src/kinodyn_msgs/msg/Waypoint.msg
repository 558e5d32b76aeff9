# A target or a via point. Fill one of joints, name and pose, unless a curve ends here.

float64[] joints        # rad or m
string name             # an SRDF group_state
PoseTarget[<=1] pose
float64[<=1] tolerance  # how far off a via point may be passed: rad or m
float64[<=2] line       # the tip comes here on a straight line: within so many m and, optionally, rad
string free             # axes of the pose that do not matter, such as "rz". On a curve, that holds all along it

# Process moves, for the leg that ends here. They are in the frame of the pose or, without one, of the goal's header.
geometry_msgs/Point[<=1] arc_through   # the tip comes here on a circular arc through this point: m
geometry_msgs/Vector3[<=1] arc_normal  # a full circle runs counter-clockwise about this
geometry_msgs/Pose[] curve             # or along these poses
float64[<=2] path_tolerance            # of the arc or the curve: m and, optionally, rad
float64[<=2] feed                      # the tip's constant speed in m/s and, optionally, the share that it may be off by
geometry_msgs/Wrench[<=1] wrench       # what the world exerts on the tip: N and N m
geometry_msgs/Vector3[<=1] moving      # the pose is where a part is at its stamp, and this is its velocity: m/s
float64 track                          # s, for which the tip follows the part
