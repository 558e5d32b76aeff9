# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
trajectory_msgs/JointTrajectory joint_trajectory
trajectory_msgs/MultiDOFJointTrajectory multi_dof_joint_trajectory
