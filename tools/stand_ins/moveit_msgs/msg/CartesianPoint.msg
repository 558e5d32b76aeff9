# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
geometry_msgs/Pose pose
geometry_msgs/Twist velocity
geometry_msgs/Accel acceleration
