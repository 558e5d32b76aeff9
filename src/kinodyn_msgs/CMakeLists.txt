cmake_minimum_required(VERSION 3.20)
project(kinodyn_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(action_msgs REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)
find_package(trajectory_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/OptimizeTrajectory.action
  action/RunCycle.action
  msg/CollisionPair.msg
  msg/LimitSaving.msg
  msg/LimitUsage.msg
  msg/Limits.msg
  msg/Obstacle.msg
  msg/Outcome.msg
  msg/Payload.msg
  msg/PoseTarget.msg
  msg/ReplayReport.msg
  msg/Report.msg
  msg/Scene.msg
  msg/Waypoint.msg
  srv/ApplyDisturbance.srv
  srv/ComputeFk.srv
  srv/DetachObject.srv
  srv/Reset.srv
  srv/SetPayload.srv
  srv/SetScene.srv
  srv/SolveIk.srv
  srv/SolveIkPath.srv
  srv/SolveVelocity.srv
  DEPENDENCIES action_msgs builtin_interfaces geometry_msgs std_msgs trajectory_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
