<?xml version="1.0"?>
<!--
  Franka Research 3 with the Franka Hand, with the link and joint names of its ROS driver.
  Lengths, masses, inertias, friction and limits are the figures that Franka Robotics publishes in
  franka_description (robots/fr3 and end_effectors/franka_hand, commit b299b39). The shapes are kinodyn's own
  approximations.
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
      <origin xyz="0 0 0.0375"/>
      <geometry><cylinder radius="0.075" length="0.075"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.077 0 0.035"/>
      <geometry><box size="0.154 0.15 0.07"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.105"/>
      <geometry><cylinder radius="0.06" length="0.06"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.1375"/>
      <geometry><cylinder radius="0.056" length="0.005"/></geometry>
    </collision>
  </link>

  <joint name="fr3_joint1" type="revolute">
    <parent link="fr3_link0"/>
    <child link="fr3_link1"/>
    <origin xyz="0 0 0.333"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.7437" upper="2.7437" velocity="2.62" effort="87"/>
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
      <origin xyz="0 0 -0.156"/>
      <geometry><cylinder radius="0.055" length="0.072"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 -0.12"/>
      <geometry><sphere radius="0.055"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.034 -0.06" rpy="0.5155 0 0"/>
      <geometry><cylinder radius="0.054" length="0.1379"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.039 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.055" length="0.07"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.074 0"/>
      <geometry><sphere radius="0.055"/></geometry>
    </collision>
  </link>

  <joint name="fr3_joint2" type="revolute">
    <parent link="fr3_link1"/>
    <child link="fr3_link2"/>
    <origin rpy="-1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.7837" upper="1.7837" velocity="2.62" effort="87"/>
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
      <origin xyz="0 0 0.0375"/>
      <geometry><cylinder radius="0.055" length="0.073"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.074"/>
      <geometry><sphere radius="0.055"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.06 0.034" rpy="-1.0552 0 0"/>
      <geometry><cylinder radius="0.054" length="0.1379"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.12 0"/>
      <geometry><sphere radius="0.055"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.155 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.055" length="0.07"/></geometry>
    </collision>
  </link>

  <joint name="fr3_joint3" type="revolute">
    <parent link="fr3_link2"/>
    <child link="fr3_link3"/>
    <origin xyz="0 -0.316 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.9007" upper="2.9007" velocity="2.62" effort="87"/>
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
      <origin xyz="0 0 -0.0955"/>
      <geometry><cylinder radius="0.055" length="0.051"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 -0.07"/>
      <geometry><sphere radius="0.055"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.04125 0.026 -0.035" rpy="0 0.9482 0.5624"/>
      <geometry><cylinder radius="0.05" length="0.12"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0825 0.03 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.055" length="0.052"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0825 0.056 0"/>
      <geometry><sphere radius="0.055"/></geometry>
    </collision>
  </link>

  <joint name="fr3_joint4" type="revolute">
    <parent link="fr3_link3"/>
    <child link="fr3_link4"/>
    <origin xyz="0.0825 0 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.0421" upper="-0.1518" velocity="2.62" effort="87"/>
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
      <origin xyz="0 0 0.0285"/>
      <geometry><cylinder radius="0.055" length="0.055"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.056"/>
      <geometry><sphere radius="0.055"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.04125 0.035 0.026" rpy="0 1.1228 -0.7036"/>
      <geometry><cylinder radius="0.05" length="0.12"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0825 0.07 0"/>
      <geometry><sphere radius="0.055"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0825 0.095 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.055" length="0.05"/></geometry>
    </collision>
  </link>

  <joint name="fr3_joint5" type="revolute">
    <parent link="fr3_link4"/>
    <child link="fr3_link5"/>
    <origin xyz="-0.0825 0.384 0" rpy="-1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.8065" upper="2.8065" velocity="5.26" effort="12"/>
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
      <origin xyz="0 0 -0.2345"/>
      <geometry><cylinder radius="0.055" length="0.049"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 -0.21"/>
      <geometry><sphere radius="0.055"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.0525 -0.155" rpy="-0.5337 0 0"/>
      <geometry><cylinder radius="0.03" length="0.1278"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.085 -0.1"/>
      <geometry><sphere radius="0.03"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.085 -0.05"/>
      <geometry><cylinder radius="0.03" length="0.1"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.0825 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.05" length="0.075"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.124 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.042" length="0.008"/></geometry>
    </collision>
  </link>

  <joint name="fr3_joint6" type="revolute">
    <parent link="fr3_link5"/>
    <child link="fr3_link6"/>
    <origin rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="0.5445" upper="4.5169" velocity="4.18" effort="12"/>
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
      <origin xyz="0 0 -0.016"/>
      <geometry><cylinder radius="0.047" length="0.056"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.012"/>
      <geometry><sphere radius="0.044"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.044 0.0075 0" rpy="0 1.5707963267948966 0.1688"/>
      <geometry><cylinder radius="0.04" length="0.0893"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.088 0.0095 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.044" length="0.121"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.088 0.076 0" rpy="-1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.04" length="0.012"/></geometry>
    </collision>
  </link>

  <joint name="fr3_joint7" type="revolute">
    <parent link="fr3_link6"/>
    <child link="fr3_link7"/>
    <origin xyz="0.088 0 0" rpy="1.5707963267948966 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.0159" upper="3.0159" velocity="5.26" effort="12"/>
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
      <origin xyz="0 0 0.0735"/>
      <geometry><cylinder radius="0.044" length="0.043"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.101"/>
      <geometry><cylinder radius="0.0315" length="0.012"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.046 0.046 0.075" rpy="0 0 0.7854"/>
      <geometry><box size="0.07 0.035 0.03"/></geometry>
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
      <origin xyz="0 0 0.006"/>
      <geometry><cylinder radius="0.0315" length="0.012"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0 0.036"/>
      <geometry><box size="0.056 0.2 0.052"/></geometry>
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
      <origin xyz="0 0.016 0.019"/>
      <geometry><box size="0.02 0.018 0.038"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.008 0.045"/>
      <geometry><box size="0.018 0.015 0.018"/></geometry>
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
      <origin xyz="0 0.016 0.019"/>
      <geometry><box size="0.02 0.018 0.038"/></geometry>
    </collision>
    <collision>
      <origin xyz="0 0.008 0.045"/>
      <geometry><box size="0.018 0.015 0.018"/></geometry>
    </collision>
  </link>
</robot>
