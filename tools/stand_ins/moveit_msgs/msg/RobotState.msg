# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
sensor_msgs/JointState joint_state
sensor_msgs/MultiDOFJointState multi_dof_joint_state
AttachedCollisionObject[] attached_collision_objects
bool is_diff
