<?xml version="1.0"?>
<package format="3">
  <name>kinodyn</name>
  <version>0.1.0</version>
  <description>The fastest or least-effort motion that a robot arm's motors can really deliver, verified.</description>
  <maintainer email="kinodyn@example.invalid">The kinodyn project</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>ament_cmake_python</buildtool_depend>
  <!-- CasADi, Numba, threadpoolctl, trimesh and a newer Typer come from pip: see tools/jazzy-requirements.txt. -->
  <exec_depend>coal</exec_depend>
  <exec_depend version_gte="3.8">pinocchio</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-rich</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-typer</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>xacro</exec_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
