# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
string group_name
RobotState robot_state
Constraints constraints
bool avoid_collisions
string ik_link_name
geometry_msgs/PoseStamped pose_stamped
string[] ik_link_names
geometry_msgs/PoseStamped[] pose_stamped_vector
builtin_interfaces/Duration timeout
