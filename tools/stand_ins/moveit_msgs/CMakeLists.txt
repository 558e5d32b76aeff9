cmake_minimum_required(VERSION 3.20)
project(moveit_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(action_msgs REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(object_recognition_msgs REQUIRED)
find_package(octomap_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(shape_msgs REQUIRED)
find_package(std_msgs REQUIRED)
find_package(trajectory_msgs REQUIRED)
include(../python_only.cmake)

file(GLOB interfaces RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" action/*.action msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME}
  ${interfaces}
  DEPENDENCIES action_msgs builtin_interfaces geometry_msgs object_recognition_msgs octomap_msgs
    sensor_msgs shape_msgs std_msgs trajectory_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
