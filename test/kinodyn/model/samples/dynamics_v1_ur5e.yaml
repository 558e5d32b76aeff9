# Written by `kinodyn identify`. Use it with --dynamics, or load_robot(..., dynamics=...). Units are SI.
# A log shows only sums of the links' figures, so trust the torque that they give, not each mass alone.
# torque_offset and fit are for information: nothing plans with them.
format: kinodyn.dynamics
version: 1
joints:
  shoulder_pan_joint:
    links: [shoulder_link]
    mass: 3.760999994
    com: [0.0, -0.001929998, -0.02561]
    inertia: [0.0102674927, 0.0102674927, 0.006659985371, 0.0, -1.148062839e-12, 0.0]
    rotor_inertia: 5.16921e-06
    damping: 0.0
    friction: 0.0
    torque_offset: -2.707e-06
  shoulder_lift_joint:
    links: [upper_arm_link]
    mass: 8.056685756
    com: [-0.212518885, 1.488e-06, 0.113365257]
    inertia: [0.01510716457, 0.133914188, 0.1339139929, -1.080582428e-05, 3.217686769e-06, 9.458644249e-06]
    rotor_inertia: 0.000408834
    damping: 0.0
    friction: 0.0
    torque_offset: -0.0002276
  elbow_joint:
    links: [forearm_link]
    mass: 2.845921159
    com: [-0.242196695, 1.169e-06, 0.026502183]
    inertia: [0.004092794339, 0.03120778742, 0.03120559121, -1.358315368e-05, -4.197061245e-07, 2.32376775e-06]
    rotor_inertia: 3.21033e-07
    damping: 6.22422e-06
    friction: 3.89845e-06
    torque_offset: -3.706e-05
  wrist_1_joint:
    links: [wrist_1_link]
    mass: 1.370147098
    com: [4.49e-07, -0.016356187, -0.001804745]
    inertia: [0.002558411788, 0.002561362164, 0.002194181441, 2.862284888e-06, -1.528583654e-06, -1.007580343e-06]
    rotor_inertia: 2.73708e-06
    damping: 0.0
    friction: 0.0
    torque_offset: 2.365e-05
  wrist_2_joint:
    links: [wrist_2_link]
    mass: 1.299870486
    com: [-1.841e-06, 0.016333213, -0.001808352]
    inertia: [0.002559000432, 0.002556289661, 0.002193187553, -1.065480751e-09, 3.59834465e-06, -2.583321287e-06]
    rotor_inertia: 0.0
    damping: 4.69095e-06
    friction: 0.0
    torque_offset: 9.376e-06
  wrist_3_joint:
    links: [wrist_3_link, ft_frame, flange, tool0]
    mass: 0.3650358736
    com: [1.0225e-05, 2.245e-06, -0.00114302]
    inertia: [0.0001009485777, 9.946630982e-05, 0.0001337648142, 1.713407947e-06, -2.806659633e-06, -5.984881129e-07]
    rotor_inertia: 3.36027e-07
    damping: 0.0
    friction: 3.97188e-06
    torque_offset: -6.135e-06
