"""What Numba compiles of the sampling planner, together with the collision core. It also runs uncompiled."""
