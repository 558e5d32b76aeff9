# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
float64 cost_density
geometry_msgs/Vector3 aabb_min
geometry_msgs/Vector3 aabb_max
