# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
string name
JointConstraint[] joint_constraints
PositionConstraint[] position_constraints
OrientationConstraint[] orientation_constraints
VisibilityConstraint[] visibility_constraints
