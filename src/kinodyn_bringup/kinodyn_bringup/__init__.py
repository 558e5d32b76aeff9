"""Starts kinodyn's nodes: for the launch files, and for the demo where there is no `ros2 launch`."""