fit:
  error: 2.149e-05
  error_before: 2.046e-05
  held_out_error: 4.169e-05
  rms_error: [9.583e-05, 0.0006083, 0.0003904, 5.148e-05, 2.327e-05, 2.023e-05]
  cutoff: 40.0
  not_excited: []
  notes: []
  parameters:
    Izz1: {value: 2.3931, deviation: 0.0011732, before: 2.39307, formula: Izz1 + Iyy2 + 0.1806 m3 + Iyy3 + 0.3522 m4 + 0.2666 mz4 + Iyy4 + 0.3522 m5 + 0.3522 m6 + rotor1}
    damping1: {value: 0.0, deviation: 0.00166817, before: 0.0}
    friction1: {value: 0.0, deviation: 0.000965596, before: 0.0}
    offset1: {value: -2.70732e-06, deviation: 0.000257815, before: 0.0}
    Izz2: {value: 1.56045, deviation: 0.00949117, before: 1.56001, formula: Izz2 + 0.1806 m3 + 0.1806 m4 + 0.1806 m5 + 0.1806 m6 + rotor2}
    Ixx2: {value: -1.54493, deviation: 0.00119342, before: -1.5449, formula: Ixx2 - Iyy2 - 0.1806 m3 - 0.1806 m4 - 0.1806 m5 - 0.1806 m6}
    Ixy2: {value: -8.25882e-06, deviation: 0.000428249, before: 0.0}
    Ixz2: {value: 0.397054, deviation: 0.000233047, before: 0.397055, formula: Ixz2 + 0.425 mz3 + 0.05665 m4 + 0.425 mz4 + 0.05665 m5 + 0.05665 m6}
    Iyz2: {value: 8.09998e-06, deviation: 0.000404623, before: 0.0}
    mx2: {value: -4.21161, deviation: 0.00296919, before: -4.21175, formula: mx2 - 0.425 m3 - 0.425 m4 - 0.425 m5 - 0.425 m6}
    my2: {value: 1.19848e-05, deviation: 0.000410894, before: 0.0}
    damping2: {value: 0.0, deviation: 0.000809197, before: 0.0}
    friction2: {value: 0.0, deviation: 0.000682955, before: 0.0}
    offset2: {value: -0.000227612, deviation: 0.00295608, before: 0.0}
    Izz3: {value: 0.665, deviation: 0.000373386, before: 0.665004, formula: Izz3 + 0.1538 m4 + 0.1538 m5 + 0.1538 m6}
    Ixx3: {value: -0.660909, deviation: 0.000636737, before: -0.660909, formula: Ixx3 - Iyy3 - 0.1538 m4 - 0.1538 m5 - 0.1538 m6}
    Ixy3: {value: -1.27777e-05, deviation: 0.00042957, before: 0.0}
    Ixz3: {value: 0.17597, deviation: 0.000132596, before: 0.17597, formula: Ixz3 + 0.05228 m4 + 0.3922 mz4 + 0.05228 m5 + 0.05228 m6}
    Iyz3: {value: 2.23563e-06, deviation: 0.000132179, before: 0.0}
    mx3: {value: -1.87962, deviation: 9.20304e-05, before: -1.87963, formula: mx3 - 0.3922 m4 - 0.3922 m5 - 0.3922 m6}
    my3: {value: 3.32577e-06, deviation: 0.000166544, before: 0.0}
    rotor3: {value: 3.21033e-07, deviation: 0.000168155, before: 0.0}
    damping3: {value: 6.22422e-06, deviation: 0.000544421, before: 0.0}
    friction3: {value: 3.89845e-06, deviation: 0.000614273, before: 0.0}
    offset3: {value: -3.70605e-05, deviation: 0.000564737, before: 0.0}
    Izz4: {value: 0.0212019, deviation: 0.000104014, before: 0.0212077, formula: Izz4 + 0.00994 m5 + 0.1994 mz5 + Iyy5 + 0.00994 m6}
    Ixx4: {value: 0.0190047, deviation: 0.000401419, before: 0.0190135, formula: Ixx4 - Iyy4 + 0.00994 m5 + 0.1994 mz5 + Iyy5 + 0.00994 m6}
    Ixy4: {value: 2.87235e-06, deviation: 0.000179666, before: 0.0}
    Ixz4: {value: -1.52747e-06, deviation: 6.97958e-05, before: 0.0}
    Iyz4: {value: -4.14526e-05, deviation: 7.32944e-05, before: -4.02944e-05}
    mx4: {value: 6.15618e-07, deviation: 8.7447e-05, before: 0.0}
    my4: {value: -0.186051, deviation: 5.93622e-05, before: -0.186046, formula: my4 - 0.0997 m5 - mz5 - 0.0997 m6}
    rotor4: {value: 2.73708e-06, deviation: 8.21279e-05, before: 0.0}
    damping4: {value: 0.0, deviation: 0.000433279, before: 0.0}
    friction4: {value: 0.0, deviation: 0.000615014, before: 0.0}
    offset4: {value: 2.36483e-05, deviation: 0.000386259, before: 0.0}
    Izz5: {value: 0.006178, deviation: 8.55334e-05, before: 0.00617728, formula: Izz5 + 0.00992 m6 + 0.1992 mz6 + Iyy6}
    Ixx5: {value: 0.00398752, deviation: 8.13628e-05, before: 0.00398308, formula: Ixx5 - Iyy5 + 0.00992 m6 + 0.1992 mz6 + Iyy6}
    Ixy5: {value: 3.80264e-08, deviation: 4.83497e-05, before: 0.0}
    Ixz5: {value: 3.59402e-06, deviation: 3.69121e-05, before: 0.0}
    Iyz5: {value: 3.58099e-05, deviation: 5.99677e-05, before: 3.82356e-05}
    mx5: {value: -2.3934e-06, deviation: 5.50811e-05, before: 0.0}
    my5: {value: 0.0571714, deviation: 8.34696e-05, before: 0.057173, formula: my5 + 0.0996 m6 + mz6}
    rotor5: {value: 0.0, deviation: 9.65749e-05, before: 0.0}
    damping5: {value: 4.69095e-06, deviation: 0.000404659, before: 0.0}
    friction5: {value: 0.0, deviation: 0.000606037, before: 0.0}
    offset5: {value: 9.37578e-06, deviation: 0.000348588, before: 0.0}
    Izz6: {value: 0.000133765, deviation: 5.03017e-05, before: 0.000132117}
    Ixx6: {value: 1.48223e-06, deviation: 4.79169e-05, before: 2.71051e-20, formula: Ixx6 - Iyy6}
    Ixy6: {value: 1.7134e-06, deviation: 2.12289e-05, before: 0.0}
    Ixz6: {value: -2.80239e-06, deviation: 4.57964e-05, before: 0.0}
    Iyz6: {value: -5.97551e-07, deviation: 4.20388e-05, before: 0.0}
    mx6: {value: 3.73238e-06, deviation: 3.91194e-05, before: 0.0}
    my6: {value: 8.19647e-07, deviation: 4.61907e-05, before: 0.0}
    rotor6: {value: 3.36027e-07, deviation: 0.000159302, before: 0.0}
    damping6: {value: 0.0, deviation: 0.000669253, before: 0.0}
    friction6: {value: 3.97188e-06, deviation: 0.000640126, before: 0.0}
    offset6: {value: -6.13454e-06, deviation: 0.000264596, before: 0.0}
