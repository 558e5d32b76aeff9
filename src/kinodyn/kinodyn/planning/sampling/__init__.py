"""Collision-free paths, as initial guesses: RRT-Connect and shortcuts."""
