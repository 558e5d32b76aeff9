"""A problem on one mesh as a scaled nonlinear program, and its solver."""
