"""What joins `kinodyn.execution` to ROS: the controller, the scene service and the answer to a goal."""
