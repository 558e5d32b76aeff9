"""What URDF, SRDF and xacro files say, before any chain is chosen."""
