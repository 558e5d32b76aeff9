# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
string joint_name
float64 position
float64 tolerance_above
float64 tolerance_below
float64 weight
