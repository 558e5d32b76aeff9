"""MoveIt's actions, services and topics on top of the optimiser. Only this package imports moveit_msgs."""
