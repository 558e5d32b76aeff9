# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
std_msgs/Header header
trajectory_msgs/JointTrajectory[] joint_trajectory
CartesianTrajectory[] cartesian_trajectory
