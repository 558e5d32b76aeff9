<?xml version="1.0"?>
<!--
  Three sliding joints in the horizontal plane: along x, along y, and at 45 deg between them. Each link has 1 kg.
  It has one joint more than its plane needs, so it is the simplest redundant arm.
-->
<robot name="ppp">
  <material name="grey"><color rgba="0.42 0.44 0.47 1"/></material>
  <material name="blue"><color rgba="0.2 0.45 0.75 1"/></material>
  <material name="orange"><color rgba="0.92 0.55 0.15 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0 0 -0.21"/>
      <geometry><box size="2.2 0.1 0.05"/></geometry>
      <material name="grey"/>
    </visual>
    <collision>
      <origin xyz="0 0 -0.21"/>
      <geometry><box size="2.2 0.1 0.05"/></geometry>
    </collision>
  </link>

  <joint name="joint1" type="prismatic">
    <parent link="base_link"/>
    <child link="link1"/>
    <axis xyz="1 0 0"/>
    <limit lower="-1" upper="1" velocity="2" effort="20"/>
  </joint>
  <link name="link1">
    <inertial>
      <origin xyz="0 0 -0.15"/>
      <mass value="1"/>
      <inertia ixx="0.4" iyy="0.001" izz="0.4" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.15"/>
      <geometry><box size="0.1 2.2 0.05"/></geometry>
      <material name="blue"/>
    </visual>
    <collision>
      <origin xyz="0 0 -0.15"/>
      <geometry><box size="0.1 2.2 0.05"/></geometry>
    </collision>
  </link>

  <joint name="joint2" type="prismatic">
    <parent link="link1"/>
    <child link="link2"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" velocity="2" effort="20"/>
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="0 0 -0.09"/>
      <mass value="1"/>
      <inertia ixx="0.2" iyy="0.2" izz="0.4" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.09" rpy="0 0 0.7853981633974483"/>
      <geometry><box size="2.2 0.1 0.05"/></geometry>
      <material name="grey"/>
    </visual>
    <collision>
      <origin xyz="0 0 -0.09" rpy="0 0 0.7853981633974483"/>
      <geometry><box size="2.2 0.1 0.05"/></geometry>
    </collision>
  </link>

  <joint name="joint3" type="prismatic">
    <parent link="link2"/>
    <child link="link3"/>
    <axis xyz="0.7071067811865476 0.7071067811865476 0"/>
    <limit lower="-1" upper="1" velocity="2" effort="20"/>
  </joint>
  <link name="link3">
    <inertial>
      <origin xyz="0 0 -0.03"/>
      <mass value="1"/>
      <inertia ixx="0.002" iyy="0.002" izz="0.003" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.03"/>
      <geometry><cylinder radius="0.08" length="0.06"/></geometry>
      <material name="orange"/>
    </visual>
    <collision>
      <origin xyz="0 0 -0.03"/>
      <geometry><cylinder radius="0.08" length="0.06"/></geometry>
    </collision>
  </link>

  <joint name="tip_joint" type="fixed">
    <parent link="link3"/>
    <child link="tip"/>
  </joint>
  <link name="tip"/>
</robot>
