cmake_minimum_required(VERSION 3.20)
project(kinodyn_bringup NONE)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

ament_python_install_package(${PROJECT_NAME})

get_filename_component(package "${CMAKE_CURRENT_SOURCE_DIR}" REALPATH)
foreach(folder launch config urdf rviz)
  install(DIRECTORY "${package}/../../${folder}" DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
endforeach()

ament_package()
