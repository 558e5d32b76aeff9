<?xml version="1.0"?>
<!--
  Franka Research 3 with the Franka Hand, with the link and joint names of its ROS driver.
  Lengths, masses, inertias, friction and limits are the figures that Franka Robotics publishes in
  franka_description (robots/fr3 and end_effectors/franka_hand, commit b299b39); the speed limits near the ends of a
  range are those of libfranka's rate_limiting.h. The shapes are kinodyn's own, and those for collisions enclose
  the vendor's collision meshes.
-->
<robot name="fr3">
  <material name="white"><color rgba="0.94 0.94 0.94 1"/></material>
  <material name="grey"><color rgba="0.6 0.61 0.63 1"/></material>
  <material name="black"><color rgba="0.12 0.12 0.13 1"/></material>

  <link name="base"/>

  <joint name="fr3_base_joint" type="fixed">
    <parent link="base"/>
    <child link="fr3_link0"/>
  </joint>
  <link name="fr3_link0">
    <inertial>
      <origin xyz="-0.0172 0.0004 0.0745"/>
      <mass value="2.3966"/>
      <inertia ixx="0.009" iyy="0.0115" izz="0.0085"
               ixy="0" ixz="0.002" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.0375"/>
      <geometry><cylinder radius="0.075" length="0.075"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="-0.077 0 0.035"/>
      <geometry><box size="0.154 0.15 0.07"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.105"/>
      <geometry><cylinder radius="0.06" length="0.06"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.1375"/>
      <geometry><cylinder radius="0.056" length="0.005"/></geometry>
      <material name="black"/>
    </visual>
    <collision>
      <origin xyz="-0.0063 -0.0004 0.072" rpy="0.0033 -0.0059 0"/>
      <geometry><cylinder radius="0.0724" length="0.1412"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0743 0.001 0.0675" rpy="-0.0147 -0.8612 0.0188"/>
      <geometry><box size="0.0952 0.1218 0.0698"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0345 -0.0004 0.0319" rpy="-0.0003 -0.0038 0"/>
      <geometry><cylinder radius="0.1079" length="0.0682"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0272 0.001 0.0687" rpy="-0.0685 -0.546 0.0069"/>
      <geometry><box size="0.1063 0.1601 0.0738"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.1275 -0.0001 0.0165" rpy="0.0004 0.0193 0.0284"/>
      <geometry><box size="0.0385 0.1463 0.0361"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.1288 -0.0018 0.0103" rpy="-0.0022 0.0058 0.0155"/>
      <geometry><box size="0.053 0.0969 0.0233"/></geometry>
    </collision>
  </link>

  <joint name="fr3_joint1" type="revolute">
    <parent link="fr3_link0"/>
    <child link="fr3_link1"/>
    <origin xyz="0 0 0.333"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.7437" upper="2.7437" velocity="2.62" effort="87"/>
    <position_based_velocity_limits deceleration_limit="6" velocity_offset="0.3" lower="-2.7501" upper="2.7501"/>
    <dynamics damping="0.003" friction="0.2"/>
  </joint>
  <link name="fr3_link1">
    <inertial>
      <origin xyz="4.128e-07 -0.0181251324 -0.038603597"/>
      <mass value="2.9274653454"/>
      <inertia ixx="0.0239273164851" iyy="0.0224821613276" izz="0.00635009825853"
               ixy="1.33179034557e-05" ixz="-0.000114047749186" iyz="-0.00199503206282"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.156"/>
      <geometry><cylinder radius="0.055" length="0.072"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.12"/>
      <geometry><sphere radius="0.055"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 -0.034 -0.06" rpy="0.5155 0 0"/>
      <geometry><cylinder radius="0.054" length="0.1379"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 -0.039 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.055" length="0.07"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 -0.074 0"/>
      <geometry><sphere radius="0.055"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 -0.002 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.053" length="0.004"/></geometry>
      <material name="black"/>
    </visual>
    <collision>
      <origin xyz="-0.0004 -0.0051 -0.1565" rpy="0.0001 0 0"/>
      <geometry><cylinder radius="0.0611" length="0.0725"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0009 -0.0273 -0.081" rpy="0.3201 0.0082 0"/>
      <geometry><cylinder radius="0.0733" length="0.1396"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0002 -0.0342 -0.0017" rpy="-1.5489 -1.1643 0"/>
      <geometry><cylinder radius="0.0579" length="0.0767"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.0756 -0.0024"/>
      <geometry><sphere radius="0.0588"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0022 0.0075 -0.0109" rpy="-1.3589 -0.1297 0"/>
      <geometry><cylinder radius="0.0549" length="0.022"/></geometry>
    </collision>
  </link>

  <joint name="fr3_joint2" type="revolute">
    <parent link="fr3_link1"/>
    <child link="fr3_link2"/>
    <origin rpy="-1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.7837" upper="1.7837" velocity="2.62" effort="87"/>
    <position_based_velocity_limits deceleration_limit="2.585" velocity_offset="0.2" lower="-1.7918" upper="1.7918"/>
    <dynamics damping="0.003" friction="0.2"/>
  </joint>
  <link name="fr3_link2">
    <inertial>
      <origin xyz="0.0031828864 -0.0743221644 0.0088146084"/>
      <mass value="2.9355370338"/>
      <inertia ixx="0.0419389462576" iyy="0.0251451488501" izz="0.0617021447289"
               ixy="0.000202573315211" ixz="0.00407778422718" iyz="-0.00422521580066"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.0375"/>
      <geometry><cylinder radius="0.055" length="0.073"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.074"/>
      <geometry><sphere radius="0.055"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 -0.06 0.034" rpy="-1.0552 0 0"/>
      <geometry><cylinder radius="0.054" length="0.1379"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 -0.12 0"/>
      <geometry><sphere radius="0.055"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 -0.155 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.055" length="0.07"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 -0.1925 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.053" length="0.005"/></geometry>
      <material name="black"/>
    </visual>
    <collision>
      <origin xyz="0.0001 -0.0009 0.031" rpy="0.0021 -0.0028 0"/>
      <geometry><cylinder radius="0.0567" length="0.0855"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.0028 0.0752"/>
      <geometry><sphere radius="0.0593"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0001 -0.0676 0.0314" rpy="-1.2505 0 0"/>
      <geometry><cylinder radius="0.0735" length="0.1339"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0002 -0.1444 0.0084" rpy="-1.5337 0.0278 0"/>
      <geometry><cylinder radius="0.0647" length="0.0642"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0001 -0.1838 0.0032" rpy="1.5707 0.4739 0"/>
      <geometry><cylinder radius="0.0589" length="0.0216"/></geometry>
    </collision>
  </link>

  <joint name="fr3_joint3" type="revolute">
    <parent link="fr3_link2"/>
    <child link="fr3_link3"/>
    <origin xyz="0 -0.316 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.9007" upper="2.9007" velocity="2.62" effort="87"/>
    <position_based_velocity_limits deceleration_limit="3.5" velocity_offset="0.2" lower="-2.9065" upper="2.9065"/>
    <dynamics damping="0.003" friction="0.2"/>
  </joint>
  <link name="fr3_link3">
    <inertial>
      <origin xyz="0.0407015686 -0.0048200565 -0.0289730823"/>
      <mass value="2.2449013699"/>
      <inertia ixx="0.0241014254724" iyy="0.0197405326671" izz="0.0190444944822"
               ixy="0.00240469455904" ixz="-0.00285626927011" iyz="-0.00210421268389"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.0955"/>
      <geometry><cylinder radius="0.055" length="0.051"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.07"/>
      <geometry><sphere radius="0.055"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0.04125 0.026 -0.035" rpy="0 0.9482 0.5624"/>
      <geometry><cylinder radius="0.05" length="0.12"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0.0825 0.03 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.055" length="0.052"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0.0825 0.056 0"/>
      <geometry><sphere radius="0.055"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0.0825 0.002 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.053" length="0.004"/></geometry>
      <material name="black"/>
    </visual>
    <collision>
      <origin xyz="0.0046 0.0026 -0.0964" rpy="0 -0.0002 0"/>
      <geometry><cylinder radius="0.0612" length="0.0504"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.001 0.0009 -0.0633"/>
      <geometry><sphere radius="0.0543"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0442 0.0231 -0.0387" rpy="-0.3467 0.7761 0"/>
      <geometry><cylinder radius="0.0691" length="0.1163"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0818 0.0215 -0.0004" rpy="1.5279 1.0206 0"/>
      <geometry><cylinder radius="0.0559" length="0.0681"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0832 0.06 0.0004"/>
      <geometry><sphere radius="0.0566"/></geometry>
    </collision>
  </link>

  <joint name="fr3_joint4" type="revolute">
    <parent link="fr3_link3"/>
    <child link="fr3_link4"/>
    <origin xyz="0.0825 0 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.0421" upper="-0.1518" velocity="2.62" effort="87"/>
    <position_based_velocity_limits deceleration_limit="4" velocity_offset="0.3" lower="-3.0481" upper="-0.1458"/>
    <dynamics damping="0.003" friction="0.2"/>
  </joint>
  <link name="fr3_link4">
    <inertial>
      <origin xyz="-0.0459100965 0.063049296 -0.0085187868"/>
      <mass value="2.6155955791"/>
      <inertia ixx="0.0345299832191" iyy="0.028881621933" izz="0.0412547117115"
               ixy="0.0132255226598" ixz="0.0101514299848" iyz="-0.00097628338707"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.0285"/>
      <geometry><cylinder radius="0.055" length="0.055"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.056"/>
      <geometry><sphere radius="0.055"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="-0.04125 0.035 0.026" rpy="0 1.1228 -0.7036"/>
      <geometry><cylinder radius="0.05" length="0.12"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="-0.0825 0.07 0"/>
      <geometry><sphere radius="0.055"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="-0.0825 0.095 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.055" length="0.05"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="-0.0825 0.1225 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.053" length="0.005"/></geometry>
      <material name="black"/>
    </visual>
    <collision>
      <origin xyz="-0.0008 0.0007 0.0221" rpy="-0.0274 -0.0333 0"/>
      <geometry><cylinder radius="0.0562" length="0.0679"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0007 -0.0005 0.06"/>
      <geometry><sphere radius="0.0565"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0361 0.0371 0.024" rpy="0.7421 1.0794 0"/>
      <geometry><cylinder radius="0.0695" length="0.115"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0813 0.0634 0.0017"/>
      <geometry><sphere radius="0.0552"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0766 0.0981 0.0029" rpy="-1.5706 1.1401 0"/>
      <geometry><cylinder radius="0.0625" length="0.0533"/></geometry>
    </collision>
  </link>

  <joint name="fr3_joint5" type="revolute">
    <parent link="fr3_link4"/>
    <child link="fr3_link5"/>
    <origin xyz="-0.0825 0.384 0" rpy="-1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.8065" upper="2.8065" velocity="5.26" effort="12"/>
    <position_based_velocity_limits deceleration_limit="17" velocity_offset="0.35" lower="-2.8101" upper="2.8101"/>
    <dynamics damping="0.003" friction="0.2"/>
  </joint>
  <link name="fr3_link5">
    <inertial>
      <origin xyz="-0.0016039605 0.0292536262 -0.097296599"/>
      <mass value="2.3271207594"/>
      <inertia ixx="0.0516102784637" iyy="0.0478772971337" izz="0.0164236255794"
               ixy="-0.00571517338778" ixz="-0.00356731676259" iyz="0.0106739851085"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.2345"/>
      <geometry><cylinder radius="0.055" length="0.049"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0 -0.21"/>
      <geometry><sphere radius="0.055"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0.0525 -0.155" rpy="-0.5337 0 0"/>
      <geometry><cylinder radius="0.03" length="0.1278"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0.085 -0.1"/>
      <geometry><sphere radius="0.03"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0.085 -0.05"/>
      <geometry><cylinder radius="0.03" length="0.1"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0.0825 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.05" length="0.075"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0.124 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.042" length="0.008"/></geometry>
      <material name="grey"/>
    </visual>
    <collision>
      <origin xyz="0 0.0045 -0.2058" rpy="-0.0819 -0.0067 0"/>
      <geometry><cylinder radius="0.0577" length="0.1196"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.0209 -0.2182"/>
      <geometry><sphere radius="0.0569"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.0628 -0.0011" rpy="-1.5183 -0.0347 0"/>
      <geometry><cylinder radius="0.0524" length="0.11"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0001 0.1204 0.0016" rpy="-1.5064 -0.0257 0"/>
      <geometry><cylinder radius="0.039" length="0.0209"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0014 0.0545 -0.1054" rpy="-0.2382 0.0013 0"/>
      <geometry><cylinder radius="0.0581" length="0.2073"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0019 0.034 -0.0762" rpy="1.8216 -0.0047 3.1183"/>
      <geometry><box size="0.088 0.1636 0.0986"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0006 0.0313 -0.0871" rpy="1.7768 0.0019 3.1034"/>
      <geometry><box size="0.1058 0.1662 0.0761"/></geometry>
    </collision>
  </link>

  <joint name="fr3_joint6" type="revolute">
    <parent link="fr3_link5"/>
    <child link="fr3_link6"/>
    <origin rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="0.5445" upper="4.5169" velocity="4.18" effort="12"/>
    <position_based_velocity_limits deceleration_limit="5.5" velocity_offset="0.35" lower="0.54092" upper="4.5205"/>
    <dynamics damping="0.003" friction="0.2"/>
  </joint>
  <link name="fr3_link6">
    <inertial>
      <origin xyz="0.0597131221 -0.0410294666 -0.0101692726"/>
      <mass value="1.8170376524"/>
      <inertia ixx="0.00541233359438" iyy="0.0140583295455" izz="0.0160808179242"
               ixy="0.00619345636029" ixz="0.00142192893061" iyz="-0.00131407537411"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.016"/>
      <geometry><cylinder radius="0.047" length="0.056"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.012"/>
      <geometry><sphere radius="0.044"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0.044 0.0075 0" rpy="0 1.5707963267948966 0.1688"/>
      <geometry><cylinder radius="0.04" length="0.0893"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0.088 0.0095 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.044" length="0.121"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0.088 0.076 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.04" length="0.012"/></geometry>
      <material name="black"/>
    </visual>
    <collision>
      <origin xyz="0.0006 0 -0.0005" rpy="-0.0018 0.0197 0"/>
      <geometry><cylinder radius="0.0491" length="0.0332"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0135 -0.0001 0.0106"/>
      <geometry><sphere radius="0.0642"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0763 0.0035 0.0028" rpy="-1.5553 -1.1157 0"/>
      <geometry><cylinder radius="0.0571" length="0.1129"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0853 0.0676 0" rpy="-1.3895 1.5477 0"/>
      <geometry><cylinder radius="0.0416" length="0.0232"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.057 0.0152 0.0037" rpy="0.0562 0.1746 0"/>
      <geometry><cylinder radius="0.0625" length="0.0774"/></geometry>
    </collision>
  </link>

  <joint name="fr3_joint7" type="revolute">
    <parent link="fr3_link6"/>
    <child link="fr3_link7"/>
    <origin xyz="0.088 0 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.0159" upper="3.0159" velocity="5.26" effort="12"/>
    <position_based_velocity_limits deceleration_limit="17" velocity_offset="0.35" lower="-3.0196" upper="3.0196"/>
    <dynamics damping="0.003" friction="0.2"/>
  </joint>
  <link name="fr3_link7">
    <inertial>
      <origin xyz="0.0045225817 0.0086261921 -0.0161633251"/>
      <mass value="0.6271432862"/>
      <inertia ixx="0.000210923891501" iyy="0.000177185680024" izz="5.99319059966e-05"
               ixy="-2.43329911446e-05" ixz="4.56448039378e-05" iyz="8.74407022323e-05"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.0735"/>
      <geometry><cylinder radius="0.044" length="0.043"/></geometry>
      <material name="white"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.101"/>
      <geometry><cylinder radius="0.0315" length="0.012"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0.046 0.046 0.075" rpy="0 0 0.7854"/>
      <geometry><box size="0.07 0.035 0.03"/></geometry>
      <material name="grey"/>
    </visual>
    <collision>
      <origin xyz="0.0445 0.045 0.0907" rpy="0.0361 0.2024 0.7911"/>
      <geometry><box size="0.0487 0.0708 0.0217"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0167 -0.0156 0.0785" rpy="0.1745 -0.1257 0"/>
      <geometry><cylinder radius="0.0301" length="0.0462"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0409 0.0442 0.0718" rpy="0.3356 -0.2818 0"/>
      <geometry><cylinder radius="0.0399" length="0.0191"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0382 0.0387 0.0845" rpy="-0.7049 0.0453 2.2678"/>
      <geometry><box size="0.0751 0.0235 0.047"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0075 0.0058 0.0791" rpy="0.0006 0.0001 0"/>
      <geometry><cylinder radius="0.0548" length="0.0579"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0009 -0.0021 0.0799" rpy="0.0397 0.0449 0"/>
      <geometry><cylinder radius="0.0365" length="0.0586"/></geometry>
    </collision>
  </link>

  <joint name="fr3_joint8" type="fixed">
    <parent link="fr3_link7"/>
    <child link="fr3_link8"/>
    <origin xyz="0 0 0.107"/>
  </joint>
  <link name="fr3_link8"/>

  <joint name="fr3_hand_joint" type="fixed">
    <parent link="fr3_link8"/>
    <child link="fr3_hand"/>
    <origin rpy="0 0 -0.7853981633974483"/>
  </joint>
  <link name="fr3_hand">
    <inertial>
      <origin xyz="-3.76e-05 0.0119128 0.020726"/>
      <mass value="0.6544"/>
      <inertia ixx="0.00186" iyy="0.0003" izz="0.00174"
               ixy="0" ixz="0" iyz="-2e-05"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.006"/>
      <geometry><cylinder radius="0.0315" length="0.012"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 0 0.036"/>
      <geometry><box size="0.056 0.2 0.052"/></geometry>
      <material name="white"/>
    </visual>
    <collision>
      <origin xyz="-0.0024 -0.0235 0.0101" rpy="0.2576 -0.1928 0"/>
      <geometry><cylinder radius="0.0406" length="0.0234"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0049 -0.0455 -0.0064" rpy="-0.0775 0.8088 -0.0171"/>
      <geometry><box size="0.0404 0.0746 0.0294"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0072 -0.0571 -0.0034" rpy="-1.2673 1.5142 0"/>
      <geometry><cylinder radius="0.0233" length="0.0963"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0018 0.0075 0.0357" rpy="-0.0012 0.0316 -0.0179"/>
      <geometry><box size="0.0396 0.1809 0.0636"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0013 -0.0014 0.0336" rpy="1.5201 0.1554 0"/>
      <geometry><cylinder radius="0.0354" length="0.2045"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0021 0.038 0.007" rpy="0.1475 0.0085 0.0734"/>
      <geometry><box size="0.0564 0.1053 0.044"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0004 0.0291 0.007" rpy="0.0403 -0.0382 -0.0124"/>
      <geometry><box size="0.0638 0.095 0.0327"/></geometry>
    </collision>
  </link>

  <joint name="fr3_hand_tcp_joint" type="fixed">
    <parent link="fr3_hand"/>
    <child link="fr3_hand_tcp"/>
    <origin xyz="0 0 0.1034"/>
  </joint>
  <link name="fr3_hand_tcp"/>

  <joint name="fr3_finger_joint1" type="prismatic">
    <parent link="fr3_hand"/>
    <child link="fr3_leftfinger"/>
    <origin xyz="0 0 0.0584"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" velocity="0.2" effort="100"/>
    <dynamics damping="0.3"/>
  </joint>
  <link name="fr3_leftfinger">
    <inertial>
      <origin xyz="0 0.015285 0.0219675"/>
      <mass value="0.0291"/>
      <inertia ixx="8.49e-06" iyy="8.53e-06" izz="1.77e-06"
               ixy="0" ixz="0" iyz="-1.06e-06"/>
    </inertial>
    <visual>
      <origin xyz="0 0.016 0.019"/>
      <geometry><box size="0.02 0.018 0.038"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 0.008 0.045"/>
      <geometry><box size="0.018 0.015 0.018"/></geometry>
      <material name="black"/>
    </visual>
    <collision>
      <origin xyz="0 0.0185 0.011"/>
      <geometry><box size="0.0222 0.0152 0.0202"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.0068 0.0022"/>
      <geometry><box size="0.0222 0.0091 0.004"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.0159 0.02835" rpy="0.5236 0 0"/>
      <geometry><box size="0.0177 0.0072 0.0237"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.00758 0.04525"/>
      <geometry><box size="0.0177 0.0154 0.0187"/></geometry>
    </collision>
  </link>

  <joint name="fr3_finger_joint2" type="prismatic">
    <parent link="fr3_hand"/>
    <child link="fr3_rightfinger"/>
    <origin xyz="0 0 0.0584" rpy="0 0 3.141592653589793"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" velocity="0.2" effort="100"/>
    <dynamics damping="0.3"/>
    <mimic joint="fr3_finger_joint1"/>
  </joint>
  <link name="fr3_rightfinger">
    <inertial>
      <origin xyz="0 0.015285 0.0219675"/>
      <mass value="0.0291"/>
      <inertia ixx="8.49e-06" iyy="8.53e-06" izz="1.77e-06"
               ixy="0" ixz="0" iyz="-1.06e-06"/>
    </inertial>
    <visual>
      <origin xyz="0 0.016 0.019"/>
      <geometry><box size="0.02 0.018 0.038"/></geometry>
      <material name="grey"/>
    </visual>
    <visual>
      <origin xyz="0 0.008 0.045"/>
      <geometry><box size="0.018 0.015 0.018"/></geometry>
      <material name="black"/>
    </visual>
    <collision>
      <origin xyz="0 0.0185 0.011"/>
      <geometry><box size="0.0222 0.0152 0.0202"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.0068 0.0022"/>
      <geometry><box size="0.0222 0.0091 0.004"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.0159 0.02835" rpy="-0.5236 0 3.1416"/>
      <geometry><box size="0.0177 0.0072 0.0237"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.00758 0.04525"/>
      <geometry><box size="0.0177 0.0154 0.0187"/></geometry>
    </collision>
  </link>
</robot>
