# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
std_msgs/Header header
geometry_msgs/Point position
geometry_msgs/Vector3 normal
float64 depth
string contact_body_1
uint32 body_type_1
string contact_body_2
uint32 body_type_2
uint32 ROBOT_LINK=0
uint32 WORLD_OBJECT=1
uint32 ROBOT_ATTACHED=2
