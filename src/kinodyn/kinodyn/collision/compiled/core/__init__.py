"""What Numba compiles: kinematics, distances between hierarchies of volumes, and conservative advancement."""
