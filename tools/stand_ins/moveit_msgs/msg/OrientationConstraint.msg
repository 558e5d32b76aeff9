# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
std_msgs/Header header
geometry_msgs/Quaternion orientation
string link_name
float64 absolute_x_axis_tolerance
float64 absolute_y_axis_tolerance
float64 absolute_z_axis_tolerance
uint8 parameterization
uint8 XYZ_EULER_ANGLES=0
uint8 ROTATION_VECTOR=1
float64 weight
