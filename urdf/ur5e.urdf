<?xml version="1.0"?>
<!--
  Universal Robots UR5e, with the link and joint names of its ROS driver.
  Lengths, masses, inertias and limits are the figures that Universal Robots publishes in
  Universal_Robots_ROS2_Description (config/ur5e: commit 2221ec0, and 3426d67 for the inertias).
  The shapes are kinodyn's own; those for collisions enclose the vendor's collision meshes.
  RViz paints a whole link with the material of its first visual, so that one has the link's telling colour.
-->
<robot name="ur5e">
  <material name="aluminium"><color rgba="0.78 0.79 0.81 1"/></material>
  <material name="grey"><color rgba="0.42 0.44 0.47 1"/></material>
  <material name="blue"><color rgba="0.49 0.68 0.82 1"/></material>
  <material name="black"><color rgba="0.12 0.12 0.13 1"/></material>

  <link name="world"/>

  <joint name="base_joint" type="fixed">
    <parent link="world"/>
    <child link="base_link"/>
  </joint>
  <link name="base_link"/>

  <joint name="base_link-base_link_inertia" type="fixed">
    <parent link="base_link"/>
    <child link="base_link_inertia"/>
    <origin rpy="0 0 3.141592653589793"/>
  </joint>
  <link name="base_link_inertia">
    <inertial>
      <mass value="4"/>
      <inertia ixx="0.00443333156" iyy="0.00443333156" izz="0.0072"
               ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.0595"/>
      <geometry><cylinder radius="0.06" length="0.075"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.011"/>
      <geometry><cylinder radius="0.075" length="0.022"/></geometry>
      <material name="aluminium"/>
    </visual>
    <collision>
      <origin xyz="-0.0005 0.0004 0.0602"/>
      <geometry><cylinder radius="0.0628" length="0.0797"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0043 -0.0026 0.0524" rpy="-0.1277 -0.1847 0"/>
      <geometry><cylinder radius="0.0654" length="0.0643"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0003 -0.0003 0.0458" rpy="0.1674 0.2437 0"/>
      <geometry><cylinder radius="0.071" length="0.0485"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.0211" rpy="-0.0002 0.0008 0"/>
      <geometry><cylinder radius="0.0764" length="0.0441"/></geometry>
    </collision>
  </link>

  <joint name="shoulder_pan_joint" type="revolute">
    <parent link="base_link_inertia"/>
    <child link="shoulder_link"/>
    <origin xyz="0 0 0.1625"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" velocity="3.141592653589793" effort="150"/>
  </joint>
  <link name="shoulder_link">
    <inertial>
      <origin xyz="0 -0.00193 -0.02561" rpy="1.5707963267948966 0 0"/>
      <mass value="3.761"/>
      <inertia ixx="0.0070021" iyy="0.00648091" izz="0.00657286"
               ixy="0.00000073" ixz="-0.00001053" iyz="0.00049994"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.065"/>
      <geometry><cylinder radius="0.058" length="0.014"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.0025"/>
      <geometry><cylinder radius="0.06" length="0.121"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 -0.0365 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.059" length="0.073"/></geometry>
      <material name="grey"/>
    </visual>
    <collision>
      <origin xyz="-0.0001 -0.0071 -0.0052" rpy="-0.0227 -0.0007 0"/>
      <geometry><cylinder radius="0.0674" length="0.1206"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0002 -0.0079 0.058" rpy="-0.1309 0 0"/>
      <geometry><cylinder radius="0.0601" length="0.0165"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0003 -0.0375 0.0004" rpy="-1.5708 0.7232 0"/>
      <geometry><cylinder radius="0.0698" length="0.0753"/></geometry>
    </collision>
  </link>

  <joint name="shoulder_lift_joint" type="revolute">
    <parent link="shoulder_link"/>
    <child link="upper_arm_link"/>
    <origin rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" velocity="3.141592653589793" effort="150"/>
  </joint>
  <link name="upper_arm_link">
    <inertial>
      <origin xyz="-0.2125 0 0.11336"/>
      <mass value="8.058"/>
      <inertia ixx="0.01505885" iyy="0.33388086" izz="0.33247207"
               ixy="-0.000054" ixz="0.00000563" iyz="-0.00000181"/>
    </inertial>
    <visual>
      <origin xyz="-0.2125 0 0.138" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.044" length="0.255"/></geometry>
      <material name="aluminium"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.1355"/>
      <geometry><cylinder radius="0.06" length="0.121"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.203"/>
      <geometry><cylinder radius="0.058" length="0.014"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="-0.0425 0 0.138" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.054" length="0.085"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="-0.3825 0 0.138" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.054" length="0.085"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="-0.425 0 0.1285"/>
      <geometry><cylinder radius="0.06" length="0.135"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="-0.425 0 0.203"/>
      <geometry><cylinder radius="0.058" length="0.014"/></geometry>
      <material name="blue"/>
    </visual>
    <collision>
      <origin xyz="-0.2127 0 0.1356" rpy="-0.0004 -0.0334 0.0001"/>
      <geometry><box size="0.4076 0.1218 0.1421"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.2047 -0.0003 0.2009" rpy="0.0067 0.0001 -0.0014"/>
      <geometry><box size="0.4286 0.1087 0.0194"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.423 0 0.1313" rpy="-0.0009 0.018 0"/>
      <geometry><cylinder radius="0.0594" length="0.1461"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.4248 -0.0002 0.1258" rpy="-0.0038 0.0146 0"/>
      <geometry><cylinder radius="0.061" length="0.1147"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0016 0 0.1369" rpy="-0.0003 -0.0327 0"/>
      <geometry><cylinder radius="0.0592" length="0.1301"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0006 -0.0001 0.135" rpy="-0.0022 -0.0363 0"/>
      <geometry><cylinder radius="0.0613" length="0.1027"/></geometry>
    </collision>
  </link>

  <joint name="elbow_joint" type="revolute">
    <parent link="upper_arm_link"/>
    <child link="forearm_link"/>
    <origin xyz="-0.425 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.141592653589793" upper="3.141592653589793" velocity="3.141592653589793" effort="150"/>
  </joint>
  <link name="forearm_link">
    <inertial>
      <origin xyz="-0.2422 0 0.0265"/>
      <mass value="2.846"/>
      <inertia ixx="0.00399632" iyy="0.07879254" izz="0.0784851"
               ixy="-0.00001365" ixz="0.00137272" iyz="-0.0000066"/>
    </inertial>
    <visual>
      <origin xyz="-0.2075 0 0.007" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.037" length="0.255"/></geometry>
      <material name="aluminium"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.012"/>
      <geometry><cylinder radius="0.058" length="0.094"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.042"/>
      <geometry><cylinder radius="0.05" length="0.014"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="-0.04 0 0.007" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.043" length="0.08"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="-0.3636 0 0.007" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.0385" length="0.0572"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="-0.3922 0 0.01"/>
      <geometry><cylinder radius="0.039" length="0.096"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="-0.3922 0 -0.0435"/>
      <geometry><cylinder radius="0.038" length="0.011"/></geometry>
      <material name="blue"/>
    </visual>
    <collision>
      <origin xyz="-0.3903 -0.0006 0.0057" rpy="-0.0186 -0.0051 0"/>
      <geometry><cylinder radius="0.0425" length="0.1139"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0142 0 0.0151" rpy="0.0113 0.5713 0"/>
      <geometry><cylinder radius="0.052" length="0.0507"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0033 -0.0003 0.035" rpy="-0.0012 0.0063 0"/>
      <geometry><cylinder radius="0.0626" length="0.053"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.19 0.0089 0.0277" rpy="0.0003 -0.0006 0.0473"/>
      <geometry><box size="0.3282 0.0818 0.0675"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.1958 0.0017 -0.0024" rpy="0.0117 1.5027 0"/>
      <geometry><cylinder radius="0.0495" length="0.3922"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.2022 -0.0078 0.0288" rpy="-0.0003 0.0003 -0.0478"/>
      <geometry><box size="0.3526 0.084 0.0662"/></geometry>
    </collision>
  </link>

  <joint name="wrist_1_joint" type="revolute">
    <parent link="forearm_link"/>
    <child link="wrist_1_link"/>
    <origin xyz="-0.3922 0 0.1333"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" velocity="3.141592653589793" effort="28"/>
  </joint>
  <link name="wrist_1_link">
    <inertial>
      <origin xyz="0 -0.01634 -0.0018" rpy="1.5707963267948966 0 0"/>
      <mass value="1.37"/>
      <inertia ixx="0.00165491" iyy="0.00135962" izz="0.00126279"
               ixy="-0.00000282" ixz="-0.00000438" iyz="0.00010157"/>
    </inertial>
    <visual>
      <origin xyz="0 0.0505 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.038" length="0.011"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.037"/>
      <geometry><cylinder radius="0.0385" length="0.074"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 -0.004 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.039" length="0.098"/></geometry>
      <material name="grey"/>
    </visual>
    <collision>
      <origin xyz="0.0003 0.0406 -0.0009" rpy="-1.5699 -0.3338 0"/>
      <geometry><cylinder radius="0.038" length="0.0335"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.0088 -0.0275" rpy="0.476 0.0166 0"/>
      <geometry><cylinder radius="0.0483" length="0.066"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0011 -0.0059 -0.0022" rpy="-1.5389 0.1677 0"/>
      <geometry><cylinder radius="0.0417" length="0.0981"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0002 0.0024 -0.0383" rpy="0.0025 0.0013 0"/>
      <geometry><cylinder radius="0.0406" length="0.0724"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0002 0.014 -0.0252" rpy="-0.4632 -0.0074 0"/>
      <geometry><cylinder radius="0.0441" length="0.0571"/></geometry>
    </collision>
  </link>

  <joint name="wrist_2_joint" type="revolute">
    <parent link="wrist_1_link"/>
    <child link="wrist_2_link"/>
    <origin xyz="0 -0.0997 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" velocity="3.141592653589793" effort="28"/>
  </joint>
  <link name="wrist_2_link">
    <inertial>
      <origin xyz="0 0.01634 -0.0018" rpy="-1.5707963267948966 0 0"/>
      <mass value="1.3"/>
      <inertia ixx="0.00135617" iyy="0.00127827" izz="0.00096614"
               ixy="-0.00000274" ixz="0.00000444" iyz="-0.00005048"/>
    </inertial>
    <visual>
      <origin xyz="0 -0.0515 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.038" length="0.011"/></geometry>
      <material name="blue"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.0225"/>
      <geometry><cylinder radius="0.0385" length="0.045"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 0.0035 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.039" length="0.099"/></geometry>
      <material name="grey"/>
    </visual>
    <collision>
      <origin xyz="0 0.0002 -0.0329" rpy="0.0013 0.0007 0"/>
      <geometry><cylinder radius="0.0481" length="0.0286"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0004 -0.0473 -0.0013" rpy="1.5697 0.8098 0"/>
      <geometry><cylinder radius="0.0358" length="0.0202"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0001 0.0006 -0.0041" rpy="1.5425 0.4932 0"/>
      <geometry><cylinder radius="0.0439" length="0.1057"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0002 0.0044 -0.001" rpy="-1.5656 -0.7855 0"/>
      <geometry><cylinder radius="0.038" length="0.099"/></geometry>
    </collision>
  </link>

  <joint name="wrist_3_joint" type="revolute">
    <parent link="wrist_2_link"/>
    <child link="wrist_3_link"/>
    <origin xyz="0 0.0996 0" rpy="1.5707963267948966 3.141592653589793 3.141592653589793"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.283185307179586" upper="6.283185307179586" velocity="3.141592653589793" effort="28"/>
  </joint>
  <link name="wrist_3_link">
    <inertial>
      <origin xyz="0 0 -0.001159"/>
      <mass value="0.365"/>
      <inertia ixx="0.00018694" iyy="0.00018908" izz="0.00025756"
               ixy="0.00000006" ixz="-0.00000017" iyz="-0.00000092"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.026"/>
      <geometry><cylinder radius="0.038" length="0.038"/></geometry>
      <material name="aluminium"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.0035"/>
      <geometry><cylinder radius="0.0315" length="0.007"/></geometry>
      <material name="black"/>
    </visual>
    <collision>
      <origin xyz="0.0005 -0.0025 -0.0249" rpy="-0.0074 0.0032 0"/>
      <geometry><cylinder radius="0.0415" length="0.0434"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0001 0.0008 -0.0042" rpy="-0.0003 -0.0015 0"/>
      <geometry><cylinder radius="0.0342" length="0.0094"/></geometry>
    </collision>
  </link>

  <joint name="wrist_3_link-ft_frame" type="fixed">
    <parent link="wrist_3_link"/>
    <child link="ft_frame"/>
    <origin rpy="3.141592653589793 0 0"/>
  </joint>
  <link name="ft_frame"/>

  <joint name="wrist_3-flange" type="fixed">
    <parent link="wrist_3_link"/>
    <child link="flange"/>
    <origin rpy="0 -1.5707963267948966 -1.5707963267948966"/>
  </joint>
  <link name="flange"/>

  <joint name="flange-tool0" type="fixed">
    <parent link="flange"/>
    <child link="tool0"/>
    <origin rpy="1.5707963267948966 0 1.5707963267948966"/>
  </joint>
  <link name="tool0"/>

  <joint name="base_link-base_fixed_joint" type="fixed">
    <parent link="base_link"/>
    <child link="base"/>
    <origin rpy="0 0 3.141592653589793"/>
  </joint>
  <link name="base"/>
</robot>
