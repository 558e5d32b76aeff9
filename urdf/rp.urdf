<?xml version="1.0"?>
<!--
  A turning joint and then a sliding one, in the vertical x-z plane. As a standard Denavit-Hartenberg table it has
  a1 = 0.3 m and alpha1 = -90 deg, with frame 0's y pointing up. At q1 = 0 the slide points up too.
  Link 1: m1 = 2 kg, d1 = 0.1 m up the slide's line, I1 = 0.05 kg m^2.
  Link 2: m2 = 1 kg, d2 = 0.4 m behind the tip, I2 = 0.06 kg m^2.
-->
<robot name="rp">
  <material name="grey"><color rgba="0.42 0.44 0.47 1"/></material>
  <material name="blue"><color rgba="0.2 0.45 0.75 1"/></material>
  <material name="orange"><color rgba="0.92 0.55 0.15 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0 0.08 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.1" length="0.06"/></geometry>
      <material name="grey"/>
    </visual>
    <collision>
      <origin xyz="0 0.08 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.1" length="0.06"/></geometry>
    </collision>
  </link>

  <joint name="joint1" type="revolute">
    <parent link="base_link"/>
    <child link="link1"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-3.141592653589793" upper="3.141592653589793" velocity="3" effort="30"/>
  </joint>
  <link name="link1">
    <inertial>
      <origin xyz="0.3 0 0.1"/>
      <mass value="2"/>
      <inertia ixx="0.01" iyy="0.05" izz="0.05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.06" length="0.08"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0.13 0 0"/>
      <geometry><box size="0.26 0.06 0.06"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0.3 0 0.06"/>
      <geometry><box size="0.08 0.08 0.2"/></geometry>
      <material name="blue"/>
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.06" length="0.08"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.13 0 0"/>
      <geometry><box size="0.26 0.06 0.06"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.3 0 0.06"/>
      <geometry><box size="0.08 0.08 0.2"/></geometry>
    </collision>
  </link>

  <joint name="joint2" type="prismatic">
    <parent link="link1"/>
    <child link="link2"/>
    <origin xyz="0.3 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="0" upper="0.8" velocity="2" effort="50"/>
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="0 0 -0.4"/>
      <mass value="1"/>
      <inertia ixx="0.06" iyy="0.06" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.4"/>
      <geometry><box size="0.04 0.04 0.8"/></geometry>
      <material name="orange"/>
    </visual>
    <collision>
      <origin xyz="0 0 -0.4"/>
      <geometry><box size="0.04 0.04 0.8"/></geometry>
    </collision>
  </link>

  <joint name="tip_joint" type="fixed">
    <parent link="link2"/>
    <child link="tip"/>
  </joint>
  <link name="tip"/>
</robot>
