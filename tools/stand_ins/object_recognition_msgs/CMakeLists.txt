cmake_minimum_required(VERSION 3.20)
project(object_recognition_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
include(../python_only.cmake)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/ObjectType.msg
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
