# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
std_msgs/Header header
geometry_msgs/Vector3 min_corner
geometry_msgs/Vector3 max_corner
