# The names, types and order of the fields are those of Jazzy's octomap_msgs, which gives the same type hash.
std_msgs/Header header
bool binary
string id
float64 resolution
int8[] data
