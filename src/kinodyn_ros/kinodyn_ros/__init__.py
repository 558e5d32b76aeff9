"""kinodyn's ROS 2 nodes. `kinodyn_ros.client` talks to them from Python."""
