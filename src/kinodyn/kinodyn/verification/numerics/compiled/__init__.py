"""What Numba compiles of `verify`. Each function has the same results as its NumPy form, to round-off."""
