# The names, types and order of the fields are those of Jazzy's moveit_msgs, which gives the same type hash.
uint32 SCENE_SETTINGS=1
uint32 ROBOT_STATE=2
uint32 ROBOT_STATE_ATTACHED_OBJECTS=4
uint32 WORLD_OBJECT_NAMES=8
uint32 WORLD_OBJECT_GEOMETRY=16
uint32 OCTOMAP=32
uint32 TRANSFORMS=64
uint32 ALLOWED_COLLISION_MATRIX=128
uint32 LINK_PADDING_AND_SCALING=256
uint32 OBJECT_COLORS=512
uint32 components
