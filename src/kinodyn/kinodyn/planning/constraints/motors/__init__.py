"""What the motors can give: torque, its rate, a speed-torque curve, and RMS torque."""
