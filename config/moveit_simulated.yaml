# What moveit.launch.py reads after moveit.yaml under simulate:=true.

/**/move_group:
  ros__parameters:
    controller: torque_replay_simulator
    fixed_base: true  # nothing publishes a floating virtual joint
