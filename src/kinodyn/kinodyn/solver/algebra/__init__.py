"""What Numba compiles of the solver. It also runs uncompiled, with the same results to round-off."""
