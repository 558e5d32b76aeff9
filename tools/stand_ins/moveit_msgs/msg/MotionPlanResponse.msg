# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
RobotState trajectory_start
string group_name
RobotTrajectory trajectory
float64 planning_time
MoveItErrorCodes error_code
