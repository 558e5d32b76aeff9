# The names, types and order of the fields are those of Jazzy's octomap_msgs, which gives the same type hash.
std_msgs/Header header
geometry_msgs/Pose origin
octomap_msgs/Octomap octomap
