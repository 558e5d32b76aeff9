# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
string link_name
float64 padding
