"""From waypoints to postures: inverse-kinematics branches and Cartesian paths."""
