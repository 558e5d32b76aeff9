# Where the tip should be.

std_msgs/Header header                     # any tf frame; empty: the robot's root link. Stamp 0: the latest transform
geometry_msgs/Point position               # m
geometry_msgs/Quaternion[<=1] orientation  # empty: any orientation
