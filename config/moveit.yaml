# What moveit.launch.py reads after nodes.yaml. move_group takes every parameter of the optimiser; docs/ros.md lists them.

/**/move_group:
  ros__parameters:
    speed_scale: 1.0                  # on top of each request's own scaling factors
    require_acceleration_limit: true  # MoveIt's time parameterisation needs them too
    require_scene: false              # as in MoveIt. true: execute nothing while the planning scene is empty
