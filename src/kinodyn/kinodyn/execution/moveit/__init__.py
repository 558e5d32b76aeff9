"""What MoveIt's requests mean as kinodyn's goals, without ROS types. docs/moveit.md says what is honoured."""
