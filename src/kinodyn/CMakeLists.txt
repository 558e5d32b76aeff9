cmake_minimum_required(VERSION 3.20)
project(kinodyn NONE)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

ament_python_install_package(${PROJECT_NAME})

# The bundled robots go where the wheel has them.
get_filename_component(package "${CMAKE_CURRENT_SOURCE_DIR}" REALPATH)
install(DIRECTORY "${package}/../../urdf" "${package}/../../config"
  DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/bundled")

file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/bin/kinodyn" "#!/usr/bin/env python3\nfrom kinodyn.cli import main\n\nmain()\n")
install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/bin/kinodyn" DESTINATION bin)

ament_package()
