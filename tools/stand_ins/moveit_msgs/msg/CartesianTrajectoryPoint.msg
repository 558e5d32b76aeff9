# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
CartesianPoint point
builtin_interfaces/Duration time_from_start
