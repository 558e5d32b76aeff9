<?xml version="1.0"?>
<!--
  The textbook planar arm, in the vertical x-z plane. At q = 0 it is stretched out level along x, and a positive angle
  lifts it. Each link: 1 kg, 1 m, centre of mass at 0.5 m, 0.12 kg m^2 about it.
-->
<robot name="two_link">
  <material name="grey"><color rgba="0.42 0.44 0.47 1"/></material>
  <material name="blue"><color rgba="0.2 0.45 0.75 1"/></material>
  <material name="orange"><color rgba="0.92 0.55 0.15 1"/></material>

  <link name="base_link">
    <visual>
      <origin xyz="0 0.07 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.11" length="0.06"/></geometry>
      <material name="grey"/>
    </visual>
    <collision>
      <origin xyz="0 0.07 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.11" length="0.06"/></geometry>
    </collision>
  </link>

  <joint name="joint1" type="revolute">
    <parent link="base_link"/>
    <child link="link1"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-3.141592653589793" upper="3.141592653589793" velocity="4" effort="20"/>
  </joint>
  <link name="link1">
    <inertial>
      <origin xyz="0.5 0 0"/>
      <mass value="1"/>
      <inertia ixx="0.001" iyy="0.12" izz="0.12"
               ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.07" length="0.07"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0.5 0 0"/>
      <geometry><box size="1 0.05 0.07"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="1 0 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.06" length="0.07"/></geometry>
      <material name="grey"/>
    </visual>
    <collision>
      <origin rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.07" length="0.07"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.5 0 0"/>
      <geometry><box size="1 0.05 0.07"/></geometry>
    </collision>
    <collision>
      <origin xyz="1 0 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.06" length="0.07"/></geometry>
    </collision>
  </link>

  <joint name="joint2" type="revolute">
    <parent link="link1"/>
    <child link="link2"/>
    <origin xyz="1 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-3.141592653589793" upper="3.141592653589793" velocity="4" effort="20"/>
  </joint>
  <link name="link2">
    <inertial>
      <origin xyz="0.5 0 0"/>
      <mass value="1"/>
      <inertia ixx="0.001" iyy="0.12" izz="0.12"
               ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 -0.075 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.06" length="0.07"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0.5 -0.075 0"/>
      <geometry><box size="1 0.05 0.06"/></geometry>
      <material name="orange"/>
    </visual>
    <visual>
      <origin xyz="1 -0.055 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.035" length="0.11"/></geometry>
      <material name="grey"/>
    </visual>
    <collision>
      <origin xyz="0 -0.075 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.06" length="0.07"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.5 -0.075 0"/>
      <geometry><box size="1 0.05 0.06"/></geometry>
    </collision>
    <collision>
      <origin xyz="1 -0.055 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.035" length="0.11"/></geometry>
    </collision>
  </link>

  <joint name="tip_joint" type="fixed">
    <parent link="link2"/>
    <child link="tip"/>
    <origin xyz="1 0 0"/>
  </joint>
  <link name="tip"/>
</robot>
