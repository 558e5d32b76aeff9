# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
std_msgs/Header header
string tracked_frame
CartesianTrajectoryPoint[] points
