# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
shape_msgs/SolidPrimitive[] primitives
geometry_msgs/Pose[] primitive_poses
shape_msgs/Mesh[] meshes
geometry_msgs/Pose[] mesh_poses
