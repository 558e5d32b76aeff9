# The names, types and order of the fields are those of Jazzy's control_msgs, which gives the same type hash.
# kinodyn does not use it, but pymoveit2 cannot be imported without it.
std_msgs/Header header
string[] joint_names
float64[] displacements
float64[] velocities
float64 duration
